//! `mrfopt segment` from end to end.

use std::{fs, path::PathBuf};

use mrfopt::vision::{Samples, read_image};
use serde_json::Value;
use tiff::encoder::{TiffEncoder, colortype::Gray32Float};

use crate::folder::Folder;

pub(crate) const WIDTH: usize = 80;
const HEIGHT: usize = 60;
pub(crate) const RED: [u8; 3] = [255, 0, 0];
pub(crate) const GREEN: [u8; 3] = [0, 200, 0];

pub(crate) fn pixels<T>(value: impl Fn(usize, usize) -> T) -> Vec<T> {
    (0..WIDTH * HEIGHT)
        .map(|pixel| value(pixel % WIDTH, pixel / WIDTH))
        .collect()
}

pub(crate) fn in_disc(x: usize, y: usize) -> bool {
    x.abs_diff(50).pow(2) + y.abs_diff(25).pow(2) < 15 * 15
}

fn disc<T: Copy>(inside: T, outside: T) -> Vec<T> {
    pixels(|x, y| if in_disc(x, y) { inside } else { outside })
}

pub(crate) fn strokes<T: Copy>(object: T, background: T, blank: T) -> Vec<T> {
    pixels(|x, y| match (x, y) {
        (45..55, 24..26) => object,
        (5..70, 52..54) => background,
        _ => blank,
    })
}

impl Folder {
    /// A folder with `photo.png`, a disc, and `strokes.png`: red on the disc and green beside it.
    fn with_photo() -> Self {
        let folder = Self::new("segment");
        let grain = |x, y| ((x * 7 + y * 13) % 11) as u8;
        let photo = pixels(|x, y| {
            if in_disc(x, y) {
                [200, 170, 40]
            } else {
                [40, 70, 130]
            }
            .map(|v| v + grain(x, y))
        });
        folder.png("photo.png", WIDTH, &photo);
        folder.png("strokes.png", WIDTH, &strokes(RED, GREEN, [0; 3]));
        folder
    }

