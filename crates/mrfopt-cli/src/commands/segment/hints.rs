//! What the scribbles, the box, `--object` and `--background` say about the classes.

use anyhow::{Context, bail, ensure};
use mrfopt::{
    Marks,
    ndarray::ArrayView,
    vision::{ImageFile, Legend, Scribbles},
};

use super::Arguments;

pub(super) struct Hints {
    pub marks: Marks,
    /// Has at least two classes.
    pub legend: Legend,
    /// The one class that the overlay and the cut-out show, if the arguments settle it.
    pub object: Option<u8>,
    /// The background's class, if they settle it.
    pub background: Option<u8>,
}

pub(super) fn other_of_two(class: u8) -> u8 {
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
                background: Some(1),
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
        let (found, drawn) = (scribbles.describe(), scribbles.counts().len());
        let mut legend = scribbles.legend().clone();
        let no_stroke = |paint| format!("no stroke is {paint}; found {found}");
        let object = arguments
            .object
            .map(|paint| legend.class_of(paint).with_context(|| no_stroke(paint)));
        let mut object = object.transpose()?;

        // Outside a box, the background needs no stroke.
        let is_undrawn = |paint| legend.class_of(paint).is_none();
        if arguments.bounds.is_some()
            && (drawn == 1 || arguments.background.is_some_and(is_undrawn))
        {
            legend = legend.with_undrawn_class();
        }
        let background = arguments
            .background
            .map(|paint| legend.class_of(paint).with_context(|| no_stroke(paint)));
        let mut background = background.transpose()?;
        match (drawn, &arguments.bounds, object.or(background)) {
            (1, Some(_), None) => bail!(
                "the scribbles have only one class, {found}; say what it marks with --object or \
                 --background"
            ),
            (1, None, _) => bail!(
                "the scribbles have only one class, {found}; mark the object and the background in \
                 two colours or values"
            ),
            _ => ensure!(
                object.is_none() || object != background,
                "--object and --background name the same strokes"
            ),
        }
        if legend.paints().len() == 2 {
            object = object.or(background.map(other_of_two));
            background = object.map(other_of_two);
        }
        let classes = ArrayView::from_shape(image.image().shape(), scribbles.marks())?;
        Ok(Self {
            marks: Marks::from_scribbles(classes)?,
            legend,
            object,
            background,
        })
    }
}
