//! A segmentation in which the object must have a given area, which no model can express.

#![allow(clippy::print_stdout, reason = "an example shows its results")]

use dualdecomp::mrf_core::ndarray::{Array3, ArrayView2};
use dualdecomp::mrf_core::{Control, Model, Pairwise, Solver};
use dualdecomp::{Bundle, Decomposition, Minimum, Split, Subproblem, SubproblemError};

const SIDE: usize = 24;

/// Exactly so many pixels have label 1.
struct Area(usize);

impl Subproblem for Area {
    fn variables(&self) -> Vec<usize> {
        (0..SIDE * SIDE).collect()
    }

    fn minimise(&self, unary: ArrayView2<'_, f64>) -> Result<Minimum, SubproblemError> {
        // The object takes the pixels that prefer it most.
        let extra = |pixel: usize| unary[[pixel, 1]] - unary[[pixel, 0]];
        let mut pixels = self.variables();
        pixels.sort_by(|&a, &b| extra(a).total_cmp(&extra(b)));
        let mut labels = vec![0; pixels.len()];
        pixels[..self.0].iter().for_each(|&pixel| labels[pixel] = 1);
        let value = (0..)
            .zip(&labels)
            .map(|(pixel, &label)| unary[[pixel, label as usize]])
            .sum();
        Ok(Minimum { value, labels })
    }

    fn is_integer(&self) -> bool {
        true
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A blurred, speckled spot: the object is cheap in the middle and dear far from it.
    let unary = Array3::from_shape_fn((SIDE, SIDE, 2), |(y, x, label)| {
        let distance = y.abs_diff(11).pow(2) + x.abs_diff(13).pow(2);
        let speckle = (y * 37 + x * 101) % 23;
        (if label == 1 { distance + speckle } else { 40 }) as i32
    });
    let model = Model::grid(&unary, Pairwise::potts()).weight(8.0).build()?;

    for area in [50, 200] {
        let solver = Bundle {
            decomposition: Decomposition::new(Split::Factors).adding(Area(area)),
            ..Bundle::default()
        };
        let solution = solver.solve(&model, &mut Control::new())?;
        for row in solution.labels.chunks(SIDE) {
            println!(
                "{}",
                String::from_iter(row.iter().map(|&label| [" .", " #"][label as usize]))
            );
        }
        let (energy, bound) = (
            solution.energy,
            solution.lower_bound.unwrap_or(f64::NEG_INFINITY),
        );
        println!(
            "area {area}: energy {energy}, bound {bound:.1}, {}\n",
            solution.stop
        );
    }
    Ok(())
}
