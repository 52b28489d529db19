//! The options of denoising, and why a picture is refused.

use mrf_core::memory::OutOfMemory;

use crate::ScribbleError;
use crate::options::{OptionError, check_range};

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
    #[error("the mask has the shape {mask:?}, but the picture has {image:?}")]
    MaskShape { mask: Vec<usize>, image: Vec<usize> },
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
    /// The picture is too large for this machine.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}
