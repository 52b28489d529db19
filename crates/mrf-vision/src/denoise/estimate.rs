//! A first labelling of a plane from its continuous relaxation, and the bound that this proves.

use std::ops::Range;

use mrf_core::{Run, Workers, vectorized};

use super::plane::Plane;
use super::weights::FULL_WEIGHT;
use crate::samples::nearest_integer;

/// The pixels in a thread's unit of work.
pub(super) const PART: usize = 4096;
/// The most steps for the parts with holes, and their momentum.
const HOLE_STEPS: usize = 400;
const HOLE_MOMENTUM: f32 = 0.97;

/// A labelling of a [`Plane`], with its energy and a lower bound on that of any other.
#[derive(Debug)]
pub struct Estimate<'a> {
    pub(super) plane: &'a Plane,
    /// Framed whole numbers within the plane's limits.
    pub(super) levels: Vec<f32>,
    pub(super) energy: f64,
    lower_bound: f64,
}

impl<'a> Estimate<'a> {
    /// Minimises over real levels, and rounds them. If `run` is interrupted they are rougher.
    pub fn new(plane: &'a Plane, run: &mut Run<'_>) -> Self {
        let real = relax(plane, run);
        let mut estimate = Self {
            plane,
            levels: real
                .iter()
                .map(|&level| nearest_integer(level.clamp(0.0, plane.highest)) as f32)
                .collect(),
            energy: 0.0,
            lower_bound: 0.0,
        };
        estimate.energy = estimate.evaluate(run.workers());
        // The margin is far above the rounding of the sums.
        let bound =
            estimate.energy * (1.0 - 1e-9) - estimate.slack(&real, run.workers()) * (1.0 + 1e-9);
        estimate.lower_bound = bound.floor().max(0.0);
        estimate
    }

    /// The level of each pixel, in C order.
    pub fn levels(&self) -> &[f32] {
        self.plane.terms.frame.inside(&self.levels)
    }

    /// The energy of these levels.
    pub fn energy(&self) -> f64 {
        self.energy
    }

    /// No levels have a lower energy.
    pub fn lower_bound(&self) -> f64 {
        self.lower_bound
    }

    pub(super) fn evaluate(&self, workers: Workers) -> f64 {
        let plane = self.plane;
        self.sum(
            workers,
            #[inline(always)]
            |pixels, costs| {
                let [down, right, ..] = plane.edges(&self.levels, pixels);
                let (levels, observed) = (
                    plane.part(&self.levels, pixels),
                    plane.part(&plane.observed, pixels),
                );
                let known = plane.part(&plane.terms.frame.known, pixels);
                for (at, cost) in costs[..pixels.len()].iter_mut().enumerate() {
                    *cost = plane.misfit(levels[at], observed[at], known[at])
                        + down.at(at).cost(0.0)
                        + right.at(at).cost(0.0);
                }
            },
        )
    }

    /// By how much the energy is above the Lagrangian bound whose multipliers are the edges' slopes
    /// under the `real` levels. Each term, tilted by them, adds its distance from its own minimum.
    fn slack(&self, real: &[f32], workers: Workers) -> f64 {
        let plane = self.plane;
        self.sum(
            workers,
            #[inline(always)]
            |pixels, slacks| {
                let (duals, edges) = (plane.edges(real, pixels), plane.edges(&self.levels, pixels));
                let (levels, observed) = (
                    plane.part(&self.levels, pixels),
                    plane.part(&plane.observed, pixels),
                );
                let known = plane.part(&plane.terms.frame.known, pixels);
                for (at, slack) in slacks[..pixels.len()].iter_mut().enumerate() {
                    let slopes = [
                        duals[0].at(at),
                        duals[1].at(at),
                        duals[2].at(at),
                        duals[3].at(at),
                    ];
                    let tilt = slopes[0].slope()
                        + slopes[1].slope()
                        + slopes[2].slope()
                        + slopes[3].slope();
                    let (level, observed, known) = (levels[at], observed[at], known[at]);
                    let free = match known {
                        0 => -tilt.signum() * f64::from(plane.highest),
                        _ => f64::from(observed) - tilt / f64::from(2.0 * plane.fidelity),
                    };
                    let [lowest, highest] = plane.limits(observed, known);
                    let best = (free.round_ties_even() as f32).max(lowest).min(highest);
                    let own =
                        plane.misfit(level, observed, known) - plane.misfit(best, observed, known);
                    *slack = own
                        + tilt * f64::from(level - best)
                        + edges[0].at(at).slack(slopes[0])
                        + edges[1].at(at).slack(slopes[1]);
                }
            },
        )
    }

