//! From a solver's answer to a row. The energy is never taken on trust.

use std::hash::{DefaultHasher, Hash, Hasher};

use mrfopt::Model;
use mrfopt::io::read_labels;

use super::judge::slack;
use super::picture::picture;
use super::protocol::{Report, Request};
use crate::bench::experiment::Contender;
use crate::bench::results::{Phase, Point, Run, Status};
use crate::bench::statistics::{highest, lowest, rounded};

/// The most points of a trace that are kept, beside its last.
const TRACE_POINTS: usize = 200;

/// The shortest time. One that is reported as 0 would make ratios infinite.
const TICK: f64 = 1e-9;

/// Keeps points at times that grow by a constant factor, as the plots' time axes do.
fn thinned(trace: Vec<Point>) -> Vec<Point> {
    let (count, end) = (trace.len(), trace.last().map_or(0.0, |point| point.0));
    let factor = 1e6f64.powf(1.0 / TRACE_POINTS as f64);
    let mut next = 0.0;
    let kept = trace
        .into_iter()
        .enumerate()
        .filter(|&(index, (seconds, ..))| {
            let is_kept = count <= TRACE_POINTS || seconds >= next || index + 1 == count;
            if is_kept {
                next = seconds.max(end * 1e-6) * factor;
            }
            is_kept
        });
    kept.map(|(_, (seconds, energy, bound))| (rounded(seconds), energy, bound))
        .collect()
}

pub(super) fn evaluate(
    model: &Model,
    solver: &Contender,
    request: &Request,
    report: Report,
) -> anyhow::Result<Run> {
    let timed = solver.info.timed.iter().filter_map(|phase| match phase {
        Phase::Read => report.read,
        Phase::Build => report.build,
        Phase::Solve => report.solve,
    });
    let lowest_claim = lowest(
        report
            .trace
            .iter()
            .filter_map(|point| point.1)
            .chain(report.energy),
    );
    let stop = report.stop.unwrap_or_default();
    let mut run = Run {
        seconds: timed
            .reduce(|sum, seconds| sum + seconds)
            .map(|seconds| rounded(seconds.max(TICK))),
        found: (report.trace.iter().find(|point| point.1 == report.energy))
            .map(|point| rounded(point.0)),
        read: report.read.map(rounded),
        build: report.build.map(rounded),
        solve: report.solve.map(rounded),
        lower_bound: highest(
            report
                .trace
                .iter()
                .filter_map(|point| point.2)
                .chain(report.lower_bound),
        ),
        optimal: report.optimal || stop == "optimal",
        stop,
        iterations: report.iterations,
        undecided: report.undecided,
        peak_bytes: report.peak_bytes,
        input_bytes: report.input_bytes,
        trace: thinned(report.trace),
        ..Run::default()
    };
    if request.labels.exists() {
        let labels = match read_labels(model, &request.labels) {
            Ok(labels) => labels,
            Err(error) => {
                return Ok(Run::unanswered(
                    Status::Wrong,
                    format!("its labelling does not fit: {error}"),
                ));
            }
        };
        let mut hasher = DefaultHasher::new();
        labels.hash(&mut hasher);
        run.digest = format!("{:x}", hasher.finish());
        run.energy = Some(model.energy(&labels)?).filter(|energy| energy.is_finite());
        run.picture = picture(model, &labels)?;
    } else if !request.read_only && run.stop.is_empty() && run.lower_bound.is_none() {
        return Ok(Run::unanswered(Status::Failed, "it wrote no labelling"));
    }

    let energy = run.energy.unwrap_or(f64::INFINITY);
    let differs = |claim: f64| (claim - energy).abs() > slack(solver, model.is_integer(), claim);
    let false_claims = [report.energy, lowest_claim.filter(|&claim| claim < energy)];
    if let Some(claim) = false_claims
        .into_iter()
        .flatten()
        .find(|&claim| differs(claim))
    {
        run.condemn(format!(
            "it claims the energy {claim}, but its labelling has {energy}"
        ));
    } else if run.optimal && run.energy.is_none() {
        run.condemn("it claims an optimum, but has no feasible labelling".into());
    }
    Ok(run)
}
