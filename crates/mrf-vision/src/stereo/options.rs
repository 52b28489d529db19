//! The options of stereo matching, and why a pair is refused.

use crate::options::{OptionError, check_range};

/// The most disparities. A label then fits in 16 bits.
pub const MAX_DISPARITIES: usize = 1 << 14;

/// What is searched, and how smooth the answer is.
#[derive(Clone, Debug, PartialEq)]
pub struct StereoOptions {
    /// How many disparities are tried, one pixel apart: 1 to [`MAX_DISPARITIES`].
    pub disparities: usize,
    /// The lowest of them. It may be negative.
    pub min_disparity: i32,
    /// The cost of jumps in disparity, as a multiple of the default: 0 to 100.
    pub smoothness: f32,
    /// Whether each disparity is refined, by less than half a pixel.
    pub subpixel: bool,
}

impl StereoOptions {
    /// The defaults, with the disparities from 0 to `disparities - 1`.
    pub fn new(disparities: usize) -> Self {
        Self {
            disparities,
            min_disparity: 0,
            smoothness: 1.0,
            subpixel: false,
        }
    }

    /// Fails with the name, value and rule of the first bad option.
    pub fn validate(&self) -> Result<(), OptionError> {
        check_range("disparities", self.disparities, [1, MAX_DISPARITIES])?;
        check_range("smoothness", self.smoothness, [0.0, 100.0])
    }

    /// The lowest and the highest disparity.
    pub fn range(&self) -> [i64; 2] {
        let lowest = i64::from(self.min_disparity);
        [
            lowest,
            lowest + self.disparities.min(MAX_DISPARITIES) as i64 - 1,
        ]
    }
}

/// Why two images cannot be matched, or their disparities scored. Sizes are rows and columns.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its fields")]
pub enum PairError {
    /// An option breaks its rule.
    #[error(transparent)]
    Option(#[from] OptionError),
    /// An image has three axes.
    #[error("stereo takes two pictures, not volumes")]
    Volume,
    /// The pictures differ in size.
    #[error(
        "the left picture is {} x {} pixels, but the right one is {} x {}",
        left[1], left[0], right[1], right[0]
    )]
    Sizes { left: [usize; 2], right: [usize; 2] },
    /// At some disparity no pixel has a partner.
    #[error(
        "the disparities run from {lowest} to {highest}, but the pictures are only {columns} pixels wide"
    )]
    Range {
        lowest: i64,
        highest: i64,
        columns: usize,
    },
    /// The truth, or its mask, is not of the pictures' size.
    #[error(
        "{what} is {} x {} pixels, but the pictures are {} x {}",
        found[1], found[0], expected[1], expected[0]
    )]
    TruthSize {
        what: &'static str,
        found: [usize; 2],
        expected: [usize; 2],
    },
    /// There is nothing to score.
    #[error("no pixel is both visible and of known disparity")]
    NoTruth,
}
