//! Reads JPEG files, and refuses those that a decoder would complete with grey.

use std::io::Read;

use zune_jpeg::{
    JpegDecoder,
    errors::DecodeErrors,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

use super::{
    ReadFault,
    raster::{Raster, sample_count, zeroed},
};
use crate::reorient::Reorientation;

const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;

pub(super) fn decode(mut reader: impl Read) -> Result<Raster, ReadFault> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    keep_segments(&mut bytes).ok_or(ReadFault::Truncated)?;

    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&bytes), options);
    decoder.decode_headers().map_err(fault)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let colours = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => ColorSpace::Luma,
        _ => ColorSpace::RGB,
    };
    decoder.set_options(options.jpeg_set_out_colorspace(colours));
    let (shape, channels) = ([1, height, width], colours.num_components());
    let count = sample_count(shape, channels)?;
    // Each block of 64 pixels takes at least one bit.
    if width * height / (64 * 8) > bytes.len() {
        return Err(ReadFault::Truncated);
    }
    let mut samples = zeroed::<u8>(count)?;
    decoder.decode_into(&mut samples).map_err(fault)?;

    let mut raster = Raster::new(shape, channels, samples.into());
    raster.storage.lossy = true;
    raster.storage.orientation = Reorientation::from_exif(decoder.exif().map(Vec::as_slice));
    Ok(raster)
}

/// Keeps the segments and scans up to the end marker, or returns `None` if that is never reached.
///
/// The decoder cannot tell a progressive file cut between two scans from a whole one. And its
/// strict mode, which finds damaged scans, refuses the harmless padding that some cameras leave
/// between segments.
fn keep_segments(bytes: &mut Vec<u8>) -> Option<()> {
    let (mut kept, mut position) = (2, 2);
    loop {
        let start = next_marker(bytes, position)?;
        let marker = bytes[start + 1];
        position = start + 2;
        if marker != END_OF_IMAGE {
            position += usize::from(u16::from_be_bytes(*bytes[position..].first_chunk()?));
        }
        if marker == START_OF_SCAN {
            position = next_marker(bytes, position)?;
        }
        bytes.get(start..position)?;
        bytes.copy_within(start..position, kept);
        kept += position - start;
        if marker == END_OF_IMAGE {
            bytes.truncate(kept);
            return Some(());
        }
    }
}

/// The next marker that is not part of a scan, as stuffed bytes, restarts and fill bytes are.
fn next_marker(bytes: &[u8], from: usize) -> Option<usize> {
    let is_marker = |pair: &[u8]| pair[0] == 0xff && !matches!(pair[1], 0 | 0xd0..=0xd7 | 0xff);
    Some(from + bytes.get(from..)?.windows(2).position(is_marker)?)
}

fn fault(error: DecodeErrors) -> ReadFault {
    match error {
        DecodeErrors::ExhaustedData => ReadFault::Truncated,
        DecodeErrors::Unsupported(scheme) => {
            ReadFault::Unsupported(format!("this kind of JPEG is not read: {scheme:?}"))
        }
        other => ReadFault::damaged(other),
    }
}
