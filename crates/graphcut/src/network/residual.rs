//! A pseudoflow, held as the excess of each node and the residual capacity of each arc.

use std::ops::Range;

use mrf_core::memory::{Buffer, OutOfMemory, prefetch};
use mrf_core::{Costs, FlowNetwork, Workers, vectorized};

use super::amount::Amount;
use super::scale::Scale;
use crate::adjacency::Adjacency;
use crate::search::Network;

/// Capacities that are converted at a time, through the first-level cache.
pub(super) const BLOCK: usize = 256;
/// Values in one thread's unit of work.
const TASK: usize = 256 * BLOCK;

#[derive(Debug, Clone)]
pub(super) struct Residual<A: Amount> {
    pub(super) excess: Buffer<A>,
    /// For each pair, forward and back. Those of a loop are zero.
    pub(super) arcs: Buffer<[A; 2]>,
}

impl<A: Amount> Residual<A> {
    /// The zero flow.
    pub(super) fn new(
        network: &FlowNetwork,
        scale: Scale,
        workers: Workers,
    ) -> Result<Self, OutOfMemory> {
        let excess = convert(
            [network.source(), network.sink()],
            workers,
            #[inline(always)]
            |_, [source, sink], excess: &mut [A]| {
                for (excess, (&source, &sink)) in excess.iter_mut().zip(source.iter().zip(sink)) {
                    *excess = scale.terminal(source, sink);
                }
            },
        )?;
        let arcs = convert(
            [network.forward(), network.reverse()],
            workers,
            #[inline(always)]
            |start, [forward, reverse], arcs: &mut [[A; 2]]| {
                for (arcs, (&forward, &reverse)) in arcs.iter_mut().zip(forward.iter().zip(reverse))
                {
                    *arcs = [scale.capacity(forward), scale.capacity(reverse)];
                }
                let pairs = &network.pairs()[start..][..arcs.len()];
                if pairs
                    .iter()
                    .fold(false, |any, ends| any | (ends[0] == ends[1]))
                {
                    let loops = arcs
                        .iter_mut()
                        .zip(pairs)
                        .filter(|(_, ends)| ends[0] == ends[1]);
                    loops.for_each(|(arcs, _)| *arcs = [A::ZERO; 2]);
                }
            },
        )?;
        Ok(Self { excess, arcs })
    }

    pub(super) fn view<'a>(&'a mut self, adjacency: &'a Adjacency) -> View<'a, A> {
        View {
            adjacency,
            excess: &mut self.excess,
            residual: self.arcs.as_flattened_mut(),
        }
    }

    /// Fills the narrow way of each pair that is far wider the other way. A graph of chains so
    /// becomes a closure graph, where flow need not travel along the whole of each chain.
    pub(super) fn fill_chains(&mut self, pairs: &[[u32; 2]]) {
        let is_narrow = |one: A, other: A| one.into() < other.into() >> 6;
        for (pair, &ends) in pairs.iter().enumerate() {
            match self.arcs[pair] {
                [forward, reverse] if is_narrow(forward, reverse) => self.send(pair, ends, forward),
                [forward, reverse] if is_narrow(reverse, forward) => {
                    self.send(pair, ends, -reverse)
                }
                _ => {}
            }
        }
    }

    /// Moves `amount` from the first of a pair's `ends` to the second.
    #[inline(always)]
    pub(super) fn send(&mut self, pair: usize, ends: [u32; 2], amount: A) {
        let [forward, reverse] = self.arcs[pair];
        self.arcs[pair] = [forward - amount, reverse + amount];
        self.excess[ends[0] as usize] -= amount;
        self.excess[ends[1] as usize] += amount;
    }
}

/// Swaps the source and the sink, and turns every arc round.
pub(crate) fn mirror<A: Amount>(excess: &mut [A], arcs: &mut [[A; 2]]) {
    excess.iter_mut().for_each(|excess| *excess = -*excess);
    arcs.iter_mut().for_each(|arcs| arcs.reverse());
}

/// `fill` gets a block's start, its part of both arrays, and the place for its results.
fn convert<T: bytemuck::Pod + Send>(
    [first, second]: [&Costs; 2],
    workers: Workers,
    fill: impl Fn(usize, [&[f64]; 2], &mut [T]) + Sync,
) -> Result<Buffer<T>, OutOfMemory> {
    let task = |start: usize, part: &mut [T]| {
        let [mut one, mut other] = [[0.0; BLOCK]; 2];
        for (block, start) in part.chunks_mut(BLOCK).zip((start..).step_by(BLOCK)) {
            let len = block.len();
            let costs = [
                first.view(start, &mut one[..len]),
                second.view(start, &mut other[..len]),
            ];
            vectorized(
                #[inline(always)]
                || fill(start, costs, block),
            );
        }
    };
    Ok(Buffer::build(first.len(), TASK, workers, task)?.0)
}

/// A residual network with its arcs indexed.
pub(crate) struct View<'a, A> {
    pub(crate) adjacency: &'a Adjacency,
    pub(crate) excess: &'a mut [A],
    pub(crate) residual: &'a mut [A],
}

impl<A: Amount> Network for View<'_, A> {
    type Flow = A;
    type Parent = u64;
    const IS_REGULAR: bool = false;
    const OVERDRAFT_PER_ARC: i32 = 0;

    fn max_degree(&self) -> usize {
        self.adjacency.max_degree()
    }

    #[inline(always)]
    fn slots(&self, node: usize) -> Range<usize> {
        self.adjacency.slots(node)
    }

    #[inline(always)]
    fn slot(&self, slot: usize) -> (usize, usize) {
        self.adjacency.slot(slot)
    }

    /// The search waits on memory for most of its time.
    #[inline(always)]
    fn anticipate(&self, upcoming: impl Fn(usize) -> Option<usize>, levels: &[i32]) {
        if let Some(node) = upcoming(6) {
            let slots = self.adjacency.slots(node);
            self.adjacency.prefetch(slots.start);
            self.adjacency.prefetch(slots.end.wrapping_sub(1));
            prefetch(self.excess, node);
        }
        if let Some(node) = upcoming(2) {
            for (arc, neighbour) in self.adjacency.arcs(node) {
                prefetch(self.residual, arc);
                prefetch(levels, neighbour);
            }
        }
    }

    #[inline(always)]
    fn is_open(&self, _: usize, arc: usize, _: usize) -> bool {
        self.residual[arc] > A::ZERO
    }

    #[inline(always)]
    fn residual(&mut self, _: usize, arc: usize, _: usize) -> A {
        self.residual[arc]
    }

    #[inline(always)]
    fn push(&mut self, _: usize, arc: usize, _: usize, amount: A) {
        self.residual[arc] -= amount;
        self.residual[arc ^ 1] += amount;
    }

    #[inline(always)]
    fn excess(&mut self, node: usize) -> A {
        self.excess[node]
    }

    #[inline(always)]
    fn add_excess(&mut self, node: usize, amount: A) {
        self.excess[node] += amount;
    }
}
