//! PNG, JPEG and TIFF.

use mrf_vision::Samples;

use crate::support::{
    Nifti, exif, gzip, jpeg, photo, png, png_with, read, refusal, tiff, try_read,
};

const WIDTH: u16 = 256;
const HEIGHT: u16 = 257;
const BITS: u16 = 258;
const PHOTOMETRIC: u16 = 262;
const SAMPLES: u16 = 277;
const PLANAR: (u16, &[u16]) = (284, &[2]);
const COLOUR_MAP: u16 = 320;
const EXTRA_SAMPLES: u16 = 338;

#[track_caller]
fn check(bytes: &[u8], shape: &[usize], samples: impl Into<Samples>) {
    let file = read(bytes);
    assert_eq!(
        (file.image().shape(), file.image().samples()),
        (shape, &samples.into())
    );
}

/// Pages of one row of two pixels.
fn pair(
    pages: &[&[&[u8]]],
    photometric: u16,
    bits: &[u16],
    more: &[(u16, &[u16])],
    text: &str,
) -> Vec<u8> {
    let (photometric, samples) = ([photometric], [bits.len() as u16]);
    let tags: [(u16, &[u16]); 5] = [
        (WIDTH, &[2]),
        (HEIGHT, &[1]),
        (BITS, bits),
        (PHOTOMETRIC, &photometric),
        (SAMPLES, &samples),
    ];
    tiff(pages, &[&tags, more].concat(), text)
}

#[test]
fn png_keeps_its_depth_and_loses_its_alpha() {
    let deep = png_with([1, 2], &[1, 2, 255, 0], |info| {
        info.bit_depth = png::BitDepth::Sixteen
    });
    check(&deep, &[1, 2], vec![258u16, 65280]);
    check(
        &png([1, 2], &[1, 2, 3, 9, 4, 5, 6, 255]),
        &[1, 2],
        vec![1u8, 2, 3, 4, 5, 6],
    );
    let indexed = png_with([2, 1], &[0b0100_0000, 0], |info| {
        (info.color_type, info.bit_depth) = (png::ColorType::Indexed, png::BitDepth::Two);
        info.palette = Some(vec![1, 2, 3, 7, 8, 9].into());
    });
    check(&indexed, &[2, 1], vec![7u8, 8, 9, 1, 2, 3]);
}

#[test]
fn pictures_are_turned_upright() {
    let upright: [[u8; 6]; 8] = [
        [1, 2, 3, 4, 5, 6],
        [3, 2, 1, 6, 5, 4],
        [6, 5, 4, 3, 2, 1],
        [4, 5, 6, 1, 2, 3],
        [1, 4, 2, 5, 3, 6],
        [4, 1, 5, 2, 6, 3],
        [6, 3, 5, 2, 4, 1],
        [3, 6, 2, 5, 1, 4],
    ];
    for (tag, expected) in (1..).zip(upright) {
        let bytes = png_with([2, 3], &upright[0], |info| {
            info.exif_metadata = Some(exif(tag).into())
        });
        check(
            &bytes,
            if tag < 5 { &[2, 3] } else { &[3, 2] },
            expected.to_vec(),
        );
    }
    let plain = jpeg([8, 16], &photo([8, 16]), false);
    let turned = [
        &plain[..2],
        b"\xff\xe1\0\x22Exif\0\0",
        &exif(6),
        &plain[2..],
    ]
    .concat();
    assert_eq!(read(&turned).image().shape(), [16, 8]);
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let rgb = photo([24, 24]);
    let volume = Nifti::new(&[24, 24, 3]).bytes(&rgb);
    let stack = pair(
        &[&[&[1, 2]], &[&[3, 4]]],
        1,
        &[8],
        &[],
        "ImageJ=1\nimages=2\n",
    );
    let jpegs = [false, true].map(|progressive| jpeg([24, 24], &rgb, progressive));
    for whole in jpegs
        .into_iter()
        .chain([png([24, 24], &rgb), gzip(&volume), volume, stack])
    {
        read(&whole);
        for length in 0..whole.len() {
            assert!(
                try_read(&whole[..length]).is_err(),
                "{length} of {:x?}",
                &whole[..4]
            );
        }
        assert!(refusal(&whole[..whole.len() * 3 / 4]).contains("truncated"));
    }
}

