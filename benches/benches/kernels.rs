//! One thread's time for each stage of a cut, on the bundled photo and a synthetic volume.

use criterion::{Criterion, Throughput};
use mrf_benches::{Cost, Photo, PhotoFiles, Problem, Volume};
use mrfopt::graphcut::{GraphCut, GridCut};
use mrfopt::{Control, EnergyTracker, Solver, Workers, stencil};

fn stages<T: Cost>(
    criterion: &mut Criterion,
    name: &str,
    problem: &Problem<T>,
) -> anyhow::Result<()> {
    let one_thread = || Control::new().threads(1);
    let model = problem.model(Workers::ONE)?;
    let mut cut = GridCut::new(model.clone())?;
    let labels = cut.solve(&mut one_thread())?.labels.clone();

    let mut group = criterion.benchmark_group(name);
    group
        .sample_size(20)
        .throughput(Throughput::Elements(model.variable_count() as u64));
    group.bench_function("build", |timer| timer.iter(|| problem.model(Workers::ONE)));
    group.bench_function("energy", |timer| {
        timer.iter(|| EnergyTracker::default().energy(&model, &labels, Workers::ONE))
    });
    group.bench_function("cut", |timer| {
        timer.iter(|| GraphCut.solve(&model, &mut one_thread()))
    });

    let stroke = model.variable_count() / 3..model.variable_count() / 3 + 50;
    let mut costs = [0.0, f64::INFINITY];
    group.bench_function("stroke", |timer| {
        timer.iter(|| {
            costs.reverse();
            stroke
                .clone()
                .try_for_each(|cell| cut.set_unary(cell, costs))?;
            cut.solve(&mut one_thread()).map(|solution| solution.energy)
        });
    });
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let criterion = &mut Criterion::default().configure_from_args();
    let (photo, volume) = (
        Photo::read(&PhotoFiles::bundled())?,
        Volume::phantom().cropped(64),
    );
    stages(
        criterion,
        "photo",
        &photo.problem::<i32>(stencil::axes(2), true),
    )?;
    stages(
        criterion,
        "photo-floats",
        &photo.problem::<f64>(stencil::axes(2), true),
    )?;
    stages(
        criterion,
        "photo-8",
        &photo.problem::<i32>(stencil::touching(2), true),
    )?;
    stages(
        criterion,
        "photo-seeds",
        &photo.problem::<i32>(stencil::axes(2), false),
    )?;
    stages(
        criterion,
        "volume",
        &volume.tissue_problem::<i32>(stencil::axes(3)),
    )?;
    stages(
        criterion,
        "volume-26",
        &volume.tissue_problem::<i32>(stencil::touching(3)),
    )?;
    criterion.final_summary();
    Ok(())
}
