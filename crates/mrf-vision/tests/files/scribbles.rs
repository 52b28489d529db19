//! Scribbles as people draw them.

use mrf_vision::{ImageFile, Paint, ScribbleError, Scribbles};

use crate::support::{exif, jpeg, photo, png, png_with, read};

const SHAPE: [usize; 2] = [96, 128];
const PIXELS: usize = SHAPE[0] * SHAPE[1];
const BLACK: [u8; 3] = [0; 3];
const GREY: [u8; 3] = [128; 3];
const WHITE: [u8; 3] = [255; 3];
const RED: [u8; 3] = [237, 28, 36];
const GREEN: [u8; 3] = [61, 230, 100];

/// A straight stroke whose cover falls from 1 to 0 over `softness` pixels around `radius`.
#[derive(Clone, Copy)]
struct Stroke {
    ends: [[f32; 2]; 2],
    radius: f32,
    softness: f32,
    colour: [u8; 3],
    opacity: f32,
}

impl Stroke {
    fn distance(&self, pixel: usize) -> f32 {
        let [[y0, x0], [y1, x1]] = self.ends;
        let (y, x) = (
            (pixel / SHAPE[1]) as f32 - y0,
            (pixel % SHAPE[1]) as f32 - x0,
        );
        let (dy, dx) = (y1 - y0, x1 - x0);
        let along = ((y * dy + x * dx) / (dy * dy + dx * dx)).clamp(0.0, 1.0);
        (y - along * dy).hypot(x - along * dx)
    }

    fn cover(&self, pixel: usize) -> f32 {
        (0.5 + (self.radius - self.distance(pixel)) / self.softness).clamp(0.0, 1.0)
    }
}

/// Two strokes, of which the second ends on the first.
fn touching(colours: [[u8; 3]; 2], radius: f32, softness: f32) -> [Stroke; 2] {
    let ends = [[[15.0, 12.0], [24.0, 115.0]], [[80.0, 40.0], [21.0, 70.0]]];
    [0, 1].map(|i| Stroke {
        ends: ends[i],
        radius,
        softness,
        colour: colours[i],
        opacity: 1.0,
    })
}

/// Paints over opaque RGB pixels, or on a transparent layer.
fn draw(strokes: &[Stroke], canvas: Option<&[u8]>) -> Vec<u8> {
    let pixel = |pixel: usize| {
        let mut alpha = f32::from(canvas.is_some());
        let mut rgb = [0, 1, 2].map(|c| canvas.map_or(0.0, |rgb| rgb[3 * pixel + c].into()));
        for stroke in strokes {
            let cover = stroke.cover(pixel) * stroke.opacity;
            rgb = [0, 1, 2].map(|c| rgb[c] + cover * (f32::from(stroke.colour[c]) - rgb[c]));
            alpha += cover * (1.0 - alpha);
        }
        let straight = rgb
            .map(|value| value / alpha)
            .into_iter()
            .chain([255.0 * alpha]);
        straight
            .take(if canvas.is_some() { 3 } else { 4 })
            .map(|value| value.round() as u8)
    };
    (0..PIXELS).flat_map(pixel).collect()
}

fn image() -> ImageFile {
    read(&png(SHAPE, &photo(SHAPE)))
}

fn find(bytes: &[u8]) -> Result<Scribbles, ScribbleError> {
    Scribbles::find(read(bytes), &image())
}

/// Each stroke is a class of its colour, marked over much of it and nowhere else.
#[track_caller]
fn check(bytes: &[u8], strokes: &[Stroke], colour_error: f32) {
    let found = find(bytes).unwrap();
    assert_eq!(found.counts().len(), strokes.len(), "{}", found.describe());
    for ((class, stroke), paint) in (1..).zip(strokes).zip(found.legend().paints()) {
        let errors = [0, 1, 2].map(|c| (paint.rgb()[c] - f32::from(stroke.colour[c])).abs());
        assert!(
            errors.iter().all(|&error| error <= colour_error),
            "{}",
            found.describe()
        );
        let marked = (0..PIXELS).filter(|&pixel| found.marks()[pixel] == class);
        let farthest = marked
            .clone()
            .map(|pixel| stroke.distance(pixel))
            .fold(0.0, f32::max);
        assert!(
            farthest < stroke.radius + 1.5,
            "{farthest} from {paint}, {}",
            found.describe()
        );
        let solid = (0..PIXELS)
            .filter(|&pixel| stroke.cover(pixel) == 1.0)
            .count();
        assert!(
            2 * marked.count() > solid,
            "{} of {solid}",
            found.describe()
        );
    }
}

#[test]
fn touching_strokes_of_any_softness_on_any_canvas() {
    let (black, white, photo) = (BLACK.repeat(PIXELS), WHITE.repeat(PIXELS), photo(SHAPE));
    let cases = [
        (Some(&black[..]), [RED, GREEN]),
        (Some(&black), [GREY, WHITE]),
        (Some(&white), [RED, GREEN]),
        (Some(&white), [BLACK, RED]),
        (Some(&photo), [RED, GREEN]),
        (None, [RED, GREEN]),
        (None, [BLACK, WHITE]),
    ];
    for (canvas, colours) in cases {
        for (radius, softness) in [(3.0, 0.01), (3.0, 1.0), (7.0, 8.0)] {
            let strokes = touching(colours, radius, softness);
            let pixels = draw(&strokes, canvas);
            check(&png(SHAPE, &pixels), &strokes, 0.0);
            if canvas.is_some() {
                check(&jpeg(SHAPE, &pixels, false), &strokes, 25.0);
            }
        }
    }
}

