//! Writing qbsolv's `.qubo` files.

use std::io::Write;

use mrf_core::Model;

use super::Entry;
use crate::Format;
use crate::error::Result;
use crate::limits::MAX_EXACT;
use crate::terms::Terms;
use crate::text::{CONSTANT, Printer};

pub(crate) fn write(model: &Model, output: &mut dyn Write) -> Result<()> {
    let terms = Terms::new(model, Format::Qubo)?;
    let cannot_hold = |obstacle| Err(terms.cannot_hold(obstacle, Format::Npz));
    if terms.is_bounded() {
        return cannot_hold("an upper bound on the energy");
    }
    if (0..model.variable_count()).any(|variable| terms.label_count(variable) != 2) {
        return cannot_hold("variables that do not have two labels");
    }

    let (mut constant, mut linear) = (model.constant(), vec![0.0; model.variable_count()]);
    let (mut couplers, mut table) = (Vec::<Entry>::new(), Vec::new());
    // The largest cost of each term.
    let mut sizes = vec![constant.abs()];
    terms.try_for_each(|term, scope| {
        if scope.len() > 2 {
            return cannot_hold("terms over more than two variables");
        }
        terms.tabulate(term, scope, &mut table)?;
        sizes.push(table.iter().fold(0.0, |size, cost| cost.abs().max(size)));
        constant += table[0];
        match (scope, &table[..]) {
            (&[i], &[off, on]) => linear[i] += on - off,
            (&[i, j], &[neither, second, first, both]) => {
                linear[i] += first - neither;
                linear[j] += second - neither;
                let ends = [i.min(j) as u32, i.max(j) as u32];
                couplers.push((ends, (both - first) - (second - neither)));
            }
            _ => {}
        }
        Ok(())
    })?;
    if sizes.contains(&f64::INFINITY) {
        return cannot_hold("forbidden choices");
    }
    if would_swamp(sizes, model.is_integer()) {
        return cannot_hold("costs so large that their differences would lose the small ones");
    }
    couplers.sort_by_key(|&(ends, _)| ends);
    couplers.dedup_by(|next, kept| {
        let is_same = next.0 == kept.0;
        kept.1 += if is_same { next.1 } else { 0.0 };
        is_same
    });
    couplers.retain(|&(_, value)| value != 0.0);

    let mut printer = Printer::new(output);
    if constant != 0.0 {
        printer
            .word("c")
            .word(CONSTANT)
            .number(constant)
            .end_line()?;
    }
    let counts = [linear.len(), linear.len(), couplers.len()];
    printer.word("p qubo 0").integers(&counts).end_line()?;
    let diagonal = (0..).zip(linear).map(|(i, value)| ([i, i], value));
    for (ends, value) in diagonal.chain(couplers) {
        printer.integers(&ends).number(value).end_line()?;
    }
    Ok(printer.flush()?)
}

/// Whether sums and differences of terms of these `sizes` would round an integer, or leave the
/// median term less than the precision of an `f32`.
fn would_swamp(mut sizes: Vec<f64>, are_integers: bool) -> bool {
    if are_integers {
        return 4.0 * sizes.iter().sum::<f64>() > MAX_EXACT;
    }
    let largest = sizes[1..].iter().copied().fold(0.0, f64::max);
    sizes.retain(|&size| size > 0.0);
    let middle = sizes.len().saturating_sub(1) / 2;
    !sizes.is_empty() && {
        let median = *sizes.select_nth_unstable_by(middle, f64::total_cmp).1;
        largest * f64::EPSILON > median * f64::from(f32::EPSILON) || largest > f64::MAX / MAX_EXACT
    }
}
