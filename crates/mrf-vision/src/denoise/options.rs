//! The options of denoising, and why a picture is refused.

use mrf_core::memory::OutOfMemory;

use crate::ScribbleError;
use crate::options::{OptionError, check_range};
use crate::scribbles::size;

/// How much is smoothed away.
#[derive(Clone, Debug, PartialEq)]
pub struct DenoiseOptions {
    /// The standard deviation of the noise, in the units of the samples. By default it is estimated.
    pub noise: Option<f32>,
    /// The noise is taken to be this many times as strong: 0 to 100. At 0 only holes change.
    pub strength: f32,
}

impl Default for DenoiseOptions {
    fn default() -> Self {
        Self {
            noise: None,
            strength: 1.0,
        }
    }
}

impl DenoiseOptions {
    /// Fails with the name, value and rule of the first bad option.
    pub fn validate(&self) -> Result<(), OptionError> {
        check_range("noise", self.noise.unwrap_or(0.0), [0.0, f32::INFINITY])?;
        check_range("strength", self.strength, [0.0, 100.0])
    }
}

/// Why a picture cannot be restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its fields")]
pub enum NoisyError {
    /// An option breaks its rule.
    #[error(transparent)]
    Option(#[from] OptionError),
    /// The image has three axes.
    #[error("denoising takes a picture, not a volume")]
    Volume,
    /// The mask is not of the picture's size.
    #[error("the mask is {} pixels, but the picture is {}", size(.mask), size(.image))]
    MaskShape { mask: Vec<usize>, image: Vec<usize> },
    /// A hole would be filled from a sample that looks like a no-data value.
    #[error(
        "the value at row {row}, column {column} is far from the rest of the picture, and would spread \
         into the hole beside it; mask it too, with any others like it"
    )]
    OutlierAtHole { row: usize, column: usize },
    /// Nothing is known.
    #[error("the mask marks every pixel as a hole, so there is nothing to fill them from")]
    AllHoles,
    /// Either tone of the mask could be the holes.
    #[error(
        "{percent_white:.0}% of the mask is white, and it is not clear whether white or black marks the holes"
    )]
    UnclearTone { percent_white: f64 },
    /// The mask is neither of two tones nor a drawing.
    #[error("the mask is not black and white, and no strokes were found on it: {0}")]
    Strokes(ScribbleError),
    /// The mask has many shades, and nothing that strokes could be drawn on.
    #[error(
        "the mask is not black and white, nor strokes on a plain background or on an exact copy of \
         the picture; draw the holes in white on black, or on a transparent layer"
    )]
    NoBackground,
    /// The mask is the picture itself.
    #[error("the mask is a copy of the picture with no strokes on it")]
    BlankCopy,
    /// The mask is a copy of the picture that differs from it by more than solid strokes.
    #[error(
        "the mask is a copy of the picture, but its strokes cannot be told from other changes, such \
         as JPEG makes; paint with an opaque brush on the original and save it as PNG, or draw on \
         a transparent layer"
    )]
    ChangedCopy,
    /// A tone was given for a mask whose tones are those of the picture.
    #[error(
        "the mask is a copy of the picture, so its white and black do not mark holes; give no tone, \
         and its strokes are the holes"
    )]
    ToneOfCopy,
    /// The picture is too large for this machine.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}
