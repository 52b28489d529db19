//! Reads PNG files.

use std::io::{BufRead, Seek};

use png::{BitDepth, ColorType, Decoder, DecodingError, Info, Transformations};

use super::{
    Palette, ReadFault,
    numbers::Number,
    raster::{Raster, sample_count, unpack_bits, zeroed},
};
use crate::reorient::Reorientation;

pub(super) fn decode(reader: impl BufRead + Seek) -> Result<Raster, ReadFault> {
    let mut decoder = Decoder::new(reader);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(fault)?;
    let shape = [1, header.height as usize, header.width as usize];
    let indexed = header.color_type == ColorType::Indexed;
    sample_count(shape, header.color_type.samples())?;
    if !indexed {
        // Greys of under 8 bits become bytes, and a transparent colour becomes alpha.
        decoder.set_transformations(Transformations::EXPAND);
    }
    let mut reader = decoder.read_info().map_err(fault)?;
    if reader
        .info()
        .animation_control
        .is_some_and(|a| a.num_frames > 1)
    {
        let reason = "it is an animated PNG; save one frame, or a TIFF stack";
        return Err(ReadFault::Unsupported(reason.into()));
    }
    let (colour, depth) = reader.output_color_type();
    let number = if depth == BitDepth::Sixteen {
        Number::U16
    } else {
        Number::U8
    };
    let mut samples = number.allocate(sample_count(shape, colour.samples())?)?;
    if (depth as u8) < 8 {
        let mut packed = zeroed(reader.output_buffer_size().unwrap_or(0))?;
        reader.next_frame(&mut packed).map_err(fault)?;
        unpack_bits(&packed, depth as u8, shape[2], true, samples.bytes_mut());
    } else {
        reader.next_frame(samples.bytes_mut()).map_err(fault)?;
        if cfg!(target_endian = "little") {
            number.swap_bytes(samples.bytes_mut());
        }
    }
    // Exif data may follow the pixels.
    reader.finish().map_err(fault)?;

    let info = reader.info();
    let mut raster = Raster::new(shape, colour.samples(), samples);
    raster.has_alpha = matches!(colour, ColorType::GrayscaleAlpha | ColorType::Rgba);
    raster.storage.palette = indexed.then(|| palette(info));
    raster.storage.orientation = Reorientation::from_exif(info.exif_metadata.as_deref());
    Ok(raster)
}

fn palette(info: &Info<'_>) -> Palette {
    let colours = info.palette.as_deref().unwrap_or_default().as_chunks().0;
    let alphas = info.trns.as_deref().unwrap_or_default().iter().copied();
    let entries = colours.iter().zip(alphas.chain(std::iter::repeat(u8::MAX)));
    entries
        .map(|(&[r, g, b], alpha)| [r, g, b, alpha])
        .collect()
}

fn fault(error: DecodingError) -> ReadFault {
    match error {
        DecodingError::IoError(error) => error.into(),
        DecodingError::LimitsExceeded => {
            ReadFault::Unsupported("one of its rows or metadata chunks is over 64 MiB".into())
        }
        other => ReadFault::damaged(other),
    }
}
