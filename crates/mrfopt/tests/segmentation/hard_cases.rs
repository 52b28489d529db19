//! Degenerate images and marks still give a segmentation with a finite energy.

use mrfopt::ndarray::{Array2, ArrayD, s};
use mrfopt::vision::Image;
use mrfopt::{BoundaryTerm, Marks, SegmentOptions};

use crate::scene::{Discs, marks, mask, mask_with, noise};

#[test]
fn a_flat_image_is_parted_between_the_scribbles() {
    let image = Image::new(&[40, 60], 3, vec![7u8; 7200]).unwrap();
    let mut scribbles = Array2::zeros((40, 60));
    scribbles.slice_mut(s![.., 10]).fill(1);
    scribbles.slice_mut(s![.., 50]).fill(2);
    for boundary in [BoundaryTerm::Contrast, BoundaryTerm::InverseSquare] {
        let found = mask_with(
            &image,
            marks(&scribbles),
            &SegmentOptions {
                boundary,
                ..Default::default()
            },
        );
        assert!(found.slice(s![.., ..=10]).iter().all(|&class| class == 1));
        assert!(found.slice(s![.., 50..]).iter().all(|&class| class == 2));
    }
}

#[test]
fn four_pixels_on_each_one_colour_class_are_enough() {
    let truth = Discs::new(5).left;
    let mut scribbles = Array2::zeros(truth.dim());
    scribbles.slice_mut(s![150..152, 130..132]).fill(1);
    scribbles.slice_mut(s![20..22, 300..302]).fill(2);
    assert_eq!(
        mask(&Image::from_grey(truth.view()).unwrap(), &scribbles),
        truth.into_dyn()
    );
}

#[test]
fn a_line_of_pixels_is_cut_at_its_edge() {
    for length in [2, 9, 50_000] {
        let classes: Vec<u8> = (0..length).map(|i| 1 + u8::from(i > length / 3)).collect();
        for shape in [
            &[1, length][..],
            &[length, 1],
            &[length, 1, 1],
            &[1, length, 1],
        ] {
            let mut scribbles = vec![0; length];
            (scribbles[0], scribbles[length - 1]) = (1, 2);
            let scribbles = ArrayD::from_shape_vec(shape, scribbles).unwrap();
            let found = mask(&Image::new(shape, 1, classes.clone()).unwrap(), &scribbles);
            assert!(found.iter().eq(&classes), "{shape:?}");
        }
    }
}

#[test]
fn scribbles_hold_on_noise_of_any_shape_under_extreme_options() {
    let shapes = [
        &[2, 2][..],
        &[3, 700],
        &[700, 2],
        &[2, 2, 2],
        &[150, 1, 170],
        &[150, 170, 1],
        &[5, 6, 7],
        &[190, 210],
    ];
    for seed in 0..96 {
        let pick = |salt: usize, count: usize| {
            ((noise(seed * 16 + salt) + 1.0) / 2.0 * count as f32) as usize
        };
        let shape = shapes[seed % shapes.len()];
        let len: usize = shape.iter().product();
        let spacing: Vec<_> = (0..shape.len())
            .map(|axis| [1.0, 1.0, 7.0, 1e-200, 1e200][pick(axis, 5)])
            .collect();
        let image = Image::new(
            shape,
            1,
            (0..len).map(|i| noise(seed + i)).collect::<Vec<_>>(),
        )
        .unwrap();
        let mut scribbles = vec![0; len];
        let first = pick(3, len - 1);
        (
            scribbles[first],
            scribbles[[first + 1, len - 1][pick(4, 2)]],
        ) = (1, 2);
        let scribbles = ArrayD::from_shape_vec(shape, scribbles).unwrap();
        let options = SegmentOptions {
            smoothness: [0.0, 1.0, 100.0][pick(5, 3)],
            locality: [0.0, 1.0, 100.0][pick(6, 3)],
            components: [1, 32][pick(7, 2)],
            refits: pick(8, 3),
            detail: [0.25, 1.0, 100.0][pick(9, 3)],
            ..Default::default()
        };
        let bounds: Vec<_> = shape.iter().map(|&size| pick(10, size)..size).collect();
        let marks = if pick(11, 2) == 0 {
            marks(&scribbles)
        } else {
            marks(&scribbles).with_box(&bounds).unwrap()
        };
        let found = mask_with(&image.with_spacing(&spacing).unwrap(), marks, &options);
        assert!(
            scribbles
                .iter()
                .zip(&found)
                .all(|(&mark, &class)| mark == 0 || mark == class),
            "{seed}"
        );
    }
}

#[test]
fn boxes_of_one_pixel_and_of_all_but_one_row_work() {
    let image = Discs::new(9).image();
    for bounds in [[7..8, 7..8], [1..540, 0..720]] {
        let found = mask_with(
            &image,
            Marks::from_box(image.shape(), &bounds).unwrap(),
            &Default::default(),
        );
        assert!(found.slice(s![0, ..]).iter().all(|&class| class == 2));
        assert_eq!(found[[270, 234]] == 1, bounds[0].contains(&270));
    }
}
