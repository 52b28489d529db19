//! Encodes TIFF pictures and stacks, compressing their strips in parallel.

use std::io::{self, Cursor, Write};

use flate2::{Compression, write::ZlibEncoder};
use rayon::prelude::*;
use tiff::{
    TiffResult,
    encoder::{DirectoryEncoder, Rational, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard},
    tags::{
        CompressionMethod, PhotometricInterpretation as Photometric, ResolutionUnit, SampleFormat,
        Tag,
    },
};

use super::{WriteFault, render::Picture};
use crate::Samples;

const STRIP_BYTES: usize = 1 << 18;

type Buffer = Cursor<Vec<u8>>;

pub(super) fn encode(picture: &Picture) -> Result<Vec<u8>, WriteFault> {
    let [slices, rows, _] = picture.shape;
    let bytes = picture.samples.bytes();
    let row_bytes = bytes.len() / (slices * rows);
    let strip_rows = STRIP_BYTES.div_ceil(row_bytes).min(rows);
    let compress = |strip: &[u8]| {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(strip)?;
        encoder.finish()
    };
    let pages = bytes.par_chunks(rows * row_bytes);
    let pages = pages.map(|page| {
        page.par_chunks(strip_rows * row_bytes)
            .map(compress)
            .collect()
    });
    let pages: Vec<Vec<Vec<u8>>> = pages.collect::<io::Result<_>>()?;

    // Offsets in a classic file have 32 bits; half of that range is left for the directories.
    let size: usize = pages.iter().flatten().map(Vec::len).sum();
    let written = if size < 1 << 31 {
        write::<TiffKindStandard>(picture, &pages, strip_rows)
    } else {
        write::<TiffKindBig>(picture, &pages, strip_rows)
    };
    Ok(written.map_err(io::Error::other)?)
}

fn write<K: TiffKind>(
    picture: &Picture,
    pages: &[Vec<Vec<u8>>],
    strip_rows: usize,
) -> TiffResult<Vec<u8>> {
    let mut buffer = Buffer::default();
    let mut encoder = TiffEncoder::<_, K>::new_generic(&mut buffer)?;
    for (index, strips) in pages.iter().enumerate() {
        let mut page = encoder.image_directory()?;
        let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
        for strip in strips {
            offsets.push(K::convert_offset(page.write_data(strip.as_slice())?)?);
            lengths.push(K::convert_offset(strip.len() as u64)?);
        }
        page.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
        page.write_tag(Tag::StripByteCounts, K::convert_slice(&lengths))?;
        page.write_tag(Tag::RowsPerStrip, strip_rows as u32)?;
        page.write_tag(Tag::Compression, CompressionMethod::Deflate.to_u16())?;
        describe_samples(&mut page, picture)?;
        describe_spacing(&mut page, picture, index == 0)?;
        page.finish()?;
    }
    Ok(buffer.into_inner())
}

fn describe_samples<K: TiffKind>(
    page: &mut DirectoryEncoder<'_, &mut Buffer, K>,
    picture: &Picture,
) -> TiffResult<()> {
    let channels = picture.channels;
    let (photometric, colours) = match channels - usize::from(picture.has_alpha) {
        _ if picture.palette.is_some() => (Photometric::RGBPalette, 1),
        3 => (Photometric::RGB, 3),
        _ => (Photometric::BlackIsZero, 1),
    };
    let format = match picture.samples {
        Samples::U8(_) | Samples::U16(_) => SampleFormat::Uint,
        Samples::I16(_) => SampleFormat::Int,
        Samples::F32(_) => SampleFormat::IEEEFP,
    };
    let bits = 8 * picture.samples.bytes_per_sample() as u16;
    page.write_tag(Tag::ImageLength, picture.shape[1] as u32)?;
    page.write_tag(Tag::ImageWidth, picture.shape[2] as u32)?;
    page.write_tag(Tag::PhotometricInterpretation, photometric.to_u16())?;
    page.write_tag(Tag::SamplesPerPixel, channels as u16)?;
    page.write_tag(Tag::BitsPerSample, vec![bits; channels].as_slice())?;
    page.write_tag(
        Tag::SampleFormat,
        vec![format.to_u16(); channels].as_slice(),
    )?;
    if picture.has_alpha {
        const STRAIGHT_ALPHA: u16 = 2;
        let mut extras = vec![0; channels - colours - 1];
        extras.push(STRAIGHT_ALPHA);
        page.write_tag(Tag::ExtraSamples, extras.as_slice())?;
    }
    if let Some(palette) = &picture.palette {
        let value = |i: usize| {
            palette
                .get(i % 256)
                .map_or(0, |entry| u16::from(entry[i / 256]) * 257)
        };
        page.write_tag(
            Tag::ColorMap,
            (0..3 * 256).map(value).collect::<Vec<_>>().as_slice(),
        )?;
    }
    Ok(())
}

/// The pixel size goes in the resolution tags, and the slice spacing where ImageJ looks for it.
fn describe_spacing<K: TiffKind>(
    page: &mut DirectoryEncoder<'_, &mut Buffer, K>,
    picture: &Picture,
    is_first: bool,
) -> TiffResult<()> {
    for (tag, &size) in [Tag::XResolution, Tag::YResolution]
        .into_iter()
        .zip(picture.spacing.iter().rev())
    {
        let scale = 1e9 / size.max(1.0);
        let (n, d) = (scale.round() as u32, (scale * size).round() as u32);
        page.write_tag(
            tag,
            Rational {
                n: n.max(1),
                d: d.max(1),
            },
        )?;
    }
    page.write_tag(Tag::ResolutionUnit, ResolutionUnit::None.to_u16())?;
    if let (true, &[depth, _, _]) = (is_first, picture.spacing.as_slice()) {
        let slices = picture.shape[0];
        let text = format!("ImageJ=1.11a\nimages={slices}\nslices={slices}\nspacing={depth}\n");
        page.write_tag(Tag::ImageDescription, text.as_str())?;
    }
    Ok(())
}
