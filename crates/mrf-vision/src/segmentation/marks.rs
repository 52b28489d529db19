//! What the user knows: scribbles, and a box around the object.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{ArrayView, Dimension};

use super::error::{InputError, check_range};
use super::lattice::{Lattice, three_axes};
use super::options::Background;
use crate::Image;
use crate::image::describe_place;

/// The number of classes. The terms are written for any number; the cut takes two.
pub const CLASSES: usize = 2;

/// Scribbles are kept in blocks of this many pixels.
const BLOCK: usize = 64;

/// Scribbles, a box around the object, or both. A scribbled pixel always keeps its class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Marks {
    shape: Vec<usize>,
    /// The classes of each block that holds a scribble, by its first pixel's position in C order.
    blocks: BTreeMap<usize, [u8; BLOCK]>,
    /// The number of scribbled pixels of each label (class - 1).
    counts: [usize; CLASSES],
    bounds: Option<[Range<usize>; 3]>,
}

impl Marks {
    /// Reads scribbles of the image's spatial shape, of any stride: 0 is unmarked, and 1 and 2 are
    /// the classes.
    pub fn from_scribbles<D: Dimension>(array: ArrayView<'_, u8, D>) -> Result<Self, InputError> {
        let (mut marks, array) = (Self::blank(array.shape()), array.as_standard_layout());
        let classes = array.as_slice().expect("the layout is standard");
        for (start, block) in (0..).step_by(BLOCK).zip(classes.chunks(BLOCK)) {
            if block.iter().fold(0, |any, class| any | class) == 0 {
                continue;
            }
            if let Some(i) = block.iter().position(|&class| usize::from(class) > CLASSES) {
                return Err(InputError::UnsupportedClass {
                    place: describe_place(&mrf_core::coordinates(&marks.shape, start + i)),
                    class: block[i],
                });
            }
            marks.blocks.entry(start).or_insert([0; BLOCK])[..block.len()].copy_from_slice(block);
            for (class, count) in (1..).zip(&mut marks.counts) {
                *count += block.iter().filter(|&&own| own == class).count();
            }
        }
        Ok(marks)
    }

    /// A box alone, for an image of this spatial shape: see [`with_box`](Self::with_box).
    pub fn from_box(shape: &[usize], bounds: &[Range<usize>]) -> Result<Self, InputError> {
        Self::blank(shape).with_box(bounds)
    }

    fn blank(shape: &[usize]) -> Self {
        Self {
            shape: shape.to_vec(),
            blocks: BTreeMap::new(),
            counts: [0; CLASSES],
            bounds: None,
        }
    }

    /// Sets the box: one range of indices per axis. Outside it, all that is not scribbled on is
    /// [background](super::Background).
    pub fn with_box(mut self, bounds: &[Range<usize>]) -> Result<Self, InputError> {
        let fits = |(range, &size): (&Range<usize>, _)| !range.is_empty() && range.end <= size;
        if bounds.len() != self.shape.len() || !bounds.iter().zip(&self.shape).all(fits) {
            return Err(InputError::BoxRange {
                bounds: bounds.to_vec(),
                image: self.shape,
            });
        }
        self.bounds = Some(three_axes(bounds, 0..1));
        Ok(self)
    }

    /// Scribbles on pixels, each given as one index per axis, over whatever was there. Returns
    /// their positions in C order. On an error nothing changes.
    pub fn paint(
        &mut self,
        class: u8,
        places: impl IntoIterator<Item: AsRef<[usize]>>,
    ) -> Result<Vec<usize>, InputError> {
        check_range("class", class, [1, CLASSES as u8])?;
        let pixels = places
            .into_iter()
            .map(|place| self.position(place.as_ref()));
        let pixels = pixels.collect::<Result<Vec<_>, _>>()?;
        for &pixel in &pixels {
            let block = self
                .blocks
                .entry(pixel - pixel % BLOCK)
                .or_insert([0; BLOCK]);
            if let Some(old) = std::mem::replace(&mut block[pixel % BLOCK], class).checked_sub(1) {
                self.counts[usize::from(old)] -= 1;
            }
            self.counts[usize::from(class - 1)] += 1;
        }
        Ok(pixels)
    }

    fn position(&self, place: &[usize]) -> Result<usize, InputError> {
        let axes = place.iter().zip(&self.shape);
        if place.len() != self.shape.len() || axes.clone().any(|(index, size)| index >= size) {
            return Err(InputError::StrokeOutside {
                place: place.to_vec(),
                image: self.shape.clone(),
            });
        }
        Ok(axes.fold(0, |position, (index, size)| position * size + index))
    }

    /// Fails unless these marks are enough to segment the image.
    pub fn check(&self, image: &Image, background: Background) -> Result<(), InputError> {
        if self.shape != image.shape() {
            return Err(InputError::ScribbleShape {
                scribbles: self.shape.clone(),
                image: image.shape().to_vec(),
            });
        }
        let Some(missing) = (1..)
            .zip(self.counts)
            .find_map(|(c, n)| (n == 0).then_some(c))
        else {
            return Ok(());
        };
        let Some(bounds) = &self.bounds else {
            let is_blank = self.blocks.is_empty();
            return Err(if is_blank {
                InputError::NoMarks
            } else {
                InputError::OneClass { missing }
            });
        };
        let has_outside = *bounds != three_axes(&self.shape, 1).map(|size| 0..size);
        let has_background = self
            .counts
            .get(background.label())
            .is_some_and(|&count| count > 0);
        if has_outside || has_background {
            Ok(())
        } else {
            Err(InputError::BoxCoversImage)
        }
    }

    /// Visits the position and label of each scribble among a range of positions.
    pub(super) fn for_each_within(
        &self,
        pixels: Range<usize>,
        mut visit: impl FnMut(usize, usize),
    ) {
        for (&start, block) in self
            .blocks
            .range(pixels.start - pixels.start % BLOCK..pixels.end)
        {
            for pixel in pixels.start.max(start)..pixels.end.min(start + BLOCK) {
                if let Some(label) = block[pixel - start].checked_sub(1) {
                    visit(pixel, label.into());
                }
            }
        }
    }

    /// At most `most` of the positions scribbled with a label, evenly spread.
    pub(super) fn sample(&self, label: usize, most: usize) -> Vec<usize> {
        let (class, count) = (label as u8 + 1, self.counts[label]);
        let (mut sample, mut credit) = (Vec::new(), 0);
        for (&start, block) in self
            .blocks
            .iter()
            .filter(|(_, block)| block.contains(&class))
        {
            for (pixel, _) in (start..).zip(block).filter(|(_, own)| **own == class) {
                credit += most.min(count);
                if credit >= count {
                    credit -= count;
                    sample.push(pixel);
                }
            }
        }
        sample
    }

    pub(super) fn has_box(&self) -> bool {
        self.bounds.is_some()
    }

    /// The box, or else the whole image.
    pub(super) fn frame(&self, pixels: &Lattice) -> [Range<usize>; 3] {
        let whole = || pixels.shape.map(|size| 0..size);
        self.bounds.clone().unwrap_or_else(whole)
    }

    /// The columns of a line that are inside the frame.
    pub(super) fn inside(&self, pixels: &Lattice, line: usize) -> Range<usize> {
        let ([slices, rows, columns], [slice, row]) = (self.frame(pixels), pixels.line_place(line));
        if slices.contains(&slice) && rows.contains(&row) {
            columns
        } else {
            0..0
        }
    }
}
