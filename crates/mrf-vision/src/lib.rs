//! Images and volumes to models, and labellings to pictures.
//!
//! An [`Image`] is a picture or a volume in memory. Scribbles and masks are `u8` class numbers in
//! the image's spatial shape and order: 0 is unmarked and 1..=K are the classes.

mod border;
pub mod denoise;
mod geometry;
mod image;
mod label_picture;
mod legend;
mod options;
mod read;
mod reorient;
mod samples;
mod scribbles;
pub mod segmentation;
pub mod stereo;
mod write;

pub use crate::image::{Image, ImageError};
pub use border::innermost_class;
pub use label_picture::{read_label_png, write_label_png};
pub use legend::{Legend, Paint, ParsePaintError};
pub use options::OptionError;
pub use read::{ImageFile, MAX_PIXELS, MAX_SAMPLES, ReadError, ReadFault, read_image};
pub use samples::{Sample, Samples};
pub use scribbles::{ScribbleError, Scribbles};
pub use write::{
    Encoded, ImageOutput, Labelling, Output, Rendering, Staged, Target, WriteError, WriteFault,
};