    pub(crate) fn png(&self, name: &str, width: usize, pixels: &[[u8; 3]]) {
        let file = fs::File::create(self.path(name)).unwrap();
        let mut encoder = png::Encoder::new(file, width as u32, (pixels.len() / width) as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder
            .write_header()
            .unwrap()
            .write_image_data(pixels.as_flattened())
            .unwrap();
    }

    pub(crate) fn stack(&self, name: &str, slices: &[Vec<f32>]) {
        let mut encoder = TiffEncoder::new(fs::File::create(self.path(name)).unwrap()).unwrap();
        for slice in slices {
            encoder
                .write_image::<Gray32Float>(WIDTH as u32, HEIGHT as u32, slice)
                .unwrap();
        }
    }

    pub(crate) fn bytes_of(&self, name: &str) -> Vec<u8> {
        match read_image(self.path(name)).unwrap().samples() {
            Samples::U8(values) => values.clone(),
            _ => panic!("{name} does not hold bytes"),
        }
    }
}

#[test]
fn scribbles_give_a_mask_in_their_colours_an_overlay_and_a_cutout() {
    let folder = Folder::with_photo();
    let out =
        folder.succeed("photo.png --scribbles strokes.png -o m.png --overlay o.tif --cutout c.png");
    assert!(
        out.contains("optimal      yes") && out.contains("object       #ff0000"),
        "{out}"
    );
    assert!(folder.bytes_of("m.png") == disc(RED, GREEN).concat());
    let kept = folder
        .bytes_of("photo.png")
        .into_iter()
        .zip(disc([1; 3], [0; 3]).concat());
    assert!(folder.bytes_of("c.png") == kept.map(|(value, keep)| value * keep).collect::<Vec<_>>());
    assert_eq!(
        read_image(folder.path("o.tif")).unwrap().shape(),
        [HEIGHT, WIDTH]
    );
    assert_eq!(folder.contents().len(), 5);
}

#[test]
fn json_has_the_proof_and_the_object_can_be_chosen() {
    let arguments = "photo.png --scribbles strokes.png -o m.png --json --object #00c800";
    let json: Value = Folder::with_photo().succeed(arguments).parse().unwrap();
    assert!(json["energy"].is_number() && json["energy"] == json["lower_bound"]);
    assert!(json["optimal"] == true && json["stop"] == "optimal" && json["solver"] == "graphcut");
    assert!(json["iterations"].is_number() && json["seconds"].is_number());
    assert_eq!(json["object"]["paint"], "#00c800");
}

#[test]
fn a_box_alone_gives_white_on_black_and_one_class_may_join_it() {
    let folder = Folder::with_photo();
    folder.succeed("photo.png --box 30,5,42,40 -o m.png");
    assert!(folder.bytes_of("m.png") == disc(255, 0));
    folder.png("object.png", WIDTH, &strokes(RED, [0; 3], [0; 3]));
    folder.succeed("photo.png --box 30,5,42,40 --scribbles object.png --object 255,0,0 -o m.png");
    assert!(folder.bytes_of("m.png") == disc(RED, [0; 3]).concat());
    folder.png("background.png", WIDTH, &strokes([0; 3], GREEN, [0; 3]));
    folder.succeed(
        "photo.png --box 30,5,42,40 --scribbles background.png --background #00c800 -o m.png",
    );
    assert!(folder.bytes_of("m.png") == disc([0; 3], GREEN).concat());
}

#[test]
fn a_volume_is_segmented_from_labels_on_one_slice_or_from_a_box() {
    let folder = Folder::with_photo();
    let slices = |inside, outside| {
        let value = |slice| {
            if (2..7).contains(&slice) {
                inside
            } else {
                outside
            }
        };
        (0..10)
            .map(|slice| disc(value(slice), outside))
            .collect::<Vec<Vec<f32>>>()
    };
    let bytes =
        |slices: Vec<Vec<f32>>| slices.concat().iter().map(|&v| v as u8).collect::<Vec<_>>();
    folder.stack("scan.tif", &slices(0.8, -0.3));
    let mut seeds = slices(0.0, 0.0);
    seeds[4] = strokes(7.0, 3.0, 0.0);
    folder.stack("seeds.tif", &seeds);
    folder.succeed("scan.tif --scribbles seeds.tif -o m.nii.gz --boundary inverse-square");
    assert!(folder.bytes_of("m.nii.gz") == bytes(slices(7.0, 3.0)));
    folder.succeed("scan.tif --box 30,5,1,42,40,7 -o m.tif");
    assert!(folder.bytes_of("m.tif") == bytes(slices(255.0, 0.0)));
    folder.fail("scan.tif --box 30,5,42,40 -o m.tif", 1, "X,Y,Z,W,H,D");
    folder.fail(
        "scan.tif --scribbles seeds.tif -o mask.png",
        1,
        "is a volume",
    );
}

#[test]
fn the_sample_gives_the_same_mask_on_any_number_of_threads() {
    let folder = Folder::with_photo();
    let datasets = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../datasets");
    for name in ["coffee.jpg", "coffee-scribbles.png"] {
        fs::copy(datasets.join(name), folder.path(name)).unwrap();
    }
    let [one, two] = [1, 2].map(|threads| {
        folder.succeed(&format!(
            "coffee.jpg --scribbles coffee-scribbles.png -o m.png --threads {threads}"
        ));
        folder.bytes_of("m.png")
    });
    assert!(one == two);
    let colour = |(x, y): (usize, usize)| one.as_chunks::<3>().0[y * 600 + x];
    let (cup, table) = (
        [(290, 140), (390, 90), (150, 300), (440, 220)],
        [(30, 200), (520, 60), (540, 330)],
    );
    assert_eq!(cup.map(colour), [[0, 200, 0]; 4]);
    assert_eq!(table.map(colour), [[0, 80, 255]; 3]);
}

#[test]
fn bad_input_names_its_cause_and_changes_no_file() {
    let folder = Folder::with_photo();
    folder.png("small.png", WIDTH / 2, &strokes(RED, GREEN, [0; 3]));
    folder.png("one.png", WIDTH, &strokes(RED, RED, [0; 3]));
    folder.png("blank.png", WIDTH, &disc([0; 3], [0; 3]));
    let photo = fs::read(folder.path("photo.png")).unwrap();
    fs::write(folder.path("cut.png"), &photo[..photo.len() / 2]).unwrap();
    folder.stack(
        "nan.tif",
        &[pixels(|x, y| if (x, y) == (4, 3) { f32::NAN } else { 0.5 })],
    );

    for (inputs, cause) in [
        (
            "photo.png --scribbles small.png",
            "size is 40 x 120 but the image's is 80 x 60",
        ),
        ("photo.png --scribbles one.png", "only one class, #ff0000"),
        (
            "photo.png --scribbles one.png --box 1,1,9,9",
            "--object or --background",
        ),
        (
            "photo.png --scribbles strokes.png --object #ff0000 --background 255,0,0",
            "name the same strokes",
        ),
        ("photo.png --scribbles blank.png", "no strokes"),
        (
            "photo.png --scribbles missing.png",
            "cannot read missing.png",
        ),
        ("strokes.png --scribbles photo.png", "cannot use photo.png"),
        (
            "cut.png --scribbles strokes.png",
            "cut.png: the file is truncated",
        ),
        (
            "nan.tif --scribbles strokes.png",
            "row 3, column 4, channel 0, is NaN",
        ),
        (
            "photo.png --box 30,5,51,40",
            "X + W is 81, but its width is 80",
        ),
        ("photo.png --box 0,0,80,60", "whole image"),
        (
            "photo.png --scribbles strokes.png --object #0000ff",
            "no stroke is #0000ff",
        ),
        (
            "photo.png --scribbles strokes.png --cutout c.jpg",
            "must end in .png",
        ),
        (
            "photo.png --scribbles strokes.png --cutout nowhere/c.png",
            "folder does not exist",
        ),
        (
            "photo.png --scribbles strokes.png --cutout ./photo.png",
            "one of the inputs",
        ),
        (
            "photo.png --scribbles strokes.png --overlay strokes.png",
            "one of the inputs",
        ),
        (
            "photo.png --scribbles strokes.png --overlay ./mask.png",
            "two outputs",
        ),
    ] {
        folder.fail(&format!("{inputs} -o mask.png"), 1, cause);
    }
}

#[test]
fn bad_usage_has_status_2() {
    let folder = Folder::with_photo();
    for (arguments, cause) in [
        ("", "--scribbles"),
        (" --box 1,2,3", "X,Y,W,H"),
        (" --box -1,2,3,4", "from 0 up"),
        (" --box 1,2,0,4", "length 0"),
        (" --box 1,2,3,4 --threads 0", "--threads"),
        (" --box 1,2,3,4 --smoothness NaN", "smoothness"),
    ] {
        folder.fail(&format!("photo.png -o mask.png{arguments}"), 2, cause);
    }
}