#[test]
fn jpeg_with_a_short_scan_is_refused_and_padding_is_not() {
    let whole = jpeg([64, 64], &photo([64, 64]), false);
    let patched_up = [&whole[..whole.len() - 100], &[0xff, 0xd9]].concat();
    assert!(refusal(&patched_up).contains("truncated"));
    let padded = [&whole[..20], &[0; 9], &whole[20..], b"trailer"].concat();
    assert_eq!(read(&padded).image(), read(&whole).image());
}

#[test]
fn huge_and_foreign_files_are_refused() {
    let tags: [(u16, &[u16]); 4] = [
        (WIDTH, &[65535]),
        (HEIGHT, &[65535]),
        (BITS, &[8]),
        (PHOTOMETRIC, &[1]),
    ];
    assert!(refusal(&tiff(&[&[&[0]]], &tags, "")).contains("limits are"));
    assert!(refusal(&Nifti::new(&[32767; 3]).bytes(&[])).contains("limits are"));
    // 1024³ is within the limits.
    assert!(refusal(&Nifti::new(&[1024; 3]).bytes(&[0; 9])).contains("truncated"));
    assert!(refusal(b"GIF89a").contains("not a PNG, JPEG, TIFF or NIfTI"));
    assert!(refusal(b"").contains("empty"));
}

#[test]
fn tiff_colour_models_become_grey_or_rgb() {
    check(
        &pair(&[&[&[0, 55]]], 0, &[8], &[], ""),
        &[1, 2],
        vec![255u8, 200],
    );
    check(
        &pair(&[&[&[0b0100_0000]]], 1, &[1], &[], ""),
        &[1, 2],
        vec![0u8, 255],
    );
    let map = [0, 10 * 257, 0, 20 * 257, 0, 30 * 257];
    let palette = pair(&[&[&[0b1000_0000]]], 3, &[1], &[(COLOUR_MAP, &map)], "");
    check(&palette, &[1, 2], vec![10u8, 20, 30, 0, 0, 0]);
    let cmyk = pair(&[&[&[255, 0, 0, 0, 0, 0, 0, 255]]], 5, &[8; 4], &[], "");
    check(&cmyk, &[1, 2], vec![0u8, 255, 255, 0, 0, 0]);
    let premultiplied = pair(
        &[&[&[10, 51, 7, 255]]],
        1,
        &[8; 2],
        &[(EXTRA_SAMPLES, &[1])],
        "",
    );
    check(&premultiplied, &[1, 2], vec![50u8, 7]);
}

#[test]
fn tiff_planes_are_interleaved() {
    let strips = pair(&[&[&[1, 4], &[2, 5], &[3, 6]]], 2, &[8; 3], &[PLANAR], "");
    check(&strips, &[1, 2], vec![1u8, 2, 3, 4, 5, 6]);
    let [r, g, b] = [[1, 4], [2, 5], [3, 6]].map(|row| [&row[..], &[99; 254]].concat());
    let tiles = pair(
        &[&[&r, &g, &b]],
        2,
        &[8; 3],
        &[PLANAR, (322, &[16]), (323, &[16])],
        "",
    );
    check(&tiles, &[1, 2], vec![1u8, 2, 3, 4, 5, 6]);
}

#[test]
fn tiff_pages_are_slices_or_channels_as_described() {
    let stack = |text| {
        pair(
            &[&[&[1, 2]], &[&[3, 4]], &[&[5, 6]], &[&[7, 8]]],
            1,
            &[8],
            &[],
            text,
        )
    };
    check(&stack(""), &[4, 1, 2], vec![1u8, 2, 3, 4, 5, 6, 7, 8]);
    let imagej = stack("ImageJ=1.54\nimages=4\nchannels=2\nslices=2\nspacing=2.5\n");
    check(&imagej, &[2, 1, 2], vec![1u8, 3, 2, 4, 5, 7, 6, 8]);
    assert_eq!(read(&imagej).image().spacing(), [2.5, 1.0, 1.0]);
    let ome = stack(r#"<OME><Pixels DimensionOrder="XYZCT" SizeC="2" SizeZ="2" SizeT="1">"#);
    check(&ome, &[2, 1, 2], vec![1u8, 5, 2, 6, 3, 7, 4, 8]);
    assert!(refusal(&stack("ImageJ=1\nimages=4\nslices=2\nframes=2\n")).contains("series of 2"));
    assert!(refusal(&stack("ImageJ=1\nimages=5\n")).contains("5 pages but holds 4"));
    let one_directory = pair(&[&[&[1, 2, 3, 4]]], 1, &[8], &[], "ImageJ=1\nimages=2\n");
    check(&one_directory, &[2, 1, 2], vec![1u8, 2, 3, 4]);
}
