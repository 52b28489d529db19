//! Where the instances come from: a folder of public data, or else the repository.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use mrf_benches::{Photo, Volume, bytes_of};
use mrfopt::ndarray::{Array2, s};
use mrfopt::vision::read_image;

pub(super) const STROKE_SETS: [&str; 2] = ["sparse", "dense"];

#[derive(clap::Args)]
pub(super) struct Data {
    /// A folder with the GrabCut photos and an MRI, laid out as docs/benchmarks.md says. Without it,
    /// the bundled photo and a synthetic volume are used
    #[arg(long = "data", env = "MRFOPT_DATA", value_name = "DIR")]
    pub(super) folder: Option<PathBuf>,
}

/// A photo whose true mask is known.
pub(super) struct Annotated {
    pub(super) image_path: PathBuf,
    pub(super) scribbles_path: PathBuf,
    pub(super) photo: Photo,
    /// Whether each pixel is object; `None` where it is mixed.
    pub(super) truth: Array2<Option<bool>>,
    /// The scribbles' class that marks the object.
    pub(super) object: u8,
}

impl Annotated {
    fn read(grabcut: &Path, image_path: PathBuf, strokes: &str) -> anyhow::Result<Self> {
        let name = image_path.file_stem().unwrap_or_default().to_string_lossy();
        let scribbles_path = grabcut.join(strokes).join(format!("{name}-anno.png"));
        let photo = Photo::read(&image_path, &scribbles_path)?;
        let truth = bytes_of(&read_image(
            grabcut.join("truth").join(format!("{name}.png")),
        )?)?;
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
            image_path,
            scribbles_path,
            photo,
            truth,
            object,
        })
    }
}

impl Data {
    pub(super) fn annotated(&self, strokes: &str) -> anyhow::Result<Vec<Annotated>> {
        let grabcut = self
            .folder
            .as_ref()
            .context("this suite needs --data")?
            .join("grabcut");
        let images = grabcut.join("images");
        let entries = images
            .read_dir()
            .with_context(|| format!("cannot list {}", images.display()))?;
        let mut paths = entries
            .map(|entry| Ok(entry?.path()))
            .collect::<anyhow::Result<Vec<_>>>()?;
        ensure!(!paths.is_empty(), "{} is empty", images.display());
        paths.sort();
        paths
            .into_iter()
            .map(|path| Annotated::read(&grabcut, path, strokes))
            .collect()
    }

    /// Each photo with each of these sets of strokes.
    pub(super) fn photos(&self, stroke_sets: &[&str]) -> anyhow::Result<Vec<Photo>> {
        if self.folder.is_none() {
            return Ok(vec![Photo::bundled()?]);
        }
        let sets = stroke_sets
            .iter()
            .map(|strokes| self.annotated(strokes))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(sets
            .into_iter()
            .flatten()
            .map(|annotated| annotated.photo)
            .collect())
    }

    /// A cube of 128 voxels.
    pub(super) fn volume(&self) -> anyhow::Result<Volume> {
        let Some(folder) = &self.folder else {
            return Ok(Volume::phantom());
        };
        Ok(Volume::read(
            &folder.join("volume/ch2.nii.gz"),
            &folder.join("volume/ch2bet.nii.gz"),
        )?
        .cropped(128))
    }
}
