//! Denoising a picture, and filling in its holes.

use std::collections::VecDeque;

use graphcut::GraphCut;
use mrf_core::{Control, ModelError, Run, Solution, SolveError, Solver, Stop};
use mrf_vision::Image;
use mrf_vision::denoise::{DenoiseOptions, Direction, Estimate, NoisyError, Restoration};

/// Enough for the optimum, except across a large hole, where further cuts change little.
const DEFAULT_CUTS_PER_CHANNEL: u64 = 16;

/// A restored picture, and what is proved of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Denoised {
    /// It has the input's shape, channels and type of sample.
    pub image: Image,
    /// The standard deviation of the noise, given or estimated, in the units of the samples.
    pub noise: f32,
    /// Its labels are the levels of each pixel, one for each channel. `iterations` counts the cuts,
    /// and `seconds` is the whole job's time.
    pub solution: Solution,
}

/// Why there is no restored picture.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DenoiseError {
    /// The picture, its mask or the options are at fault.
    #[error(transparent)]
    Input(#[from] NoisyError),
    /// A setting of the [`Control`] is bad, or the picture is too large.
    #[error(transparent)]
    Solve(#[from] SolveError),
}

impl From<ModelError> for DenoiseError {
    fn from(error: ModelError) -> Self {
        Self::Solve(error.into())
    }
}

/// Removes the noise from `image`, and fills in the pixels, in C order, where `holes` is true.
///
/// The energy is convex, and minimum cuts lead to its optimum. Unless `control` gives a gap, a
/// target or a number of iterations, the cuts are limited. Any limit gives the best picture so far.
/// A start labelling does not apply.
pub fn denoise(
    image: &Image,
    holes: Option<&[bool]>,
    options: &DenoiseOptions,
    control: &mut Control<'_>,
) -> Result<Denoised, DenoiseError> {
    control.by_default_within(
        DEFAULT_CUTS_PER_CHANNEL * image.channels() as u64,
        |control| {
            let mut run = control.start_job("graphcut")?;
            let restoration = Restoration::new(image, holes, options, run.workers())?;
            let planes = restoration.planes().iter();
            let mut estimates = Vec::from_iter(planes.map(|plane| Estimate::new(plane, &mut run)));
            let stop = descend(&mut estimates, &mut run)?;
            let (image, labels) = restoration.picture(&estimates, run.workers());
            Ok(Denoised {
                image,
                noise: restoration.noise(),
                solution: run.finish_job(
                    labels,
                    estimates.iter().map(Estimate::energy).sum(),
                    stop,
                ),
            })
        },
    )
}

/// Moves each plane in turn, up and down, until no direction gains.
fn descend(estimates: &mut [Estimate<'_>], run: &mut Run<'_>) -> Result<Stop, DenoiseError> {
    let planes = 0..estimates.len();
    let mut open: VecDeque<_> = [Direction::Up, Direction::Down]
        .into_iter()
        .flat_map(|direction| planes.clone().map(move |plane| (plane, direction)))
        .collect();
    loop {
        let bound = |(plane, estimate): (usize, &Estimate<'_>)| match open
            .iter()
            .any(|open| open.0 == plane)
        {
            true => estimate.lower_bound(),
            false => estimate.energy(),
        };
        let energy = estimates.iter().map(Estimate::energy).sum();
        run.report(energy, Some(estimates.iter().enumerate().map(bound).sum()));
        let Some((plane, direction)) = open.pop_front() else {
            return Ok(Stop::Optimal);
        };
        if let Some(stop) = run.limit_reached() {
            return Ok(stop);
        }
        let model = estimates[plane].move_model(direction, run.workers())?;
        let cut = GraphCut.solve(&model, &mut run.nested())?;
        run.count_iteration();
        if cut.energy < 0.0 {
            estimates[plane].apply(direction, &cut.labels, run.workers());
        }
        if !cut.optimal {
            // The moves that follow an unfinished one would prove nothing.
            let energy = estimates.iter().map(Estimate::energy).sum();
            run.report(energy, None);
            return Ok(cut.stop);
        }
        if cut.energy < 0.0 {
            open.push_back((plane, direction));
        }
    }
}
