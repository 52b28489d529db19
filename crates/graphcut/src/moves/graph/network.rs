//! The residual network of one move.

use std::ops::Range;

use bytemuck::Zeroable;
use mrf_core::Label;

use super::labelling::Labelling;
use super::unit::Amount;
use crate::search::Network;

/// What is known of the network so far. Only the entries of woken nodes and their edges mean anything.
pub(super) struct Residuals<F> {
    pub(super) is_awake: Vec<bool>,
    pub(super) excess: Vec<F>,
    /// The residual capacities from each edge's tail, and from its head.
    pub(super) arcs: Vec<[F; 2]>,
    pub(super) edges: Vec<EdgeFlow<F>>,
    pub(super) woken: Vec<u32>,
    /// The edges at woken nodes.
    pub(super) opened: Vec<u32>,
}

#[derive(Clone, Copy, Default, Zeroable)]
pub(super) struct EdgeFlow<F> {
    /// The target's dual, plus the tail's residual.
    pub(super) saturated_dual: F,
    /// What the edge adds to the excess of the end that wakes second.
    pub(super) share: F,
}

#[derive(Clone, Copy)]
pub(super) struct Move<'a, F> {
    pub(super) state: &'a Labelling<'a, F>,
    pub(super) target: Label,
    /// If given, only nodes with this label are free.
    pub(super) origin: Option<Label>,
}

/// The network of a move among some of the nodes. The edges that leave them keep their flow.
pub(super) struct Part<'a, F> {
    pub(super) step: Move<'a, F>,
    pub(super) nodes: Range<usize>,
    /// The target's.
    pub(super) unary: &'a [F],
    pub(super) duals: &'a [F],
    pub(super) known: &'a mut Residuals<F>,
}

impl<F: Amount> Network for &mut Part<'_, F> {
    type Flow = F;
    type Parent = u32;

    const IS_REGULAR: bool = false;
    // Deficits are few and small, in a sea of excess that need not be woken.
    const SINK_BIAS: u64 = 8;
    const RUNAWAY_DEPTH: i32 = 1;

    fn max_degree(&self) -> usize {
        self.step.state.layout.adjacency.max_degree()
    }

    #[inline(always)]
    fn neighbour(&self, _: usize, arc: usize) -> Option<usize> {
        Some(self.step.state.layout.ends.as_flattened()[arc ^ 1] as usize)
    }

    #[inline(always)]
    fn slots(&self, node: usize) -> Range<usize> {
        self.step.state.layout.adjacency.slots(node)
    }

    #[inline(always)]
    fn slot(&self, slot: usize) -> (usize, usize) {
        self.step.state.layout.adjacency.slot(slot)
    }

    #[inline(always)]
    fn wake(&mut self, node: usize) -> bool {
        let is_asleep = !self.known.is_awake[node];
        if is_asleep {
            self.load(node);
        }
        is_asleep
    }

    #[inline(always)]
    fn is_open(&self, _: usize, arc: usize, _: usize) -> bool {
        self.known.arcs.as_flattened()[arc] > F::ZERO
    }

    #[inline(always)]
    fn residual(&mut self, _: usize, arc: usize, _: usize) -> F {
        self.known.arcs.as_flattened()[arc]
    }

    #[inline(always)]
    fn push(&mut self, _: usize, arc: usize, _: usize, amount: F) {
        let residuals = self.known.arcs.as_flattened_mut();
        residuals[arc] -= amount;
        residuals[arc ^ 1] += amount;
    }

    #[inline(always)]
    fn excess(&mut self, node: usize) -> F {
        self.known.excess[node]
    }

    #[inline(always)]
    fn add_excess(&mut self, node: usize, amount: F) {
        self.known.excess[node] += amount;
    }
}
