//! The passes over a level, with SIMD across the labels.
//!
//! A node divides itself among the labels in *shares*. An edge has a flow for each label, of at most
//! half its weight either way, and a node's *heights* are its unary costs plus the flows into it.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::level::{Contraction, Level};
use super::tiles::{Step, Tile};

#[derive(Clone, Copy)]
pub(super) enum Pass {
    /// Takes over the coarser level's shares and flows.
    Lift,
    /// Evens out the heights within each coarse node.
    Even,
    /// An iteration of the primal-dual method.
    Relax,
    /// Gives each node the label of its greatest share.
    Round,
    /// Makes each label's flows feasible in its expansion, and its heights the excesses there.
    Rebase,
    /// Moves this part of the difference of the excesses along each edge.
    Diffuse(f32),
}

/// A node's values for one vector of labels.
pub(super) type Lanes<const N: usize> = [[f32; N]; 3];

pub(super) const HEIGHTS: usize = 0;
pub(super) const SHARES: usize = 1;
/// The shares, after their last change is made once more, times half the pace.
pub(super) const TRENDS: usize = 2;

/// Rounding puts a node's label in the place of its first trend.
#[inline(always)]
pub(super) fn label<const N: usize>(first: &Lanes<N>) -> usize {
    first[TRENDS][0].to_bits() as usize
}

pub(super) fn as_lanes<const N: usize>(values: &mut [f32]) -> &mut [Lanes<N>] {
    values.as_chunks_mut().0.as_chunks_mut().0
}

/// A solved level, and the way to it from the next finer one.
pub(super) struct Coarser<'a, const N: usize> {
    pub(super) contraction: &'a Contraction,
    pub(super) nodes: &'a [Lanes<N>],
    pub(super) flows: &'a [[f32; N]],
}

/// What the passes over a level read.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a, const N: usize> {
    pub(super) level: &'a Level,
    pub(super) coarser: Option<&'a Coarser<'a, N>>,
    /// Vectors for each node and each edge.
    pub(super) width: usize,
    /// How fast flows change, and how slowly shares do.
    pub(super) pace: f32,
    /// For each node, how far its shares move for a unit of height.
    pub(super) steps: &'a [f32],
    /// For each label, the cost of every label beside it, in weights.
    pub(super) distances: &'a [[f32; N]],
}

pub(super) trait Vector<S: Simd, const N: usize>:
    SimdFloat<S, Element = f32, Array = [f32; N]>
{
}

impl<S: Simd, const N: usize, V: SimdFloat<S, Element = f32, Array = [f32; N]>> Vector<S, N> for V {}

/// The passes over one tile.
pub(super) struct Kernel<'a, S, V, const N: usize> {
    pub(super) simd: S,
    pub(super) on: Setting<'a, N>,
    pub(super) tile: Tile<'a, Lanes<N>, [f32; N]>,
    vector: PhantomData<V>,
}

impl<'a, S: Simd, V: Vector<S, N>, const N: usize> Kernel<'a, S, V, N> {
    #[inline(always)]
    pub(super) fn run(
        simd: S,
        on: Setting<'a, N>,
        tile: Tile<'a, Lanes<N>, [f32; N]>,
        step: Step<Pass>,
    ) {
        let vector = PhantomData;
        // Most models need one vector, and the loops over the vectors then vanish.
        match on.width {
            1 => Self {
                simd,
                on: Setting { width: 1, ..on },
                tile,
                vector,
            }
            .step(step),
            _ => Self {
                simd,
                on,
                tile,
                vector,
            }
            .step(step),
        }
    }

    #[inline(always)]
    fn step(mut self, Step { pass, edges, nodes }: Step<Pass>) {
        match pass {
            Pass::Lift => {
                self.lift_flows(edges);
                self.lift_shares(nodes);
            }
            Pass::Even => self.even(edges),
            Pass::Relax => {
                self.relax_flows(edges);
                self.relax_shares(nodes);
            }
            Pass::Round => self.round(nodes),
            Pass::Rebase => self.rebase(edges),
            Pass::Diffuse(part) => self.diffuse(edges, part),
        }
    }
}
