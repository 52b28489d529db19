//! Encodes PNG.

use std::io;

use png::{BitDepth, ColorType, Compression};

use super::{WriteFault, render::Picture};
use crate::Samples;

pub(crate) fn encode(mut picture: Picture) -> Result<Vec<u8>, WriteFault> {
    let mut bytes = Vec::new();
    let [_, rows, columns] = picture.shape.map(|size| size as u32);
    let mut encoder = png::Encoder::new(&mut bytes, columns, rows);
    encoder.set_compression(Compression::Fast);
    encoder.set_color(match picture.channels {
        1 if picture.palette.is_some() => ColorType::Indexed,
        1 => ColorType::Grayscale,
        2 => ColorType::GrayscaleAlpha,
        3 => ColorType::Rgb,
        _ => ColorType::Rgba,
    });
    if let Some(palette) = &picture.palette {
        encoder.set_palette(
            palette
                .iter()
                .flat_map(|&[r, g, b, _]| [r, g, b])
                .collect::<Vec<_>>(),
        );
    }
    if let Samples::U16(values) = &mut picture.samples {
        encoder.set_depth(BitDepth::Sixteen);
        values.iter_mut().for_each(|value| *value = value.to_be());
    }
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(picture.samples.bytes())?;
        writer.finish()
    });
    written.map_err(io::Error::other)?;
    Ok(bytes)
}
