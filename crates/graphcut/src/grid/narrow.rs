//! The flow in 16-bit units: one array for each link, and one of excesses.

use std::ops::Range;

use mrf_core::memory::{Buffer, OutOfMemory};
use mrf_core::{CostSlice, Costs, Grid, Workers, vectorized};

use super::flow::Problem;
use super::link::{Capacity, Link};
use super::rounding;
use super::scale::Scale;
use super::slab::{Lane, Slab};

/// Cells in one thread's unit of work.
const TASK: usize = 1 << 15;

/// A feasible flow of the narrow network, which lacks the edges that wrap round.
#[derive(Debug, Clone, Default)]
pub(super) struct Narrow {
    links: Vec<NarrowLink>,
    /// Each cell's terminal cost, less the flow that leaves it.
    pub(super) excess: Buffer<i16>,
    /// The unit of the flow is two to this power.
    exponent: i32,
}

#[derive(Debug, Clone)]
struct NarrowLink {
    stride: usize,
    /// From tail to head, stored at the tail, and within the capacities.
    flow: Buffer<i16>,
    capacities: [NarrowCapacity; 2],
}

#[derive(Debug, Clone)]
enum NarrowCapacity {
    /// The model's weights are narrow as they are, from this index on.
    Weights(Costs, usize),
    Rounded(std::sync::Arc<Buffer<i16>>),
}

impl NarrowCapacity {
    fn new(
        grid: &Grid,
        link: &Link,
        capacity: &Capacity,
        scale: &Scale,
        workers: Workers,
    ) -> Result<Self, OutOfMemory> {
        let skipped = if capacity.at_head { link.stride } else { 0 };
        let (range, factor) = (capacity.costs.range(), capacity.factor);
        let fits = !range.forbids && range.max <= f64::from(scale.narrow_limit);
        if fits
            && !link.wraps
            && factor == scale.narrow_unit()
            && matches!(capacity.costs.as_slice(), CostSlice::I16(_))
        {
            return Ok(Self::Weights(capacity.costs.clone(), skipped));
        }

        let (mut rounded, _) = Buffer::build(
            grid.cell_count() - link.stride,
            TASK,
            workers,
            |start, rounded| {
                rounding::capacities(capacity, scale, skipped + start, rounded);
            },
        )?;
        if link.wraps {
            link.for_each_run(grid, |tail, head, len| {
                if head != tail + link.stride {
                    let stored = if capacity.at_head { head } else { tail };
                    let [start, end] = [stored, stored + len]
                        .map(|cell| cell.saturating_sub(skipped).min(rounded.len()));
                    rounded[start..end].fill(0);
                }
            });
        }
        Ok(Self::Rounded(rounded.into()))
    }

    #[inline(always)]
    fn by_tail(&self) -> &[i16] {
        match self {
            Self::Weights(costs, skipped) => match costs.as_slice() {
                CostSlice::I16(weights) => &weights[*skipped..],
                _ => unreachable!("only 16-bit weights are shared"),
            },
            Self::Rounded(capacities) => capacities,
        }
    }
}

