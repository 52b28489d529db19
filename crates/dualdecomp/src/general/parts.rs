//! Splitting the core into parts that share no term, and a separator, so that threads can share it.

use crate::terms::{Form, Terms};

/// The least work of a part, so that starting a thread is worth it.
const PART_WORK: usize = 1 << 18;
const MAX_PARTS: usize = 32;
/// At most one in so many variables is in the separator, since it breaks the chains.
const SEPARATOR_SHARE: usize = 64;

/// The core in a new order: part after part, then the separator. Also the size of each part.
///
/// The parts are runs of the model's own order, so there are none unless that is local.
pub(super) fn split(terms: &Terms) -> (Vec<u32>, Vec<usize>) {
    let core = terms.core();
    let has_wide_term = (0..terms.term_count()).any(|term| terms.form(term) == Form::Wide);
    let most = (terms.pass_work() / PART_WORK)
        .min(MAX_PARTS)
        .min(core.len());
    if most < 2 || has_wide_term {
        return (core.to_vec(), Vec::new());
    }
    // For each variable of the core, the first that shares a term with it.
    let mut reaches: Vec<usize> = (0..core.len()).collect();
    for term in 0..terms.term_count() {
        let indices = terms.core_ranks(term).map(|rank| rank - terms.peeled());
        let first = indices.clone().min().unwrap_or(0);
        indices.for_each(|index| reaches[index] = reaches[index].min(first));
    }
    for count in (1..=most.ilog2()).rev().map(|power| 1 << power) {
        let len = core.len().div_ceil(count);
        let is_inside = |&index: &usize| reaches[index] / len == index / len;
        let (inside, separator): (Vec<usize>, Vec<usize>) = (0..core.len()).partition(is_inside);
        if separator.len() * SEPARATOR_SHARE <= core.len() {
            let sizes = inside
                .chunk_by(|a, b| a / len == b / len)
                .map(<[usize]>::len)
                .collect();
            return (
                inside
                    .iter()
                    .chain(&separator)
                    .map(|&index| core[index])
                    .collect(),
                sizes,
            );
        }
    }
    (core.to_vec(), Vec::new())
}
