use std::ops::ControlFlow;
use std::time::Duration;

use mrfopt::graphcut::Expansion;
use mrfopt::ndarray::{Array2, Array3, s};
use mrfopt::vision::Image;
use mrfopt::vision::stereo::Truth;
use mrfopt::{Control, Stereo, StereoError, StereoOptions, Stop, stereo, stereo_with};

use crate::random;

const SHAPE: (usize, usize, usize) = (110, 90, 3);

/// A red square, 6 pixels of disparity before a grey wall at `wall`. Also the truth.
fn scene(wall: i32) -> ([Array3<f32>; 2], Array2<f32>) {
    let is_square = |row, column: i32| (30..80).contains(&row) && (35..65).contains(&column);
    let seen = |shift: i32| {
        Array3::from_shape_fn(SHAPE, |(row, column, channel)| {
            let [far, near] = [wall, wall + 6].map(|d| column as i32 + shift * d);
            let texture = |column: i32| 100.0 * random(row * 1000 + (column + 200) as usize);
            match is_square(row, near) {
                true => texture(near + 400) + [120.0, 0.0, 0.0][channel],
                false => texture(far) + 60.0,
            }
        })
    };
    let truth = |(row, column)| (wall + 6 * i32::from(is_square(row, column as i32))) as f32;
    (
        [seen(0), seen(1)],
        Array2::from_shape_fn((SHAPE.0, SHAPE.1), truth),
    )
}

fn images(wall: i32) -> [Image; 2] {
    scene(wall)
        .0
        .map(|view| Image::from_channels(view.mapv(|v| v as u8).view()).unwrap())
}

fn matched(
    [left, right]: &[Image; 2],
    options: &StereoOptions,
    mut control: Control<'_>,
) -> Stereo {
    stereo(left, right, options, &mut control).unwrap()
}

fn share_bad(found: &Stereo, wall: i32) -> f64 {
    let truth = Truth::new([SHAPE.0, SHAPE.1], scene(wall).1, None).unwrap();
    truth.score(found.disparity.view()).unwrap().bad_1
}

#[test]
fn hidden_pixels_and_both_borders_are_right_too() {
    for (wall, min_disparity, disparities) in [(3, 0, 16), (12, 0, 37), (20, 18, 9), (-14, -20, 17)]
    {
        let options = StereoOptions {
            min_disparity,
            ..StereoOptions::new(disparities)
        };
        let found = matched(&images(wall), &options, Control::new());
        assert!(
            share_bad(&found, wall) < 0.02,
            "{wall}: {}",
            share_bad(&found, wall)
        );
    }
}

#[test]
fn exposure_depth_and_colour_may_differ() {
    let ([left, right], _) = scene(4);
    let dark = right.mapv(|value| (value.powf(1.3) + 500.0) as u16);
    let grey = right.sum_axis(mrfopt::ndarray::Axis(2)) / 1e3;
    for right in [
        Image::from_channels(dark.view()),
        Image::from_grey(grey.view()),
    ] {
        let pair = [Image::from_channels(left.view()).unwrap(), right.unwrap()];
        assert!(share_bad(&matched(&pair, &StereoOptions::new(16), Control::new()), 4) < 0.03);
    }
}

#[test]
fn energy_and_bound_are_those_of_the_disparities() {
    let options = StereoOptions {
        min_disparity: -3,
        subpixel: true,
        ..StereoOptions::new(21)
    };
    let pair = images(2);
    let found = matched(&pair, &options, Control::new());
    let labels = Vec::from_iter(found.disparity.iter().map(|d| (d.round() + 3.0) as u32));
    assert_eq!(found.model.energy(&labels), Ok(found.solution.energy));
    let other = stereo_with(
        &Expansion,
        &pair[0],
        &pair[1],
        &options,
        &mut Control::new(),
    )
    .unwrap();
    assert!(
        found.solution.lower_bound.unwrap() <= other.solution.energy.min(found.solution.energy)
    );
    assert_eq!(
        matched(&pair, &options, Control::new().threads(1)).disparity,
        found.disparity
    );
}

#[test]
fn refining_finds_a_fraction_of_a_pixel() {
    let wave =
        |row: usize, x: f32| (0.9 * x + 9.0 * random(row)).sin() + (0.37 * x + row as f32).sin();
    let pair = [0.0, 3.3].map(|shift| {
        let view =
            Array2::from_shape_fn((30, 80), |(row, column)| wave(row, column as f32 + shift));
        Image::from_grey(view.view()).unwrap()
    });
    let options = StereoOptions {
        subpixel: true,
        ..StereoOptions::new(8)
    };
    let found = matched(&pair, &options, Control::new()).disparity;
    let errors = found.slice(s![.., 10..70]).mapv(|d| (d - 3.3).abs());
    assert!(errors.mean().unwrap() < 0.12, "{found}");
}

#[test]
fn tiny_and_flat_pictures_are_matched() {
    for (rows, columns, disparities) in [(1, 1, 1), (1, 9, 9), (7, 1, 1), (2, 2, 2), (50, 20, 17)] {
        for texture in [0.0, 1.0] {
            let view =
                Array2::from_shape_fn((rows, columns), |(y, x)| texture * random(y * 99 + x));
            let pair = [(); 2].map(|()| Image::from_grey(view.view()).unwrap());
            for min_disparity in [0, 1 - disparities as i32] {
                let options = StereoOptions {
                    min_disparity,
                    subpixel: true,
                    ..StereoOptions::new(disparities)
                };
                let found = matched(&pair, &options, Control::new());
                assert!(
                    found
                        .disparity
                        .iter()
                        .all(|d| d.is_finite() && (texture == 0.0 || d.abs() < 0.5))
                );
            }
        }
    }
}

#[test]
fn limits_give_an_answer_and_cancelling_is_heeded() {
    let (pair, options) = (images(3), StereoOptions::new(16));
    let found = matched(&pair, &options, Control::new().time_limit(Duration::ZERO));
    assert_eq!(found.solution.stop, Stop::TimeLimit);
    assert_eq!(
        found.model.energy(&found.solution.labels),
        Ok(found.solution.energy)
    );

    let mut cancelling = Control::new().observer(|_| ControlFlow::Break(()));
    let outcome =
        stereo(&pair[0], &pair[1], &options, &mut cancelling).map(|found| found.solution.stop);
    assert!(matches!(
        outcome,
        Ok(Stop::Cancelled) | Err(StereoError::Cancelled)
    ));
}

#[test]
fn bad_input_is_refused_before_the_work() {
    let blank = |shape: &[usize]| Image::new(shape, 1, vec![0u8; shape.iter().product()]).unwrap();
    let huge = [1 << 12, 1 << 15];
    for (left, right, disparities, cause) in [
        (
            &[4, 9][..],
            &[5, 9][..],
            2,
            "9 x 4 pixels, but the right one is 9 x 5",
        ),
        (&[4, 9], &[4, 9], 0, "`disparities` is 0"),
        (
            &[4, 9],
            &[4, 9],
            10,
            "from 0 to 9, but the pictures are only 9 pixels wide",
        ),
        (&[4, 9], &[4, 9], usize::MAX, "must be from 1 to 16384"),
        (&[2, 4, 9], &[2, 4, 9], 2, "not volumes"),
        (&huge, &huge, 1 << 14, "not enough memory"),
    ] {
        let options = StereoOptions::new(disparities);
        let error = stereo(&blank(left), &blank(right), &options, &mut Control::new()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
