//! The colour models of TIFF that the `tiff` crate leaves to its user.

use std::io::SeekFrom;

use tiff::{
    ColorType,
    tags::{ByteOrder, Tag},
};

use super::{
    Tiff,
    page::{Alpha, Page},
};
use crate::{
    Sample,
    read::{Palette, ReadFault, raster::Raster},
    with_samples,
};

const BLACK_IS_ZERO: u8 = 1;
const PALETTE: u8 = 3;

/// The colour map of the current page, if its samples are indices into one.
pub(super) fn palette(tiff: &mut Tiff<'_>) -> Result<Option<Palette>, ReadFault> {
    if tiff.find_tag_unsigned(Tag::PhotometricInterpretation)? != Some(u16::from(PALETTE)) {
        return Ok(None);
    }
    let map = tiff.get_tag_u16_vec(Tag::ColorMap)?;
    let size = map.len() / 3;
    if size > 256 {
        let reason = "TIFF palettes of over 256 colours are not read";
        return Err(ReadFault::Unsupported(reason.into()));
    }
    // Some writers store 8-bit values where the standard asks for 16-bit ones.
    let shift = if map.iter().all(|&value| value < 256) {
        0
    } else {
        8
    };
    let value = |channel: usize, index: usize| (map[channel * size + index] >> shift) as u8;
    let entry = |index| [value(0, index), value(1, index), value(2, index), u8::MAX];
    Ok(Some((0..size).map(entry).collect()))
}

/// The whole file with each palette page declared grey, as the library decodes no palette pages.
pub(super) fn palette_as_grey(mut tiff: Tiff<'_>) -> Result<Vec<u8>, ReadFault> {
    let mut bytes = Vec::new();
    tiff.inner().seek(SeekFrom::Start(0))?;
    tiff.inner().read_to_end(&mut bytes)?;
    let big_endian = tiff.byte_order() == ByteOrder::BigEndian;
    let tag = Tag::PhotometricInterpretation.to_u16();
    let tag = if big_endian {
        tag.to_be_bytes()
    } else {
        tag.to_le_bytes()
    };
    // The sizes of a directory's entry count, and of an entry's count and value.
    let (header, field) = if bytes[2..4].contains(&43) {
        (8, 8)
    } else {
        (2, 4)
    };
    let shared = palette(&mut tiff)?;
    while let Some(directory) = tiff.ifd_pointer() {
        let own = palette(&mut tiff)?;
        if own.is_some() {
            if own != shared {
                let reason = "its pages have different palettes; save it as RGB";
                return Err(ReadFault::Unsupported(reason.into()));
            }
            let mut entries =
                bytes[directory.0 as usize + header..].chunks_exact_mut(4 + 2 * field);
            let entry = entries
                .find(|entry| entry.starts_with(&tag))
                .unwrap_or_default();
            if let Some(value) = entry
                .iter_mut()
                .skip(4 + field)
                .find(|byte| **byte == PALETTE)
            {
                *value = BLACK_IS_ZERO;
            }
        }
        if !tiff.more_images() {
            break;
        }
        tiff.next_image()?;
    }
    Ok(bytes)
}

/// Turns CMYK and YCbCr into RGB, and premultiplied alpha into straight alpha.
pub(super) fn to_rgb(raster: &mut Raster, page: &Page) {
    raster.has_alpha = page.alpha != Alpha::None;
    let full = raster.samples.full_scale();
    raster.channels = with_samples!(&mut raster.samples, values => convert(values, page, full));
}

/// Returns the new number of channels.
fn convert<T: Sample>(values: &mut Vec<T>, page: &Page, full: f32) -> usize {
    let channels = page.channels;
    if page.alpha == Alpha::Premultiplied {
        for pixel in values.chunks_exact_mut(channels) {
            let (colour, alpha) = pixel.split_at_mut(channels - 1);
            if alpha[0].to_f32() > 0.0 {
                let gain = full / alpha[0].to_f32();
                colour
                    .iter_mut()
                    .for_each(|c| *c = T::from_f32(c.to_f32() * gain));
            }
        }
    }
    match page.colour {
        ColorType::YCbCr(_) => {
            let zero = (full + 1.0) / 2.0;
            for pixel in values.as_chunks_mut::<3>().0 {
                let [y, cb, cr] = pixel.map(T::to_f32);
                let (cb, cr) = (cb - zero, cr - zero);
                let green = y - 0.344_136 * cb - 0.714_136 * cr;
                *pixel = [y + 1.402 * cr, green, y + 1.772 * cb].map(T::from_f32);
            }
            channels
        }
        ColorType::CMYK(_) | ColorType::CMYKA(_) => {
            let pixels = values.chunks_exact(channels).flat_map(|pixel| {
                let light = 1.0 - pixel[3].to_f32() / full;
                let rgb = pixel[..3]
                    .iter()
                    .map(move |ink| (full - ink.to_f32()) * light);
                rgb.map(T::from_f32).chain(pixel.get(4).copied())
            });
            *values = pixels.collect();
            channels - 1
        }
        _ => channels,
    }
}
