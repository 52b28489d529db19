//! Restores the scratched sample, and writes `restored.png`:
//! `cargo run --release -p mrfopt --example denoise`.

#![allow(clippy::print_stdout)]

use std::path::Path;

use mrfopt::vision::{ImageFile, ImageOutput, Staged, denoise::Holes};
use mrfopt::{Control, DenoiseOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets");
    let noisy = ImageFile::read(samples.join("noisy-coffee.png"))?;
    let mask = ImageFile::read(samples.join("noisy-coffee-scratches.png"))?;
    let holes = Holes::find(mask, &noisy, None)?;
    let output = ImageOutput::plan(Path::new("restored.png"), &noisy)?;

    let options = DenoiseOptions::default();
    let found = mrfopt::denoise(
        noisy.image(),
        Some(&holes.pixels),
        &options,
        &mut Control::new(),
    )?;
    let solution = &found.solution;
    println!(
        "noise {:.1}, energy {} ({})",
        found.noise, solution.energy, solution.stop
    );
    Staged::write(vec![output.encode(&found.image.into())?])?.commit()?;
    Ok(())
}
