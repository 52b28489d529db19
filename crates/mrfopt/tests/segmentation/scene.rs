//! Synthetic pictures with known answers.

use std::ops::Range;

use mrfopt::ndarray::{Array, Array2, Array3, ArrayD, Dimension, s};
use mrfopt::vision::Image;
use mrfopt::{Control, Marks, SegmentOptions, Segmentation};

/// A repeatable number from -1 to 1.
pub(crate) fn noise(index: usize) -> f32 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed >> 40) as f32 / (1 << 23) as f32 - 1.0
}

/// Two noisy discs of one colour, with a stroke on the left one and a stroke on the background.
pub(crate) struct Discs {
    pub colours: Array3<u8>,
    pub scribbles: Array2<u8>,
    /// Class 1 on the left disc.
    pub left: Array2<u8>,
    /// Class 1 on both discs.
    pub both: Array2<u8>,
}

impl Discs {
    /// The picture is 60 by 80 times `scale`. In those units the discs lie around (30, 26) and
    /// (36, 62), with radii 16 and 8.
    pub(crate) fn new(scale: usize) -> Self {
        let shape = (60 * scale, 80 * scale);
        let disc = |y: usize, x: usize, radius: usize| {
            Array2::from_shape_fn(shape, |(row, column)| {
                let square = row.abs_diff(y * scale).pow(2) + column.abs_diff(x * scale).pow(2);
                2 - u8::from(square < (radius * scale).pow(2))
            })
        };
        let left = disc(30, 26, 16);
        let both = &left + disc(36, 62, 8) - 2;
        let colours = Array3::from_shape_fn((shape.0, shape.1, 3), |(row, column, channel)| {
            let colour =
                [[170.0, 140.0, 90.0], [90.0, 110.0, 100.0]][usize::from(both[[row, column]] - 1)];
            (colour[channel] + 30.0 * noise((row * shape.1 + column) * 3 + channel)) as u8
        });
        let mut scribbles = Array2::zeros(shape);
        scribbles
            .slice_mut(s![30 * scale, 20 * scale..32 * scale])
            .fill(1);
        scribbles
            .slice_mut(s![5 * scale, 20 * scale..60 * scale])
            .fill(2);
        Self {
            colours,
            scribbles,
            left,
            both,
        }
    }

    pub(crate) fn image(&self) -> Image {
        Image::from_channels(self.colours.view()).unwrap()
    }
}

pub(crate) fn stroke(row: usize, columns: Range<usize>) -> Vec<[usize; 2]> {
    columns.map(|column| [row, column]).collect()
}

pub(crate) fn marks<D: Dimension>(scribbles: &Array<u8, D>) -> Marks {
    Marks::from_scribbles(scribbles.view()).unwrap()
}

/// Segments with the defaults.
pub(crate) fn mask<D: Dimension>(image: &Image, scribbles: &Array<u8, D>) -> ArrayD<u8> {
    let mask = mask_with(image, marks(scribbles), &SegmentOptions::default());
    assert!(
        scribbles
            .iter()
            .zip(&mask)
            .all(|(&mark, &class)| mark == 0 || mark == class)
    );
    mask
}

pub(crate) fn mask_with(image: &Image, marks: Marks, options: &SegmentOptions) -> ArrayD<u8> {
    let found = mrfopt::segment(image, marks, options, &mut Control::new()).unwrap();
    assert_eq!(found.mask.shape(), image.shape());
    proved(&found)
}

/// The mask, which must be a proved optimum.
pub(crate) fn proved(Segmentation { mask, solution, .. }: &Segmentation) -> ArrayD<u8> {
    assert!(solution.optimal && solution.energy.is_finite());
    assert_eq!(solution.lower_bound, Some(solution.energy));
    assert!(
        mask.iter()
            .map(|&class| u32::from(class) - 1)
            .eq(solution.labels.iter().copied())
    );
    mask.clone()
}

/// Fails unless the intersection over union of class 1 is above `least`.
#[track_caller]
pub(crate) fn assert_overlap<D: Dimension>(found: &ArrayD<u8>, truth: &Array<u8, D>, least: f64) {
    let count = |rule: fn(u8, u8) -> u8| {
        found
            .iter()
            .zip(truth)
            .filter(|&(&a, &b)| rule(a, b) == 1)
            .count()
    };
    let overlap = count(u8::max) as f64 / count(u8::min) as f64;
    assert!(overlap > least, "the overlap is {overlap}");
}
