//! Why a file could not be understood as scribbles.

use crate::Paint;

/// Why a file could not be understood as scribbles for an image.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ScribbleError {
    /// The scribbles are of another size than the image.
    #[error(
        "the scribbles' size is {} but the image's is {}; draw them on a layer of the image's size",
        size(.scribbles), size(.image)
    )]
    Size {
        /// The scribbles' shape.
        scribbles: Vec<usize>,
        /// The image's shape.
        image: Vec<usize>,
    },
    /// The NIfTI headers put the scribbles' voxels at other places than the image's.
    #[error(
        "the scribbles' affine differs from the image's: they have {scribbles}, and it has \
         {image}; save the scribbles with the image's affine, or resample them onto its grid"
    )]
    Geometry {
        /// Where the scribbles lie.
        scribbles: String,
        /// Where the image lies.
        image: String,
    },
    /// The file is neither grey nor RGB.
    #[error("scribbles are grey or RGB, but these have {0} channels")]
    Channels(usize),
    /// Nothing is drawn.
    #[error("the scribbles are blank: there are no strokes on them")]
    NoStrokes,
    /// No colour stands out as the unmarked one.
    #[error(
        "the scribbles have no plain or transparent background and are not a copy of the image; \
         are the image and the scribbles swapped?"
    )]
    NoCanvas,
    /// Two colours could be the unmarked one.
    #[error(
        "either black or {0} could be the unmarked background of the scribbles; draw them on a \
         transparent layer"
    )]
    TwoCanvases(Paint),
    /// A label image seems to be drawn on another value than 0, with 0 as one of its strokes.
    #[error(
        "the scribbles are mostly {0}, and 0 looks like a stroke on it; in a label image, use 0 \
         for the unmarked pixels and other values for the strokes"
    )]
    ZeroIsAStroke(Paint),
    /// There are more colours or values than classes can be numbered.
    #[error("the scribbles have over 255 colours or values; use one for each class")]
    TooManyColours,
    /// The image shows through the strokes, so they have no colours of their own.
    #[error(
        "the scribbles are a changed copy of the image, but the changes are not strokes of a few \
         solid colours; use an opaque brush, or draw on a separate layer"
    )]
    SeeThroughStrokes,
}

/// Width first, as image editors and NIfTI tools show it.
pub(crate) fn size(shape: &[usize]) -> String {
    let sizes: Vec<_> = shape.iter().rev().map(usize::to_string).collect();
    sizes.join(" x ")
}
