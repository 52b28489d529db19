//! Blurs a two-tone version of the sample photo, adds noise, and recovers it:
//! `cargo run --release -p mrfopt --example deconvolution`.
//!
//! It writes `deconvolution.png`: the original, the blurred picture, what roof duality proves (grey
//! where it is undecided), and the result.

#![allow(clippy::print_stdout)]

use std::path::Path;

use mrfopt::ndarray::{Array2, Axis, concatenate, s, stack};
use mrfopt::qpbo::{Qpbo, RoofDuality};
use mrfopt::vision::{Samples, read_image, write_label_png};
use mrfopt::{Control, Model, ModelError, Pairwise, Solver, scattered};

/// What a white pixel adds to each of the nine around it.
const SHARE: i32 = 28;
const NOISE: i32 = 20;
/// The cost of unequal neighbours.
const SMOOTHNESS: i32 = 300;

/// The sum over each 3 x 3 window, with nothing beyond the border.
fn blur(picture: &Array2<i32>) -> Array2<i32> {
    let (rows, columns) = picture.dim();
    Array2::from_shape_fn((rows, columns), |(y, x)| {
        let around = |at: usize, len: usize| at.saturating_sub(1)..len.min(at + 2);
        SHARE * picture.slice(s![around(y, rows), around(x, columns)]).sum()
    })
}

/// `Σ (blur(x) - seen)²` and the smoothness. Pixels whose windows overlap repel each other, so the
/// energy is not submodular.
fn energy(seen: &Array2<i32>) -> Result<Model, ModelError> {
    let (rows, columns) = seen.dim();
    // The windows along one axis that hold both a position and the one so many steps on.
    let shared = |first: usize, steps: usize, len: usize| {
        (len.min(first + 2) - (first + steps).saturating_sub(1)) as i32
    };
    let overlap = |[down, across]: [usize; 2]| {
        Array2::from_shape_fn((rows - down, columns - across), |(y, x)| {
            SHARE * SHARE * shared(y, down, rows) * shared(x, across, columns)
        })
    };
    // With x² = x, and 2·x·y = x + y - [x ≠ y], the pairs become Potts terms of negative weight.
    let white = blur(&(blur(&Array2::ones((rows, columns))) - 2 * seen));
    let unary = stack![Axis(2), Array2::zeros((rows, columns)), white];
    let offsets = (0..=2).flat_map(|down| (-2..=2).map(move |across| [down, across]));
    let directions = Vec::from_iter(offsets.filter(|&offset| offset > [0, 0]).map(|offset| {
        let steps = offset.map(isize::unsigned_abs);
        let smoothness = if steps[0] + steps[1] == 1 {
            SMOOTHNESS
        } else {
            0
        };
        (offset, smoothness - overlap(steps))
    }));
    let grid = Model::grid(&unary, Pairwise::potts());
    let grid = directions.iter().fold(grid, |grid, (offset, weights)| {
        grid.offset_weights(offset, weights)
    });
    grid.build()?
        .with_constant(seen.mapv(|value| f64::from(value * value)).sum())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let photo =
        read_image(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/coffee.jpg"))?;
    let (Samples::U8(colours), &[rows, columns]) = (photo.samples(), photo.shape()) else {
        return Err("the sample is an 8-bit photo".into());
    };
    let is_bright = |(y, x)| i32::from(colours[3 * (y * columns + x) + 1] > 100);
    let original = Array2::from_shape_fn((rows, columns), is_bright);
    let noise = Array2::from_shape_fn((rows, columns), |(y, x)| {
        scattered((y * columns + x).pow(2), 2 * NOISE as usize + 1) as i32 - NOISE
    });
    let seen = blur(&original) + noise;

    let model = energy(&seen)?;
    let partial = RoofDuality::default().solve(&model, &mut Control::new())?;
    let solution = Qpbo::default().solve(&model, &mut Control::new())?;
    let result =
        Array2::from_shape_vec((rows, columns), solution.labels)?.mapv(|label| label as i32);

    let wrong = |guess: &Array2<i32>| (guess - &original).mapv(i32::abs).sum();
    let thresholded = seen.mapv(|grey| i32::from(2 * grey > 9 * SHARE));
    let pixels = rows * columns;
    println!(
        "roof duality proves {} of {pixels} pixels",
        pixels - partial.undecided()
    );
    println!(
        "energy {}, at least {}",
        solution.energy, partial.lower_bound
    );
    println!(
        "{} pixels are wrong; after a threshold, {}",
        wrong(&result),
        wrong(&thresholded)
    );

    let proved = Array2::from_shape_vec((rows, columns), partial.labels)?;
    let proved = proved.mapv(|label| label.map_or(128, |label| 255 * label as i32));
    let top = concatenate![Axis(1), 255 * &original, seen];
    let panels = concatenate![Axis(0), top, concatenate![Axis(1), proved, 255 * result]];
    let greys = panels.mapv(|grey| grey.clamp(0, 255) as u32);
    Ok(write_label_png(
        Path::new("deconvolution.png"),
        greys.view(),
    )?)
}
