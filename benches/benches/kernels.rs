//! One thread's time for each stage of a cut, on the bundled photo and a synthetic volume; and the
//! memory traffic of message passing beside the most that the machine gives.

use std::time::{Duration, Instant};

use anyhow::Context;
use criterion::{Criterion, Throughput};
use mrf_benches::{Cost, Photo, PhotoFiles, Problem, Volume};
use mrfopt::dualdecomp::{Dual, Trws};
use mrfopt::graphcut::{GraphCut, GridCut};
use mrfopt::memory::Buffer;
use mrfopt::ndarray::Array3;
use mrfopt::{Control, EnergyTracker, Model, Pairwise, Solver, Workers, stencil, vectorized};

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

/// A pass reads a cost and a dual of 16 bits for each label, and writes the dual.
fn traffic(criterion: &mut Criterion) -> anyhow::Result<()> {
    const SHAPE: [usize; 3] = [750, 900, 60];
    let random = &mut fastrand::Rng::with_seed(0);
    let unary = Array3::from_shape_simple_fn(SHAPE, || random.i16(0..48));
    let model = Model::grid(&unary, Pairwise::potts())
        .weight(20.0)
        .build()?;
    let (costs, mut duals) = (
        unary.into_raw_vec_and_offset().0,
        Buffer::<i16>::zeros(model.unary().len(), Workers::ALL)?,
    );

    let mut group = criterion.benchmark_group("traffic");
    group
        .sample_size(20)
        .throughput(Throughput::BytesDecimal(12 * costs.len() as u64));
    for threads in [1, 2] {
        let parts = costs.len().div_ceil(threads);
        group.bench_function(format!("stream/{threads}"), |timer| {
            timer.iter(|| {
                for _pass in 0..2 {
                    Workers::at_most(threads).for_each(
                        duals.chunks_mut(parts).zip(costs.chunks(parts)),
                        |(duals, costs)| {
                            vectorized(
                                #[inline(always)]
                                || {
                                    duals
                                        .iter_mut()
                                        .zip(costs)
                                        .for_each(|(dual, cost)| *dual ^= cost)
                                },
                            );
                        },
                    );
                }
            });
        });
        // Each sample starts afresh, and its median leaves out the few iterations that label.
        let iteration = || -> anyhow::Result<Duration> {
            let mut control = Control::new().threads(threads);
            let mut run = control.start("trws", &model)?;
            let mut dual = Dual::new(model.clone(), Trws::default());
            let state = dual.state(&mut run)?.context("nothing interrupts it")?;
            let mut times = Vec::new();
            for _ in 0..8 {
                let start = Instant::now();
                state.step(&mut run)?;
                times.push(start.elapsed());
            }
            times.sort();
            Ok(times[times.len() / 2])
        };
        group.bench_function(format!("trws/{threads}"), |timer| {
            timer
                .iter_custom(|count| iteration().expect("the model fits in memory") * count as u32);
        });
    }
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
    traffic(criterion)?;
    criterion.final_summary();
    Ok(())
}
