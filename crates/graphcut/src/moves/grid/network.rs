//! The network of one move on a grid.

use std::hint::select_unpredictable as select;
use std::ops::Range;

use mrf_core::vectorized;

use super::{Direction, Labelling};
use crate::grid::Width;

/// Cells that are worked out at a time, through the first-level cache.
const PIECE: usize = 1024;

/// A pairwise kind in small integers.
pub(super) enum Shape<W> {
    ByDistance(Ramp<W>),
    /// Row by row, with the number of labels.
    Table(Vec<W>, usize),
}

/// `min(d · (linear + quadratic · d), cap)`, where the distance `d` stops at `far` to avoid overflow.
#[derive(Clone, Copy)]
pub(super) struct Ramp<W> {
    pub(super) linear: W,
    pub(super) quadratic: W,
    pub(super) cap: W,
    pub(super) far: W,
}

impl<W: Width> Ramp<W> {
    #[inline(always)]
    fn cost(self, first: W, second: W) -> W {
        let distance = first
            .max(second)
            .wrapping_sub(&first.min(second))
            .min(self.far);
        let slope = self
            .quadratic
            .wrapping_mul(&distance)
            .wrapping_add(&self.linear);
        distance.wrapping_mul(&slope).min(self.cap)
    }
}

impl<W: Width> Shape<W> {
    #[inline(always)]
    pub(super) fn cost(&self, first: W, second: W) -> W {
        match self {
            Self::ByDistance(ramp) => ramp.cost(first, second),
            Self::Table(table, count) => table[first.as_() * count + second.as_()],
        }
    }

    pub(super) fn is_metric(&self) -> bool {
        matches!(self, Self::ByDistance(ramp) if ramp.quadratic.is_zero())
    }
}

pub(super) struct Move<'a, W> {
    pub(super) state: &'a Labelling<W>,
    pub(super) target: W,
    /// Cells of different labels gain nothing by moving together. So this makes the swaps from all
    /// origins at once.
    pub(super) is_swap: bool,
    pub(super) record: &'a [W],
}

/// The network's arrays over a range of cells.
pub(super) struct Arrays<'a, W> {
    pub(super) start: usize,
    pub(super) excess: &'a mut [W],
    /// For each direction, the flow and the capacities forward and backward.
    pub(super) lanes: Vec<[&'a mut [W]; 3]>,
}

/// An edge's flow, the range that it must stay in, and what the edge adds to its head's excess.
struct Terms<W> {
    flow: W,
    low: W,
    high: W,
    at_head: W,
}

