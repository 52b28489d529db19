//! The arcs of a grid in one direction, with their true capacities.

use mrf_core::{Costs, Grid, weighted};

/// The edges in one direction, each from its *tail* to its *head*.
#[derive(Debug, Clone)]
pub(super) struct Link {
    direction: usize,
    /// The tail is the second cell of the model's pair.
    reversed: bool,
    /// Head minus tail, unless the edge wraps round. The number of cells if all edges do.
    pub(super) stride: usize,
    pub(super) wraps: bool,
    /// From tail to head, and from head to tail.
    pub(super) capacities: [Capacity; 2],
}

/// The capacities of the arcs of a link that point one way: `factor` times a cost for each cell.
#[derive(Debug, Clone)]
pub(super) struct Capacity {
    pub(super) costs: Costs,
    pub(super) factor: f64,
    /// An edge's cost is stored at its head instead of its tail.
    pub(super) at_head: bool,
}

impl Capacity {
    #[inline]
    pub(super) fn of(&self, tail: usize, head: usize) -> f64 {
        weighted(
            self.factor,
            self.costs.get(if self.at_head { head } else { tail }),
        )
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.costs.is_shared_with(&other.costs)
            && (self.factor, self.at_head) == (other.factor, other.at_head)
    }
}

impl Link {
    /// `arcs` are from first to second cell and back, and their costs are stored at the first.
    pub(super) fn new(grid: &Grid, direction: usize, mut arcs: [(Costs, f64); 2]) -> Self {
        let stride = grid.stride(direction);
        let reversed = stride.is_some_and(|stride| stride < 0);
        if reversed {
            arcs.reverse();
        }
        Self {
            direction,
            reversed,
            stride: stride.map_or(grid.cell_count(), isize::unsigned_abs),
            wraps: grid.wraps(direction),
            capacities: arcs.map(|(costs, factor)| Capacity {
                costs,
                factor,
                at_head: reversed,
            }),
        }
    }

    /// The head of the edge whose tail is `cell`, or the other way round. Where the grid has no
    /// such edge, the answer may still be a cell, with no capacity in between.
    #[inline]
    pub(super) fn across(&self, grid: &Grid, cell: usize, from_head: bool) -> Option<usize> {
        if !self.wraps {
            let other = if from_head {
                cell.wrapping_sub(self.stride)
            } else {
                cell + self.stride
            };
            (other < grid.cell_count()).then_some(other)
        } else if from_head == self.reversed {
            grid.second(self.direction, cell)
        } else {
            grid.first(self.direction, cell)
        }
    }

    /// Visits the runs of consecutive edges, as `(tail, head, len)`.
    pub(super) fn for_each_run(&self, grid: &Grid, mut visit: impl FnMut(usize, usize, usize)) {
        grid.for_each_run(self.direction, 0..grid.cell_count(), |run| {
            match self.reversed {
                true => visit(run.second, run.first, run.len),
                false => visit(run.first, run.second, run.len),
            }
        });
    }

    /// Takes in the capacities of `other`, if it is the opposite direction and fills only gaps.
    pub(super) fn absorb(&mut self, grid: &Grid, other: &Self) -> bool {
        let [own, others] = [&*self, other].map(|link| &grid.offsets()[link.direction]);
        let is_opposite = own
            .iter()
            .zip(others)
            .all(|(a, b)| a.checked_neg() == Some(*b));
        let is_gap =
            |way: usize| self.capacities[way].factor == 0.0 || other.capacities[way].factor == 0.0;
        if !(is_opposite && self.reversed != other.reversed && is_gap(0) && is_gap(1)) {
            return false;
        }
        for (own, others) in self.capacities.iter_mut().zip(&other.capacities) {
            if own.factor == 0.0 {
                own.clone_from(others);
            }
        }
        true
    }
}
