//! The passes on each level, from the coarsest to the finest.

use std::iter::repeat_n;

use mrf_core::memory::{self, Buffer, OutOfMemory};
use mrf_core::{Run, vectorized};

use super::level::Level;
use super::passes::{Coarser, HEIGHTS, Lanes, Pass, Setting, as_lanes};
use super::tiles::{self, Step, Tile};
use crate::adjacency::Adjacency;

/// Fine levels mostly adjust flows, and coarse ones shares. So each level has a part of the last pace.
pub(super) const FINEST_PACE: f32 = 2.0;
const SLOWING: f32 = 0.72;
/// The product of the two step sizes, over the highest that is sure to converge.
const BOLDNESS: f32 = 1.2;
/// A level of this many nodes is not contracted, but relaxed longer.
const COARSEST: usize = 700;

/// Passes, and how often each is made.
type Plan = &'static [(Pass, usize)];

const AFTER_COARSER: Plan = &[(Pass::Lift, 1), (Pass::Even, 2)];
const ON_COARSEST: Plan = &[(Pass::Lift, 1), (Pass::Relax, 60)];
const ON_COARSE: Plan = &[(Pass::Relax, 20)];
/// The diffusion is over-relaxed, and then calms its ripples.
const ON_FINEST: Plan = &[
    (Pass::Relax, 16),
    (Pass::Round, 1),
    (Pass::Rebase, 1),
    (Pass::Diffuse(0.82), 8),
    (Pass::Diffuse(0.5), 2),
];

/// Makes one step, in this processor's vectors.
pub(super) type Work<const N: usize> = fn(Setting<'_, N>, Tile<'_, Lanes<N>, [f32; N]>, Step<Pass>);

/// Labels `nodes`, whose heights are their unary costs. Returns the flows, unless interrupted.
pub(super) fn solve<const N: usize>(
    setting: Setting<'_, N>,
    adjacency: &Adjacency,
    nodes: &mut [Lanes<N>],
    work: Work<N>,
    run: &mut Run<'_>,
) -> Result<Option<Buffer<f32>>, OutOfMemory> {
    let Setting {
        level, width, pace, ..
    } = setting;
    if run.is_interrupted() {
        return Ok(None);
    }
    let count = level.sizes.len();
    let contracted = (count > COARSEST)
        .then(|| level.contract(adjacency))
        .transpose()?;
    // Nodes without edges stay, and in a tangled graph so do the edges.
    let size = |level: &Level| level.sizes.len() + level.ends.len();
    let Some((coarse, contraction)) =
        contracted.filter(|(coarse, _)| 4 * size(coarse) < 3 * size(level))
    else {
        let opening = if count > COARSEST {
            &ON_COARSEST[..1]
        } else {
            ON_COARSEST
        };
        return sweep(setting, nodes, opening, work, run);
    };

    let mut sums = Buffer::zeros(coarse.sizes.len() * width * 3 * N, run.workers())?;
    let sums = as_lanes::<N>(&mut sums);
    vectorized(
        #[inline(always)]
        || {
            for (own, &owner) in nodes.chunks(width).zip(&contraction.owners) {
                for (own, sum) in own.iter().zip(&mut sums[owner as usize * width..]) {
                    sum[HEIGHTS] =
                        std::array::from_fn(|lane| sum[HEIGHTS][lane] + own[HEIGHTS][lane]);
                }
            }
        },
    );
    let slower = Setting {
        level: &coarse,
        pace: pace * SLOWING,
        ..setting
    };
    let Some(flows) = solve(
        slower,
        &Adjacency::new(coarse.sizes.len(), &coarse.ends)?,
        sums,
        work,
        run,
    )?
    else {
        return Ok(None);
    };
    let coarser = Coarser {
        contraction: &contraction,
        nodes: sums,
        flows: flows.as_chunks().0,
    };
    sweep(
        Setting {
            coarser: Some(&coarser),
            ..setting
        },
        nodes,
        AFTER_COARSER,
        work,
        run,
    )
}

/// Makes the passes of `opening`, and then the level's own.
fn sweep<const N: usize>(
    setting: Setting<'_, N>,
    nodes: &mut [Lanes<N>],
    opening: Plan,
    work: Work<N>,
    run: &mut Run<'_>,
) -> Result<Option<Buffer<f32>>, OutOfMemory> {
    let Setting {
        level, width, pace, ..
    } = setting;
    let own = if pace < FINEST_PACE {
        ON_COARSE
    } else {
        ON_FINEST
    };
    let passes = Vec::from_iter(
        opening
            .iter()
            .chain(own)
            .flat_map(|&(pass, times)| repeat_n(pass, times)),
    );
    let mut steps = memory::with_capacity(level.sizes.len())?;
    steps.extend(
        level
            .strengths
            .iter()
            .map(|strength| BOLDNESS / (pace * strength)),
    );
    let setting = Setting {
        steps: &steps,
        ..setting
    };
    let mut flows = Buffer::<f32>::zeros(level.ends.len() * width * N, run.workers())?;
    let values = (nodes, flows.as_chunks_mut().0, width);
    let is_done = tiles::sweep(level, values, &passes, run, |tile, step| {
        work(setting, tile, step)
    });
    Ok(is_done.then_some(flows))
}
