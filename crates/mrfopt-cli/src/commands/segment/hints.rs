//! What the scribbles, the box and `--object` say about the two classes.

use anyhow::{Context, bail};
use mrfopt::{
    Marks,
    ndarray::ArrayView,
    vision::{ImageFile, Legend, Scribbles},
};

use super::Arguments;

pub(super) struct Hints {
    pub marks: Marks,
    /// Has exactly two classes.
    pub legend: Legend,
    /// The object's class, if the arguments settle it.
    pub object: Option<u8>,
}

pub(super) fn other_class(class: u8) -> u8 {
    3 - class
}

impl Hints {
    pub(super) fn gather(
        arguments: &Arguments,
        image: &ImageFile,
        scribbles: Option<ImageFile>,
    ) -> anyhow::Result<Self> {
        let shape = image.image().shape();
        let bounds = arguments
            .bounds
            .as_ref()
            .map(|bounds| bounds.within(shape))
            .transpose()?;
        let Some((file, path)) = scribbles.zip(arguments.scribbles.as_ref()) else {
            let marks = Marks::from_box(shape, bounds.unwrap_or_default())?;
            return Ok(Self {
                marks,
                legend: Legend::black_and_white(),
                object: Some(2),
            });
        };
        let mut hints = Self::of_scribbles(arguments, image, file)
            .with_context(|| format!("cannot use {}", path.display()))?;
        if let Some(bounds) = bounds {
            hints.marks = hints.marks.with_box(bounds)?;
        }
        Ok(hints)
    }

    fn of_scribbles(
        arguments: &Arguments,
        image: &ImageFile,
        file: ImageFile,
    ) -> anyhow::Result<Self> {
        let scribbles = Scribbles::find(file, image)?;
        let (found, legend) = (scribbles.describe(), scribbles.legend().clone());
        let named = arguments.object.or(arguments.background).map(|paint| {
            legend
                .class_of(paint)
                .with_context(|| format!("no stroke is {paint}; found {found}"))
        });
        let legend = match (scribbles.counts().len(), &arguments.bounds, &named) {
            (2, ..) => legend,
            (1, Some(_), Some(_)) => legend.with_undrawn_class(),
            (1, Some(_), None) => bail!(
                "the scribbles have only one class, {found}; say what it marks with --object or \
                 --background"
            ),
            (1, None, _) => bail!(
                "the scribbles have only one class, {found}; mark the object and the background in \
                 two colours or values"
            ),
            (count, ..) => bail!("the scribbles have {count} classes, but two are needed: {found}"),
        };
        let is_object = arguments.object.is_some();
        let object = named
            .transpose()?
            .map(|class| if is_object { class } else { other_class(class) });
        let classes = ArrayView::from_shape(image.image().shape(), scribbles.marks())?;
        Ok(Self {
            marks: Marks::from_scribbles(classes)?,
            legend,
            object,
        })
    }
}
