//! Over-relaxed diffusion of the excesses, sixteen edges at a time.
//!
//! Pushing flow along an edge never changes the minimum cuts, so any cheap process may run before
//! the exact search. This one moves nearly the whole difference of two neighbours' excesses across
//! their edge, as far as its capacity allows. Excesses and deficits that lie close together cancel,
//! and most cells are left with an excess whose sign is already their side of the cut.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use mrf_core::memory::prefetch;

use super::bands::{Bands, Piece};
use super::slab::{Lane, Slab};
use super::width::Width;

pub(super) const LANES: usize = 16;
/// The most cells that are swept in one direction before the next.
const PIECE: usize = 1024;
/// Below this stride, a vector of edges shares cells with itself or with the one before.
const SHORT_STRIDE: usize = 2 * LANES;

/// The damping that moves half the difference. The last sweep has it, to calm the ripples of the others.
const AVERAGING: u32 = 1;

type Vector<W> = [W; LANES];

/// The sweeps that share one trip through memory.
#[derive(Clone, Copy)]
pub(crate) struct Round {
    pub(super) sweeps: usize,
    /// An edge moves all but two to the power `-damping` of the difference. With 4, that is
    /// successive over-relaxation with a factor of 1.875.
    pub(super) damping: u32,
}

impl<W: Width> Slab<'_, W> {
    /// Sweeps over the edges whose tails lie in `ranges`, which are in order.
    pub(super) fn sweep(
        &mut self,
        ranges: &[Range<usize>],
        round: Round,
        interrupted: &mut dyn FnMut() -> bool,
    ) {
        let bands = Bands::of(self);
        let alternations: Vec<Vec<W>> = self
            .lanes
            .iter()
            .map(|lane| alternation(lane.stride))
            .collect();
        for (band, pieces) in bands.split(ranges, PIECE, round.sweeps).iter().enumerate() {
            dispatch!(Level::new(), simd => self.sweep_band(simd, pieces, round, (bands, band), &alternations, interrupted));
        }
    }

    /// Each sweep follows a layer behind the one before, so all share one trip through memory.
    #[inline(always)]
    fn sweep_band<S: Simd>(
        &mut self,
        simd: S,
        pieces: &[Piece],
        round: Round,
        (bands, band): (Bands, usize),
        alternations: &[Vec<W>],
        interrupted: &mut dyn FnMut() -> bool,
    ) {
        let lag = bands.layer + PIECE;
        let mut steps = [W::zero(); PIECE + 2 * SHORT_STRIDE];
        let mut next_pieces = vec![0; round.sweeps];
        let fronts = pieces
            .iter()
            .map(|piece| piece.tails.start)
            .chain([usize::MAX]);
        for (number, front) in fronts.enumerate() {
            if number % 64 == 63 && interrupted() {
                return;
            }
            for (sweep, next) in next_pieces.iter_mut().enumerate() {
                let damping = if sweep + 1 < round.sweeps {
                    round.damping
                } else {
                    AVERAGING
                };
                while let Some(piece) = pieces
                    .get(*next)
                    .filter(|piece| piece.tails.start + sweep * lag <= front)
                {
                    *next += 1;
                    if let Some(soon) = pieces.get(number + 2).filter(|_| bands.count > 1) {
                        self.expect(&soon.tails, sweep, bands.layer);
                    }
                    let tails = bands.clip(piece, band, sweep);
                    if tails.is_empty() {
                        continue;
                    }
                    for (lane, alternation) in self.lanes.iter_mut().zip(alternations) {
                        let Some(edges) = Edges::new(lane, self.excess, &tails, damping) else {
                            continue;
                        };
                        if edges.stride < SHORT_STRIDE {
                            edges.relax_in_two_phases(simd, alternation, &mut steps);
                        } else {
                            edges.relax(simd);
                        }
                    }
                }
            }
        }
    }
}

impl<W> Slab<'_, W> {
    /// Asks for one of the arrays at `tails`. Each sweep asks for another, since memory would else
    /// idle during all sweeps but the first.
    #[inline(always)]
    fn expect(&self, tails: &Range<usize>, array: usize, layer: usize) {
        let (values, ahead) = match self.lanes.get(array.wrapping_sub(1) / 2) {
            Some(lane) if array % 2 == 1 => (&*lane.flow, 0),
            Some(lane) => (lane.forward, 0),
            None if array == 0 => (&*self.excess, layer),
            None => return,
        };
        for tail in tails.clone().step_by(64 / size_of::<W>()) {
            prefetch(values, tail + ahead);
        }
    }
}

/// A mask that picks every other edge of each chain of a short stride.
fn alternation<W: Width>(stride: usize) -> Vec<W> {
    if stride >= SHORT_STRIDE {
        return Vec::new();
    }
    [vec![W::zero(); stride], vec![-W::one(); stride]]
        .concat()
        .repeat(PIECE / (2 * stride.max(1)) + 2)
}