impl Narrow {
    /// Fits the flow to new terms. As much of the old flow is kept as the new capacities allow.
    /// False if interrupted, which leaves no flow.
    pub(super) fn refit(
        &mut self,
        Problem { model, grid, terms }: Problem<'_>,
        scale: &Scale,
        workers: Workers,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<bool, OutOfMemory> {
        let cells = grid.cell_count();
        let Self {
            links: old_links,
            exponent,
            ..
        } = std::mem::take(self);

        let mut old_links = old_links.into_iter();
        let (mut links, mut has_flow) = (Vec::new(), false);
        for link in &terms.links {
            if interrupted() {
                return Ok(false);
            }
            let narrow =
                |way: usize| NarrowCapacity::new(grid, link, &link.capacities[way], scale, workers);
            let forward = narrow(0)?;
            let backward = if link.capacities[0].is_same_as(&link.capacities[1]) {
                forward.clone()
            } else {
                narrow(1)?
            };
            let capacities = [forward, backward];
            let flow = match old_links
                .next()
                .filter(|old| old.stride == link.stride && old.flow.len() == cells - link.stride)
            {
                Some(NarrowLink { mut flow, .. }) => {
                    confine(
                        &mut flow,
                        exponent - scale.narrow_exponent,
                        &capacities,
                        workers,
                    );
                    has_flow = true;
                    flow
                }
                None => Buffer::zeros(cells - link.stride, workers)?,
            };
            links.push(NarrowLink {
                stride: link.stride,
                flow,
                capacities,
            });
        }
        *self = Self {
            links,
            excess: Buffer::default(),
            exponent: scale.narrow_exponent,
        };
        (self.excess, _) = Buffer::build(cells, TASK, workers, |start, excess| {
            rounding::terminals(model, terms, scale, start, excess);
            if has_flow {
                self.subtract_outflow(start, excess);
            }
        })?;
        Ok(true)
    }

    /// Brings the excess of `cell` up to date with its unary costs.
    pub(super) fn refit_cell(
        &mut self,
        Problem { model, terms, .. }: Problem<'_>,
        scale: &Scale,
        cell: usize,
    ) {
        rounding::terminals(model, terms, scale, cell, &mut self.excess[cell..=cell]);
        self.excess[cell] -= self.outflow(cell);
    }

    /// The net flow out of `cell`.
    #[inline(always)]
    pub(super) fn outflow(&self, cell: usize) -> i16 {
        let at = |link: &NarrowLink, tail: usize| link.flow.get(tail).copied().unwrap_or(0);
        self.links
            .iter()
            .map(|link| at(link, cell) - at(link, cell.wrapping_sub(link.stride)))
            .sum()
    }

    /// Subtracts from each of `values` the net flow out of the cells from `start` on.
    pub(super) fn subtract_outflow(&self, start: usize, values: &mut [i16]) {
        vectorized(
            #[inline(always)]
            || {
                for NarrowLink { stride, flow, .. } in &self.links {
                    let leaving = flow.get(start..).unwrap_or_default();
                    values
                        .iter_mut()
                        .zip(leaving)
                        .for_each(|(value, flow)| *value -= flow);
                    let heads = values
                        .get_mut(stride.saturating_sub(start)..)
                        .unwrap_or_default();
                    heads
                        .iter_mut()
                        .zip(&flow[start.saturating_sub(*stride)..])
                        .for_each(|(value, flow)| *value += flow);
                }
            },
        );
    }

    /// The capacities of a link by tail: to the head, and back.
    #[inline(always)]
    pub(super) fn capacities(&self, link: usize) -> [&[i16]; 2] {
        self.links[link]
            .capacities
            .each_ref()
            .map(NarrowCapacity::by_tail)
    }

    /// The flow along an arc of the edge from `tail` to `head` and the arc's capacity, unless the
    /// edge wraps round.
    #[inline(always)]
    pub(super) fn arc(&self, arc: usize, tail: usize, head: usize) -> Option<(i16, i16)> {
        let NarrowLink {
            stride,
            flow,
            capacities,
        } = &self.links[arc / 2];
        (head == tail + stride).then(|| {
            (
                if arc & 1 == 0 {
                    flow[tail]
                } else {
                    -flow[tail]
                },
                capacities[arc & 1].by_tail()[tail],
            )
        })
    }

    /// The residual capacities of an arc of the edge at `tail`, and of its reverse.
    #[inline(always)]
    pub(super) fn residuals(&self, arc: usize, tail: usize) -> [i16; 2] {
        let ([forward, backward], flow) =
            (self.capacities(arc / 2), self.links[arc / 2].flow[tail]);
        let residuals = [forward[tail] - flow, backward[tail] + flow];
        [residuals[arc & 1], residuals[!arc & 1]]
    }

    /// Splits the cells into consecutive `ranges`. The edges between two slabs belong to neither.
    pub(super) fn slabs(&mut self, ranges: &[Range<usize>]) -> Vec<Slab<'_>> {
        let mut rest = &mut self.excess[..];
        let mut slabs: Vec<Slab<'_>> = ranges
            .iter()
            .map(|range| Slab {
                excess: rest.split_off_mut(..range.len()).unwrap_or_default(),
                lanes: Vec::new(),
            })
            .collect();
        for NarrowLink {
            stride,
            flow,
            capacities,
        } in &mut self.links
        {
            let mut rest = &mut flow[..];
            for (slab, range) in slabs.iter_mut().zip(ranges) {
                let edges = range.len().saturating_sub(*stride);
                let flow = rest
                    .split_off_mut(..range.len().min(rest.len()))
                    .unwrap_or_default();
                let [forward, backward] = [0, 1].map(|way| {
                    capacities[way]
                        .by_tail()
                        .get(range.start..range.start + edges)
                        .unwrap_or_default()
                });
                slab.lanes.push(Lane {
                    stride: *stride,
                    flow: &mut flow[..edges],
                    forward,
                    backward,
                });
            }
        }
        slabs
    }
}

/// Multiplies `flow` by two to the power `shift`, and clamps it to the capacities.
fn confine(flow: &mut [i16], shift: i32, capacities: &[NarrowCapacity; 2], workers: Workers) {
    let (left, right) = (shift.clamp(0, 15), (-shift).clamp(0, 15));
    workers.for_each(flow.chunks_mut(TASK).enumerate(), |(task, flow)| {
        let [forward, backward] = capacities
            .each_ref()
            .map(|capacity| &capacity.by_tail()[task * TASK..]);
        vectorized(
            #[inline(always)]
            || {
                for ((flow, &forward), &backward) in flow.iter_mut().zip(forward).zip(backward) {
                    *flow = (i32::from(*flow) << left >> right)
                        .min(forward.into())
                        .max(-i32::from(backward)) as i16;
                }
            },
        );
    });
}
