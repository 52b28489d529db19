//! The passes on each level, from the coarsest to the finest.

use std::iter::repeat_n;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use mrf_core::Run;
use mrf_core::memory::OutOfMemory;

use super::level::{Hierarchy, Level};
use super::passes::{self, Coarser, HEIGHTS, Lanes, Pass, Row, Setting};
use super::quanta::{Quanta, Vector, outgrows};
use super::tiles;

/// Fine levels mostly adjust flows, and coarse ones shares. So each level has a part of the last pace.
const FINEST_PACE: f32 = 2.0;
const SLOWING: f32 = 0.7;

/// Passes, and how often each is made.
type Plan = &'static [(Pass, usize)];

const AFTER_COARSER: Plan = &[(Pass::Lift, 1), (Pass::Even, 2)];
const ON_SMALL_COARSEST: Plan = &[(Pass::Relax, 60)];
/// From the finest level on; the last is for all others. The diffusion is over-relaxed, and then
/// calms its ripples.
const BY_DEPTH: [Plan; 3] = [
    &[
        (Pass::Relax, 16),
        (Pass::Round, 1),
        (Pass::Rebase, 1),
        (Pass::Diffuse(2), 10),
        (Pass::Diffuse(1), 2),
    ],
    &[(Pass::Relax, 20)],
    &[(Pass::Relax, 30)],
];

/// The relaxation on one level.
#[derive(Clone, Copy)]
pub(super) struct Stage<'a> {
    pub(super) hierarchy: &'a Hierarchy<'a>,
    /// How many levels are finer.
    pub(super) depth: usize,
    /// Quanta in a unit.
    pub(super) scale: f32,
    /// As in a [`Setting`].
    pub(super) width: usize,
    pub(super) distances: &'a [Row],
}

impl<'a> Stage<'a> {
    pub(super) fn level(self) -> &'a Level<'a> {
        &self.hierarchy.levels[self.depth]
    }

    /// Relaxes the level. `None` if interrupted.
    ///
    /// `nodes` begins with the level's own, whose heights are their unary costs; zeros for the coarser
    /// levels' follow. Its flows go to the start of `flows`. Levels take turns with that and `spare`.
    pub(super) fn solve(
        self,
        nodes: &mut [Lanes],
        [flows, spare]: [&mut [Row]; 2],
        run: &mut Run<'_>,
    ) -> Result<Option<Quanta>, OutOfMemory> {
        if run.is_interrupted() {
            return Ok(None);
        }
        let (level, width) = (self.level(), self.width);
        let (nodes, sums) = nodes.split_at_mut(level.sizes.len() * width);
        let Some(contraction) = self.hierarchy.contractions.get(self.depth) else {
            let opening = if level.is_small() {
                ON_SMALL_COARSEST
            } else {
                &[]
            };
            return self.sweep(None, nodes, flows, opening, run);
        };
        let mut next = Self {
            depth: self.depth + 1,
            ..self
        };
        let (coarse, shift) = (next.level(), u32::from(outgrows(next.level(), self.scale)));
        next.scale /= (1 << shift) as f32;
        let owners = &mut sums[..coarse.sizes.len() * width];
        dispatch!(fearless_simd::Level::new(), simd => add_up(simd, nodes, &contraction.owners, owners, width, shift));
        let Some(quanta) = next.solve(sums, [spare, flows], run)? else {
            return Ok(None);
        };
        let coarser = Coarser {
            contraction,
            bonds: &quanta.bonds,
            nodes: sums,
            flows: spare,
        };
        self.sweep(Some(&coarser), nodes, flows, AFTER_COARSER, run)
    }

    /// Makes the passes of `opening`, and then the level's own.
    fn sweep(
        self,
        coarser: Option<&Coarser<'_>>,
        nodes: &mut [Lanes],
        flows: &mut [Row],
        opening: Plan,
        run: &mut Run<'_>,
    ) -> Result<Option<Quanta>, OutOfMemory> {
        let (
            level,
            Self {
                depth,
                width,
                distances,
                ..
            },
        ) = (self.level(), self);
        let passes = opening
            .iter()
            .chain(BY_DEPTH[depth.min(BY_DEPTH.len() - 1)]);
        let passes = Vec::from_iter(passes.flat_map(|&(pass, times)| repeat_n(pass, times)));
        let quanta = Quanta::new(level, self.scale, FINEST_PACE * SLOWING.powi(depth as i32))?;
        let setting = Setting {
            level,
            quanta: &quanta,
            coarser,
            width,
            distances,
        };
        let is_done = tiles::sweep(level, (nodes, flows, width), &passes, run, |tile, step| {
            passes::work(setting, tile, step)
        });
        Ok(is_done.then_some(quanta))
    }
}

/// Gives each owner the sum of its nodes' heights, above its least and shifted down.
#[inline(always)]
fn add_up<S: Simd>(
    simd: S,
    nodes: &[Lanes],
    owners: &[u32],
    sums: &mut [Lanes],
    width: usize,
    shift: u32,
) {
    for (own, &owner) in nodes.chunks_exact(width).zip(owners) {
        for (own, sum) in own.iter().zip(&mut sums[owner as usize * width..]) {
            let own = Vector::load_array_ref(simd, &own[HEIGHTS]);
            sum[HEIGHTS] = own
                .saturating_add(Vector::load_array_ref(simd, &sum[HEIGHTS]))
                .to_array();
        }
    }
    for sums in sums.chunks_exact_mut(width) {
        let mut least = Vector::splat(simd, i16::MAX);
        for sum in &*sums {
            least = least.min(Vector::load_array_ref(simd, &sum[HEIGHTS]));
        }
        let least = least.reduce_min();
        for sum in sums {
            sum[HEIGHTS] =
                ((Vector::load_array_ref(simd, &sum[HEIGHTS]) - least) >> shift).to_array();
        }
    }
}
