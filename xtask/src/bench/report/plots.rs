//! What the charts show: energy and bound against time, and performance profiles.

use super::chart::{Chart, Series};
use crate::bench::results::{Instance, Point, Results, Run, SolverInfo};
use crate::bench::statistics::{highest, lowest};

/// A profile counts an energy as reached within this share of the best.
const NEAR: f64 = 1e-3;
/// Shorter times are taken as this, which a logarithmic axis can show.
const INSTANT: f64 = 1e-7;

/// The run's trace and then its answer, on the clock of its timed phases.
fn course(run: &Run) -> Vec<Point> {
    let (Some(seconds), false) = (run.seconds, run.status.is_failure()) else {
        return Vec::new();
    };
    let before_solving = (seconds - run.solve.unwrap_or(seconds)).max(0.0);
    let trace = run
        .trace
        .iter()
        .map(|&(at, energy, bound)| ((before_solving + at).min(seconds), energy, bound));
    let points = trace.chain([(seconds, run.energy, run.lower_bound)]);
    points
        .map(|(at, energy, bound)| (at.max(INSTANT), energy, bound))
        .collect()
}

fn time_label(seconds: f64) -> String {
    let (scale, unit) = match seconds {
        0.999.. => (1.0, "s"),
        0.999e-3.. => (1e3, "ms"),
        _ => (1e6, "µs"),
    };
    format!("{} {unit}", (seconds * scale * 100.0).round() / 100.0)
}

/// `None` if no solver found an energy or a bound.
pub(super) fn convergence(results: &Results, instance: &Instance) -> Option<Chart> {
    let mut series = Vec::new();
    for (colour, solver) in results
        .solvers
        .iter()
        .enumerate()
        .filter(|(_, solver)| !solver.unrounded)
    {
        let course = instance
            .cell(&solver.label)
            .map(|cell| course(cell.run()))
            .unwrap_or_default();
        for is_bound in [true, false] {
            let point =
                |&(at, energy, bound): &Point| Some([at, if is_bound { bound } else { energy }?]);
            series.push(Series {
                colour,
                name: format!(
                    "{}: {}",
                    solver.label,
                    if is_bound { "bound" } else { "energy" }
                ),
                is_bound,
                points: course.iter().filter_map(point).collect(),
                has_end_mark: true,
            });
        }
    }
    let all = |axis: usize| {
        series
            .iter()
            .flat_map(move |series| series.points.iter().map(move |point| point[axis]))
    };
    let level = instance.known.map(|known| known.energy);
    let ends = || {
        series
            .iter()
            .filter_map(|series| Some(series.points.last()?[1]))
            .chain(level)
    };
    let (low, high) = (lowest(ends())?, highest(ends())?);
    // Early values can dwarf the differences between the answers, so they may leave the picture.
    let reach = if instance.reaches(high, low) {
        (0.05 * high.abs()).max(1.0)
    } else {
        1.5 * (high - low)
    };
    let (low, high) = (
        lowest(all(1))?.clamp(low - reach, low),
        highest(all(1))?.clamp(high, high + reach),
    );
    let margin = if instance.reaches(high, low) {
        reach / 5.0
    } else {
        0.07 * (high - low)
    };
    let end = highest(all(0))? * 1.6;
    Some(Chart {
        x: (lowest(all(0))? / 1.6).clamp(end / 1e7, end / 10.0)..end,
        y: low - margin..high + margin,
        x_title: "Time",
        x_label: time_label,
        y_suffix: "",
        level,
        series,
    })
}

/// For each factor, the share of the instances on which a solver needs at most that factor of the
/// quickest solver's time (Dolan and Moré). `None` if `seconds` gives none.
fn profile(
    results: &Results,
    seconds: impl Fn(&Instance, &SolverInfo, &Run) -> Option<f64>,
) -> Option<Chart> {
    let mut factors = vec![Vec::new(); results.solvers.len()];
    for instance in &results.instances {
        let time = |solver: &SolverInfo| {
            let run = instance.cell(&solver.label)?.run();
            Some(
                seconds(instance, solver, run)
                    .filter(|_| !run.status.is_failure())?
                    .max(INSTANT),
            )
        };
        let times = Vec::from_iter(results.solvers.iter().map(time));
        let quickest = lowest(times.iter().flatten().copied());
        for (factors, time) in factors.iter_mut().zip(times) {
            factors.extend(time.zip(quickest).map(|(time, quickest)| time / quickest));
        }
    }
    let end = (highest(factors.iter().flatten().copied())? * 1.5).max(2.2);
    let series = factors
        .into_iter()
        .enumerate()
        .filter(|(_, factors)| !factors.is_empty())
        .map(|(colour, mut factors)| {
            factors.sort_by(f64::total_cmp);
            let share = |count: usize| 100.0 * count as f64 / results.instances.len() as f64;
            let steps = factors
                .iter()
                .zip(1..)
                .map(|(&factor, count)| [factor, share(count)]);
            let start = (factors[0] > 1.0).then_some([1.0, share(0)]);
            let points = start
                .into_iter()
                .chain(steps)
                .chain([[end, share(factors.len())]]);
            Series {
                colour,
                name: results.solvers[colour].label.clone(),
                is_bound: false,
                points: points.collect(),
                has_end_mark: false,
            }
        });
    Some(Chart {
        x: 1.0..end,
        y: -2.0..102.0,
        x_title: "Time over that of the quickest solver",
        x_label: |factor| match factor {
            ..0.9e6 => format!("{factor:.0}x"),
            _ => format!("{:.0}M x", factor / 1e6),
        },
        y_suffix: "%",
        level: None,
        series: series.collect(),
    })
}

/// Each with its title.
pub(super) fn profiles(results: &Results) -> Vec<(String, Chart)> {
    let near_best = profile(results, |instance, solver, run| {
        let best = results.best_energy(instance, solver)?;
        let is_near = |point: &Point| {
            point
                .1
                .is_some_and(|energy| instance.reaches(energy, best + NEAR * best.abs()))
        };
        Some(course(run).into_iter().find(is_near)?.0)
    });
    let proved = profile(results, |_, _, run| run.seconds.filter(|_| run.optimal));
    let has_energies = results.runs().any(|(_, run)| run.energy.is_some());
    let finished = profile(results, |_, _, run| run.seconds.filter(|_| !has_energies));
    let titles = [
        format!("Within {}% of the best energy", 100.0 * NEAR),
        "Proved optimal".into(),
        "Finished".into(),
    ];
    let charts = titles.into_iter().zip([near_best, proved, finished]);
    charts
        .filter_map(|(title, chart)| Some((title, chart?)))
        .collect()
}
