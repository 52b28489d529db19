//! A tighter relaxation, which grows by the triplets of frustrated cycles (Sontag et al. 2008, 2012).
//!
//! Rounds of ascent alternate with searches for cycles, until the bound stalls or the budget is spent.

mod clusters;
mod cycles;
mod growth;
mod projection;
mod sweep;
mod tables;
#[cfg(test)]
mod tests;
mod triplet;

use mrf_core::memory::OutOfMemory;

use super::ascent::Ascent;
use super::progress::Progress;
use crate::direction::Direction;
use crate::rounding::{Poll, Rounding};
use crate::terms::Terms;
use clusters::Clusters;
use cycles::Cycles;
use growth::Growth;
use projection::Projection;
use sweep::Sweep;

/// All passes together read at most so many costs, and as many more as [`MODEL_PASSES`] would.
const BUDGET: f64 = 2e10;
const MODEL_PASSES: f64 = 2000.0;
/// The most costs that the clusters add to one pass.
const MAX_PASS_WORK: usize = 1 << 26;
/// A round adds this share to the work of a pass.
const GROWTH: f64 = 0.3;
const ROUND_ITERATIONS: usize = 20;
/// The local search after a round has the work of so many passes.
const SEARCH_PASSES: usize = 2;
/// The bound has stalled when so many rounds close at most this share of the gap.
const STALL_ROUNDS: usize = 8;
const STALL_SHARE: f64 = 0.01;
/// An edge of the projection graph counts from this share of the gap on.
const FLOOR: f64 = 1e-7;
/// The search for one cycle looks at so many edges, and at more once that finds too few.
const FIRST_REACH: usize = 256;

#[derive(Debug, Clone)]
pub(super) struct Tightening {
    /// Over a copy of the terms, with chords, whose tables change.
    pub(super) ascent: Ascent,
    clusters: Clusters,
    sweep: Sweep,
    /// By rounds.
    progress: Progress,
    iterations: usize,
    work: f64,
    reach: usize,
}

impl Tightening {
    pub(super) fn new(ascent: &Ascent) -> Self {
        let clusters = Clusters::default();
        Self {
            ascent: ascent.clone(),
            sweep: Sweep::new(&ascent.terms, &clusters),
            clusters,
            progress: Progress::default(),
            iterations: 0,
            work: 0.0,
            reach: FIRST_REACH,
        }
    }

    fn pass_work(&self) -> usize {
        self.clusters.work + self.ascent.terms.pass_work()
    }

    /// A pass in each direction, after adding clusters if a round begins. Returns the bound, which
    /// rounding may have raised; `None` if it was interrupted.
    pub(super) fn iterate(&mut self, gap: f64, poll: Poll<'_>) -> Result<Option<f64>, OutOfMemory> {
        if self.is_between_rounds() {
            self.grow(gap, poll)?;
        }
        let mut pass = |direction| {
            self.sweep
                .pass(&mut self.ascent, &mut self.clusters, direction, poll)
        };
        let Some(bound) = pass(Direction::Backward).and_then(|_| pass(Direction::Forward)) else {
            return Ok(None);
        };
        self.iterations += 1;
        self.work += 2.0 * self.pass_work() as f64;
        if self.is_between_rounds() {
            self.progress.record(bound);
        }
        Ok(Some(bound))
    }

    pub(super) fn is_between_rounds(&self) -> bool {
        self.iterations.is_multiple_of(ROUND_ITERATIONS)
    }

    pub(super) fn is_done(&self, model_terms: &Terms, energy: f64) -> bool {
        self.work >= BUDGET + MODEL_PASSES * model_terms.pass_work() as f64
            || self.progress.has_stalled(energy, STALL_ROUNDS, STALL_SHARE)
    }

    fn grow(&mut self, gap: f64, poll: Poll<'_>) -> Result<(), OutOfMemory> {
        let (before, pass_work) = (self.clusters.work, self.pass_work());
        let wanted = (GROWTH * pass_work as f64) as usize + (1 << 13);
        let effort = (1 << 16) + pass_work;
        let (ascent, clusters) = (&mut self.ascent, &mut self.clusters);
        let mut growth = Growth {
            ascent,
            clusters,
            limit: MAX_PASS_WORK.min(before + wanted),
        };
        if growth.is_full() {
            return Ok(());
        }
        let marginals = growth.ascent.min_marginals()?;
        let floor = (FLOOR * gap).max(f64::MIN_POSITIVE);
        let mut cycles = Cycles::new(
            Projection::new(growth.ascent, growth.clusters, &marginals, floor, poll),
            self.reach,
        );
        if self.iterations == 0 {
            let limit = std::mem::replace(&mut growth.limit, MAX_PASS_WORK);
            growth.add_shared_pairs();
            growth.limit = MAX_PASS_WORK.min(limit + growth.clusters.work);
        }
        growth.add_cycles(&mut cycles, effort, poll);
        if growth.clusters.work - before < wanted / 16 {
            self.reach = (2 * self.reach).min(effort);
        }
        if growth.clusters.work == before
            && self
                .progress
                .has_stalled(self.progress.bound() + gap, 1, STALL_SHARE)
        {
            growth.add_triangles(&marginals, 16 * effort);
        }
        self.work += 8.0 * (cycles.work + pass_work) as f64;
        self.ascent.reschedule()?;
        self.sweep = Sweep::new(&self.ascent.terms, &self.clusters);
        Ok(())
    }

    /// Improves the labelling, and returns a proved bound unless it is interrupted.
    pub(super) fn check(
        &mut self,
        model_terms: &Terms,
        rounding: &mut Rounding,
        poll: Poll<'_>,
    ) -> Option<f64> {
        let bound = self
            .clusters
            .lower_bound(&mut self.ascent, rounding.buffer(), poll)?;
        self.clusters.with_guide(&mut self.ascent, |guide| {
            rounding.round_by(model_terms, &guide.terms, &guide.added, poll)
        });
        // A low energy ends the run sooner, and tells better when the bound has stalled.
        rounding.explore(model_terms, SEARCH_PASSES * self.pass_work(), poll);
        Some(bound)
    }
}
