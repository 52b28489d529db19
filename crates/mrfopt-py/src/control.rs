//! Running a job without the GIL, under Python's limits, callback and signals.

use std::ops::ControlFlow;
use std::time::Duration;

use mrfopt::{Control, Label, Progress};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::error::{Error, Result, value_error};

/// The seconds between looks at Python. Each can wait 5 ms for the GIL.
pub(crate) const POLL_SECONDS: f64 = 0.1;

pub(crate) type ProgressRow = (u64, f64, f64, Option<f64>);

pub(crate) fn row(progress: &Progress) -> ProgressRow {
    (
        progress.iterations,
        progress.seconds,
        progress.energy,
        progress.lower_bound,
    )
}

/// The fields of `mrfopt._control.Settings`.
#[derive(FromPyObject)]
pub(crate) struct Settings<'py> {
    time_limit: Option<f64>,
    max_iterations: Option<u64>,
    gap: Option<f64>,
    target: Option<f64>,
    init: Option<PyReadonlyArray1<'py, Label>>,
    threads: Option<usize>,
    seed: u64,
    callback: Option<Py<PyAny>>,
}

impl Settings<'_> {
    /// An exception from the callback or a signal handler cancels `job`, and is raised here.
    pub(crate) fn run<T: Send, E: Into<Error> + Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&mut Control<'_>) -> std::result::Result<T, E> + Send,
    ) -> Result<T> {
        let Self {
            max_iterations,
            gap,
            target,
            threads,
            seed,
            ..
        } = *self;
        let time_limit = match self.time_limit {
            Some(seconds) if seconds.is_nan() || seconds < 0.0 => {
                return Err(value_error(format!(
                    "time_limit is {seconds}, but must be 0 or more"
                )));
            }
            // A limit too long for a `Duration` is none.
            seconds => seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        };
        let init = self
            .init
            .as_ref()
            .map(|init| init.as_slice())
            .transpose()
            .map_err(PyErr::from)?;
        let mut watch = Watch {
            callback: self.callback.as_ref(),
            last: None,
            raised: None,
        };
        let outcome = py.detach(|| {
            let mut control = Control::new()
                .seed(seed)
                .maybe(Control::time_limit, time_limit)
                .maybe(Control::max_iterations, max_iterations)
                .maybe(Control::gap, gap)
                .maybe(Control::target, target)
                .maybe(Control::init, init)
                .maybe(Control::threads, threads)
                .observer(|progress| watch.observe(progress));
            job(&mut control)
        });
        match watch.raised {
            Some(error) => Err(error.into()),
            None => outcome.map_err(Into::into),
        }
    }
}

struct Watch<'a> {
    callback: Option<&'a Py<PyAny>>,
    /// What Python last saw.
    last: Option<Progress>,
    raised: Option<PyErr>,
}

impl Watch<'_> {
    fn observe(&mut self, progress: &Progress) -> ControlFlow<()> {
        if self.raised.is_some() {
            return ControlFlow::Break(());
        }
        let is_due = progress.seconds >= self.last.map_or(0.0, |last| last.seconds) + POLL_SECONDS;
        let is_news = self.last.is_none_or(|last| {
            Progress {
                seconds: progress.seconds,
                ..last
            } != *progress
        });
        if !(is_due || is_news && self.callback.is_some()) {
            return ControlFlow::Continue(());
        }
        self.last = Some(*progress);
        let stops = Python::attach(|py| {
            py.check_signals()?;
            self.callback.map_or(Ok(false), |callback| {
                callback.call1(py, row(progress))?.is_truthy(py)
            })
        });
        match stops.map_err(|error| self.raised = Some(error)) {
            Ok(false) => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    }
}