impl<W: Width> Move<'_, W> {
    /// Works out the excesses of `cells`, which count from the arrays' start, and the edges that they
    /// are the tails of. True if one has a deficit.
    pub(super) fn load(&self, arrays: &mut Arrays<'_, W>, cells: Range<usize>) -> bool {
        let pieces = cells
            .clone()
            .step_by(PIECE)
            .map(|start| start..cells.end.min(start + PIECE));
        pieces.fold(false, |any, piece| {
            any | match &self.state.shape {
                &Shape::ByDistance(ramp) => vectorized(
                    #[inline(always)]
                    || {
                        self.load_piece(
                            arrays,
                            piece,
                            #[inline(always)]
                            move |tail, head, _| ramp.cost(tail, head),
                        )
                    },
                ),
                table => {
                    self.load_piece(arrays, piece, |tail, head, is_reversed| match is_reversed {
                        true => table.cost(head, tail),
                        false => table.cost(tail, head),
                    })
                }
            }
        })
    }

    #[inline(always)]
    fn load_piece(
        &self,
        arrays: &mut Arrays<'_, W>,
        piece: Range<usize>,
        cost: impl Fn(W, W, bool) -> W + Copy,
    ) -> bool {
        let Labelling {
            labels,
            unary,
            directions,
            reach,
            ..
        } = self.state;
        let reach = *reach;
        let cells = arrays.start + piece.start..arrays.start + piece.end;
        let excess = &mut arrays.excess[piece.clone()];
        let costs = self.record[cells.clone()].iter().zip(&unary[cells.clone()]);
        for (excess, (&offered, own)) in excess.iter_mut().zip(costs) {
            let rise = offered.wrapping_sub(own).max(-reach).min(reach);
            *excess = select(offered == W::FORBIDDEN, reach, rise);
        }
        let records = self.record.chunks(labels.len()).skip(1);
        for ((direction, duals), lane) in directions.iter().zip(records).zip(&mut arrays.lanes) {
            let stride = direction.stride;
            let len = cells
                .end
                .min(labels.len() - stride)
                .saturating_sub(cells.start);
            if len > 0 {
                let [flow, forward, backward] = lane;
                let at = piece.start..piece.start + len;
                self.load_tails(
                    direction,
                    duals,
                    cells.start,
                    cost,
                    &mut excess[..len],
                    &mut flow[at.clone()],
                    &mut forward[at.clone()],
                    &mut backward[at],
                );
            }
            let skipped = stride.saturating_sub(cells.start);
            if skipped < excess.len() {
                let heads = &mut excess[skipped..];
                let terms = self.edges(
                    direction,
                    duals,
                    cells.start + skipped - stride,
                    heads.len(),
                    cost,
                );
                for (edge, excess) in heads.iter_mut().enumerate() {
                    *excess = excess.wrapping_add(&terms(edge).at_head);
                }
            }
        }
        excess
            .iter()
            .fold(W::zero(), |least, &excess| excess.min(least))
            < W::zero()
    }

    #[inline(always)]
    #[allow(
        clippy::too_many_arguments,
        reason = "as arguments, the slices are known not to overlap"
    )]
    fn load_tails(
        &self,
        direction: &Direction<W>,
        duals: &[W],
        start: usize,
        cost: impl Fn(W, W, bool) -> W,
        excess: &mut [W],
        flows: &mut [W],
        forward: &mut [W],
        backward: &mut [W],
    ) {
        let len = excess.len();
        let terms = self.edges(direction, duals, start, len, cost);
        let (flows, forward, backward) =
            (&mut flows[..len], &mut forward[..len], &mut backward[..len]);
        for edge in 0..len {
            let Terms {
                flow, low, high, ..
            } = terms(edge);
            (flows[edge], forward[edge], backward[edge]) =
                (flow, high, W::zero().wrapping_sub(&low));
            excess[edge] = excess[edge].wrapping_sub(&flow);
        }
    }

    /// The terms of `len` edges from the tail `start` on. The sums wrap, which keeps the loops
    /// vectorised where overflow is checked; only the duals do overflow.
    #[inline(always)]
    fn edges(
        &self,
        direction: &Direction<W>,
        duals: &[W],
        start: usize,
        len: usize,
        cost: impl Fn(W, W, bool) -> W,
    ) -> impl Fn(usize) -> Terms<W> {
        let labels = &self.state.labels[start..];
        let (tails, heads) = (&labels[..len], &labels[direction.stride..][..len]);
        let (weights, own) = (
            &direction.weights[start..][..len],
            &direction.duals[start..][..len],
        );
        let (duals, is_reversed) = (&duals[start..][..len], direction.is_reversed);
        let (target, is_swap) = (self.target, self.is_swap);
        let both_move = cost(target, target, false);
        #[inline(always)]
        move |edge| {
            let (tail, head, weight) = (tails[edge], heads[edge], weights[edge]);
            let now = cost(tail, head, is_reversed);
            let (head_moves, tail_moves) = (
                cost(tail, target, is_reversed),
                cost(target, head, is_reversed),
            );
            let low = now.wrapping_sub(&tail_moves);
            let both_move = select(
                is_swap & (tail != head),
                head_moves.wrapping_sub(&low),
                both_move,
            );
            let (low, high) = (
                weight.wrapping_mul(&low),
                weight.wrapping_mul(&head_moves.wrapping_sub(&both_move)),
            );
            let middle = low.wrapping_add(&high) >> 1;
            let (low, high) = (low.min(middle), high.max(middle));
            let flow = duals[edge].wrapping_sub(&own[edge]).max(low).min(high);
            let at_head = flow.wrapping_add(&weight.wrapping_mul(&both_move.wrapping_sub(&now)));
            Terms {
                flow,
                low,
                high,
                at_head,
            }
        }
    }
}
