//! Our whole call, from arrays to labels, beside PyMaxflow's `maxflow()` call alone.

use anyhow::ensure;
use mrf_benches::{GridProblem, Photo, Volume};
use mrfopt::ndarray::Array2;
use mrfopt::{Label, Workers, stencil};

use super::Context;
use super::data::STROKE_SETS;
use super::peers::Peers;
use super::table::{header, milliseconds, ratio, row};
use super::timing::{geometric_mean, median, warm_cut};

/// One problem with rounded costs, and with its costs as they came.
type Instance = (GridProblem<i32>, GridProblem<f64>);

/// Median seconds on one instance, or their geometric mean over several.
#[derive(Clone, Copy)]
struct Times {
    one_thread: f64,
    two_threads: f64,
    floats: f64,
    peer: Option<f64>,
}

fn of_photo(photo: &Photo, offsets: Vec<Vec<isize>>, has_data_term: bool) -> Instance {
    (
        photo.problem(offsets.clone(), has_data_term),
        photo.problem(offsets, has_data_term),
    )
}

fn of_tissue(volume: &Volume, offsets: Vec<Vec<isize>>) -> Instance {
    (
        volume.tissue_problem(offsets.clone()),
        volume.tissue_problem(offsets),
    )
}

fn of_seeds(volume: &Volume) -> Instance {
    (volume.seed_problem(), volume.seed_problem())
}

pub(super) fn families(context: &Context<'_>) -> anyhow::Result<()> {
    let (photos, volume) = (context.data.photos(&STROKE_SETS)?, context.data.volume()?);
    let densely_marked = context.data.photos(&["dense"])?;
    let (four, eight) = (|| stencil::axes(2), || stencil::touching(2));
    let mut report = Report::start("The six families of grid cuts", context);
    report.add(
        "Photo, 4 neighbours",
        photos.iter().map(|photo| of_photo(photo, four(), true)),
    )?;
    report.add(
        "Photo, 8 neighbours",
        photos.iter().map(|photo| of_photo(photo, eight(), true)),
    )?;
    report.add(
        "Photo, seeds only",
        photos.iter().map(|photo| of_photo(photo, four(), false)),
    )?;
    report.add(
        "4 MP photo",
        densely_marked
            .iter()
            .map(|photo| of_photo(&photo.resized(4_000_000), four(), true)),
    )?;
    report.add("128³ volume", [of_tissue(&volume, stencil::axes(3))])?;
    report.add("128³ volume, seeds only", [of_seeds(&volume)])?;
    report.finish();
    Ok(())
}

pub(super) fn sizes(context: &Context<'_>) -> anyhow::Result<()> {
    let (photos, volume) = (context.data.photos(&["dense"])?, context.data.volume()?);
    let mut report = Report::start("Other sizes and stencils", context);
    for side in [64, 128, 256, 1024] {
        let resized = photos
            .iter()
            .map(|photo| of_photo(&photo.resized(side * side), stencil::axes(2), true));
        report.add(&format!("Photo of {side}² pixels"), resized)?;
    }
    let small = photos
        .iter()
        .map(|photo| of_photo(&photo.resized(64 * 64), stencil::axes(2), false));
    report.add("Photo of 64² pixels, seeds only", small)?;
    report.add(
        "32³ volume",
        [of_tissue(&volume.cropped(32), stencil::axes(3))],
    )?;
    report.add(
        "64³ volume",
        [of_tissue(&volume.cropped(64), stencil::axes(3))],
    )?;
    report.add(
        "64³ volume, 26 neighbours",
        [of_tissue(&volume.cropped(64), stencil::touching(3))],
    )?;
    report.finish();
    Ok(())
}

struct Report<'a> {
    context: &'a Context<'a>,
    rows: Vec<Times>,
}

impl<'a> Report<'a> {
    fn start(title: &str, context: &'a Context<'a>) -> Self {
        let columns = [
            "Family",
            "Instances",
            "PyMaxflow, ms",
            "One thread, ms",
            "Two threads, ms",
            "Faster, one thread",
            "Faster, two threads",
            "Worst instance, one thread",
            "Floats over integers",
        ];
        header(title, &columns);
        Self {
            context,
            rows: Vec::new(),
        }
    }

