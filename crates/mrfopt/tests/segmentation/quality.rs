//! The right object is found, however the image is stored.

use mrfopt::ndarray::{Array2, Array3, Axis, s};
use mrfopt::vision::Image;
use mrfopt::{Background, BoundaryTerm, Control, Marks, SegmentOptions};

use crate::scene::{Discs, assert_overlap, marks, mask, mask_with, noise};

#[test]
fn the_scribbled_disc_is_found_at_any_size_with_either_boundary_term() {
    for (scale, boundary) in [
        (1, BoundaryTerm::Contrast),
        (3, BoundaryTerm::InverseSquare),
        (9, BoundaryTerm::Contrast),
    ] {
        let discs = Discs::new(scale);
        let options = SegmentOptions {
            boundary,
            ..Default::default()
        };
        assert_overlap(
            &mask_with(&discs.image(), marks(&discs.scribbles), &options),
            &discs.left,
            0.98,
        );
    }
}

#[test]
fn colour_alone_finds_both_discs() {
    let discs = Discs::new(3);
    let options = SegmentOptions {
        locality: 0.0,
        connected: false,
        ..Default::default()
    };
    assert_overlap(
        &mask_with(&discs.image(), marks(&discs.scribbles), &options),
        &discs.both,
        0.98,
    );
}

#[test]
fn swapping_the_classes_swaps_the_mask() {
    let discs = Discs::new(3);
    let swapped = mask(
        &discs.image(),
        &discs.scribbles.mapv(|class| (3 - class) % 3),
    );
    assert_overlap(
        &(3 - swapped),
        &mask(&discs.image(), &discs.scribbles),
        0.999,
    );
}

#[test]
fn sample_type_scale_and_outliers_do_not_matter() {
    let discs = Discs::new(3);
    let expected = mask(&discs.image(), &discs.scribbles);
    let floats = |scale: f32, offset: f32| discs.colours.mapv(|v| f32::from(v) * scale + offset);
    let mut spiked = floats(1.0, 0.0);
    spiked.slice_mut(s![3..;50, 7..;90, 0]).fill(f32::MAX);
    spiked.slice_mut(s![9..;50, 2..;90, 1]).fill(f32::MIN);
    let deep = Image::from_channels(discs.colours.mapv(|v| u16::from(v) * 16 + 900).view());
    let floats = [
        floats(1e-30, 0.0),
        floats(1e30, 0.0),
        floats(1.0, -1e6),
        spiked,
    ];
    for image in floats
        .iter()
        .map(|array| Image::from_channels(array.view()))
        .chain([deep])
    {
        assert_overlap(&mask(&image.unwrap(), &discs.scribbles), &expected, 0.998);
    }
}

#[test]
fn any_number_of_channels_works() {
    let discs = Discs::new(2);
    for channels in [&[0][..], &[2, 0], &[1, 2, 0, 1, 2]] {
        let image = Image::from_channels(discs.colours.select(Axis(2), channels).view()).unwrap();
        assert_overlap(&mask(&image, &discs.scribbles), &discs.left, 0.97);
    }
}

#[test]
fn an_object_is_told_by_the_direction_of_its_stripes() {
    let truth = Array2::from_shape_fn((360, 480), |(y, x)| {
        2 - u8::from((120..240).contains(&y) && (80..400).contains(&x))
    });
    // Every cell has about the same mean and the same deviation.
    let grey = Array2::from_shape_fn(truth.dim(), |(y, x)| {
        let across = if truth[[y, x]] == 1 { x } else { y };
        (across / 2 % 2) as f32 + noise(y * 480 + x)
    });
    let mut scribbles = Array2::zeros(truth.dim());
    scribbles.slice_mut(s![180, 160..320]).fill(1);
    scribbles.slice_mut(s![30, 100..380]).fill(2);
    let image = Image::from_grey(grey.view()).unwrap();
    assert_overlap(&mask(&image, &scribbles), &truth, 0.8);
}

#[test]
fn a_grainy_object_does_not_spill_onto_flat_ground() {
    let radius = |y: usize, x: usize| (y as f32 - 170.0).hypot(x as f32 - 215.0);
    let truth = Array2::from_shape_fn((350, 440), |(y, x)| 2 - u8::from(radius(y, x) < 55.0));
    // The ground has a faint glow beside the outline.
    let grey = Array2::from_shape_fn(truth.dim(), |(y, x)| match radius(y, x) {
        ..55.0 => 0.6 + 0.1 * noise(y * 440 + x),
        ..61.0 => 0.08,
        _ => 0.0,
    });
    let mut scribbles = Array2::zeros(truth.dim());
    scribbles.slice_mut(s![170, 180..250]).fill(1);
    scribbles.slice_mut(s![80, 150..280]).fill(2);
    let image = Image::from_grey(grey.view()).unwrap();
    assert_overlap(&mask(&image, &scribbles), &truth, 0.995);
}

