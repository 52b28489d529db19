//! What the examples share: noisy classifications, and pictures of their results.

#![allow(dead_code, reason = "no example needs all of it")]

use std::error::Error;
use std::fs::File;

use relax::mrf_core::ndarray::{Array2, Array3, ArrayD, Axis, concatenate};

pub(crate) type Outcome = Result<(), Box<dyn Error>>;
pub(crate) type Panel = Array2<[u8; 3]>;

pub(crate) const COLOURS: [[u8; 3]; 5] = [
    [245, 245, 240],
    [0, 114, 178],
    [230, 159, 0],
    [0, 158, 115],
    [204, 121, 167],
];

/// Three classes: a disc and a slanted bar on a background.
pub(crate) fn scene(side: usize) -> Array2<u32> {
    Array2::from_shape_fn((side, side), |(y, x)| {
        let [y, x] = [y, x].map(|at| at as f32 / side as f32);
        match (
            (y - 0.35).hypot(x - 0.35) < 0.24,
            (x + y - 1.35).abs() < 0.15,
        ) {
            (true, _) => 1,
            (_, true) => 2,
            _ => 0,
        }
    })
}

/// What a poor classifier says. It makes the same mistake throughout a square of `grain` pixels.
pub(crate) fn classified(truth: &Array2<u32>, labels: usize, grain: usize) -> Array3<f32> {
    let (mut rng, (height, width)) = (fastrand::Rng::with_seed(0), truth.dim());
    let noise = Array3::from_shape_simple_fn((height, width, labels), || rng.f32());
    Array3::from_shape_fn(noise.dim(), |(y, x, label)| {
        (3.0 * noise[[y / grain, x / grain, label]] + f32::from(truth[[y, x]] == label as u32))
            .exp()
    })
}

pub(crate) fn wrong_percent(labels: &ArrayD<u32>, truth: &Array2<u32>) -> f64 {
    100.0
        * labels
            .iter()
            .zip(truth)
            .filter(|(found, truth)| found != truth)
            .count() as f64
        / truth.len() as f64
}

pub(crate) fn painted(labels: &ArrayD<u32>) -> Panel {
    Panel::from_shape_fn((labels.shape()[0], labels.shape()[1]), |(y, x)| {
        COLOURS[labels[[y, x]] as usize]
    })
}

/// Writes `panels` side by side, enlarged by `zoom`.
pub(crate) fn save(name: &str, panels: &[Panel], zoom: usize) -> Outcome {
    let gap = Panel::from_elem((panels[0].nrows(), 2), [0; 3]);
    let all = concatenate(
        Axis(1),
        &Vec::from_iter(panels.iter().flat_map(|panel| [gap.view(), panel.view()]))[1..],
    )?;
    let large = Panel::from_shape_fn((all.nrows() * zoom, all.ncols() * zoom), |(y, x)| {
        all[[y / zoom, x / zoom]]
    });
    let mut encoder = png::Encoder::new(
        File::create(name)?,
        large.ncols() as u32,
        large.nrows() as u32,
    );
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(large.into_raw_vec_and_offset().0.as_flattened())?;
    Ok(writer.finish()?)
}
