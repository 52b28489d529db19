//! Interactive segmentation: stroke, look, stroke again.

use graphcut::GridCut;
use mrf_core::{Control, Label, Model, Run};
use mrf_vision::Image;
use mrf_vision::segmentation::{FineTerms, InputError, Marks, SegmentOptions};

use super::cuts::{LastCut, SOLVER, cut_cells, finish, learn};
use super::{SegmentError, Segmentation};

/// A pixel keeps its data term while the new one favours its label by this share of the old margin.
const STILL_FIRM: f64 = 0.6;

/// A segmentation that can be corrected, stroke by stroke, in far less time than it took.
///
/// `examples/interactive.rs` shows its use.
pub struct Segmenter<'a> {
    image: &'a Image,
    marks: Marks,
    options: SegmentOptions,
    /// `None` until a solve has succeeded, and after one has failed.
    cuts: Option<Cuts<'a>>,
    /// The last answer, whose memory the next one takes over.
    last: Option<Segmentation>,
}

/// The terms, and the cuts of the cells and of the pixels, each with its flow.
struct Cuts<'a> {
    terms: FineTerms<'a>,
    coarse: GridCut,
    fine: GridCut,
}

impl<'a> Segmenter<'a> {
    /// Starts from these marks, which need not hold both classes until the first solve.
    pub fn new(image: &'a Image, marks: Marks, options: SegmentOptions) -> Self {
        Self {
            image,
            marks,
            options,
            cuts: None,
            last: None,
        }
    }

    /// Scribbles a class on pixels, each given as `[row, column]` or `[slice, row, column]`, over
    /// whatever was scribbled there. On an error nothing changes.
    pub fn add_stroke(
        &mut self,
        class: u8,
        places: &[impl AsRef<[usize]>],
    ) -> Result<(), InputError> {
        self.marks.paint(class, places)?;
        self.cuts
            .as_mut()
            .map_or(Ok(()), |cuts| cuts.terms.coarse().add_stroke(class, places))
    }

    /// Segments the image. The first call does what [`segment`](super::segment) does. Later ones
    /// hold the colour models fixed, and reuse the flow.
    pub fn solve(&mut self, control: &mut Control<'_>) -> Result<&Segmentation, SegmentError> {
        self.marks.check(self.image, self.options.background)?;
        let mut run = control.start_job(SOLVER)?;
        let last = self.last.take();
        let mut cuts = match self.cuts.take().zip(last.as_ref()) {
            Some((mut cuts, last)) => cuts
                .update(&last.solution.labels, &mut run)
                .map(|()| cuts)?,
            None => {
                let (terms, coarse) =
                    learn(self.image, self.marks.clone(), &self.options, &mut run)?;
                let fine = GridCut::new(terms.model(run.workers())?)?;
                Cuts {
                    terms,
                    coarse,
                    fine,
                }
            }
        };
        let solution = cuts.fine.solve(&mut run.nested())?;
        let cut = match last {
            Some(last) => LastCut::over(last, solution),
            None => LastCut::new(solution.clone())?,
        };
        let segmentation = finish(run, cuts.fine.model(), cut)?;
        self.cuts = Some(cuts);
        Ok(self.last.insert(segmentation))
    }

    /// Learns everything anew from all strokes so far, as [`segment`](super::segment) would.
    pub fn refit(&mut self, control: &mut Control<'_>) -> Result<&Segmentation, SegmentError> {
        self.cuts = None;
        self.solve(control)
    }

    /// The full-resolution energy that the last solve minimised.
    pub fn model(&self) -> Option<&Model> {
        self.cuts.as_ref().map(|cuts| cuts.fine.model())
    }
}

impl Cuts<'_> {
    /// Takes in new strokes, with the colour models held fixed. `labels` are the last solve's.
    fn update(&mut self, labels: &[Label], run: &mut Run<'_>) -> Result<(), SegmentError> {
        cut_cells(self.terms.coarse(), &mut self.coarse, run)?;
        Ok(self.terms.edits(labels, |(pixel, costs)| {
            // Unless it is a scribble, an edit that hardly weakens a label is not worth its time.
            let (model, own) = (self.fine.model(), labels[pixel]);
            let old_margin = model.unary_cost(pixel, 1 - own) - model.unary_cost(pixel, own);
            let margin = costs[1 - own as usize] - costs[own as usize];
            if margin >= old_margin.min(STILL_FIRM * old_margin) && margin.is_finite() {
                return Ok(());
            }
            self.fine.set_unary(pixel, costs)
        })?)
    }
}
