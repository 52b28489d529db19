//! Each fault gets one message that names its cause.

use mrfopt::ndarray::Array2;
use mrfopt::{Background, Control, InputError, Marks, SegmentOptions};

use crate::scene::Discs;

fn message(marks: Result<Marks, InputError>, options: SegmentOptions) -> String {
    let segment =
        |marks| mrfopt::segment(&Discs::new(1).image(), marks, &options, &mut Control::new());
    marks
        .map_err(Into::into)
        .and_then(segment)
        .unwrap_err()
        .to_string()
}

#[test]
fn bad_marks_are_named() {
    let good = Discs::new(1).scribbles;
    let scribbles = |array: Array2<u8>| Marks::from_scribbles(array.view());
    for (marks, expected) in [
        (
            scribbles(good.t().to_owned()),
            "the scribbles have the shape [80, 60], but the image has [60, 80]",
        ),
        (scribbles(Array2::zeros((60, 80))), "nothing is marked"),
        (scribbles(&good % 2), "only one class is marked, class 1"),
        (
            Marks::from_box(&[60, 80], &[0..60, 0..80]),
            "the box covers the whole image",
        ),
        (
            Marks::from_box(&[60, 80], &[5..5, 0..9]),
            "the box [5..5, 0..9] must",
        ),
        (
            Marks::from_box(&[60, 80], &[0..61, 0..9]),
            "the box [0..61, 0..9] must",
        ),
    ] {
        let message = message(marks, SegmentOptions::default());
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn bad_options_are_named_with_value_and_rule() {
    let good = SegmentOptions::default;
    for (options, expected) in [
        (
            SegmentOptions {
                smoothness: f32::NAN,
                ..good()
            },
            "`smoothness` is NaN, but must be from 0 to 100",
        ),
        (
            SegmentOptions {
                locality: -1.0,
                ..good()
            },
            "`locality` is -1, but must be from 0 to 100",
        ),
        (
            SegmentOptions {
                components: 0,
                ..good()
            },
            "`components` is 0, but must be from 1 to 32",
        ),
        (
            SegmentOptions {
                refits: 101,
                ..good()
            },
            "`refits` is 101, but must be from 0 to 100",
        ),
        (
            SegmentOptions {
                detail: 0.0,
                ..good()
            },
            "`detail` is 0, but must be from 0.25 to 100",
        ),
        (
            SegmentOptions {
                background: Background::Class(0),
                ..good()
            },
            "`background` is 0, but must be from 1 to 255",
        ),
        (
            SegmentOptions {
                background: Background::Class(3),
                ..good()
            },
            "the background is class 3, but that has no scribble and there is no box",
        ),
    ] {
        assert_eq!(
            message(
                Marks::from_scribbles(Discs::new(1).scribbles.view()),
                options
            ),
            expected
        );
    }
}
