//! The energy of a noisy picture with holes.
//!
//! Each [`Plane`] of the picture has a convex energy of its own, over whole levels `u`:
//!
//! ```text
//! E(u) = Σ fidelity · (u_p - observed_p)² over known pixels + Σ weight_pq · huber(u_p - u_q) over neighbours
//! ```
//!
//! Huber's function is the square up to a corner, and rises straight from there. So grain is
//! averaged away, and edges stay sharp. With a label for each level the model would take kilobytes
//! a pixel; it is solved instead by binary moves from a continuous estimate.

mod blur;
mod estimate;
mod fill;
mod holes;
mod levels;
mod moves;
mod noise;
mod options;
mod outliers;
mod plane;
mod weights;

use std::sync::Arc;

pub use estimate::Estimate;
pub use holes::{Holes, Tone};
use levels::Levels;
pub use moves::Direction;
use mrf_core::{Label, Workers, memory};
pub use options::{DenoiseOptions, NoisyError};
pub use plane::Plane;
use plane::{Frame, Terms};

use crate::Image;

/// The energy of a picture's restoration.
#[derive(Debug)]
pub struct Restoration<'a> {
    image: &'a Image,
    levels: Levels,
    planes: Vec<Plane>,
    noise: f32,
}

impl<'a> Restoration<'a> {
    /// Builds the energy. `holes` tells for each pixel, in C order, whether it is to be filled in.
    pub fn new(
        image: &'a Image,
        holes: Option<&[bool]>,
        options: &DenoiseOptions,
        workers: Workers,
    ) -> Result<Self, NoisyError> {
        /// The bytes that a pixel takes until the job ends, and that each of its samples adds.
        const PIXEL_BYTES: usize = 64;
        const SAMPLE_BYTES: usize = 20;

        options.validate()?;
        let &[rows, columns] = image.shape() else {
            return Err(NoisyError::Volume);
        };
        memory::require(
            (rows * columns).saturating_mul(PIXEL_BYTES + SAMPLE_BYTES * image.channels()),
        )?;
        let frame = Frame::new(rows, columns, holes)?;
        let levels = Levels::of(image, &frame)?;
        let planes = workers.map(0..image.channels(), |plane| {
            let mut observed = levels.plane(image, plane, &frame);
            let noise = match options.noise {
                Some(noise) => noise * levels.gain(plane),
                None => noise::estimate(&observed, &frame),
            };
            fill::fill_holes(&mut observed, &frame);
            (observed, noise.min(levels.highest(plane)))
        });
        let (observed, noises): (Vec<_>, Vec<_>) = planes.into_iter().unzip();

        let in_samples = noises
            .iter()
            .enumerate()
            .map(|(plane, noise)| noise / levels.gain(plane));
        let largest = in_samples.clone().fold(0.0, f32::max);
        let variances = in_samples.map(|noise| f64::from(noise).powi(2));
        let noise = (variances.sum::<f64>() / noises.len() as f64).sqrt() as f32;
        let weights = weights::of_edges(
            &observed,
            &levels,
            &frame,
            largest * options.strength,
            workers,
        );
        let terms = Arc::new(Terms { frame, weights });
        let planes = observed.into_iter().zip(noises).enumerate();
        let planes = planes.map(|(plane, (observed, noise))| {
            Plane::new(
                terms.clone(),
                observed,
                noise * options.strength,
                &levels,
                plane,
            )
        });
        Ok(Self {
            image,
            planes: planes.collect(),
            levels,
            noise,
        })
    }

    /// The standard deviation of the noise, given or estimated, in the units of the samples.
    pub fn noise(&self) -> f32 {
        self.noise
    }

    /// One plane for each channel. The energy is the sum of theirs.
    pub fn planes(&self) -> &[Plane] {
        &self.planes
    }

    /// The picture that the estimates of all planes stand for, and their levels with the plane as
    /// the last axis.
    ///
    /// # Panics
    ///
    /// Unless there is one estimate for each of [`Self::planes`].
    pub fn picture(&self, estimates: &[Estimate<'_>], workers: Workers) -> (Image, Vec<Label>) {
        assert_eq!(estimates.len(), self.planes.len());
        let mut labels = vec![0; self.image.samples().len()];
        for (plane, estimate) in estimates.iter().enumerate() {
            for (pixel, &level) in labels
                .chunks_exact_mut(estimates.len())
                .zip(estimate.levels())
            {
                pixel[plane] = level as Label;
            }
        }
        let is_pinned = self.planes.iter().all(|plane| plane.is_pinned);
        let frame = &self.planes[0].terms.frame;
        let image = self
            .levels
            .image(self.image, &labels, frame, is_pinned, workers);
        (image, labels)
    }
}
