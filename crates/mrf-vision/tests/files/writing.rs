//! Masks, overlays and cut-outs, and how they reach the disk.

use std::{fs, path::Path};

use mrf_vision::{
    Image, ImageFile, Labelling, Legend, Output, Rendering, Samples, Scribbles, Staged, WriteError,
};

use crate::support::{Nifti, png, png_with, read};

const LABELS: [u8; 4] = [1, 1, 2, 2];

fn try_write(
    path: &Path,
    rendering: Rendering,
    image: &ImageFile,
    legend: &Legend,
) -> Result<(), WriteError> {
    let output = Output::plan(path, rendering, image, legend)?;
    let encoded = output.encode(&Labelling {
        image,
        labels: &LABELS,
        legend,
        objects: &[2],
    })?;
    Staged::write(vec![encoded])?.commit()
}

fn written(name: &str, rendering: Rendering, image: &ImageFile, legend: &Legend) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    try_write(&folder.path().join(name), rendering, image, legend).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    fs::read(folder.path().join(name)).unwrap()
}

fn image(shape: &[usize], samples: impl Into<Samples>) -> ImageFile {
    Image::new(shape, 1, samples).unwrap().into()
}

/// The colour type and bytes of a PNG file, as stored.
fn stored(png: &[u8]) -> (png::ColorType, Vec<u8>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(png))
        .read_info()
        .unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut bytes).unwrap().color_type, bytes)
}

#[test]
fn masks_have_the_scribbles_own_paints_in_every_format() {
    let flat = image(&[2, 2], vec![9u8; 4]);
    let indexed = png_with([2, 2], &[3, 0, 0, 1], |info| {
        info.color_type = png::ColorType::Indexed;
        info.palette = Some(vec![0, 0, 0, 0, 250, 0, 9, 9, 9, 200, 0, 0].into());
    });
    let deep = png_with([2, 2], &[1, 0, 0, 0, 0, 0, 2, 0], |i| {
        i.bit_depth = png::BitDepth::Sixteen
    });
    let colours = Samples::U8([[200, 0, 0], [200, 0, 0], [0, 250, 0], [0, 250, 0]].concat());
    let cases = [
        (png([2, 2], &[3, 0, 0, 7]), Samples::U8(vec![3, 3, 7, 7])),
        (deep, Samples::U16(vec![256, 256, 512, 512])),
        (
            png([2, 2], &[200, 0, 0, 0, 0, 0, 0, 0, 0, 0, 250, 0]),
            colours.clone(),
        ),
        (indexed.clone(), colours),
    ];
    for (bytes, expected) in cases {
        let scribbles = Scribbles::find(read(&bytes), &flat).unwrap();
        for name in ["m.png", "m.TIF", "m.nii", "m.nii.gz"] {
            let mask = written(name, Rendering::Mask, &flat, scribbles.legend());
            assert_eq!(read(&mask).image().samples(), &expected, "{name}");
        }
        if bytes == indexed {
            let mask = written("m.png", Rendering::Mask, &flat, scribbles.legend());
            assert_eq!(stored(&mask), (png::ColorType::Indexed, vec![3, 3, 1, 1]));
        }
    }
}

#[test]
fn volumes_keep_their_geometry_but_not_their_scaling() {
    let mut header = Nifti::new(&[2, 1, 2]);
    (header.spacing, header.scaling) = ([0.5, 2.0, 4.0], [2.0, -3.0]);
    header.sform = Some([[0.5, 0., 0., 1.], [0., 2., 0., 2.], [0., 0., 4., 3.]]);
    header.qform = Some([0., 1., 0., 4., 5., 6.]);
    let (input, legend) = (header.bytes(&[1, 2, 3, 4]), Legend::black_and_white());
    let mask = written("m.nii", Rendering::Mask, &read(&input), &legend);
    assert_eq!(mask[252..328], input[252..328]);
    let expected = Image::new(&[2, 1, 2], 1, vec![0u8, 0, 255, 255]).unwrap();
    let expected = expected.with_spacing(&[4.0, 2.0, 0.5]).unwrap();
    assert_eq!(read(&mask).image(), &expected);
    assert_eq!(
        read(&written("m.tif", Rendering::Mask, &read(&input), &legend)).image(),
        &expected
    );
    let cutout = read(&written(
        "c.nii.gz",
        Rendering::Cutout,
        &read(&input),
        &legend,
    ));
    assert_eq!(
        cutout.image().samples(),
        &Samples::F32(vec![-1.0, -1.0, 3.0, 5.0])
    );
}

