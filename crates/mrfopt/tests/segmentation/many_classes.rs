//! More than two classes, and class numbers with gaps.

use std::ops::ControlFlow;
use std::time::Duration;

use mrfopt::ndarray::{Array2, Array3, ArrayD, Dimension, s};
use mrfopt::vision::Image;
use mrfopt::vision::segmentation::{CoarseTerms, FineTerms};
use mrfopt::{
    Background, Control, Label, Marks, SegmentError, SegmentOptions, Segmentation, Segmenter,
    Workers,
};

use crate::scene::{Discs, marks, mask, noise, stroke};

/// Noisy squares, or cubes, with a class each and a small dot in the middle.
struct Tiles {
    image: Image,
    scribbles: ArrayD<u8>,
    truth: ArrayD<u8>,
}

impl Tiles {
    fn new(counts: &[usize], side: usize) -> Self {
        let shape: Vec<_> = counts.iter().map(|count| count * side).collect();
        let truth = ArrayD::from_shape_fn(&shape[..], |place| {
            let axes = place.slice().iter().zip(counts);
            axes.fold(0, |tile, (index, count)| tile * count + index / side) as u8 + 1
        });
        let scribbles = ArrayD::from_shape_fn(&shape[..], |place| {
            let offsets = place.slice().iter().map(|i| (i % side).abs_diff(side / 2));
            truth[&place] * u8::from(offsets.sum::<usize>() <= 1)
        });
        let colour = |(i, &class): (usize, &u8)| {
            [0, 1, 2].map(|c| noise(usize::from(class) * 3 + c) + 0.1 * noise(1000 + i * 3 + c))
        };
        let colours: Vec<_> = truth.iter().enumerate().flat_map(colour).collect();
        let image = Image::new(&shape, 3, colours).unwrap();
        Self {
            image,
            scribbles,
            truth,
        }
    }
}

/// Segments, and checks what holds of every answer.
fn segment(image: &Image, marks: Marks, options: &SegmentOptions) -> Segmentation {
    let found = mrfopt::segment(image, marks, options, &mut Control::new()).unwrap();
    let solution = &found.solution;
    assert!(solution.energy.is_finite() && solution.lower_bound <= Some(solution.energy));
    assert_eq!(
        solution.optimal,
        solution
            .lower_bound
            .is_some_and(|bound| solution.energy - bound < 1.0)
    );
    let class = |&label: &Label| &found.classes[label as usize];
    assert!(solution.labels.iter().map(class).eq(&found.mask));
    found
}

fn keeps(scribbles: &ArrayD<u8>, mask: &ArrayD<u8>) -> bool {
    scribbles
        .iter()
        .zip(mask)
        .all(|(&mark, &class)| mark == 0 || mark == class)
}

#[track_caller]
fn assert_close(found: &ArrayD<u8>, truth: &ArrayD<u8>, least: f64) {
    let right = found.iter().zip(truth).filter(|(a, b)| a == b).count();
    let share = right as f64 / truth.len() as f64;
    assert!(share >= least, "{share} of the pixels are right");
}

#[test]
fn tiles_are_found_from_dots_in_pictures_and_volumes() {
    for (counts, side) in [
        (&[1, 3][..], 90),
        (&[3, 4], 70),
        (&[15, 17], 14),
        (&[2, 2, 3], 14),
    ] {
        let tiles = Tiles::new(counts, side);
        let found = segment(&tiles.image, marks(&tiles.scribbles), &Default::default());
        assert_eq!(found.solution.solver, "expansion");
        assert_eq!(found.classes.len(), counts.iter().product());
        assert!(keeps(&tiles.scribbles, &found.mask));
        assert_close(&found.mask, &tiles.truth, 0.99);
    }
}