#[test]
fn a_box_works_alone_and_with_scribbles() {
    let (discs, options) = (Discs::new(3), SegmentOptions::default());
    let (image, bounds) = (discs.image(), [31..151, 17..139]);
    let alone = || Marks::from_box(image.shape(), &bounds).unwrap();
    assert_overlap(&mask_with(&image, alone(), &options), &discs.left, 0.98);

    let inverted = SegmentOptions {
        background: Background::Class(1),
        ..options.clone()
    };
    assert_overlap(
        &(3 - mask_with(&image, alone(), &inverted)),
        &discs.left,
        0.98,
    );
    let swapped = marks(&discs.scribbles.mapv(|class| (3 - class) % 3))
        .with_box(&bounds)
        .unwrap();
    assert_overlap(
        &(3 - mask_with(&image, swapped, &options)),
        &discs.left,
        0.98,
    );

    // The box cuts through the disc, and a scribble lies outside it.
    let mut cut = marks(&discs.scribbles)
        .with_box(&[31..151, 17..101])
        .unwrap();
    cut.paint(1, [[170, 230]]).unwrap();
    let mut found = mask_with(&image, cut, &options);
    assert_eq!(std::mem::replace(&mut found[[170, 230]], 2), 1);
    assert!(found.slice(s![.., 101..]).iter().all(|&class| class == 2));
    // Both classes have the disc's colour there, so noise decides within the last cell.
    assert!(
        found
            .slice(s![80..100, 40..99])
            .iter()
            .all(|&class| class == 1)
    );
}

#[test]
fn a_small_object_in_a_large_picture_is_found() {
    let truth = Array2::from_shape_fn((900, 1200), |(y, x)| {
        2 - u8::from(y.abs_diff(300).pow(2) + x.abs_diff(700).pow(2) < 100)
    });
    let grey = Array2::from_shape_fn((900, 1200), |(y, x)| {
        f32::from(truth[[y, x]]) + 0.3 * noise(y * 1200 + x)
    });
    let image = Image::from_grey(grey.view()).unwrap();
    let mut scribbles = Array2::zeros((900, 1200));
    scribbles.slice_mut(s![299..301, 697..703]).fill(1);
    scribbles.slice_mut(s![100, 200..400]).fill(2);
    assert_overlap(&mask(&image, &scribbles), &truth, 0.95);
    let boxed = Marks::from_box(image.shape(), &[284..316, 684..716]).unwrap();
    assert_overlap(
        &mask_with(&image, boxed, &SegmentOptions::default()),
        &truth,
        0.95,
    );
}

#[test]
fn a_ball_in_thick_slices_is_found_from_one_slice() {
    let shape = (24, 96, 96);
    let truth = Array3::from_shape_fn(shape, |(z, y, x)| {
        2 - u8::from(
            (4 * z.abs_diff(12)).pow(2) + y.abs_diff(50).pow(2) + x.abs_diff(44).pow(2) < 900,
        )
    });
    let grey = Array3::from_shape_fn(shape, |(z, y, x)| {
        f32::from(truth[[z, y, x]]) + 0.7 * noise((z * 96 + y) * 96 + x)
    });
    let image = Image::from_grey(grey.view())
        .unwrap()
        .with_spacing(&[2.0, 0.5, 0.5])
        .unwrap();
    let mut scribbles = Array3::zeros(shape);
    scribbles.slice_mut(s![12, 50, 30..60]).fill(1);
    scribbles.slice_mut(s![12, 8, 10..80]).fill(2);
    assert_overlap(&mask(&image, &scribbles), &truth, 0.95);
}

#[test]
fn threads_do_not_change_the_answer() {
    let discs = Discs::new(8);
    let [one, two] = [1, 2].map(|threads| {
        let mut control = Control::new().threads(threads);
        mrfopt::segment(
            &discs.image(),
            marks(&discs.scribbles),
            &Default::default(),
            &mut control,
        )
        .unwrap()
    });
    assert_eq!(
        (one.mask, one.solution.energy),
        (two.mask, two.solution.energy)
    );
}
