//! The search for a good labelling of what roof duality leaves undecided.
//!
//! Runs of annealing form one fixed sequence, in which they grow ever longer. Each is independent of
//! the others and is crossed with the best labelling in its turn, so threads may run ahead without
//! changing the answer. Floats only guide the search: a labelling is kept by its exact energy.

mod anneal;
mod annealer;
mod couplings;
mod improve;

use std::collections::VecDeque;

use fastrand::Rng;
use mrf_core::Run;
use mrf_core::memory::OutOfMemory;

use crate::Interrupted;
use crate::energy::Wide;
use crate::roof::Flow;
use annealer::{Annealer, Job};

/// The sweeps of the first runs.
const FIRST_SWEEPS: u64 = 16;
/// So many runs have each length, before it doubles.
const RUNS_OF_A_LENGTH: u64 = 2;
/// Runs stop growing at so many sweeps for each variable. Many short ones then do better.
const SWEEPS_PER_VARIABLE: u64 = 16;
/// The search has stalled once its work is so many times that which found the best labelling.
const PATIENCE: u64 = 8;
/// By itself it does at least so many sweeps, unless they exceed the most work, which takes about a second.
const LEAST_SWEEPS: u64 = 4000;
const MOST_WORK: u64 = 1 << 30;

/// The best labelling of an energy so far.
pub(crate) struct Incumbent {
    pub(crate) values: Vec<bool>,
    /// Twice its energy.
    pub(crate) twice: i128,
}

impl Incumbent {
    pub(crate) fn new(energy: &Wide, values: Vec<bool>) -> Self {
        let twice = energy.twice(&values);
        Self { values, twice }
    }

    /// Takes `values` if they are better, and tells whether.
    fn offer(&mut self, energy: &Wide, values: Vec<bool>) -> bool {
        let offered = Self::new(energy, values);
        let is_better = offered.twice < self.twice;
        if is_better {
            *self = offered;
        }
        is_better
    }

    /// One pass of QPBO-I, from a maximal `flow` that is computed if there is none yet.
    pub(crate) fn improve(
        &mut self,
        energy: &Wide,
        flow: &mut Option<Flow<i128>>,
        random: &mut Rng,
        interrupted: Interrupted<'_>,
    ) -> Result<bool, OutOfMemory> {
        if flow.is_none() {
            *flow = Flow::maximal(energy, interrupted)?;
        }
        let mut values = self.values.clone();
        if let Some(flow) = flow.clone() {
            improve::improve(energy, flow, &mut values, random, interrupted);
        }
        Ok(self.offer(energy, values))
    }
}

pub(crate) struct Search {
    annealer: Annealer,
    seed: u64,
    /// The runs that were crossed, and their sweeps.
    runs: u64,
    sweeps: u64,
    /// The sweeps up to the last gain.
    useful_sweeps: u64,
    /// The results of the next runs.
    ahead: VecDeque<Vec<bool>>,
}

impl Search {
    pub(crate) fn new(energy: &Wide, run: &mut Run<'_>) -> Result<Self, OutOfMemory> {
        Ok(Self {
            annealer: Annealer::new(energy, &mut || run.is_interrupted())?,
            seed: Rng::with_seed(run.seed()).u64(..),
            runs: 0,
            sweeps: 0,
            useful_sweeps: 0,
            ahead: VecDeque::new(),
        })
    }

    fn job(&self, number: u64) -> Job {
        let variables = self.annealer.couplings.variable_count() as u64;
        let doubled = FIRST_SWEEPS << (number / RUNS_OF_A_LENGTH).min(32);
        Job {
            sweeps: doubled.min(SWEEPS_PER_VARIABLE * variables),
            seed: Rng::with_seed(self.seed.wrapping_add(number)).u64(..),
            is_geometric: number % 2 == 1,
        }
    }

    /// Crosses the next run with `best`, and tells whether that gained.
    pub(crate) fn step(
        &mut self,
        energy: &Wide,
        best: &mut Incumbent,
        run: &mut Run<'_>,
    ) -> Result<bool, OutOfMemory> {
        /// Shorter runs are not worth a thread.
        const PARALLEL_WORK: u64 = 1 << 18;
        let sweeps = self.job(self.runs).sweeps;
        if self.ahead.is_empty() {
            let is_long = sweeps * self.annealer.couplings.sweep_work() > PARALLEL_WORK;
            let threads = if is_long { run.workers().count() } else { 1 };
            let jobs = (self.runs..).map(|number| self.job(number));
            let jobs = jobs.take_while(|job| job.sweeps == sweeps).take(threads);
            let results = run.map(jobs, |job, interrupt| {
                self.annealer.run(job, &mut || interrupt.is_raised())
            });
            self.ahead = results.into_iter().collect::<Result<_, _>>()?;
        }
        let mut has_gained = false;
        while let Some(found) = self.ahead.pop_front() {
            let mut crossed = best.values.clone();
            self.annealer.couplings.cross(&mut crossed, &found);
            has_gained |= best.offer(energy, crossed) | best.offer(energy, found);
            // At a limit there is no later step for the other results.
            if !run.is_interrupted() {
                break;
            }
        }
        (self.runs, self.sweeps) = (self.runs + 1, self.sweeps + sweeps);
        if has_gained {
            self.useful_sweeps = self.sweeps;
        }
        Ok(has_gained)
    }

    /// The sweeps so far.
    pub(crate) fn sweeps(&self) -> u64 {
        self.sweeps
    }

    /// Whether to stop, unless there is time to use up.
    pub(crate) fn has_stalled(&self) -> bool {
        let least = LEAST_SWEEPS.min(4 * self.job(u64::MAX).sweeps);
        let next = self.sweeps + self.job(self.runs).sweeps;
        let is_spent = next.saturating_mul(self.annealer.couplings.sweep_work()) > MOST_WORK;
        is_spent || self.sweeps >= least.max(PATIENCE * self.useful_sweeps)
    }
}

/// The result of the first and shortest run, crossed with `values`.
pub(crate) fn briefly(
    energy: &Wide,
    values: Vec<bool>,
    run: &mut Run<'_>,
) -> Result<Incumbent, OutOfMemory> {
    let mut best = Incumbent::new(energy, values);
    Search::new(energy, run)?.step(energy, &mut best, run)?;
    Ok(best)
}
