//! What the pages of a TIFF file stand for, as ImageJ, OME and tifffile describe it.

use std::str::FromStr;

use tiff::{decoder::ifd::Value, tags::Tag};

use super::{Tiff, page::Page};
use crate::read::ReadFault;

pub(super) struct Stack {
    pub slices: usize,
    /// Pages per slice.
    pub channels: usize,
    /// Whether all slices of one channel come before the next channel.
    channel_by_channel: bool,
    pub spacing: [f64; 3],
}

impl Stack {
    /// Reads the description of the current page, the first of `pages`.
    pub(super) fn describe(
        tiff: &mut Tiff<'_>,
        page: &Page,
        pages: usize,
    ) -> Result<Self, ReadFault> {
        let text = description(tiff)?;
        let [row, column] = [Tag::YResolution, Tag::XResolution].map(|tag| pixel_size(tiff, tag));
        let (row, column) = row.zip(column).unwrap_or((1.0, 1.0));
        let mut stack = Self {
            slices: pages,
            channels: 1,
            channel_by_channel: false,
            // A bare resolution is meant for printers; only its aspect says anything.
            spacing: [1.0, row / column, 1.0],
        };
        let mut frames = 1;
        if text.starts_with("ImageJ=") {
            let count = |key| number::<usize>(&text, key).unwrap_or(1);
            (stack.channels, frames) = (count("\nchannels="), count("\nframes="));
            let images = number(&text, "\nimages=").unwrap_or(pages);
            stack.slices = images / stack.channels.max(1);
            let depth = number(&text, "\nspacing=").or(text.contains("\nunit=").then_some(1.0));
            if let Some(depth) = depth.map(f64::abs).filter(|depth| depth.is_normal()) {
                stack.spacing = [depth, row, column];
            }
            let uncompressed = tiff.find_tag_unsigned(Tag::Compression)?.unwrap_or(1u16) == 1;
            let follows_first_page = pages == 1 && uncompressed && page.colour.bit_depth() >= 8;
            if follows_first_page && stack.channels == 1 && !page.planar && stack.slices > 0 {
                return stack.without_time(frames);
            }
        } else if text.contains("<OME") {
            let count = |key| number::<usize>(&text, key).unwrap_or(1);
            stack.channels = (count(" SizeC=\"") / page.channels).max(1);
            frames = count(" SizeT=\"");
            stack.slices = count(" SizeZ=\"").saturating_mul(frames);
            let order = after(&text, "DimensionOrder=\"").unwrap_or_default();
            stack.channel_by_channel =
                order.find('C') > order.find(if frames > 1 { 'T' } else { 'Z' });
            if let [slice, Some(row), Some(column)] = ['Z', 'Y', 'X'].map(|a| ome_size(&text, a)) {
                stack.spacing = [slice.unwrap_or(column), row, column];
            }
        } else if let Some(shape) = after(&text, "{\"shape\": [") {
            let sizes = shape.split(']').next().unwrap_or_default().split(',');
            let axes = sizes.filter(|size| size.trim() != "1").count();
            if axes > 3 + usize::from(page.channels > 1) {
                return Err(ReadFault::Unsupported(format!(
                    "it holds an array of {axes} axes; save one volume of it, or an ImageJ hyperstack"
                )));
            }
        }
        let described = stack.slices.saturating_mul(stack.channels);
        if described != pages {
            return Err(ReadFault::Unsupported(format!(
                "it describes an image of {described} pages but holds {pages}: it is truncated, \
                 or is not one whole image"
            )));
        }
        stack.without_time(frames)
    }

    /// A film of pictures passes for a volume; a film of volumes does not.
    fn without_time(self, frames: usize) -> Result<Self, ReadFault> {
        if frames > 1 && self.slices > frames {
            return Err(ReadFault::Unsupported(format!(
                "it is a series of {frames} volumes; save one volume of it"
            )));
        }
        Ok(self)
    }

    /// The slice and the channel that a page holds.
    pub(super) fn place_of_page(&self, page: usize) -> (usize, usize) {
        if self.channel_by_channel {
            (page % self.slices, page / self.slices)
        } else {
            (page / self.channels, page % self.channels)
        }
    }
}

/// Read as bytes, because units such as µm break the standard's demand for ASCII.
fn description(tiff: &mut Tiff<'_>) -> Result<String, ReadFault> {
    let mut directory = tiff.image_ifd();
    let length = directory
        .find_entry(Tag::ImageDescription)
        .map_or(0, |entry| entry.count());
    // All that is needed stands near the start.
    let mut bytes = vec![0; length.min(1 << 20) as usize];
    directory.find_tag_bytes(Tag::ImageDescription, &mut bytes, 0)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn pixel_size(tiff: &mut Tiff<'_>, resolution: Tag) -> Option<f64> {
    let Value::Rational(pixels, units) = tiff.find_tag(resolution).ok()?? else {
        return None;
    };
    Some(f64::from(units) / f64::from(pixels)).filter(|size| size.is_normal())
}

/// In micrometres, which is OME's default unit.
fn ome_size(text: &str, axis: char) -> Option<f64> {
    let size: f64 = number(text, &format!("PhysicalSize{axis}=\""))?;
    let unit = after(text, &format!("PhysicalSize{axis}Unit=\"")).unwrap_or_default();
    let scale = match unit.split('"').next() {
        Some("nm") => 1e-3,
        Some("mm") => 1e3,
        Some("cm") => 1e4,
        Some("m") => 1e6,
        _ => 1.0,
    };
    Some(size.abs() * scale).filter(|size| size.is_normal())
}

fn after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_once(key).map(|(_, rest)| rest)
}

fn number<T: FromStr>(text: &str, key: &str) -> Option<T> {
    let value = after(text, key)?.split(['\n', '"', '\0']).next()?;
    value.trim().parse().ok()
}
