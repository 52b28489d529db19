//! Matches the sample pair, and scores it: `cargo run --release -p mrfopt --example stereo`.

#![allow(clippy::print_stdout)]

use std::path::Path;

use mrfopt::ndarray::s;
use mrfopt::vision::{read_image, stereo::Truth};
use mrfopt::{Control, StereoOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets");
    let left = read_image(samples.join("planes-left.jpg"))?;
    let right = read_image(samples.join("planes-right.jpg"))?;
    let found = mrfopt::stereo(&left, &right, &StereoOptions::new(24), &mut Control::new())?;

    for row in found.disparity.slice(s![..;8, ..;4]).rows() {
        let shade = |disparity: &f32| char::from(b" .:-=+*#"[*disparity as usize / 3]);
        println!("{}", String::from_iter(row.iter().map(shade)));
    }
    let truth = mrfopt::read_disparities(&samples.join("planes-truth.png"), Some(8.0))?;
    let score = Truth::new(truth.dim().into(), truth, None)?.score(found.disparity.view())?;
    let (energy, bound) = (found.solution.energy, found.solution.lower_bound);
    println!(
        "energy {energy}, and none is below {}",
        bound.unwrap_or(0.0)
    );
    println!(
        "{:.2}% of the pixels are off by more than 1",
        100.0 * score.bad_1
    );
    Ok(())
}
