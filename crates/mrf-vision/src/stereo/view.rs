//! A picture at a standard exposure, and what is compared of its pixels.

use std::array::from_fn;

use mrf_core::{Workers, vectorized};

use crate::{Image, Sample, with_samples};

/// A picture's standard deviation becomes that of a usual 8-bit photo, in quarters of a grey level.
const DEVIATION: f64 = 4.0 * 52.0;
/// Sixteen samples this large add up within 16 bits.
const LARGEST: f32 = 2000.0;
/// The columns by which a row is continued at each end.
const MARGIN: usize = 3;

/// Of each pixel in a row: its census, its horizontal gradient and three colours.
pub(super) type Features = [Vec<i16>; 5];

pub(super) struct View {
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// One plane or three, with margins.
    colours: Vec<Vec<i16>>,
    /// The brightness, blurred along the rows, with margins.
    blurred: Vec<i16>,
}

impl View {
    pub(super) fn new(image: &Image, in_colour: bool) -> Self {
        let (rows, columns) = (image.shape()[0], image.shape()[1]);
        let colours = with_samples!(image.samples(), samples => vectorized(#[inline(always)] || {
            match (image.channels(), in_colour) {
                (1, _) => standardised::<_, 1>(samples, columns),
                (_, true) => standardised::<_, 3>(samples, columns),
                (channels, false) => {
                    let mean = |pixel: &[_]| pixel.iter().map(|v| Sample::to_f32(*v) / channels as f32).sum();
                    let greys: Vec<f32> = samples.chunks_exact(channels).map(mean).collect();
                    standardised::<_, 1>(&greys, columns)
                }
            }
        }));
        let [red, green, blue] = from_fn(|channel| &colours[channel % colours.len()]);
        let grey = red.iter().zip(green).zip(blue);
        let grey = Vec::from_iter(grey.map(|((red, green), blue)| red + 2 * green + blue));
        let mut blurred = vec![0; grey.len()];
        for (blurred, near) in blurred[1..].iter_mut().zip(grey.windows(3)) {
            *blurred = near[0] + 2 * near[1] + near[2];
        }
        Self {
            rows,
            columns,
            colours,
            blurred,
        }
    }

    /// For each pixel of a row, its neighbour in `plane` that lies `down` and `right` from it.
    #[inline(always)]
    fn shifted<'a>(&self, plane: &'a [i16], row: usize, down: isize, right: isize) -> &'a [i16] {
        let row = row.saturating_add_signed(down).min(self.rows - 1);
        let start = row * (self.columns + 2 * MARGIN) + MARGIN.wrapping_add_signed(right);
        &plane[start..][..self.columns]
    }

    /// Fills `features`, which are as long as a row.
    #[inline(always)]
    pub(super) fn describe(&self, row: usize, features: &mut Features) {
        let [census, gradient, colours @ ..] = features;
        census.fill(0);
        let centre = self.shifted(&self.blurred, row, 0, 0);
        // Every other column only: many sensors make odd and even ones differ.
        for down in -2..=2 {
            for right in [-2, 0, 2]
                .into_iter()
                .filter(|&right| (down, right) != (0, 0))
            {
                let other = self.shifted(&self.blurred, row, down, right);
                for ((bits, centre), other) in census.iter_mut().zip(centre).zip(other) {
                    *bits = *bits << 1 | i16::from(other > centre);
                }
            }
        }
        gradient.fill(0);
        for (channel, colour) in colours.iter_mut().enumerate() {
            let plane = &self.colours[channel % self.colours.len()];
            colour.copy_from_slice(self.shifted(plane, row, 0, 0));
            let (before, after) = (
                self.shifted(plane, row, 0, -1),
                self.shifted(plane, row, 0, 1),
            );
            let share = if channel == 1 { 2 } else { 1 };
            for ((gradient, before), after) in gradient.iter_mut().zip(before).zip(after) {
                *gradient += (share * (after - before)) >> 1;
            }
        }
    }

    /// The median of the 3 x 3 pixels around each one in a row.
    #[inline(always)]
    fn median(&self, plane: &[i16], row: usize, medians: &mut [i16]) {
        #[inline(always)]
        fn middle(a: i16, b: i16, c: i16) -> i16 {
            a.min(b).max(a.max(b).min(c))
        }
        let medians = &mut medians[..self.columns];
        let line = |down| {
            let at = |right| self.shifted(plane, row, down, right);
            [at(-1), at(0), at(1)]
        };
        let lines = [line(-1), line(0), line(1)];
        for (column, median) in medians.iter_mut().enumerate() {
            let (mut low, mut middles, mut high) = (i16::MIN, [0; 3], i16::MAX);
            for (line, own) in lines.iter().zip(&mut middles) {
                let (a, b, c) = (line[0][column], line[1][column], line[2][column]);
                (low, high) = (low.max(a.min(b).min(c)), high.min(a.max(b).max(c)));
                *own = middle(a, b, c);
            }
            *median = middle(low, middle(middles[0], middles[1], middles[2]), high);
        }
    }
}

