use std::time::Duration;

use mrfopt::vision::denoise::{Direction, Estimate, Holes, NoisyError, Restoration, Tone};
use mrfopt::vision::{Image, ImageFile, Sample, with_samples};
use mrfopt::{Control, DenoiseOptions, Denoised, Stop, Workers, denoise};

use crate::random;

const SHAPE: [usize; 2] = [96, 120];

/// A disc on a ramp, from 0 to 255, under noise of this deviation.
fn scene(channels: usize, noise: f32) -> Vec<f32> {
    let sample = |index: usize| {
        let (row, column) = (index / channels / SHAPE[1], index / channels % SHAPE[1]);
        let is_disc = row.abs_diff(48).pow(2) + column.abs_diff(60).pow(2) < 900;
        let clean = if is_disc {
            200.0 - 50.0 * (index % channels) as f32
        } else {
            50.0 + 0.5 * column as f32
        };
        clean + noise * ((0..12).map(|draw| random(12 * index + draw)).sum::<f32>() - 6.0)
    };
    (0..SHAPE[0] * SHAPE[1] * channels).map(sample).collect()
}

fn image<T: Sample>(values: &[f32], gain: f32) -> Image {
    let samples = Vec::from_iter(values.iter().map(|value| T::from_f32(value * gain)));
    Image::new(&SHAPE, values.len() / (SHAPE[0] * SHAPE[1]), samples).unwrap()
}

fn values(image: &Image) -> Vec<f32> {
    with_samples!(image.samples(), samples => samples.iter().map(|v| v.to_f32()).collect())
}

fn error(image: &Image, gain: f32) -> f32 {
    let (found, clean) = (values(image), scene(image.channels(), 0.0));
    let squares = found
        .iter()
        .zip(&clean)
        .map(|(found, clean)| (found / gain - clean).powi(2));
    (squares.sum::<f32>() / clean.len() as f32).sqrt()
}

fn restored(image: &Image, holes: Option<&[bool]>, mut control: Control<'_>) -> Denoised {
    denoise(image, holes, &DenoiseOptions::default(), &mut control).unwrap()
}

fn scratches() -> Vec<bool> {
    Vec::from_iter((0..SHAPE[0] * SHAPE[1]).map(|pixel| pixel % SHAPE[1] % 40 / 3 == 4))
}

#[test]
fn noise_is_estimated_and_removed_at_every_depth() {
    for channels in [1, 2, 3] {
        let noisy = scene(channels, 15.0);
        for (image, gain) in [
            (image::<u8>(&noisy, 1.0), 1.0),
            (image::<u16>(&noisy, 200.0), 200.0),
            (image::<i16>(&noisy, -16.0), -16.0),
            (image::<f32>(&noisy, 1e-3), 1e-3),
        ] {
            let found = restored(&image, None, Control::new());
            assert!(
                (found.noise / f32::abs(gain) - 15.0).abs() < 1.0,
                "{}",
                found.noise
            );
            assert!(
                error(&found.image, gain) < 5.0,
                "{}",
                error(&found.image, gain)
            );
            assert!(found.solution.optimal);
        }
    }
}

#[test]
fn what_a_hole_holds_does_not_matter() {
    let (holes, noisy) = (scratches(), scene(3, 10.0));
    let [black, white] = [0.0, 255.0].map(|paint| {
        let painted = noisy
            .iter()
            .enumerate()
            .map(|(at, &v)| if holes[at / 3] { paint } else { v });
        image::<u8>(&Vec::from_iter(painted), 1.0)
    });
    let found = restored(&black, Some(&holes), Control::new());
    assert!(error(&found.image, 1.0) < 6.0);
    assert_eq!(
        restored(&white, Some(&holes), Control::new().threads(1)).image,
        found.image
    );

    let only_holes = DenoiseOptions {
        strength: 0.0,
        ..DenoiseOptions::default()
    };
    let mended = denoise(&black, Some(&holes), &only_holes, &mut Control::new()).unwrap();
    let (before, after) = (values(&black), values(&mended.image));
    assert!((0..before.len()).all(|at| holes[at / 3] || before[at] == after[at]));
    assert!(error(&mended.image, 1.0) < 11.0);
}

