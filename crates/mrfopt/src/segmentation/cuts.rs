//! The steps of a segmentation: the coarse cuts, and what follows the last cut.

use std::time::Duration;

use graphcut::GridCut;
use mrf_core::ndarray::ArrayD;
use mrf_core::{Label, Model, Run, Solution, SolveError, Stop, memory, vectorized};
use mrf_vision::Image;
use mrf_vision::segmentation::{CoarseTerms, FineTerms, Marks, SegmentOptions};

use super::{SegmentError, Segmentation};

/// The solver's name in a solution.
pub(super) const SOLVER: &str = "graphcut";
/// Refitting ends once a cut changes no more than this share of the smaller class.
const SETTLED: f32 = 0.005;

/// Learns the colour models on the coarse grid. Returns the terms of the pixels, and the coarse cut.
pub(super) fn learn<'a>(
    image: &'a Image,
    marks: Marks,
    options: &SegmentOptions,
    run: &mut Run<'_>,
) -> Result<(FineTerms<'a>, GridCut), SegmentError> {
    let mut terms = CoarseTerms::new(image, marks, options, run.workers())?;
    let mut cut = GridCut::new(terms.model(run.workers())?)?;
    cut_cells(&mut terms, &mut cut, run)?;
    for _ in 0..options.refits {
        if run.is_interrupted() {
            break;
        }
        terms.refit();
        if cut_cells(&mut terms, &mut cut, run)? <= SETTLED {
            break;
        }
    }
    Ok((FineTerms::new(terms), cut))
}

/// What the cut of the pixels found.
pub(super) struct LastCut {
    labels: Vec<Label>,
    classes: Vec<u8>,
    energy: f64,
    lower_bound: Option<f64>,
    stop: Stop,
}

impl LastCut {
    /// Takes the solution's labels.
    pub(super) fn new(mut solution: Solution) -> Result<Self, SolveError> {
        let labels = std::mem::take(&mut solution.labels);
        let mut classes = memory::zeros(labels.len())?;
        vectorized(
            #[inline(always)]
            || classify(&labels, &mut classes),
        );
        Ok(Self::with(&solution, labels, classes))
    }

    /// Copies the solution over an earlier answer for the same image, where the two differ.
    pub(super) fn over(earlier: Segmentation, solution: &Solution) -> Self {
        const BLOCK: usize = 512;
        let mut labels = earlier.solution.labels;
        let mut classes = earlier.mask.into_raw_vec_and_offset().0;
        let blocks = labels.chunks_mut(BLOCK).zip(classes.chunks_mut(BLOCK));
        for ((labels, classes), new) in blocks.zip(solution.labels.chunks(BLOCK)) {
            if labels != new {
                labels.copy_from_slice(new);
                classify(new, classes);
            }
        }
        Self::with(solution, labels, classes)
    }

    fn with(solution: &Solution, labels: Vec<Label>, classes: Vec<u8>) -> Self {
        Self {
            labels,
            classes,
            energy: solution.energy,
            lower_bound: solution.lower_bound,
            stop: solution.stop,
        }
    }
}

#[inline(always)]
fn classify(labels: &[Label], classes: &mut [u8]) {
    for (class, &label) in classes.iter_mut().zip(labels) {
        *class = label as u8 + 1;
    }
}

/// Ends the run with the cut of the pixels.
pub(super) fn finish(
    mut run: Run<'_>,
    model: &Model,
    cut: LastCut,
) -> Result<Segmentation, SegmentError> {
    count_cut(&mut run)?;
    run.report(cut.energy, cut.lower_bound);
    Ok(Segmentation {
        mask: ArrayD::from_shape_vec(model.shape(), cut.classes)
            .expect("there is a label per pixel"),
        solution: run.finish(model, cut.labels, cut.energy, cut.stop),
    })
}

/// Cuts the cells under their present terms. Returns the share of labels that changed.
pub(super) fn cut_cells(
    terms: &mut CoarseTerms,
    cut: &mut GridCut,
    run: &mut Run<'_>,
) -> Result<f32, SegmentError> {
    for (cell, costs) in terms.edits() {
        cut.set_unary(cell, costs)?;
    }
    // This small cut outlasts a time limit, since the energy of the pixels is built on it.
    let solution = cut.solve(&mut run.nested().time_limit(Duration::MAX))?;
    count_cut(run)?;
    Ok(terms.accept(&solution.labels))
}

/// Tells the observer of a finished cut, and heeds its answer.
fn count_cut(run: &mut Run<'_>) -> Result<(), SegmentError> {
    run.count_iteration();
    run.report(f64::INFINITY, None);
    match run.interruption() {
        Some(Stop::Cancelled) => Err(SegmentError::Cancelled),
        _ => Ok(()),
    }
}
