//! Clocks and averages.

use std::time::Instant;

use mrf_benches::{Cost, GridProblem};
use mrfopt::graphcut::GraphCut;
use mrfopt::{Control, Solution, Solver, Workers};

/// What `work` returns, and its seconds.
pub(super) fn timed<R, E>(work: impl FnOnce() -> Result<R, E>) -> Result<(R, f64), E> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}

/// Arrays in to labels out.
pub(super) fn timed_cut<T: Cost>(
    problem: &GridProblem<T>,
    threads: usize,
) -> anyhow::Result<(Solution, f64)> {
    timed(|| {
        let model = problem.model(Workers::at_most(threads))?;
        Ok(GraphCut.solve(&model, &mut Control::new().threads(threads))?)
    })
}

/// [`timed_cut`], run again while that is quick, so that a short time is not that of cold caches.
/// The adapter of PyMaxflow follows the same rule.
pub(super) fn warm_cut<T: Cost>(
    problem: &GridProblem<T>,
    threads: usize,
) -> anyhow::Result<(Solution, f64)> {
    const MOST_RUNS: usize = 5;
    const ENOUGH_SECONDS: f64 = 0.3;
    let mut all = Vec::new();
    loop {
        let (solution, seconds) = timed_cut(problem, threads)?;
        all.push(seconds);
        if all.len() == MOST_RUNS || all.iter().sum::<f64>() >= ENOUGH_SECONDS {
            return Ok((solution, median(all).unwrap_or(seconds)));
        }
    }
}

/// `None` if there are no values.
pub(super) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(f64::midpoint(values[last / 2], values[last.div_ceil(2)]))
}

pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

pub(super) fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    mean(values.into_iter().map(f64::ln)).map(f64::exp)
}
