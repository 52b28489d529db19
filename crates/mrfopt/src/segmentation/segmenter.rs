//! Interactive segmentation: stroke, look, stroke again.

use graphcut::GridCut;
use mrf_core::{Control, Label, Model, Run};
use mrf_vision::Image;
use mrf_vision::segmentation::{FineTerms, InputError, Marks, SegmentOptions};

use super::cuts::{LastCut, cut_cells, expand, finish, learn, solver_for};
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
    /// `None` until a solve has succeeded, after one has failed, and once the classes have changed.
    learnt: Option<Learnt<'a>>,
    /// The last answer, whose memory the next one takes over.
    last: Option<Segmentation>,
}

struct Learnt<'a> {
    terms: FineTerms<'a>,
    /// `None` with more than two classes.
    cuts: Option<Cuts>,
}

/// The cuts of the cells and of the pixels, each with its flow.
struct Cuts {
    coarse: GridCut,
    fine: GridCut,
}

impl<'a> Segmenter<'a> {
    /// Starts from these marks, which need not hold two classes until the first solve.
    pub fn new(image: &'a Image, marks: Marks, options: SegmentOptions) -> Self {
        Self {
            image,
            marks,
            options,
            learnt: None,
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
        let classes = self
            .marks
            .classes(self.image, self.options.background)
            .unwrap_or_default();
        self.learnt
            .take_if(|learnt| learnt.terms.coarse().classes() != classes);
        match &mut self.learnt {
            Some(learnt) => learnt.terms.coarse_mut().add_stroke(class, places),
            None => Ok(()),
        }
    }

    /// Segments the image. The first call does what [`segment`](super::segment) does, and so does
    /// the first after a class has come or gone. Others hold the colour models fixed, and start
    /// from the last answer.
    pub fn solve(&mut self, control: &mut Control<'_>) -> Result<&Segmentation, SegmentError> {
        let mut run = control.start_job(solver_for(self.image, &self.marks, &self.options)?)?;
        let last = self.last.take().filter(|_| self.learnt.is_some());
        let earlier = last.as_ref().map_or(&[][..], |last| &last.solution.labels);
        let mut learnt = match self.learnt.take() {
            Some(mut learnt) => learnt.update(earlier, &mut run).map(|()| learnt)?,
            None => self.learn(&mut run)?,
        };
        let segmentation = match &mut learnt.cuts {
            Some(Cuts { fine, .. }) => {
                let cut = match last {
                    Some(last) => LastCut::over(last, fine, &mut run)?,
                    None => LastCut::new(fine.solve(&mut run.nested())?.clone(), &learnt.terms)?,
                };
                finish(run, &learnt.terms, fine.model(), cut)?
            }
            None => expand(&learnt.terms, earlier, run)?,
        };
        self.learnt = Some(learnt);
        Ok(self.last.insert(segmentation))
    }

    fn learn(&self, run: &mut Run<'_>) -> Result<Learnt<'a>, SegmentError> {
        let (terms, coarse) = learn(self.image, self.marks.clone(), &self.options, run)?;
        let cuts = match coarse {
            Some(coarse) => {
                let fine = GridCut::new(terms.model(run.workers())?)?;
                Some(Cuts { coarse, fine })
            }
            None => None,
        };
        Ok(Learnt { terms, cuts })
    }

    /// Learns everything anew from all strokes so far, as [`segment`](super::segment) would.
    pub fn refit(&mut self, control: &mut Control<'_>) -> Result<&Segmentation, SegmentError> {
        self.learnt = None;
        self.solve(control)
    }

    /// The full-resolution energy that the last solve minimised, if it had two classes.
    pub fn model(&self) -> Option<&Model> {
        Some(self.learnt.as_ref()?.cuts.as_ref()?.fine.model())
    }
}

impl Learnt<'_> {
    /// Takes in new strokes, with the colour models held fixed. `labels` are the last solve's.
    fn update(&mut self, labels: &[Label], run: &mut Run<'_>) -> Result<(), SegmentError> {
        let coarse = self.cuts.as_mut().map(|cuts| &mut cuts.coarse);
        cut_cells(self.terms.coarse_mut(), coarse, run)?;
        let Some(Cuts { fine, .. }) = &mut self.cuts else {
            self.terms.update();
            return Ok(());
        };
        let (mut old, mut new, mut is_worthy) = (Vec::new(), Vec::new(), Vec::new());
        Ok(self.terms.edits(labels, |start, costs| {
            old.resize(costs.len(), [0.0; 2]);
            fine.model().unary().read(2 * start, old.as_flattened_mut());
            new.clear();
            new.extend(costs.iter().map(|costs| costs.map(f64::from)));
            // Unless it is a scribble, an edit that hardly weakens a label is not worth its time.
            is_worthy.clear();
            is_worthy.extend(new.iter().zip(&old).zip(&labels[start..]).map(
                |((new, old), &own)| {
                    let sign = if own == 0 { 1.0 } else { -1.0 };
                    let (old_margin, margin) = (sign * (old[1] - old[0]), sign * (new[1] - new[0]));
                    !((margin >= old_margin) | (margin >= STILL_FIRM * old_margin))
                        | !margin.is_finite()
                },
            ));
            let mut end = 0;
            is_worthy.chunk_by(|a, b| a == b).try_for_each(|run| {
                let first = end;
                end += run.len();
                match run[0] {
                    true => fine.set_unary_run(start + first, &new[first..end]),
                    false => Ok(()),
                }
            })
        })?)
    }
}