/// Planes with a mean of 0, and all scaled by one gain. The two pictures' exposures then agree.
#[inline(always)]
fn standardised<T: Sample, const N: usize>(samples: &[T], columns: usize) -> Vec<Vec<i16>> {
    let pixels = samples.as_chunks::<N>().0;
    let some = || pixels.iter().step_by((pixels.len() >> 14) | 1);
    let mean_of =
        |value: &dyn Fn(&[T; N]) -> f64| some().map(value).sum::<f64>() / some().len() as f64;
    let value = |pixel: &[T; N], channel: usize| f64::from(pixel[channel].to_f32());
    let means: [f64; N] = from_fn(|channel| mean_of(&|pixel| value(pixel, channel)));
    let variance = mean_of(&|pixel| (0..N).map(|c| (value(pixel, c) - means[c]).powi(2)).sum());
    let gain = (DEVIATION / (variance / N as f64).sqrt()).min(f32::MAX.into()) as f32;

    let stride = columns + 2 * MARGIN;
    let mut planes = vec![vec![0; pixels.len() / columns * stride]; N];
    for (channel, plane) in planes.iter_mut().enumerate() {
        let mean = means[channel] as f32;
        for (line, pixels) in plane
            .chunks_exact_mut(stride)
            .zip(pixels.chunks_exact(columns))
        {
            for (to, pixel) in line[MARGIN..].iter_mut().zip(pixels) {
                let value = ((pixel[channel].to_f32() - mean) * gain).clamp(-LARGEST, LARGEST);
                *to = crate::samples::nearest_integer(value) as i16;
            }
            let (first, last) = (line[MARGIN], line[MARGIN + columns - 1]);
            line[..MARGIN].fill(first);
            line[MARGIN + columns..].fill(last);
        }
    }
    planes
}

/// The largest change of a colour from each pixel to the next, in grey levels, after a median filter.
pub(super) struct Contrast {
    pub(super) down: Vec<u8>,
    pub(super) right: Vec<u8>,
}

impl Contrast {
    pub(super) fn of(view: &View, workers: Workers) -> Self {
        const ROWS: usize = 32;
        #[inline(always)]
        fn raise(contrasts: &mut [u8], from: &[i16], to: &[i16]) {
            for ((contrast, from), to) in contrasts.iter_mut().zip(from).zip(to) {
                *contrast = (*contrast).max((((from - to).abs() + 2) >> 2).min(255) as u8);
            }
        }

        let columns = view.columns;
        let [mut down, mut right] = from_fn(|_| vec![0; view.rows * columns]);
        let bands = down
            .chunks_mut(ROWS * columns)
            .zip(right.chunks_mut(ROWS * columns));
        workers.for_each(bands.enumerate(), |(band, (down, right))| {
            vectorized(
                #[inline(always)]
                || {
                    let [mut own, mut below] = from_fn(|_| vec![0; columns]);
                    for plane in &view.colours {
                        view.median(plane, band * ROWS, &mut own);
                        let lines = down.chunks_mut(columns).zip(right.chunks_mut(columns));
                        for (row, (down, right)) in (band * ROWS..).zip(lines) {
                            view.median(plane, row + 1, &mut below);
                            raise(down, &own, &below);
                            raise(right, &own, &own[1..]);
                            std::mem::swap(&mut own, &mut below);
                        }
                    }
                },
            );
        });
        Self { down, right }
    }
}
