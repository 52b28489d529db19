//! The GrabCut photos with their true masks.

use std::path::Path;

use anyhow::ensure;
use mrf_benches::{Photo, PhotoFiles, bytes_of};
use mrfopt::ndarray::{Array2, s};
use mrfopt::vision::read_image;

/// A photo whose true mask is known.
pub(super) struct Annotated {
    pub(super) files: PhotoFiles,
    pub(super) photo: Photo,
    /// Whether each pixel is object; `None` where it is mixed.
    pub(super) truth: Array2<Option<bool>>,
    /// The scribbles' class that marks the object.
    pub(super) object: u8,
}

impl Annotated {
    /// All of a data folder, with the `sparse` or the `dense` strokes.
    pub(super) fn all(data: &Path, strokes: &str) -> anyhow::Result<Vec<Self>> {
        let photos = PhotoFiles::grabcut(data, strokes)?.into_iter();
        photos.map(|files| Self::read(data, files)).collect()
    }

    fn read(data: &Path, files: PhotoFiles) -> anyhow::Result<Self> {
        let (name, photo) = (&files.name, Photo::read(&files)?);
        let truth = bytes_of(&read_image(data.join(format!("grabcut/truth/{name}.png")))?)?;
        let truth = truth
            .slice(s![0, .., .., 0])
            .mapv(|grey| (grey != 128).then_some(grey > 128));
        ensure!(
            truth.dim() == photo.marks.dim(),
            "the true mask of {name} has another size"
        );
        let on_object = |class| {
            photo
                .marks
                .iter()
                .zip(&truth)
                .filter(|&(&mark, &truth)| mark == class && truth == Some(true))
                .count()
        };
        let object = if on_object(1) > on_object(2) { 1 } else { 2 };
        Ok(Self {
            files,
            photo,
            truth,
            object,
        })
    }
}
