//! Lays a scribble file on its image, pixel for pixel.

use super::ScribbleError;
use crate::{
    ImageFile,
    geometry::Grid,
    reorient::{Reorientation, as_volume},
};

pub(crate) fn onto(file: ImageFile, image: &ImageFile) -> Result<ImageFile, ScribbleError> {
    let [own_shape, shape] = [&file, image].map(|file| as_volume(file.image().shape()));
    let turn = if let (Some(own), Some(header)) = (&file.storage.nifti, &image.storage.nifti) {
        let own = Grid {
            header: own,
            shape: own_shape,
        };
        let target = Grid { header, shape };
        match own.reorientation_onto(&target) {
            Some(turn) => turn,
            None if own_shape != shape => Reorientation::NONE,
            None => {
                let (scribbles, image) = (own.describe(), target.describe());
                return Err(ScribbleError::Geometry { scribbles, image });
            }
        }
    } else if own_shape != shape && file.storage.orientation == Reorientation::NONE {
        // A program that ignores Exif showed the photo on its side, and the strokes follow it.
        image.storage.orientation
    } else {
        Reorientation::NONE
    };
    if turn.permute(own_shape) != shape {
        return Err(ScribbleError::Size {
            scribbles: file.image().shape().to_vec(),
            image: image.image().shape().to_vec(),
        });
    }
    Ok(file.reoriented(turn))
}
