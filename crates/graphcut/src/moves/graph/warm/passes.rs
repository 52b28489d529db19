//! The passes over a level, with SIMD across the labels.
//!
//! A node divides itself among the labels in *shares*. An edge has a flow for each label, of at most
//! half its weight either way, and a node's *heights* are its unary costs plus the flows into it.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::level::{Contraction, Level};
use super::quanta::{Bond, LANES, Quanta};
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
    /// Moves the difference of the excesses along each edge, less its part of two to this power.
    Diffuse(u32),
}

/// A value for each label of one vector.
pub(super) type Row = [i16; LANES];
/// A node's values for one vector of labels.
pub(super) type Lanes = [Row; 3];

pub(super) const HEIGHTS: usize = 0;
/// The shares, after their last change is made once more.
pub(super) const TRENDS: usize = 1;
pub(super) const SHARES: usize = 2;

/// Rounding puts a node's label in the place of its first trend.
#[inline(always)]
pub(super) fn label(first: &Lanes) -> usize {
    first[TRENDS][0] as u16 as usize
}

/// A solved level, and the way to it from the next finer one.
pub(super) struct Coarser<'a> {
    pub(super) contraction: &'a Contraction,
    pub(super) bonds: &'a [Bond],
    pub(super) nodes: &'a [Lanes],
    pub(super) flows: &'a [Row],
}

/// What the passes over a level read.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) level: &'a Level<'a>,
    pub(super) quanta: &'a Quanta,
    pub(super) coarser: Option<&'a Coarser<'a>>,
    /// Vectors for each node and each edge.
    pub(super) width: usize,
    /// For each label, the cost of every label beside it. A whole weight is 2^14.
    pub(super) distances: &'a [Row],
}

/// The passes over one tile.
pub(super) struct Kernel<'a, S> {
    pub(super) simd: S,
    pub(super) on: Setting<'a>,
    pub(super) tile: Tile<'a, Lanes, Row>,
}

pub(super) fn work(on: Setting<'_>, tile: Tile<'_, Lanes, Row>, step: Step<Pass>) {
    let Step { pass, edges, nodes } = step;
    /// Each pass is a function of its own, so that its loops have all the registers.
    macro_rules! with {
        ($kernel:ident => $($work:expr),*) => {
            dispatch!(fearless_simd::Level::new(), simd => run(simd, on, tile, #[inline(always)] move |mut $kernel| { $($work;)* }))
        };
    }
    match pass {
        Pass::Lift => with!(kernel => kernel.lift_flows(edges), kernel.lift_shares(nodes)),
        Pass::Even => with!(kernel => kernel.even(edges)),
        Pass::Relax => with!(kernel => kernel.relax_flows(edges), kernel.relax_shares(nodes)),
        Pass::Round => with!(kernel => kernel.round(nodes)),
        Pass::Rebase => with!(kernel => kernel.rebase(edges)),
        Pass::Diffuse(damping) => with!(kernel => kernel.diffuse(edges, damping)),
    }
}

#[inline(always)]
fn run<S: Simd>(
    simd: S,
    on: Setting<'_>,
    tile: Tile<'_, Lanes, Row>,
    pass: impl FnOnce(Kernel<'_, S>),
) {
    // Most models need one vector, and the loops over the vectors then vanish.
    if on.width == 1 {
        let on = Setting { width: 1, ..on };
        pass(Kernel { simd, on, tile });
    } else {
        pass(Kernel { simd, on, tile });
    }
}
