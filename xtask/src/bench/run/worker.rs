//! The process in which one of our own solvers runs.

use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use anyhow::anyhow;
use mrf_benches::{Cost, Network, Problem};
use mrfopt::io::{Format, ReadOptions, read_model, read_network, write_labels};
use mrfopt::{
    Control, FlowNetwork, Label, Model, NamedSolver, Progress, SolveError, Solver, Stop, Workers,
};

use super::protocol::{CostType, Options, Report, Request};
use crate::bench::machine::bytes;
use crate::bench::statistics::{median, timed};
use crate::system::read_text;

/// A warm run is done again until its building and solving have taken this long.
const ENOUGH_SECONDS: f64 = 0.3;

fn take<T: FromStr<Err: std::fmt::Display>>(
    options: &mut Options,
    name: &str,
) -> anyhow::Result<Option<T>> {
    let parse = |text: String| {
        text.parse()
            .map_err(|error| anyhow!("the option {name} is {text:?}: {error}"))
    };
    options.remove(name).map(parse).transpose()
}

/// The solver with its own options, and a control with the options that all solvers share.
pub(crate) fn configure(
    name: &str,
    options: &Options,
) -> anyhow::Result<(NamedSolver, Control<'static>)> {
    let mut own = options.clone();
    let control = Control::new()
        .maybe(Control::max_iterations, take(&mut own, "max_iterations")?)
        .maybe(Control::gap, take(&mut own, "gap")?)
        .maybe(Control::target, take(&mut own, "target")?)
        .maybe(Control::seed, take(&mut own, "seed")?);
    control.validate()?;
    let own = Vec::from_iter(
        own.iter()
            .map(|(name, value)| (name.as_str(), value.as_str())),
    );
    Ok((NamedSolver::new(name, &own)?, control))
}

fn own_memory(field: &str) -> Option<u64> {
    bytes("/proc/self/status", field)
}

pub(crate) fn work(request: &Path) -> anyhow::Result<()> {
    let request: Request = serde_json::from_str(&read_text(request)?)?;
    let report = match request.arrays {
        Some(CostType::I32) => from_arrays::<i32>(&request)?,
        Some(CostType::F64) => from_arrays::<f64>(&request)?,
        None => from_file(&request)?,
    };
    Ok(std::fs::write(
        &request.report,
        serde_json::to_string(&report)?,
    )?)
}

fn from_arrays<T: Cost>(request: &Request) -> anyhow::Result<Report> {
    let after = |read| Report {
        read: Some(read),
        input_bytes: own_memory("VmRSS"),
        ..Report::default()
    };
    if request.network {
        let (network, read) = timed(|| Network::<T>::read(&request.model))?;
        return cut(request, after(read), || {
            Ok(network.build(Workers::at_most(request.threads))?)
        });
    }
    let (problem, read) = timed(|| Problem::<T>::read(&request.model))?;
    solve(request, after(read), || {
        Ok(problem.model(Workers::at_most(request.threads))?)
    })
}

/// A model's reader builds it, so only a network has a time for building.
fn from_file(request: &Request) -> anyhow::Result<Report> {
    let (input_bytes, format) = (own_memory("VmRSS"), request.format.parse()?);
    let after = |read| Report {
        read: Some(read),
        input_bytes,
        ..Report::default()
    };
    if format == Format::Dimacs {
        let (network, read) = timed(|| read_network(&request.model, Some(format)))?;
        return cut(request, after(read), || Ok(network.clone()));
    }
    let options = ReadOptions {
        format: Some(format),
        ..ReadOptions::default()
    };
    let (file, read) = timed(|| read_model(&request.model, &options))?;
    Ok(Report {
        build: None,
        ..solve(request, after(read), || Ok(file.model.clone()))?
    })
}

/// What a solver or the cut of a network found.
struct Answer {
    labels: Vec<Label>,
    energy: f64,
    lower_bound: Option<f64>,
    stop: Stop,
    trace: Vec<Progress>,
}

fn solve(
    request: &Request,
    report: Report,
    build: impl Fn() -> anyhow::Result<Model>,
) -> anyhow::Result<Report> {
    let (solver, _) = configure(&request.solver, &request.options)?;
    let solve = |model: &Model, control: &mut Control<'_>| {
        solver.solve(model, control).map(|solution| Answer {
            labels: solution.labels,
            energy: solution.energy,
            lower_bound: solution.lower_bound,
            stop: solution.stop,
            trace: solution.trace,
        })
    };
    measure(request, report, build, solve, Ok)
}

/// Only `graphcut` takes a network as it is.
fn cut(
    request: &Request,
    report: Report,
    build: impl Fn() -> anyhow::Result<FlowNetwork>,
) -> anyhow::Result<Report> {
    if request.solver != "graphcut" {
        return solve(request, report, || Ok(build()?.to_model()?));
    }
    let solve = |network: &FlowNetwork, control: &mut Control<'_>| {
        mrfopt::graphcut::min_cut(network, control).map(|cut| Answer {
            labels: cut.sink_side.into_iter().map(Label::from).collect(),
            energy: cut.capacity,
            lower_bound: Some(cut.flow),
            stop: cut.stop,
            trace: Vec::new(),
        })
    };
    measure(request, report, build, solve, |network| {
        Ok(network.to_model()?)
    })
}

fn measure<P>(
    request: &Request,
    mut report: Report,
    build: impl Fn() -> anyhow::Result<P>,
    solve: impl Fn(&P, &mut Control<'_>) -> Result<Answer, SolveError>,
    into_model: impl Fn(P) -> anyhow::Result<Model>,
) -> anyhow::Result<Report> {
    if request.read_only {
        return Ok(Report {
            peak_bytes: own_memory("VmHWM"),
            ..report
        });
    }
    let (_, control) = configure(&request.solver, &request.options)?;
    let mut control = control
        .threads(request.threads)
        .time_limit(Duration::from_secs_f64(request.time_limit));
    let (mut builds, mut solves, mut spent) = (Vec::new(), Vec::new(), 0.0);
    let (model, solution) = loop {
        let (model, building) = timed(&build)?;
        let (mut solution, solving) = match timed(|| solve(&model, &mut control)) {
            Err(SolveError::Unsupported { obstacle, .. }) => {
                return Ok(Report {
                    unsupported: Some(obstacle),
                    ..report
                });
            }
            outcome => outcome?,
        };
        report.peak_bytes = report.peak_bytes.or_else(|| own_memory("VmHWM"));
        builds.push(building);
        solves.push((solving, std::mem::take(&mut solution.trace)));
        spent += building + solving;
        if solves.len() >= request.warm || spent >= ENOUGH_SECONDS {
            break (model, solution);
        }
    };
    write_labels(&into_model(model)?, &solution.labels, &request.labels)?;
    solves.sort_by(|a, b| a.0.total_cmp(&b.0));
    let trace = solves[solves.len() / 2].1.iter();
    // JSON turns an infinite number into null.
    let trace = trace.map(|at| (at.seconds, Some(at.energy), at.lower_bound));
    Ok(Report {
        build: median(builds),
        solve: median(solves.iter().map(|solve| solve.0)),
        energy: Some(solution.energy),
        lower_bound: solution.lower_bound,
        optimal: solution.stop == Stop::Optimal,
        stop: Some(solution.stop.name().into()),
        trace: trace.collect(),
        ..report
    })
}