#[test]
fn the_model_of_the_pixels_grows_with_the_classes_that_meet() {
    let Tiles {
        image, scribbles, ..
    } = Tiles::new(&[15, 17], 14);
    let coarse = CoarseTerms::new(&image, marks(&scribbles), &Default::default(), Workers::ALL);
    let terms = FineTerms::new(coarse.unwrap(), Workers::ALL);
    let model = terms.model(Workers::ALL).unwrap();
    assert!(model.label_count() < 40, "{}", model.label_count());
    let mut labels = terms.start(&[], Workers::ALL).unwrap();
    assert!(model.energy(&labels).unwrap().is_finite());
    terms.decode(&mut labels, Workers::ALL);
    let mask = labels.iter().map(|&label| label as u8 + 1).collect();
    assert!(keeps(
        &scribbles,
        &ArrayD::from_shape_vec(image.shape(), mask).unwrap()
    ));
}

#[test]
fn gaps_in_the_numbers_and_threads_change_nothing() {
    let Tiles {
        image, scribbles, ..
    } = Tiles::new(&[2, 3], 130);
    let plain = segment(&image, marks(&scribbles), &Default::default());
    let mut control = Control::new().threads(1);
    let spread = mrfopt::segment(
        &image,
        marks(&(scribbles * 40)),
        &Default::default(),
        &mut control,
    )
    .unwrap();
    assert_eq!(spread.classes, [40, 80, 120, 160, 200, 240]);
    assert_eq!(
        (spread.mask, spread.solution.energy),
        (plain.mask * 40, plain.solution.energy)
    );

    let discs = Discs::new(2);
    let two = segment(
        &discs.image(),
        marks(&(&discs.scribbles * 100)),
        &Default::default(),
    );
    assert!(two.solution.optimal && two.background == 200);
    assert_eq!(two.mask, mask(&discs.image(), &discs.scribbles) * 100);
}

#[test]
fn a_dotted_object_in_a_corner_is_not_the_background() {
    let (mut truth, mut scribbles) = (Array2::<u8>::ones((150, 200)), Array2::zeros((150, 200)));
    for class in 2..14 {
        let (y, x) = (
            usize::from(class - 2) / 4 * 60 + 3,
            usize::from(class - 2) % 4 * 57 + 3,
        );
        truth.slice_mut(s![y..y + 22, x..x + 22]).fill(class);
        scribbles[[y + 11, x + 11]] = class;
    }
    scribbles.slice_mut(s![45, 70..130]).fill(1);
    let grey = Array2::from_shape_fn(truth.dim(), |(y, x)| {
        f32::from(truth[[y, x]] > 1) + 0.3 * noise(y * 200 + x)
    });
    let found = segment(
        &Image::from_grey(grey.view()).unwrap(),
        marks(&scribbles),
        &Default::default(),
    );
    assert_eq!(found.background, 1);
    assert_close(&found.mask, &truth.into_dyn(), 0.999);
}

#[test]
fn a_flat_image_is_parted_between_the_scribbles() {
    let image = Image::from_channels(Array3::<u8>::zeros((40, 90, 3)).view()).unwrap();
    let mut scribbles = Array2::zeros((40, 90));
    for (class, column) in [(1, 10), (2, 45), (3, 80)] {
        scribbles.slice_mut(s![.., column]).fill(class);
    }
    let found = segment(&image, marks(&scribbles), &Default::default()).mask;
    assert!(keeps(&scribbles.into_dyn(), &found));
    assert!(found.rows().into_iter().all(|row| row.iter().is_sorted()));
}

#[test]
fn the_outside_of_a_box_is_a_scribbled_class_or_one_of_its_own() {
    let discs = Discs::new(3);
    let (image, bounds) = (discs.image(), [24..156, 15..225]);
    let truth = |background| {
        let class = |(&left, &both)| {
            [[1, 1], [3, background]][usize::from(left == 2)][usize::from(both == 2)]
        };
        let classes = discs.left.iter().zip(&discs.both).map(class).collect();
        ArrayD::from_shape_vec(image.shape(), classes).unwrap()
    };
    let mut scribbles = discs.scribbles.clone();
    scribbles.slice_mut(s![108, 176..196]).fill(3);
    let boxed = |scribbles| marks(scribbles).with_box(&bounds).unwrap();
    assert_close(
        &segment(&image, boxed(&scribbles), &Default::default()).mask,
        &truth(2),
        0.997,
    );

    let objects = scribbles.mapv(|class| class * (class % 2));
    let options = SegmentOptions {
        background: Background::Class(7),
        ..Default::default()
    };
    assert_close(
        &segment(&image, boxed(&objects), &options).mask,
        &truth(7),
        0.997,
    );
}

