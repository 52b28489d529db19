//! Reads PNG and JPEG files.

use std::{error::Error, path::Path};

use crate::Image;

/// Reads a PNG or JPEG file as 8-bit grey or RGB.
pub fn read_image(path: impl AsRef<Path>) -> Result<Image, Box<dyn Error + Send + Sync>> {
    let decoded = image::ImageReader::open(path)?
        .with_guessed_format()?
        .decode()?;
    let shape = [decoded.height() as usize, decoded.width() as usize];
    Ok(if decoded.color().has_color() {
        Image::new(&shape, 3, decoded.into_rgb8().into_raw())?
    } else {
        Image::new(&shape, 1, decoded.into_luma8().into_raw())?
    })
}
