//! Turns a picture of brush strokes, or a label image, into class numbers.
//!
//! The steps: lay the file on the image ([`align`]), find what the strokes were drawn on
//! ([`canvas`]), and number their colours, one for one where the edges are hard ([`exact`]) and
//! by the strokes' cores where they are soft or compressed ([`soft`]).

pub(crate) mod align;
mod brushes;
mod canvas;
mod error;
mod exact;
mod layer;
mod soft;
mod strokes;
mod zero;

use canvas::Canvas;
pub use error::ScribbleError;
pub(crate) use error::size;
use layer::Layer;

use crate::{ImageFile, Legend, Paint};

/// The class that a user gave to each pixel of an image.
#[derive(Clone, Debug)]
pub struct Scribbles {
    marks: Vec<u8>,
    counts: Vec<usize>,
    legend: Legend,
}

impl Scribbles {
    /// Finds the strokes in `file`, which was drawn for `image`. There is at least one class.
    ///
    /// Classes are numbered from the darkest colour or lowest value up.
    pub fn find(file: ImageFile, image: &ImageFile) -> Result<Self, ScribbleError> {
        let file = align::onto(file, image)?;
        let layer = Layer::new(&file).ok_or(ScribbleError::Channels(file.image().channels()))?;
        let canvas = Canvas::of(&layer, image)?;
        let mut marks = canvas.painted_pixels(&layer);
        let paints = match exact::number_colours(&layer, &canvas, &mut marks)? {
            Some(paints) => paints,
            None => soft::number_colours(&layer, &canvas, &mut marks)?,
        };
        let (paints, counts) = sort_classes(&paints, &mut marks);
        if paints.is_empty() {
            return Err(ScribbleError::NoStrokes);
        }
        if matches!(canvas, Canvas::Zero)
            && let Some(class) = zero::rival_canvas(file.image().shape(), &marks, &counts)
        {
            return Err(ScribbleError::ZeroIsAStroke(paints[class]));
        }
        let legend = Legend::of_scribbles(paints, &file);
        Ok(Self {
            marks,
            counts,
            legend,
        })
    }

    /// For each pixel of the image in C order: 0 if it is unmarked, else its class, 1..=K.
    pub fn marks(&self) -> &[u8] {
        &self.marks
    }

    /// The colour or value of each class.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// The number of marked pixels of each class, class 1 first.
    pub fn counts(&self) -> &[usize] {
        &self.counts
    }

    /// The first few classes with their sizes, for a message: `#ff0000 (120 pixels), ...`.
    pub fn describe(&self) -> String {
        const SHOWN: usize = 8;
        let classes = self.legend.paints().iter().zip(&self.counts).take(SHOWN);
        let list: Vec<_> = classes
            .map(|(paint, n)| format!("{paint} ({n} pixels)"))
            .collect();
        list.join(", ")
            + if self.counts.len() > SHOWN {
                ", ..."
            } else {
                ""
            }
    }
}

/// Calls `visit` with the index and the value of each mark that is not 0.
fn for_each_marked(marks: &mut [u8], mut visit: impl FnMut(usize, &mut u8)) {
    const BLOCK: usize = 64;
    for (block, marks) in marks.chunks_mut(BLOCK).enumerate() {
        if marks.iter().fold(0, |any, mark| any | mark) != 0 {
            let marked = marks.iter_mut().enumerate().filter(|(_, mark)| **mark != 0);
            marked.for_each(|(offset, mark)| visit(block * BLOCK + offset, mark));
        }
    }
}

/// Renumbers the classes by brightness, drops those without pixels, and counts the rest.
fn sort_classes(paints: &[Paint], marks: &mut [u8]) -> (Vec<Paint>, Vec<usize>) {
    let mut counts = [0; 256];
    for_each_marked(marks, |_, mark| counts[usize::from(*mark)] += 1);
    let mut order: Vec<_> = (1..=paints.len()).filter(|&old| counts[old] > 0).collect();
    let key = |old: usize| {
        let [r, g, b] = paints[old - 1].rgb();
        [r + g + b, r, g, b]
    };
    order.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).expect("samples are finite"));
    let mut renumbered = [0; 256];
    for (new, &old) in (1..=u8::MAX).zip(&order) {
        renumbered[old] = new;
    }
    for_each_marked(marks, |_, mark| *mark = renumbered[usize::from(*mark)]);
    order
        .iter()
        .map(|&old| (paints[old - 1], counts[old]))
        .unzip()
}
