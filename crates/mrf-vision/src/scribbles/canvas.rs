//! What the strokes were drawn on.

use rayon::prelude::*;

use super::{
    ScribbleError,
    layer::{Layer, Tint},
};
use crate::{ImageFile, Paint, Sample, with_samples};

/// Tints this close look the same, even after compression.
const ALIKE: f32 = 0.04;

/// Compression rarely changes a tint by more than this.
pub(super) const NOISE: f32 = 0.15;

pub(super) enum Canvas<'a> {
    /// A label image, in which 0 is unmarked.
    Zero,
    /// One colour, as a rule black or white.
    Plain {
        paint: Paint,
        tint: Tint,
    },
    Transparent,
    /// A copy of the image. It is noisy if it was compressed or converted on the way.
    Photo {
        photo: Layer<'a>,
        noisy: bool,
    },
}

impl<'a> Canvas<'a> {
    pub(super) fn of(layer: &Layer<'_>, image: &'a ImageFile) -> Result<Self, ScribbleError> {
        if layer.holds_labels() {
            return Ok(Self::Zero);
        }
        let probes: Vec<_> = probes(layer.len())
            .map(|pixel| (pixel, layer.tint(pixel)))
            .collect();
        let (pixel, tint) = most_common(&probes);
        if let Some(canvas) =
            Layer::new(image).and_then(|photo| Self::copy_of(photo, &probes, tint))
        {
            return Ok(canvas);
        }
        let share = |wanted: Tint, tolerance: f32| {
            let alike = probes
                .iter()
                .filter(|probe| probe.1.contrast(wanted) <= tolerance);
            alike.count() as f32 / probes.len() as f32
        };
        if share(Tint::CLEAR, 0.0) > 0.02 {
            return Ok(Self::Transparent);
        }
        let paint = layer.paint(pixel);
        let is_black = tint.contrast(Tint::BLACK) <= ALIKE;
        let is_white = tint.contrast(Tint([1.0; 4])) <= ALIKE;
        let is_grey = tint.contrast(Tint([tint.0[1], tint.0[1], tint.0[1], 1.0])) <= ALIKE;
        let black = share(
            Tint::BLACK,
            if layer.file.storage.lossy { ALIKE } else { 0.0 },
        );
        let common = share(tint, ALIKE);
        // Black on white or grey is a stroke, if there is little of it. Black beside a large area
        // of colour is the canvas, filled in around the object, if there is enough of it.
        if common + if is_black { 0.0 } else { black } < 0.3 {
            Err(ScribbleError::NoCanvas)
        } else if is_black || black == 0.0 || (is_grey && black < if is_white { 0.2 } else { 0.05 })
        {
            Ok(Self::Plain { paint, tint })
        } else if !is_grey && black > 0.05 {
            Ok(Self::Plain {
                paint: Paint::Value(0.0),
                tint: Tint::BLACK,
            })
        } else {
            Err(ScribbleError::TwoCanvases(paint))
        }
    }

    /// Only the places where the photo differs from the layer's most common tint can tell a copy
    /// from a plain canvas: a dark photo agrees with black scribbles nearly everywhere.
    fn copy_of(photo: Layer<'a>, probes: &[(usize, Tint)], common: Tint) -> Option<Self> {
        let (mut telling, mut like_photo, mut like_plain, mut slightly_off) = (0, 0, 0, 0);
        for &(pixel, tint) in probes {
            let under = photo.tint(pixel);
            let (change, contrast) = (tint.contrast(under), under.contrast(common));
            slightly_off += usize::from(change > 0.003 && change < ALIKE);
            if contrast > ALIKE {
                telling += 1;
                like_photo += usize::from(change < (contrast / 2.0).min(NOISE / 2.0));
                like_plain += usize::from(tint.contrast(common) < contrast / 2.0);
            }
        }
        let noisy = slightly_off > probes.len() / 50;
        (like_photo > like_plain && 2 * like_photo > telling)
            .then_some(Self::Photo { photo, noisy })
    }

    /// The tint that a pixel had before it was painted.
    pub(super) fn under(&self, pixel: usize) -> Tint {
        match self {
            Self::Zero => Tint::BLACK,
            Self::Plain { tint, .. } => *tint,
            Self::Transparent => Tint::CLEAR,
            Self::Photo { photo, .. } => photo.tint(pixel),
        }
    }

    /// 1 for each pixel that differs from the canvas, and 0 for the others.
    pub(super) fn painted_pixels(&self, layer: &Layer<'_>) -> Vec<u8> {
        let mut marks = vec![0; layer.len()];
        let samples = layer.file.image().samples();
        match (self, &layer.file.alpha) {
            (Self::Zero, _) => with_samples!(samples, v => mark_unlike(v, [0.0], &mut marks)),
            (Self::Transparent, Some(alpha)) => {
                with_samples!(alpha, v => mark_unlike(v, [0.0], &mut marks));
            }
            (Self::Plain { paint, .. }, None) => with_samples!(samples, v => {
                match (layer.file.image().channels(), paint.rgb()) {
                    (1, [grey, ..]) => mark_unlike(v, [grey], &mut marks),
                    (_, rgb) => mark_unlike(v, rgb, &mut marks),
                }
            }),
            _ => marks.par_iter_mut().enumerate().for_each(|(pixel, mark)| {
                *mark = u8::from(layer.tint(pixel).contrast(self.under(pixel)) > ALIKE);
            }),
        }
        marks
    }
}

fn mark_unlike<T: Sample, const N: usize>(values: &[T], canvas: [f32; N], marks: &mut [u8]) {
    const BLOCK: usize = 64;
    let blank = [canvas.map(T::from_f32); BLOCK];
    // Most blocks are blank, and their pages of `marks` are never touched.
    for (pixels, marks) in values
        .as_chunks::<N>()
        .0
        .chunks(BLOCK)
        .zip(marks.chunks_mut(BLOCK))
    {
        let bytes = |pixels| bytemuck::cast_slice::<T, u8>(<[[T; N]]>::as_flattened(pixels));
        if bytes(pixels) != bytes(&blank[..pixels.len()]) {
            for (pixel, mark) in pixels.iter().zip(marks) {
                *mark = u8::from(*pixel != blank[0]);
            }
        }
    }
}

fn probes(pixels: usize) -> impl Iterator<Item = usize> {
    mrf_core::sample_places(pixels, 4096)
}

fn most_common(probes: &[(usize, Tint)]) -> (usize, Tint) {
    let mut sorted = probes.to_vec();
    sorted.sort_by_key(|(_, tint)| tint.0.map(f32::to_bits));
    // Of equally common tints the last, and so the darkest, wins.
    let groups = sorted.chunk_by(|a, b| a.1 == b.1).rev();
    groups
        .max_by_key(|group| group.len())
        .expect("an image has a pixel")[0]
}