/// Whole vectors of consecutive edges. The few that are left over wait for the search.
struct Edges<'a, W> {
    stride: usize,
    /// From the first tail to the last head.
    excess: &'a mut [W],
    flow: &'a mut [Vector<W>],
    forward: &'a [Vector<W>],
    backward: &'a [Vector<W>],
    damping: u32,
}

impl<'a, W: Width> Edges<'a, W> {
    #[inline(always)]
    fn new(
        lane: &'a mut Lane<'_, W>,
        excess: &'a mut [W],
        tails: &Range<usize>,
        damping: u32,
    ) -> Option<Self> {
        let len = tails.end.min(lane.flow.len()).checked_sub(tails.start)? / LANES * LANES;
        let tails = tails.start..tails.start + len;
        Some(Self {
            stride: lane.stride,
            excess: excess.get_mut(tails.start..tails.end + lane.stride)?,
            flow: lane.flow[tails.clone()].as_chunks_mut().0,
            forward: lane.forward[tails.clone()].as_chunks().0,
            backward: lane.backward[tails].as_chunks().0,
            damping,
        })
    }

    #[inline(always)]
    fn relax<S: Simd>(self, simd: S) {
        let capacities = self.forward.iter().zip(self.backward);
        for (index, (flow, capacities)) in self.flow.iter_mut().zip(capacities).enumerate() {
            let cells = &mut self.excess[index * LANES..][..self.stride + LANES];
            let (tail, head) = (
                W::Sixteen::<S>::from_slice(simd, &cells[..LANES]),
                W::Sixteen::<S>::from_slice(simd, &cells[self.stride..]),
            );
            let step = push(
                simd,
                wanted::<S, W>(tail, head, self.damping),
                flow,
                capacities,
            );
            (tail - step).store_slice(&mut cells[..LANES]);
            (head + step).store_slice(&mut cells[self.stride..]);
        }
    }

    #[inline(always)]
    fn relax_in_two_phases<S: Simd>(
        self,
        simd: S,
        alternation: &[W],
        steps: &mut [W; PIECE + 2 * SHORT_STRIDE],
    ) {
        let (stride, len) = (self.stride, self.flow.len() * LANES);
        // The zeros before and after the steps stand for the edges outside.
        steps[SHORT_STRIDE + len..][..SHORT_STRIDE].fill(W::zero());
        for phase in [0, stride] {
            let ends = self
                .excess
                .as_chunks::<LANES>()
                .0
                .iter()
                .zip(self.excess[stride..].as_chunks::<LANES>().0);
            let edges = self
                .flow
                .iter_mut()
                .zip(self.forward.iter().zip(self.backward));
            let masks = alternation[phase..].as_chunks::<LANES>().0.iter();
            let outputs = masks.zip(steps[SHORT_STRIDE..].as_chunks_mut::<LANES>().0);
            for (((tail, head), (flow, capacities)), (mask, step)) in ends.zip(edges).zip(outputs) {
                let wanted = wanted::<S, W>(
                    W::Sixteen::<S>::from_slice(simd, tail),
                    W::Sixteen::<S>::from_slice(simd, head),
                    self.damping,
                );
                push(
                    simd,
                    wanted & W::Sixteen::<S>::from_slice(simd, mask),
                    flow,
                    capacities,
                )
                .store_slice(step);
            }
            let (leaving, arriving) = (&steps[SHORT_STRIDE..], &steps[SHORT_STRIDE - stride..]);
            let vectors = self.excess[..len].as_chunks_mut::<LANES>().0.iter_mut();
            for ((excess, leaving), arriving) in vectors
                .zip(leaving.as_chunks::<LANES>().0)
                .zip(arriving.as_chunks::<LANES>().0)
            {
                let change = W::Sixteen::<S>::from_slice(simd, arriving)
                    - W::Sixteen::<S>::from_slice(simd, leaving);
                (W::Sixteen::<S>::from_slice(simd, excess) + change).store_slice(excess);
            }
            self.excess[len..]
                .iter_mut()
                .zip(&arriving[len..])
                .for_each(|(excess, step)| *excess += *step);
        }
    }
}

/// The difference, less the share of it that is two to the power `-damping`.
#[inline(always)]
fn wanted<S: Simd, W: Width>(
    tail: W::Sixteen<S>,
    head: W::Sixteen<S>,
    damping: u32,
) -> W::Sixteen<S> {
    let difference = tail.saturating_sub(head);
    difference - (difference.saturating_add(W::narrow((1 << damping) >> 1)) >> damping)
}

/// Adds as much of `wanted` to `flow` as the capacities allow, and returns what it added.
#[inline(always)]
fn push<S: Simd, W: Width>(
    simd: S,
    wanted: W::Sixteen<S>,
    flow: &mut Vector<W>,
    (forward, backward): (&Vector<W>, &Vector<W>),
) -> W::Sixteen<S> {
    let old = W::Sixteen::<S>::from_slice(simd, flow);
    let new = old
        .saturating_add(wanted)
        .min(W::Sixteen::<S>::from_slice(simd, forward))
        .max(W::Sixteen::<S>::splat(simd, W::zero()) - W::Sixteen::<S>::from_slice(simd, backward));
    new.store_slice(flow);
    new - old
}
