//! Images and volumes to models, and labellings to pictures.
//!
//! An [`Image`] is a picture or a volume in memory. Scribbles and masks are `u8` class numbers in
//! the image's spatial shape and order: 0 is unmarked and 1..=K are the classes.

mod image;
mod read;
mod samples;

pub use crate::image::{Image, ImageError};
pub use read::read_image;
pub use samples::{Sample, Samples};
