//! Solving again after one more stroke, against solving the same problem from scratch.

use std::path::Path;

use anyhow::ensure;
use mrfopt::graphcut::{GraphCut, GridCut};
use mrfopt::ndarray::{Array2, s};
use mrfopt::vision::Image;
use mrfopt::{Control, Label, Marks, SegmentOptions, Segmenter, Solver, Workers, stencil};

use super::photos::Annotated;
use crate::bench::Flags;
use crate::bench::report::View;
use crate::bench::results::Results;
use crate::bench::statistics::timed;

const STROKES_PER_PHOTO: usize = 5;
const BRUSH: [usize; 2] = [5, 30];
const WAYS: [&str; 2] = ["from scratch", "again"];

/// The seconds of each of the [`WAYS`].
type Times = [f64; 2];

pub(super) fn measure(data: &Path, flags: &Flags, results: &mut Results) -> anyhow::Result<()> {
    results.title = "One more stroke, on one thread".into();
    (results.comparisons.ratios, results.tables) =
        (vec![WAYS.map(String::from)], vec![View::Ratios]);
    let levels: [(_, fn(&Annotated) -> _); 2] = [("Segmenter", whole_job), ("GridCut", cut_alone)];
    let photos = Annotated::all(data, "sparse")?;
    for (level, strokes) in levels {
        for photo in &photos {
            for _ in 0..flags.repeats_or(None) {
                for (times, stroke) in strokes(photo)?.into_iter().zip(1..) {
                    let name = format!("{level} {} stroke {stroke}", photo.files.name);
                    let mut ways = WAYS.into_iter().zip(times);
                    ways.try_for_each(|(way, seconds)| {
                        results.add_time(level, &name, way, seconds)
                    })?;
                }
            }
        }
    }
    Ok(())
}

fn one_thread() -> Control<'static> {
    Control::new().threads(1)
}

/// The class and pixels of a stroke across the place where `labels` are most wrong.
fn correction(annotated: &Annotated, labels: &[Label]) -> (u8, Vec<[usize; 2]>) {
    let (rows, columns) = annotated.truth.dim();
    let true_class = |place: [usize; 2]| {
        annotated.truth[place].map(|is_object| {
            if is_object {
                annotated.object
            } else {
                3 - annotated.object
            }
        })
    };
    let strokes = [1, 2].map(|class| {
        let missing = Array2::from_shape_fn((rows, columns), |(row, column)| {
            usize::from(
                true_class([row, column]) == Some(class)
                    && labels[row * columns + column] + 1 != Label::from(class),
            )
        });
        let corners = (0..rows - BRUSH[0]).step_by(3).flat_map(|row| {
            (0..columns - BRUSH[1])
                .step_by(10)
                .map(move |column| (row, column))
        });
        let mended = corners.map(|(row, column)| {
            (
                missing
                    .slice(s![row..row + BRUSH[0], column..column + BRUSH[1]])
                    .sum(),
                row,
                column,
            )
        });
        (mended.max().unwrap_or_default(), class)
    });
    let ((_, top, left), class) = strokes[0].max(strokes[1]);
    let brush = (top..top + BRUSH[0])
        .flat_map(|row| (left..left + BRUSH[1]).map(move |column| [row, column]));
    (
        class,
        brush
            .filter(|&place| true_class(place) == Some(class))
            .collect(),
    )
}

fn whole_job(annotated: &Annotated) -> anyhow::Result<Vec<Times>> {
    let image = Image::from_channels(annotated.photo.pixels.view())?;
    let mut marks = Marks::from_scribbles(annotated.photo.marks.view())?;
    let mut segmenter = Segmenter::new(&image, marks.clone(), SegmentOptions::default());
    let mut labels = segmenter.solve(&mut one_thread())?.solution.labels.clone();
    let stroke = |_| {
        let (class, places) = correction(annotated, &labels);
        let (found, again) = timed(|| {
            segmenter.add_stroke(class, &places)?;
            segmenter.solve(&mut one_thread())
        })?;
        labels.clone_from(&found.solution.labels);
        marks.paint(class, &places)?;
        let (_, scratch) = timed(|| {
            mrfopt::segment(
                &image,
                marks.clone(),
                &SegmentOptions::default(),
                &mut one_thread(),
            )
        })?;
        Ok([scratch, again])
    };
    (0..STROKES_PER_PHOTO).map(stroke).collect()
}

fn cut_alone(annotated: &Annotated) -> anyhow::Result<Vec<Times>> {
    let mut cut = GridCut::new(
        annotated
            .photo
            .problem::<i32>(stencil::axes(2), true)
            .model(Workers::ONE)?,
    )?;
    let mut labels = cut.solve(&mut one_thread())?.labels.clone();
    let stroke = |_| {
        let (class, places) = correction(annotated, &labels);
        let costs = if class == 1 {
            [0.0, f64::INFINITY]
        } else {
            [f64::INFINITY, 0.0]
        };
        let (solution, again) = timed(|| {
            places.iter().try_for_each(|[row, column]| {
                cut.set_unary(row * annotated.truth.ncols() + column, costs)
            })?;
            cut.solve(&mut one_thread())
        })?;
        labels.clone_from(&solution.labels);
        let (fresh, scratch) = timed(|| GraphCut.solve(cut.model(), &mut one_thread()))?;
        ensure!(
            fresh.labels == labels,
            "solving again and from scratch disagree"
        );
        Ok([scratch, again])
    };
    (0..STROKES_PER_PHOTO).map(stroke).collect()
}
