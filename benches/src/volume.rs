//! Brain scans, real and synthetic, and the cut problems made from them.

use std::path::Path;

use anyhow::ensure;
use mrfopt::ndarray::{Array3, Array4, Axis, Slice, Zip};
use mrfopt::vision::read_image;

use crate::contrast::{SEED_COST, with_contrast};
use crate::{Cost, Problem, bytes_of};

/// The intensities of grey and white matter.
const TISSUES: [f64; 2] = [85.0, 112.0];
/// Seeds keep this many voxels away from the brain's surface.
const SEED_MARGIN: usize = 8;

/// A scan, and which of its voxels are brain.
pub struct Volume {
    voxels: Array3<u8>,
    brain: Array3<bool>,
}

impl Volume {
    /// Reads an 8-bit T1 scan, and a volume that is not zero on its brain.
    pub fn read(scan: &Path, brain: &Path) -> anyhow::Result<Self> {
        let read = |path| anyhow::Ok(bytes_of(&read_image(path)?)?.index_axis_move(Axis(3), 0));
        let (voxels, brain) = (read(scan)?, read(brain)?.mapv(|value| value > 0));
        ensure!(
            voxels.dim() == brain.dim(),
            "the scan and its brain mask differ in shape"
        );
        Ok(Self { voxels, brain })
    }

    /// A noisy ball of two folded tissues inside a dark gap and a bright shell.
    pub fn phantom() -> Self {
        const SIDE: usize = 128;
        let mut state = 1u64;
        let mut noise = || {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (state >> 32).to_le_bytes()[..4]
                .iter()
                .map(|&byte| f64::from(byte) - 127.5)
                .sum::<f64>()
                / 30.0
        };
        let fields = Array3::from_shape_fn([SIDE; 3], |(z, y, x)| {
            let [z, y, x] = [z, y, x].map(|position| position as f64 - SIDE as f64 / 2.0);
            let folds = (x / 4.0).sin() * (y / 5.0).cos()
                + (y / 6.0).sin() * (z / 4.5).cos()
                + (z / 5.5).sin() * (x / 7.0).cos();
            ((x * x + y * y + z * z).sqrt() + 1.5 * folds, folds)
        });
        let voxels = fields.mapv(|(radius, folds)| {
            let tissue = TISSUES[0] + (TISSUES[1] - TISSUES[0]) * (0.5 + folds).clamp(0.0, 1.0);
            (noise()
                + if radius < 50.0 {
                    tissue
                } else if radius < 54.0 {
                    40.0
                } else {
                    120.0
                }) as u8
        });
        Self {
            voxels,
            brain: fields.mapv(|(radius, _)| radius < 50.0),
        }
    }

    /// The central cube of `side` voxels, or of as many as there are.
    pub fn cropped(&self, side: usize) -> Self {
        let centre = |axis: mrfopt::ndarray::AxisDescription| {
            let start = axis.len.saturating_sub(side) / 2;
            Slice::from(start..axis.len.min(start + side))
        };
        Self {
            voxels: self.voxels.slice_each_axis(centre).to_owned(),
            brain: self.brain.slice_each_axis(centre).to_owned(),
        }
    }

    /// A cube of `side` voxels, filled with mirror images of this volume: larger, but no harder.
    pub fn mirrored(&self, side: usize) -> Self {
        let fold = |position: usize, axis: usize| {
            let len = self.voxels.len_of(Axis(axis));
            let position = position % (2 * len);
            position.min(2 * len - 1 - position)
        };
        let folded =
            [0, 1, 2].map(|axis| Vec::from_iter((0..side).map(|position| fold(position, axis))));
        let source = |(z, y, x): (usize, usize, usize)| [folded[0][z], folded[1][y], folded[2][x]];
        Self {
            voxels: Array3::from_shape_fn([side; 3], |place| self.voxels[source(place)]),
            brain: Array3::from_shape_fn([side; 3], |place| self.brain[source(place)]),
        }
    }

    /// Grey against white matter: each label costs the distance from its intensity.
    pub fn tissue_problem<T: Cost>(&self, offsets: Vec<Vec<isize>>) -> Problem<T> {
        self.problem(offsets, 20.0, |place, label| {
            (f64::from(self.voxels[place]) - TISSUES[label]).abs()
        })
    }

    /// The brain against the rest, from seeds on either side of its surface and no data term.
    pub fn seed_problem<T: Cost>(&self, offsets: Vec<Vec<isize>>) -> Problem<T> {
        let seeds = [
            eroded(self.brain.mapv(|brain| !brain)),
            eroded(self.brain.clone()),
        ];
        self.problem(offsets, 100.0, |place, label| {
            if seeds[1 - label][place] {
                SEED_COST
            } else {
                0.0
            }
        })
    }

    fn problem<T: Cost>(
        &self,
        offsets: Vec<Vec<isize>>,
        gain: f64,
        cost: impl Fn([usize; 3], usize) -> f64,
    ) -> Problem<T> {
        let (slices, rows, columns) = self.voxels.dim();
        let unary = Array4::from_shape_fn((slices, rows, columns, 2), |(z, y, x, label)| {
            T::nearest(cost([z, y, x], label))
        });
        with_contrast(
            unary.into_dyn(),
            self.voxels.view().insert_axis(Axis(3)),
            offsets,
            gain,
        )
    }
}

fn eroded(mut region: Array3<bool>) -> Array3<bool> {
    for _ in 0..SEED_MARGIN {
        let before = region.clone();
        for axis in [0, 1, 2].map(Axis) {
            for (own, other) in [
                (Slice::from(1..), Slice::from(..-1)),
                (Slice::from(..-1), Slice::from(1..)),
            ] {
                Zip::from(region.slice_axis_mut(axis, own))
                    .and(before.slice_axis(axis, other))
                    .for_each(|own, other| *own &= other);
            }
        }
    }
    region
}