    /// Adds up what `terms` gives each pixel, in an order that does not depend on the threads.
    fn sum(&self, workers: Workers, terms: impl Fn(&Range<usize>, &mut [f64; PART]) + Sync) -> f64 {
        let count = self.levels().len();
        let sums = workers.map((0..count).step_by(PART), |start| {
            vectorized(
                #[inline(always)]
                || {
                    let (mut values, mut sums) = ([0.0; PART], [0.0; 16]);
                    terms(&(start..count.min(start + PART)), &mut values);
                    for values in values.as_chunks::<16>().0 {
                        sums.iter_mut()
                            .zip(values)
                            .for_each(|(sum, value)| *sum += value);
                    }
                    sums.iter().sum::<f64>()
                },
            )
        });
        sums.iter().sum()
    }
}

/// Nesterov's method, with each pixel's step scaled by its own curvature.
fn relax(plane: &Plane, run: &mut Run<'_>) -> Vec<f32> {
    let frame = &plane.terms.frame;
    let mut levels = plane.observed.clone();
    if !plane.is_pinned {
        // The error falls by a factor of e in this many steps, and must end well below one level.
        let pace = (1.0 + 8.0 * FULL_WEIGHT / plane.fidelity).sqrt();
        let steps = pace * (4.0 * plane.noise).ln().max(1.0);
        descend(
            plane,
            &mut levels,
            steps as usize,
            (pace - 1.0) / (pace + 1.0),
            &|_| true,
            run,
        );
    }
    if frame.has_holes {
        let has_hole = Vec::from_iter(
            frame
                .inside(&frame.known)
                .chunks(PART)
                .map(|known| known.contains(&0)),
        );
        descend(
            plane,
            &mut levels,
            HOLE_STEPS,
            HOLE_MOMENTUM,
            &|part| has_hole[part],
            run,
        );
    }
    levels
}

fn descend(
    plane: &Plane,
    levels: &mut [f32],
    steps: usize,
    momentum: f32,
    is_active: &dyn Fn(usize) -> bool,
    run: &mut Run<'_>,
) {
    let frame = &plane.terms.frame;
    let (mut ahead, mut next) = (levels.to_vec(), levels.to_vec());
    for _ in 0..steps {
        if run.is_interrupted() {
            return;
        }
        let parts = frame
            .inside_mut(levels)
            .chunks_mut(PART)
            .zip(frame.inside_mut(&mut next).chunks_mut(PART));
        let parts = parts.enumerate().filter(|&(part, _)| is_active(part));
        let moves = run.workers().map(parts, |(part, (levels, next))| {
            vectorized(
                #[inline(always)]
                || step(plane, part * PART, &ahead, momentum, levels, next),
            )
        });
        std::mem::swap(&mut ahead, &mut next);
        if !moves.contains(&true) {
            return;
        }
    }
}

/// Steps from `ahead` to `levels`, and on to `next`. Tells whether any pixel still moves.
#[inline(always)]
fn step(
    plane: &Plane,
    start: usize,
    ahead: &[f32],
    momentum: f32,
    levels: &mut [f32],
    next: &mut [f32],
) -> bool {
    const AT_REST: f32 = 0.02;
    let pixels = &(start..start + levels.len());
    let [down, right, up, left] = plane.edges(ahead, pixels);
    let (ahead, observed) = (
        plane.part(ahead, pixels),
        plane.part(&plane.observed, pixels),
    );
    let known = plane.part(&plane.terms.frame.known, pixels);
    let (levels, next) = (&mut levels[..pixels.len()], &mut next[..pixels.len()]);
    let (full_fidelity, pinned) = (plane.fidelity, f32::from(plane.is_pinned));
    let mut moves = false;
    for at in 0..pixels.len() {
        let (down, right, up, left) = (down.at(at), right.at(at), up.at(at), left.at(at));
        let known = f32::from(known[at]);
        let fidelity = full_fidelity * known;
        let pull = fidelity * (ahead[at] - observed[at])
            + down.pull()
            + right.pull()
            + up.pull()
            + left.pull();
        let curvature = fidelity + 2.0 * (down.weight + right.weight + up.weight + left.weight);
        let level = ahead[at] - (1.0 - pinned * known) * pull / curvature;
        moves |= (level - levels[at]).abs() > AT_REST;
        next[at] = level + momentum * (level - levels[at]);
        levels[at] = level;
    }
    moves
}
