//! `mrfopt segment` with more than two classes.

use serde_json::{Value, json};

use crate::folder::Folder;
use crate::segment::{GREEN, RED, WIDTH, in_disc, pixels, strokes};

const BLUE: [u8; 3] = [0, 0, 255];
const BLACK: [u8; 3] = [0; 3];
const COLOURS: [[u8; 3]; 3] = [[200, 170, 40], [180, 30, 60], [40, 70, 130]];

/// A disc, a square and the ground.
fn scene<T: Copy>([disc, square, ground]: [T; 3]) -> Vec<T> {
    pixels(|x, y| match (x, y) {
        _ if in_disc(x, y) => disc,
        (8..26, 12..30) => square,
        _ => ground,
    })
}

fn scribbles<T: Copy>([disc, square, ground]: [T; 3], blank: T) -> Vec<T> {
    let mut scribbles = strokes(disc, ground, blank);
    scribbles[20 * WIDTH + 15..][..4].fill(square);
    scribbles
}

fn folder() -> Folder {
    let folder = Folder::new("segment");
    folder.png("photo.png", WIDTH, &scene(COLOURS));
    folder.png("strokes.png", WIDTH, &scribbles([RED, BLUE, GREEN], BLACK));
    folder
}

#[test]
fn the_mask_and_the_outlines_have_the_strokes_colours_and_the_cutout_all_objects() {
    let folder = folder();
    let out =
        folder.succeed("photo.png --scribbles strokes.png -o m.png --overlay o.png --cutout c.png");
    assert!(
        out.contains("class        #0000ff, 324 pixels") && out.contains("background   #00c800"),
        "{out}"
    );
    assert!(folder.bytes_of("m.png") == scene([RED, BLUE, GREEN]).concat());
    assert!(folder.bytes_of("c.png") == scene([COLOURS[0], COLOURS[1], BLACK]).concat());
    let overlay = folder.bytes_of("o.png");
    let shown = [(36, 25), (8, 20), (2, 2)].map(|(x, y)| overlay.as_chunks().0[y * WIDTH + x]);
    assert_eq!(shown, [RED, BLUE, COLOURS[2].map(|value| value / 2)]);

    folder.succeed("photo.png --scribbles strokes.png -o m.png --cutout c.png --object #0000ff");
    assert!(folder.bytes_of("c.png") == scene([BLACK, COLOURS[1], BLACK]).concat());
}

#[test]
fn the_report_claims_no_more_than_its_bound_proves() {
    let arguments = "photo.png --scribbles strokes.png -o m.png";
    let json: Value = folder()
        .succeed(&format!("{arguments} --json"))
        .parse()
        .unwrap();
    assert_eq!(json["solver"], "expansion");
    assert_eq!(json["optimal"], json["energy"] == json["lower_bound"]);
    assert_eq!(
        folder().succeed(arguments).contains("not proved"),
        json["optimal"] == false
    );
    assert_eq!(
        json["classes"][1],
        json!({ "paint": "#0000ff", "pixels": 324 })
    );
    assert!(json["classes"][0] == json["background"] && json["object"].is_null());
}

#[test]
fn outside_a_box_the_background_needs_no_stroke() {
    let folder = folder();
    folder.png("objects.png", WIDTH, &scribbles([RED, BLUE, BLACK], BLACK));
    let arguments = "photo.png --scribbles objects.png -o mask.png --background";
    folder.fail(&format!("{arguments} 0"), 1, "no stroke is 0");
    folder.fail(
        &format!("{arguments} 9,9,99 --box 3,4,70,42"),
        1,
        "no stroke is #090963",
    );
    folder.succeed(&format!("{arguments} 0 --box 3,4,70,42"));
    assert!(folder.bytes_of("mask.png") == scene([RED, BLUE, BLACK]).concat());
}

#[test]
fn a_volume_keeps_its_label_values_and_its_overlay_gets_hues() {
    let folder = folder();
    folder.stack("scan.tif", &vec![scene([0.9, 0.4, -0.2]); 5]);
    let mut seeds = vec![scene([0.0; 3]); 5];
    seeds[2] = scribbles([200.0, 3.0, 17.0], 0.0);
    folder.stack("seeds.tif", &seeds);
    folder.succeed("scan.tif --scribbles seeds.tif -o m.nii.gz --overlay o.tif");
    assert!(folder.bytes_of("m.nii.gz") == scene([200, 3, 17]).repeat(5));
    let overlay = folder.bytes_of("o.tif");
    let shown = [(8, 20), (36, 25)].map(|(x, y)| overlay.as_chunks().0[y * WIDTH + x]);
    assert_eq!(shown, [[255, 0, 0], [149, 0, 255]]);
}