#[test]
fn translucent_strokes_count_on_a_transparent_layer() {
    let mut strokes = touching([RED, GREEN], 4.0, 1.0);
    (strokes[0].opacity, strokes[1].opacity) = (0.3, 0.5);
    check(&png(SHAPE, &draw(&strokes, None)), &strokes, 0.0);
}

#[test]
fn a_third_colour_is_kept_though_it_is_a_blend_of_the_others() {
    let [red, green] = touching([RED, GREEN], 3.0, 1.0);
    let olive = Stroke {
        ends: [[70.0, 90.0], [85.0, 110.0]],
        colour: [149, 129, 68],
        ..red
    };
    let strokes = [red, olive, green];
    check(
        &png(SHAPE, &draw(&strokes, Some(&BLACK.repeat(PIXELS)))),
        &strokes,
        0.0,
    );
}

#[test]
fn four_pixels_are_a_class_and_close_values_stay_apart() {
    let mut marks = vec![0u8; PIXELS];
    marks[1000..4000].fill(1);
    for pixel in [9000, 9001, 9000 + SHAPE[1], 9001 + SHAPE[1]] {
        marks[pixel] = 2;
    }
    let paint = |colours: [&[u8]; 3]| -> Vec<u8> {
        marks
            .iter()
            .flat_map(|&mark| colours[usize::from(mark)])
            .copied()
            .collect()
    };
    let mut on_photo = paint([&BLACK, &RED, &GREEN]);
    for (index, value) in photo(SHAPE)
        .into_iter()
        .enumerate()
        .filter(|(i, _)| marks[i / 3] == 0)
    {
        on_photo[index] = value;
    }
    let deep = paint([&[0, 0], &[200, 1], &[200, 2]]);
    for bytes in [
        png(SHAPE, &marks),
        png(SHAPE, &paint([&[0], &[254], &[255]])),
        png(SHAPE, &paint([&WHITE, &[1, 1, 1], &[2, 2, 2]])),
        png(SHAPE, &on_photo),
        png_with(SHAPE, &deep, |info| info.bit_depth = png::BitDepth::Sixteen),
        png_with(SHAPE, &marks, |info| {
            info.color_type = png::ColorType::Indexed;
            info.palette = Some([RED, BLACK, GREEN].concat().into());
            info.trns = Some(vec![0].into());
        }),
    ] {
        assert!(find(&bytes).unwrap().marks() == marks);
    }
}

#[test]
fn black_scribbles_on_a_dark_photo_are_no_copy_of_it() {
    let mut night = vec![0; PIXELS];
    night[5000..6000].fill(200);
    let strokes = touching([RED, GREEN], 2.0, 0.01);
    let scribbles = read(&png(SHAPE, &draw(&strokes, Some(&BLACK.repeat(PIXELS)))));
    let found = Scribbles::find(scribbles, &read(&png(SHAPE, &night))).unwrap();
    assert_eq!(
        found.legend().paints(),
        [RED, GREEN].map(|c| Paint::Colour(c.map(f32::from)))
    );
}

#[test]
fn strokes_follow_a_rotated_photo_whether_drawn_upright_or_as_stored() {
    let image = read(&png_with([2, 3], &[9; 6], |info| {
        info.exif_metadata = Some(exif(6).into())
    }));
    for bytes in [
        png([3, 2], &[0, 1, 0, 0, 2, 0]),
        png([2, 3], &[1, 0, 0, 0, 0, 2]),
    ] {
        assert_eq!(
            Scribbles::find(read(&bytes), &image).unwrap().marks(),
            [0, 1, 0, 0, 2, 0]
        );
    }
}

#[test]
fn what_is_ambiguous_or_no_scribbles_is_refused() {
    let error = |bytes: Vec<u8>| find(&bytes).unwrap_err();
    assert!(matches!(
        error(png([2, 2], &[0, 1, 2, 0])),
        ScribbleError::Size { .. }
    ));
    assert_eq!(error(png(SHAPE, &[255; PIXELS])), ScribbleError::NoStrokes);
    assert_eq!(error(png(SHAPE, &photo(SHAPE))), ScribbleError::NoStrokes);
    let negative: Vec<_> = photo(SHAPE).iter().map(|value| !value).collect();
    assert_eq!(error(png(SHAPE, &negative)), ScribbleError::NoCanvas);
    let highlighter = touching([RED, GREEN], 4.0, 1.0).map(|s| Stroke { opacity: 0.5, ..s });
    let veiled = png(SHAPE, &draw(&highlighter, Some(&photo(SHAPE))));
    assert_eq!(error(veiled), ScribbleError::SeeThroughStrokes);
    let mut trimap = vec![128; PIXELS];
    trimap[..4000].fill(0);
    trimap[9000..].fill(255);
    assert_eq!(
        error(png(SHAPE, &trimap)),
        ScribbleError::TwoCanvases(Paint::Value(128.0))
    );
}

#[test]
fn zero_as_a_stroke_is_refused_and_a_trimap_is_not() {
    // Bands of rows: 1, then `between`, then 0, and 2 for the rest.
    let bands = |between: u8| {
        let value = |pixel: usize| *[1, between, 0].get(pixel / SHAPE[1] / 8).unwrap_or(&2);
        png(SHAPE, &(0..PIXELS).map(value).collect::<Vec<_>>())
    };
    assert_eq!(
        find(&bands(2)).unwrap_err(),
        ScribbleError::ZeroIsAStroke(Paint::Value(2.0))
    );
    assert_eq!(find(&bands(0)).unwrap().counts(), [8 * 128, 72 * 128]);
}