/// Tries every labelling of a few pixels, each of which the energy evaluates by itself.
#[test]
fn the_answer_is_the_optimum_and_every_bound_is_below_it() {
    for seed in 0..60 {
        let shape = [[2, 2], [1, 4], [4, 1]][seed % 3];
        let samples = Vec::from_iter((0..4).map(|at| (7.0 * random(9 * seed + at)) as u8));
        let image = Image::new(&shape, 1, samples).unwrap();
        let holes = Vec::from_iter((0..4).map(|at| at > 0 && random(9 * seed + 4 + at) < 0.3));
        let options = DenoiseOptions {
            noise: Some(0.5 + 5.0 * random(9 * seed + 8)),
            ..DenoiseOptions::default()
        };
        let restoration = Restoration::new(&image, Some(&holes), &options, Workers::ONE).unwrap();
        let (plane, mut control) = (&restoration.planes()[0], Control::new());
        let mut estimate = Estimate::new(plane, &mut control.start_job("test").unwrap());
        let (count, mut optimum) = (plane.highest() + 1, f64::INFINITY);
        for code in 0..count.pow(4) {
            for pixel in 0..4 {
                let wanted = (code / count.pow(pixel as u32) % count) as f32;
                while estimate.levels()[pixel] != wanted {
                    let direction = if estimate.levels()[pixel] < wanted {
                        Direction::Up
                    } else {
                        Direction::Down
                    };
                    estimate.apply(
                        direction,
                        &[0, 1, 2, 3].map(|at| u32::from(at == pixel)),
                        Workers::ONE,
                    );
                }
            }
            optimum = optimum.min(estimate.energy());
        }
        let solve = |mut control| {
            denoise(&image, Some(&holes), &options, &mut control)
                .unwrap()
                .solution
        };
        let solution = solve(Control::new());
        assert_eq!(
            (solution.energy, solution.optimal),
            (optimum, true),
            "seed {seed}"
        );
        for early in [
            solve(Control::new().max_iterations(0)),
            solve(Control::new().time_limit(Duration::ZERO)),
        ] {
            assert!(
                early.lower_bound.unwrap() <= optimum && optimum <= early.energy,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn an_early_stop_has_a_close_bound() {
    let image = image::<u8>(&scene(3, 20.0), 1.0);
    let optimum = restored(&image, None, Control::new()).solution.energy;
    let early = restored(&image, None, Control::new().gap(0.02)).solution;
    assert_eq!((early.stop, early.iterations), (Stop::Gap, 0));
    assert!(early.lower_bound.unwrap() <= optimum && optimum <= early.energy);
}

#[test]
fn flat_tiny_and_extreme_pictures_stay_as_they_are() {
    for image in [
        Image::new(&[1, 1], 3, vec![1u8, 2, 250]),
        Image::new(&[30, 30], 1, vec![7u16; 900]),
        Image::new(&[30, 30], 3, vec![0.25f32; 2700]),
        Image::new(&[1, 2], 1, vec![f32::MIN, f32::MAX]),
    ] {
        let image = image.unwrap();
        let found = restored(&image, None, Control::new());
        assert!(found.solution.optimal);
        let pairs = values(&image).into_iter().zip(values(&found.image));
        assert!(
            pairs
                .into_iter()
                .all(|(before, after)| (after / before - 1.0).abs() < 1e-6)
        );
    }
}

#[test]
fn the_tone_of_the_holes_is_found_or_asked_for() {
    let noisy = scene(1, 10.0);
    let find = |percent: usize, paints: [f32; 2], is_blanked: bool, tone| {
        let is_hole = |pixel: usize| pixel % SHAPE[1] * 100 < percent * SHAPE[1];
        let mask = Vec::from_iter((0..noisy.len()).map(|at| paints[usize::from(is_hole(at))]));
        let picture = (0..noisy.len()).map(|at| {
            if is_blanked && is_hole(at) {
                0.0
            } else {
                noisy[at]
            }
        });
        let [mask, picture] =
            [mask, picture.collect()].map(|v| ImageFile::from(image::<u8>(&v, 1.0)));
        let holes = Holes::find(mask, &picture, tone).ok()?;
        Some(
            holes
                .pixels
                .iter()
                .enumerate()
                .all(|(at, &found)| found == is_hole(at)),
        )
    };
    for paints in [[0.0, 255.0], [254.0, 0.0], [0.0, 1.0]] {
        for (percent, is_blanked, outcome) in [
            (0, false, Some(true)),
            (10, false, Some(true)),
            (30, true, Some(true)),
            (50, true, Some(true)),
            (50, false, None),
            (80, true, None),
        ] {
            assert_eq!(
                find(percent, paints, is_blanked, None),
                outcome,
                "{percent}% of {paints:?}"
            );
        }
    }
    assert_eq!(find(80, [0.0, 255.0], false, Some(Tone::White)), Some(true));
    assert_eq!(find(80, [255.0, 0.0], false, Some(Tone::Black)), Some(true));
}

#[test]
fn bad_input_is_refused() {
    let picture = Image::new(&[2, 2], 1, vec![0u8; 4]).unwrap();
    let volume = Image::new(&[2, 2, 1], 1, vec![0u8; 4]).unwrap();
    for (image, holes, noise, cause) in [
        (&picture, &[true; 4][..], 1.0, "every pixel"),
        (&picture, &[false; 3], 1.0, "the mask is 3 pixels"),
        (&picture, &[false; 4], f32::NAN, "`noise` is NaN"),
        (&volume, &[false; 4], 1.0, "not a volume"),
    ] {
        let options = DenoiseOptions {
            noise: Some(noise),
            strength: 1.0,
        };
        let error = denoise(image, Some(holes), &options, &mut Control::new()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn known_floats_are_exact_at_strength_zero() {
    let (image, holes) = (image::<f32>(&scene(3, 10.0), 0.37), scratches());
    let options = DenoiseOptions {
        strength: 0.0,
        ..DenoiseOptions::default()
    };
    let mended = denoise(&image, Some(&holes), &options, &mut Control::new()).unwrap();
    let (before, after) = (values(&image), values(&mended.image));
    assert!((0..before.len()).all(|at| holes[at / 3] || before[at] == after[at]));
    assert!(before != after);
}

#[test]
fn far_values_stay_and_do_not_spoil_the_rest() {
    let clean = scene(1, 0.0);
    for (far, count) in [(-1e7, 1), (f32::MIN, 60 * SHAPE[1]), (1e12, 3)] {
        let mut noisy = scene(1, 10.0);
        noisy[..count].fill(far);
        let image = image::<f32>(&noisy, 1.0);
        let found = values(&restored(&image, None, Control::new()).image);
        assert_eq!(found[..count], noisy[..count]);
        let squares = (count..clean.len()).map(|at| (found[at] - clean[at]).powi(2));
        assert!(squares.sum::<f32>() < 16.0 * (clean.len() - count) as f32);

        let holes = Vec::from_iter((0..clean.len()).map(|at| at == count));
        let error = denoise(
            &image,
            Some(&holes),
            &DenoiseOptions::default(),
            &mut Control::new(),
        );
        assert!(error.unwrap_err().to_string().contains("mask it too"));
    }
}

#[test]
fn a_copy_of_the_picture_is_never_thresholded() {
    let noisy = scene(3, 15.0);
    let find = |damage: f32, tone| {
        let mut copy = Vec::from_iter(
            (0..noisy.len()).map(|at| noisy[at] + damage * (random(at + 999_999) - 0.5)),
        );
        copy.as_chunks_mut().0[..5 * SHAPE[1]].fill([255.0, 0.0, 0.0]);
        let [mask, picture] = [&copy, &noisy].map(|v| ImageFile::from(image::<u8>(v, 1.0)));
        Holes::find(mask, &picture, tone)
    };
    let holes = find(0.0, None).unwrap().pixels;
    assert!((0..holes.len()).all(|at| holes[at] == (at < 5 * SHAPE[1])));
    assert!(matches!(find(60.0, None), Err(NoisyError::ChangedCopy)));
    for damage in [0.0, 60.0] {
        assert!(matches!(
            find(damage, Some(Tone::White)),
            Err(NoisyError::ToneOfCopy)
        ));
    }
}