#[test]
fn cutouts_keep_depth_and_transparency_and_overlays_mark_the_object() {
    let (deep, legend) = (
        image(&[2, 2], vec![100u16, 300, 258, 500]),
        Legend::black_and_white(),
    );
    let expected = [[0; 8], [1, 2, 255, 255, 1, 244, 255, 255]].concat();
    assert_eq!(
        stored(&written("c.png", Rendering::Cutout, &deep, &legend)).1,
        expected
    );
    let veiled = read(&png([2, 2], &[1, 255, 2, 255, 3, 77, 4, 255]));
    let cutout = written("c.png", Rendering::Cutout, &veiled, &legend);
    assert_eq!(
        stored(&cutout),
        (
            png::ColorType::GrayscaleAlpha,
            vec![0, 0, 0, 0, 3, 77, 4, 255]
        )
    );
    let overlay = [[0; 3], [64; 3], [0, 255, 255], [0, 255, 255]].concat();
    assert_eq!(
        stored(&written("o.png", Rendering::Overlay, &deep, &legend)).1,
        overlay
    );
}

#[test]
fn what_cannot_be_written_is_refused_when_planned() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("folder.png")).unwrap();
    let (floats, volume) = (
        image(&[2, 2], vec![0.5f32; 4]),
        image(&[2, 1, 2], vec![0u8; 4]),
    );
    for (name, rendering, image, cause) in [
        ("m.jpg", Rendering::Mask, &floats, "must end in .png"),
        ("c.png", Rendering::Cutout, &floats, "fractional"),
        ("m.png", Rendering::Mask, &volume, "volume"),
        ("m.gz", Rendering::Mask, &volume, "must end in"),
        (
            "missing/m.png",
            Rendering::Mask,
            &floats,
            "folder does not exist",
        ),
        ("folder.png", Rendering::Mask, &floats, "is a folder"),
    ] {
        let planned = Output::plan(
            folder.path().join(name),
            rendering,
            image,
            &Legend::black_and_white(),
        );
        assert!(
            planned.unwrap_err().fault.to_string().contains(cause),
            "{name}"
        );
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn one_failure_leaves_every_target_as_it_was() {
    let (first, second) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (image, legend) = (&image(&[2, 2], vec![0u8; 4]), &Legend::black_and_white());
    let paths = [&first, &second].map(|folder| folder.path().join("m.png"));
    fs::write(&paths[0], "old").unwrap();
    let outputs = paths
        .each_ref()
        .map(|p| Output::plan(p, Rendering::Mask, image, legend).unwrap());
    let labelling = Labelling {
        image,
        labels: &LABELS,
        legend,
        objects: &[2],
    };
    assert!(
        outputs[0]
            .encode(&Labelling {
                labels: &[1, 0, 1, 1],
                ..labelling
            })
            .is_err()
    );
    second.close().unwrap();
    assert!(
        Staged::write(
            outputs
                .iter()
                .map(|o| o.encode(&labelling).unwrap())
                .collect()
        )
        .is_err()
    );
    assert_eq!(fs::read(&paths[0]).unwrap(), b"old");
    assert_eq!(fs::read_dir(&first).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_modes_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [old, link, new] = ["old.png", "link.png", "new.png"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let (image, legend) = (image(&[2, 2], vec![0u8; 4]), Legend::black_and_white());
    fs::write(&old, "old").unwrap();
    try_write(&new, Rendering::Mask, &image, &legend).unwrap();
    assert_eq!(mode(&new), mode(&old));

    fs::set_permissions(&old, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&old, &link).unwrap();
    try_write(&link, Rendering::Mask, &image, &legend).unwrap();
    assert!(link.is_symlink());
    assert_eq!(
        (mode(&old), fs::read(&old).unwrap()),
        (0o640, fs::read(&new).unwrap())
    );
    let output = Output::plan(&link, Rendering::Mask, &image, &legend).unwrap();
    assert!(Output::check_distinct(&[output], &[&old]).is_err());
}