    fn add(
        &mut self,
        name: &str,
        instances: impl IntoIterator<Item = Instance>,
    ) -> anyhow::Result<()> {
        let times = instances
            .into_iter()
            .map(|instance| measure(&instance, self.context));
        let times = times.collect::<anyhow::Result<Vec<_>>>()?;
        self.rows.push(summarize(name, &times, true));
        Ok(())
    }

    fn finish(self) {
        summarize("Geometric mean", &self.rows, false);
    }
}

/// Prints the geometric means of `all`, and returns them.
fn summarize(name: &str, all: &[Times], are_instances: bool) -> Times {
    let over_all =
        |seconds: fn(&Times) -> f64| geometric_mean(all.iter().map(seconds)).unwrap_or(f64::NAN);
    let mean = Times {
        one_thread: over_all(|times| times.one_thread),
        two_threads: over_all(|times| times.two_threads),
        floats: over_all(|times| times.floats),
        peer: geometric_mean(all.iter().filter_map(|times| times.peer)),
    };
    let worst = all
        .iter()
        .filter_map(|times| Some(times.peer? / times.one_thread))
        .reduce(f64::min);
    row([
        name.into(),
        if are_instances {
            all.len().to_string()
        } else {
            "-".into()
        },
        milliseconds(mean.peer),
        milliseconds(mean.one_thread),
        milliseconds(mean.two_threads),
        ratio(mean.peer.map(|peer| peer / mean.one_thread)),
        ratio(mean.peer.map(|peer| peer / mean.two_threads)),
        ratio(worst.filter(|_| are_instances)),
        ratio(mean.floats / mean.one_thread),
    ]);
    mean
}

/// The runs take turns, so that a slow spell of the machine hits all alike.
fn measure((integers, floats): &Instance, context: &Context<'_>) -> anyhow::Result<Times> {
    if let Some(peers) = &context.peers {
        pose(peers, integers)?;
    }
    let mut seconds: [Vec<f64>; 4] = Default::default();
    for _ in 0..context.repeats {
        let runs = [
            warm_cut(integers, 1)?,
            warm_cut(integers, 2)?,
            warm_cut(floats, 1)?,
        ];
        let [(solution, _), (parallel, _), _] = &runs;
        ensure!(
            runs.iter().all(|(solution, _)| solution.optimal),
            "a cut was not proved optimal"
        );
        ensure!(
            solution.labels == parallel.labels,
            "one and two threads disagree"
        );
        seconds
            .iter_mut()
            .zip(&runs)
            .for_each(|(all, (_, seconds))| all.push(*seconds));
        if let Some(peers) = &context.peers {
            let answer = peers.solve("pymaxflow_cut.py")?;
            let labels: Vec<Label> = answer.labels.iter().map(|&label| label.into()).collect();
            let energy = integers.model(Workers::ALL)?.energy(&labels)?;
            ensure!(
                energy == solution.energy,
                "PyMaxflow's energy is {energy}, and ours {}",
                solution.energy
            );
            seconds[3].push(answer.seconds);
        }
    }
    let [one_thread, two_threads, floats, peer] = seconds.map(median);
    let [one_thread, two_threads, floats] =
        [one_thread, two_threads, floats].map(|median| median.unwrap_or(f64::NAN));
    Ok(Times {
        one_thread,
        two_threads,
        floats,
        peer,
    })
}

fn pose(peers: &Peers, problem: &GridProblem<i32>) -> anyhow::Result<()> {
    let shape = (problem.weights.len(), problem.unary.ndim() - 1);
    let offsets = Array2::from_shape_fn(shape, |(direction, axis)| {
        problem.weights[direction].0[axis] as i64
    });
    peers.pose(|arrays| {
        arrays.add_array("unary", &problem.unary)?;
        arrays.add_array("offsets", &offsets)?;
        let mut weights = problem.weights.iter().enumerate();
        weights.try_for_each(|(direction, (_, weights))| {
            arrays.add_array(format!("weights_{direction}"), weights)
        })
    })
}
