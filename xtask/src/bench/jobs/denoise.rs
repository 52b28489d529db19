//! `mrfopt::denoise` beside OpenCV's filters, on the GrabCut photos with Gaussian noise.
//!
//! The filters are told the noise; ours estimates it.

use std::f32::consts::TAU;
use std::path::Path;

use mrf_benches::{Photo, PhotoFiles};
use mrfopt::ndarray::{Array3, arr0};
use mrfopt::vision::{Image, Sample, with_samples};
use mrfopt::{Control, DenoiseOptions};

use super::peer;
use crate::bench::report::View;
use crate::bench::results::Results;
use crate::bench::statistics::timed;
use crate::bench::{Flags, peers};

const OURS: &str = "mrfopt denoise";
const FILTERS: [&str; 3] = ["Gaussian filter", "median filter", "non-local means"];

pub(super) fn measure(data: &Path, flags: &Flags, results: &mut Results) -> anyhow::Result<()> {
    results.title = "Denoising, with the defaults".into();
    results.tables = vec![View::Psnr, View::Families];
    let mut solvers = vec![OURS];
    if flags.peers {
        results.peers = peers::install(&["opencv"])?;
        solvers.extend(FILTERS);
    }
    let photos = PhotoFiles::grabcut(data, "sparse")?;
    for noise in [10.0, 25.0] {
        let (family, mut scores) = (format!("noise of {noise}"), vec![Vec::new(); solvers.len()]);
        for files in &photos {
            let (clean, name) = (
                Photo::read(files)?.pixels,
                format!("{}/{noise}", files.name),
            );
            let noisy = with_noise(&clean, noise);
            for (&solver, scores) in solvers.iter().zip(&mut scores) {
                for _ in 0..flags.repeats_or(None) {
                    let (restored, seconds) = restore(solver, &name, &noisy, noise)?;
                    results.add_time(&family, &name, solver, seconds)?;
                    scores.push(psnr(&restored, &clean));
                }
            }
        }
        solvers
            .iter()
            .zip(&scores)
            .for_each(|(solver, scores)| results.add_score(&family, solver, scores));
    }
    Ok(())
}

fn with_noise(clean: &Array3<u8>, deviation: f32) -> Array3<u8> {
    let mut random = fastrand::Rng::with_seed(0);
    clean.mapv(|value| {
        let normal = (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (TAU * random.f32()).cos();
        u8::from_f32(f32::from(value) + deviation * normal)
    })
}

fn restore(
    solver: &str,
    name: &str,
    noisy: &Array3<u8>,
    noise: f32,
) -> anyhow::Result<(Vec<f32>, f64)> {
    if solver == OURS {
        let (image, options) = (
            Image::from_channels(noisy.view())?,
            DenoiseOptions::default(),
        );
        let (found, seconds) =
            timed(|| mrfopt::denoise(&image, None, &options, &mut Control::new()))?;
        let restored =
            with_samples!(found.image.samples(), all => all.iter().map(|v| v.to_f32()).collect());
        return Ok((restored, seconds));
    }
    let (restored, seconds) = peer::call("opencv", solver, name, |arrays| {
        arrays.add_array("pixels", noisy)?;
        arrays.add_array("noise", &arr0(noise))
    })?;
    Ok((
        restored.iter().map(|&value| value as f32).collect(),
        seconds,
    ))
}

fn psnr(restored: &[f32], clean: &Array3<u8>) -> f64 {
    let squares = restored
        .iter()
        .zip(clean)
        .map(|(&found, &clean)| (f64::from(found) - f64::from(clean)).powi(2));
    10.0 * (255.0 * 255.0 * clean.len() as f64 / squares.sum::<f64>()).log10()
}