#[test]
fn strokes_add_a_class_move_a_region_and_remove_the_class() {
    let discs = Discs::new(3);
    let image = discs.image();
    let mut segmenter = Segmenter::new(&image, marks(&discs.scribbles), Default::default());
    segmenter.solve(&mut Control::new()).unwrap();
    let mut after = |class, row, columns| {
        segmenter.add_stroke(class, &stroke(row, columns)).unwrap();
        let found = segmenter.solve(&mut Control::new()).unwrap();
        (
            found.mask[[90, 50]],
            found.mask[[115, 186]],
            found.solution.solver,
        )
    };
    assert_eq!(after(5, 170, 20..24), (1, 2, "expansion"));
    assert_eq!(after(1, 108, 172..200), (1, 1, "expansion"));
    assert_eq!(after(2, 108, 172..200), (1, 2, "expansion"));
    assert_eq!(after(2, 170, 20..24), (1, 2, "graphcut"));
}

#[test]
fn a_time_limit_keeps_the_scribbles_and_cancelling_is_an_error() {
    let Tiles {
        image, scribbles, ..
    } = Tiles::new(&[3, 4], 70);
    let run =
        |mut control| mrfopt::segment(&image, marks(&scribbles), &Default::default(), &mut control);
    let hurried = run(Control::new().time_limit(Duration::ZERO)).unwrap();
    assert!(keeps(&scribbles, &hurried.mask) && hurried.solution.energy.is_finite());
    assert_eq!(hurried.solution.stop, mrfopt::Stop::TimeLimit);
    let cancel = Control::new().observer(|_| ControlFlow::Break(()));
    assert_eq!(run(cancel), Err(SegmentError::Cancelled));
}

#[test]
fn scattered_scribbles_hold_on_noise_of_any_shape_under_extreme_options() {
    let shapes = [
        &[1, 3][..],
        &[2, 2],
        &[3, 300],
        &[300, 2],
        &[2, 2, 2],
        &[40, 1, 50],
        &[9, 10, 11],
        &[70, 90],
    ];
    for seed in 0..64 {
        let pick = |salt: usize, count: usize| {
            ((noise(seed * 999 + salt) + 1.0) / 2.0 * count as f32) as usize
        };
        let shape = shapes[seed % shapes.len()];
        let len: usize = shape.iter().product();
        let image = Image::new(shape, 1, (0..len).map(noise).collect::<Vec<_>>()).unwrap();
        let mut scribbles = vec![0; len];
        for dot in 0..[0, 4, 20][pick(0, 3)] {
            scribbles[pick(100 + dot, len)] = 1 + pick(200 + dot, 255) as u8;
        }
        scribbles[pick(1, len - 2)..][..3].copy_from_slice(&[255, 1, 7]);
        let scribbles = ArrayD::from_shape_vec(shape, scribbles).unwrap();
        let options = SegmentOptions {
            smoothness: [0.0, 1.0, 100.0][pick(2, 3)],
            locality: [0.0, 1.0, 100.0][pick(3, 3)],
            connected: pick(4, 2) == 0,
            detail: [0.25, 100.0][pick(5, 2)],
            ..Default::default()
        };
        let bounds: Vec<_> = shape
            .iter()
            .map(|&size| pick(6, size).min([1, size][pick(7, 2)])..size)
            .collect();
        let has_box = pick(8, 2) == 0;
        let marks = match has_box {
            true => marks(&scribbles).with_box(&bounds).unwrap(),
            false => marks(&scribbles),
        };
        let found = segment(&image, marks, &options);
        assert!(keeps(&scribbles, &found.mask), "{seed}");
        for (place, &class) in found.mask.indexed_iter().filter(|_| has_box) {
            let is_inside = place
                .slice()
                .iter()
                .zip(&bounds)
                .all(|(i, side)| side.contains(i));
            assert!(
                is_inside || scribbles[&place] != 0 || class == found.background,
                "{seed}"
            );
        }
    }
}
