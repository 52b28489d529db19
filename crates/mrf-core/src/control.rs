//! What the caller decides about a run: limits, start, threads, seed and observer.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::{Label, SolveError, Workers};

/// Where a run stands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    /// Completed iterations.
    pub iterations: u64,
    /// Time since the run began.
    pub seconds: f64,
    /// The lowest energy so far; `+inf` until a feasible labelling is known.
    pub energy: f64,
    /// The highest lower bound so far.
    pub lower_bound: Option<f64>,
}

pub(crate) type Observer<'a> = dyn FnMut(&Progress) -> ControlFlow<()> + 'a;

/// Limits and settings that mean the same to every solver. By default there is no limit.
///
/// Reaching a limit is not an error: the solver returns its best answer so far.
///
/// ```
/// use std::{ops::ControlFlow, time::Duration};
///
/// let control = mrf_core::Control::new().time_limit(Duration::from_secs(5)).observer(|progress| {
///     println!("{} after {:.1} s", progress.energy, progress.seconds);
///     ControlFlow::Continue(())
/// });
/// ```
#[derive(Default)]
#[must_use]
pub struct Control<'a> {
    pub(crate) settings: Settings<'a>,
    pub(crate) observer: Option<Box<Observer<'a>>>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Settings<'a> {
    pub(crate) time_limit: Option<Duration>,
    pub(crate) max_iterations: Option<u64>,
    pub(crate) gap: Option<f64>,
    pub(crate) target: Option<f64>,
    pub(crate) init: Option<&'a [Label]>,
    pub(crate) threads: Option<usize>,
    pub(crate) seed: u64,
    /// Set within [`Control::on_one_clock`].
    pub(crate) start: Option<Instant>,
}

impl<'a> Control<'a> {
    /// No limits, all threads, seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops after this time, counted from the start of each solve.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.settings.time_limit = Some(limit);
        self
    }

    /// Stops after this many iterations.
    pub fn max_iterations(mut self, limit: u64) -> Self {
        self.settings.max_iterations = Some(limit);
        self
    }

    /// Stops once the [relative gap](crate::relative_gap) is this small.
    pub fn gap(mut self, gap: f64) -> Self {
        self.settings.gap = Some(gap);
        self
    }

    /// Stops at an energy this low.
    pub fn target(mut self, energy: f64) -> Self {
        self.settings.target = Some(energy);
        self
    }

    /// Starts from this labelling. The answer is never worse.
    pub fn init(mut self, labels: &'a [Label]) -> Self {
        self.settings.init = Some(labels);
        self
    }

    /// Uses at most this many threads. The answer does not depend on it.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = Some(threads);
        self
    }

    /// Seeds the solver's random choices.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Calls `observer` on the calling thread after each iteration, and every few hundredths of a
    /// second during a long one. Returning `Break` cancels the run.
    pub fn observer(mut self, observer: impl FnMut(&Progress) -> ControlFlow<()> + 'a) -> Self {
        self.observer = Some(Box::new(observer));
        self
    }

    /// Applies one of the settings above if there is a value, as in `maybe(Control::gap, gap)`.
    pub fn maybe<T>(self, setting: fn(Self, T) -> Self, value: Option<T>) -> Self {
        value.into_iter().fold(self, setting)
    }

    /// Fails with the name, value and rule of a bad setting, as a solve would.
    pub fn validate(&self) -> Result<(), SolveError> {
        self.settings.check()
    }

    /// Runs `attempts`, in which the time of every solve counts from now.
    pub fn on_one_clock<R>(&mut self, attempts: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.settings.start;
        self.settings.start.get_or_insert_with(Instant::now);
        let result = attempts(self);
        self.settings.start = outer;
        result
    }

    /// Runs `job` with a limit of `iterations`, unless a gap, a target or a number of iterations
    /// already says when to stop.
    pub fn by_default_within<R>(&mut self, iterations: u64, job: impl FnOnce(&mut Self) -> R) -> R {
        let given = self.settings.max_iterations;
        if self.settings.gap.is_none() && self.settings.target.is_none() {
            self.settings.max_iterations.get_or_insert(iterations);
        }
        let result = job(self);
        self.settings.max_iterations = given;
        result
    }

    /// The threads that a run may use.
    pub fn workers(&self) -> Workers {
        self.settings.workers()
    }
}

impl Settings<'_> {
    pub(crate) fn workers(&self) -> Workers {
        self.threads.map_or(Workers::ALL, Workers::at_most)
    }

    pub(crate) fn check(&self) -> Result<(), SolveError> {
        let bad = |name, value: &dyn ToString, rule| {
            Err(SolveError::BadOption {
                name,
                value: value.to_string(),
                rule,
            })
        };
        match *self {
            Self {
                threads: Some(0), ..
            } => bad("threads", &0, "it must be at least 1"),
            Self { gap: Some(gap), .. } if !(0.0..=f64::INFINITY).contains(&gap) => {
                bad("gap", &gap, "it must be 0 or more")
            }
            Self {
                target: Some(target),
                ..
            } if target.is_nan() => bad("target", &target, "it must be a number"),
            _ => Ok(()),
        }
    }
}
