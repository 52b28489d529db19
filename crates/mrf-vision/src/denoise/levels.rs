//! From a picture's samples to planes of whole levels, and back.
//!
//! Colour is split into brightness and two differences, which are smoother than it. Their axes are
//! orthogonal, so noise that is independent in red, green and blue is so in them.

use std::ops::RangeInclusive;

use mrf_core::{Label, Workers, vectorized};

use super::outliers::levelled_range;
use super::{Frame, NoisyError};
use crate::samples::{nearest_integer, range};
use crate::{Image, Sample, Samples, with_samples};

const COLOUR_AXES: [[f32; 3]; 3] = [[1.0, 1.0, 1.0], [1.0, 0.0, -1.0], [1.0, -2.0, 1.0]];
/// In multiples of a channel's highest level: what keeps each plane from being negative, and its span.
const COLOUR_OFFSETS: [f32; 3] = [0.0, 1.0, 2.0];
const COLOUR_SPANS: [f32; 3] = [3.0, 2.0, 4.0];

#[derive(Debug)]
pub(super) struct Levels {
    is_colour: bool,
    /// A channel's level is `(sample - lowest) / step`, from 0 to `top`.
    lowest: f32,
    step: f32,
    top: f32,
    /// Samples outside these limits stand at them in the energy.
    limits: RangeInclusive<f32>,
}

impl Levels {
    /// The levels span the known samples, but for far ones: no optimum lies beyond them.
    pub(super) fn of(image: &Image, frame: &Frame) -> Result<Self, NoisyError> {
        let known = with_samples!(image.samples(), samples => match frame.has_holes {
            false => range(samples),
            true => {
                let pixels = samples.chunks_exact(image.channels()).zip(frame.inside(&frame.known));
                let known = pixels.filter(|(_, known)| **known != 0).map(|(pixel, _)| range(pixel));
                known.fold((f32::MAX, f32::MIN), |all, own| (all.0.min(own.0), all.1.max(own.1)))
            }
        });
        let (lowest, highest) = match image.samples() {
            Samples::F32(samples) => levelled_range(samples, frame, known)?,
            _ => known,
        };
        let span = f64::from(highest) - f64::from(lowest);
        let step = match image.samples() {
            Samples::F32(_) if span > 0.0 => {
                ((span / f64::from(u16::MAX)) as f32).max(f32::MIN_POSITIVE)
            }
            _ => 1.0,
        };
        Ok(Self {
            is_colour: image.channels() == 3,
            lowest,
            step,
            top: (span / f64::from(step)).round() as f32,
            limits: lowest..=highest,
        })
    }

    pub(super) fn is_chroma(&self, plane: usize) -> bool {
        self.is_colour && plane > 0
    }

    /// The levels of noise in a plane, for noise of 1 in the samples.
    pub(super) fn gain(&self, plane: usize) -> f32 {
        let length = |plane: usize| {
            COLOUR_AXES[plane]
                .iter()
                .map(|share| share * share)
                .sum::<f32>()
                .sqrt()
        };
        (if self.is_colour { length(plane) } else { 1.0 }) / self.step
    }

    pub(super) fn highest(&self, plane: usize) -> f32 {
        self.top
            * if self.is_colour {
                COLOUR_SPANS[plane]
            } else {
                1.0
            }
    }

    /// The distance from the lowest sample to the highest.
    pub(super) fn span(&self) -> f32 {
        (self.top * self.step).min(f32::MAX)
    }

    /// A plane's levels, framed.
    pub(super) fn plane(&self, image: &Image, plane: usize, frame: &Frame) -> Vec<f32> {
        let mut framed = frame.zeros();
        let levels = frame.inside_mut(&mut framed);
        let (gain, lowest) = (self.step.recip(), self.lowest / self.step);
        let level =
            |sample: f32| nearest_integer((sample * gain - lowest).clamp(0.0, self.top)) as f32;
        with_samples!(image.samples(), samples => vectorized(#[inline(always)] || {
            if self.is_colour {
                let ([red, green, blue], offset) = (COLOUR_AXES[plane], COLOUR_OFFSETS[plane] * self.top);
                for (to, [r, g, b]) in levels.iter_mut().zip(samples.as_chunks().0) {
                    *to = offset + red * level(r.to_f32()) + green * level(g.to_f32()) + blue * level(b.to_f32());
                }
            } else {
                for (to, pixel) in levels.iter_mut().zip(samples.chunks_exact(image.channels())) {
                    *to = level(pixel[plane].to_f32());
                }
            }
        }));
        framed
    }

    /// The picture of `labels`, which has a level for each of the samples of `like`.
    ///
    /// Levels round floats, so known pixels are copied if they are pinned or beyond the limits.
    pub(super) fn image(
        &self,
        like: &Image,
        labels: &[Label],
        frame: &Frame,
        is_pinned: bool,
        workers: Workers,
    ) -> Image {
        let mut samples: Samples =
            with_samples!(like.samples(), old => self.samples(old, labels, workers).into());
        if let (Samples::F32(new), Samples::F32(old)) = (&mut samples, like.samples()) {
            let pixels = new
                .chunks_exact_mut(like.channels())
                .zip(old.chunks_exact(like.channels()));
            for ((new, old), &known) in pixels.zip(frame.inside(&frame.known)) {
                if known != 0 && (is_pinned || old.iter().any(|v| !self.limits.contains(v))) {
                    new.copy_from_slice(old);
                }
            }
        }
        Image::new(like.shape(), like.channels(), samples)
            .and_then(|image| image.with_spacing(like.spacing()))
            .expect("the samples lie between those of a valid image")
    }

    fn samples<T: Sample>(&self, old: &[T], labels: &[Label], workers: Workers) -> Vec<T> {
        const PART: usize = 3 << 14;
        let (lowest, step) = (f64::from(self.lowest), f64::from(self.step));
        let sample = |level: f32| {
            let value = lowest + step * f64::from(level.clamp(0.0, self.top));
            T::from_f32((value as f32).min(f32::MAX))
        };
        let mut samples = vec![T::zeroed(); old.len()];
        workers.for_each(
            samples.chunks_mut(PART).zip(labels.chunks(PART)),
            |(samples, labels)| {
                if !self.is_colour {
                    return samples
                        .iter_mut()
                        .zip(labels)
                        .for_each(|(to, &label)| *to = sample(label as f32));
                }
                for (pixel, labels) in samples
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(labels.as_chunks::<3>().0)
                {
                    let [sum, red_blue, magenta] =
                        [0, 1, 2].map(|p| labels[p] as f32 - COLOUR_OFFSETS[p] * self.top);
                    let (grey, red_blue, magenta) = (sum / 3.0, red_blue / 2.0, magenta / 6.0);
                    *pixel = [
                        grey + magenta + red_blue,
                        grey - 2.0 * magenta,
                        grey + magenta - red_blue,
                    ]
                    .map(sample);
                }
            },
        );
        samples
    }
}
