//! A binary model on a grid as a flow network: terminal costs, and capacities between neighbours.
//!
//! Label 0 is the source side, so the arc from `p` to `q` is cut if `p` has label 0 and `q` label 1.

use std::ops::Range;

use mrf_core::{Costs, Model, Stored, with_stored};

use super::link::{Capacity, Link};

/// Cells whose costs are converted at a time, through the first-level cache.
pub(super) const BLOCK: usize = 256;

/// What the pairwise terms of a model come to. Its unary costs are read from the model itself.
#[derive(Debug, Clone, Default)]
pub(crate) struct Terms {
    pub(super) links: Vec<Link>,
    /// The parts that are really unary, laid out like the model's unary costs. Not negative.
    pub(super) extra: Option<Costs>,
    /// The part that every labelling pays.
    pub(super) constant: f64,
    /// The sum of the negative constants of the edges, as a positive number. The other parts were
    /// rounded to its precision, whatever the labelling.
    pub(super) shift: f64,
}

impl Terms {
    pub(super) fn capacities(&self) -> impl Iterator<Item = &Capacity> {
        self.links.iter().flat_map(|link| &link.capacities)
    }

    /// The most by which [`Self::shift`] can have changed the difference of two energies.
    pub(super) fn rounding_error(&self, model: &Model) -> f64 {
        let is_exact = model.is_integer() && self.shift < 1e15;
        if is_exact {
            0.0
        } else {
            (8 + 2 * self.links.len()).min(64) as f64 * f64::EPSILON * self.shift
        }
    }

    /// The costs of labels 0 and 1 at `cell`.
    #[inline(always)]
    pub(super) fn terminal(&self, model: &Model, cell: usize) -> [f64; 2] {
        let [zero, one] = pair(model.unary(), cell);
        match &self.extra {
            None => [zero, one],
            Some(extra) => {
                let [more_zero, more_one] = pair(extra, cell);
                [zero + more_zero, one + more_one]
            }
        }
    }

    /// Visits the costs of labels 0 and 1 at `cells`, a block at a time, with the block's place in them.
    #[inline(always)]
    pub(super) fn for_each_terminal_block(
        &self,
        model: &Model,
        cells: Range<usize>,
        mut visit: impl FnMut(usize, &[[f64; 2]]),
    ) {
        let (mut scratch, mut sums) = ([0.0; 2 * BLOCK], [0.0; 2 * BLOCK]);
        for start in cells.clone().step_by(BLOCK) {
            let len = 2 * BLOCK.min(cells.end - start);
            let mut costs = model.unary().view(2 * start, &mut scratch[..len]);
            if let Some(extra) = &self.extra {
                extra.read(2 * start, &mut sums[..len]);
                sums.iter_mut()
                    .zip(costs)
                    .for_each(|(sum, cost)| *sum += cost);
                costs = &sums[..len];
            }
            visit(start - cells.start, costs.as_chunks().0);
        }
    }
}

#[inline(always)]
fn pair(costs: &Costs, cell: usize) -> [f64; 2] {
    with_stored!(costs, costs => [costs[2 * cell].cost(), costs[2 * cell + 1].cost()])
}
