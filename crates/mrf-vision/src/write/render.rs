//! Draws a labelling as a mask, an overlay or a cut-out.

use rayon::prelude::*;

use super::{WriteFault, format::Format, highlights::highlights};
use crate::{
    ImageFile, Legend, Paint, Sample, Samples, read::Palette, reorient::as_volume, samples::range,
    with_samples,
};

/// What an output shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rendering {
    /// Each pixel in the paint of its class.
    Mask,
    /// The image in 8-bit RGB, with the objects tinted and outlined and the rest dimmed.
    Overlay,
    /// The objects on a transparent background, in the image's own bit depth.
    Cutout,
}

/// A segmented image.
#[derive(Clone, Copy, Debug)]
pub struct Labelling<'a> {
    /// The image.
    pub image: &'a ImageFile,
    /// The class, 1..=K, of each pixel in C order.
    pub labels: &'a [u8],
    /// The paints of the K classes.
    pub legend: &'a Legend,
    /// The classes that an overlay and a cut-out show.
    pub objects: &'a [u8],
}

/// Pixels ready for an encoder.
pub(crate) struct Picture {
    pub shape: [usize; 3],
    pub spacing: Vec<f64>,
    /// Including alpha.
    pub channels: usize,
    pub has_alpha: bool,
    pub samples: Samples,
    pub palette: Option<Palette>,
}

impl Labelling<'_> {
    pub(super) fn check(&self) -> Result<(), WriteFault> {
        // Label 0 wraps round to the highest index.
        let highest = self
            .labels
            .iter()
            .chain(self.objects)
            .fold(0, |highest, label| label.wrapping_sub(1).max(highest));
        let fits = self.labels.len() == self.image.image().pixel_count()
            && usize::from(highest) < self.legend.paints().len();
        fits.then_some(()).ok_or(WriteFault::Labels)
    }

    pub(super) fn render(&self, rendering: Rendering, format: Format) -> Picture {
        let image = self.image.image();
        let is_nifti = matches!(format, Format::Nifti { .. });
        let has_alpha = rendering == Rendering::Cutout && !is_nifti;
        let mut palette = None;
        let samples: Samples = match rendering {
            Rendering::Mask => match self.palette_indices().filter(|_| !is_nifti) {
                Some((colours, indices)) => {
                    palette = Some(colours);
                    self.mask(&indices).into()
                }
                None => with_samples!(&self.legend.samples, paints => self.mask(paints).into()),
            },
            Rendering::Overlay => with_samples!(image.samples(), v => self.overlay(v).into()),
            Rendering::Cutout => {
                with_samples!(image.samples(), v => self.cutout(v, has_alpha).into())
            }
        };
        Picture {
            shape: as_volume(image.shape()),
            spacing: image.spacing().to_vec(),
            channels: samples.len() / self.labels.len(),
            has_alpha,
            samples,
            palette,
        }
    }

    /// The scribbles' palette, made opaque, and each class's index in it.
    fn palette_indices(&self) -> Option<(Palette, Vec<u8>)> {
        let palette = self.legend.palette.as_ref()?;
        let index_of = |paint: &Paint| {
            let rgb = paint.rgb().map(u8::from_f32);
            let entries = (0..=u8::MAX)
                .zip(palette)
                .rev()
                .filter(|(_, entry)| entry[..3] == rgb);
            entries
                .max_by_key(|(_, entry)| entry[3])
                .map(|(index, _)| index)
        };
        let indices = self
            .legend
            .paints()
            .iter()
            .map(index_of)
            .collect::<Option<_>>()?;
        Some((
            palette
                .iter()
                .map(|&[r, g, b, _]| [r, g, b, u8::MAX])
                .collect(),
            indices,
        ))
    }

    /// `paints` holds one or three samples for each class.
    fn mask<T: Sample>(&self, paints: &[T]) -> Vec<T> {
        let indices = self.labels.iter().map(|&label| usize::from(label) - 1);
        if paints.len() == self.legend.paints().len() {
            indices.map(|index| paints[index]).collect()
        } else {
            let colours = paints.as_chunks::<3>().0;
            indices
                .map(|index| colours[index])
                .collect::<Vec<_>>()
                .into_flattened()
        }
    }

    /// Without alpha the background is 0, or the image's lowest value if that is negative.
    fn cutout<T: Sample>(&self, values: &[T], has_alpha: bool) -> Vec<T> {
        let image = self.image.image();
        let (channels, opaque) = (image.channels(), T::from_f32(image.samples().full_scale()));
        let width = channels + usize::from(has_alpha);
        let background = if has_alpha {
            0.0
        } else {
            range(values).0.min(0.0)
        };
        let mut result = vec![T::from_f32(background); self.labels.len() * width];
        let highlights = highlights(self.legend, self.objects);
        for (pixel, target) in result.chunks_exact_mut(width).enumerate() {
            if highlights[usize::from(self.labels[pixel])].is_some() {
                target[..channels].copy_from_slice(&values[pixel * channels..][..channels]);
                if has_alpha {
                    let own = self.image.alpha.as_ref();
                    target[channels] = own.map_or(opaque, |alpha| T::from_f32(alpha.get(pixel)));
                }
            }
        }
        result
    }

    fn overlay<T: Sample>(&self, values: &[T]) -> Vec<u8> {
        let highlights = highlights(self.legend, self.objects);
        // Several objects must be told apart, so they are tinted by a quarter and not an eighth.
        let faintness = if self.objects.len() > 1 { 2 } else { 3 };
        let image = self.image.image();
        let (channels, [_, rows, columns]) = (image.channels(), as_volume(image.shape()));
        let (black, white) = if size_of::<T>() == 1 {
            (0.0, 255.0)
        } else {
            range(values)
        };
        let gain = if white > black {
            255.0 / (white - black)
        } else {
            0.0
        };
        let shade = |sample: T| match *bytemuck::bytes_of(&sample) {
            [byte] => byte,
            _ => u8::from_f32((sample.to_f32() - black) * gain),
        };
        let shown = if channels == 1 {
            [0; 3]
        } else {
            [0, 1, 2.min(channels - 1)]
        };
        // The outline stays visible when a large photo is scaled down to a screen.
        let reach = rows.max(columns).div_ceil(1000);

        let mut result = vec![[0; 3]; self.labels.len()];
        result
            .par_chunks_mut(columns)
            .enumerate()
            .for_each(|(line, target)| {
                let row = line % rows;
                let labels_of =
                    |other: usize| &self.labels[(line - row + other) * columns..][..columns];
                let [above, labels, below] =
                    [row.saturating_sub(reach), row, (row + reach).min(rows - 1)].map(labels_of);
                let pixels = values[line * columns * channels..].chunks_exact(channels);
                for (column, (target, pixel)) in target.iter_mut().zip(pixels).enumerate() {
                    let (left, right) = (
                        column.saturating_sub(reach),
                        (column + reach).min(columns - 1),
                    );
                    let around = [above[column], below[column], labels[left], labels[right]];
                    let shades = shown.map(|channel| shade(pixel[channel]));
                    let own = labels[column];
                    *target = match highlights[usize::from(own)] {
                        None => shades.map(|shade| shade / 2),
                        Some(tint) if around.iter().all(|&label| label == own) => {
                            std::array::from_fn(|c| {
                                shades[c] - (shades[c] >> faintness) + (tint[c] >> faintness)
                            })
                        }
                        Some(outline) => outline,
                    };
                }
            });
        result.into_flattened()
    }
}
