//! Strokes after the first solve, limits and cancelling.

use std::ops::ControlFlow;
use std::time::Duration;

use mrfopt::graphcut::GraphCut;
use mrfopt::ndarray::s;
use mrfopt::{Control, InputError, SegmentError, SegmentOptions, Segmenter, Solver};

use crate::scene::{Discs, assert_overlap, marks, mask, proved, stroke};

#[test]
fn strokes_add_and_remove_a_disc_and_each_answer_is_the_optimum() {
    let discs = Discs::new(4);
    let image = discs.image();
    let mut segmenter = Segmenter::new(&image, marks(&discs.scribbles), SegmentOptions::default());
    let mut control = Control::new();
    assert_eq!(
        proved(segmenter.solve(&mut control).unwrap()),
        mask(&image, &discs.scribbles)
    );

    // The second stroke paints over the first.
    for (class, truth) in [(1, &discs.both), (2, &discs.left)] {
        segmenter.add_stroke(class, &stroke(144, 230..266)).unwrap();
        let found = segmenter.solve(&mut control).unwrap().clone();
        let fresh = GraphCut
            .solve(segmenter.model().unwrap(), &mut control)
            .unwrap();
        assert_eq!(
            (&found.solution.labels, found.solution.energy),
            (&fresh.labels, fresh.energy)
        );
        assert_overlap(&proved(&found), truth, 0.97);
    }

    let mut scribbles = discs.scribbles.clone();
    scribbles.slice_mut(s![144, 230..266]).fill(2);
    assert_eq!(
        proved(segmenter.refit(&mut control).unwrap()),
        mask(&image, &scribbles)
    );
}

#[test]
fn a_refused_stroke_changes_nothing_and_a_lost_class_is_reported() {
    let discs = Discs::new(1);
    let image = discs.image();
    let mut segmenter = Segmenter::new(&image, marks(&discs.scribbles), SegmentOptions::default());
    let mut control = Control::new();
    let before = segmenter.solve(&mut control).unwrap().mask.clone();
    let outside = segmenter.add_stroke(1, &stroke(50, 70..81)).unwrap_err();
    assert_eq!(
        outside.to_string(),
        "the stroke's pixel [50, 80] is not inside the image, whose shape is [60, 80]"
    );
    let none = segmenter.add_stroke(0, &[[0, 0]]).unwrap_err();
    assert_eq!(none.to_string(), "`class` is 0, but must be from 1 to 255");
    assert_eq!(segmenter.solve(&mut control).unwrap().mask, before);

    segmenter.add_stroke(2, &stroke(30, 20..32)).unwrap();
    assert_eq!(
        segmenter.solve(&mut control),
        Err(InputError::OneClass(2).into())
    );
    segmenter.add_stroke(1, &stroke(30, 20..32)).unwrap();
    assert_eq!(segmenter.solve(&mut control).unwrap().mask, before);
}

#[test]
fn a_cancelled_solve_loses_no_stroke() {
    let discs = Discs::new(2);
    let image = discs.image();
    let mut segmenter = Segmenter::new(&image, marks(&discs.scribbles), SegmentOptions::default());
    let mut cancel = Control::new().observer(|_| ControlFlow::Break(()));
    assert_eq!(segmenter.solve(&mut cancel), Err(SegmentError::Cancelled));
    segmenter.solve(&mut Control::new()).unwrap();
    segmenter.add_stroke(1, &stroke(72, 116..132)).unwrap();
    assert_eq!(segmenter.solve(&mut cancel), Err(SegmentError::Cancelled));
    assert_overlap(
        &proved(segmenter.solve(&mut Control::new()).unwrap()),
        &discs.both,
        0.98,
    );
}

#[test]
fn a_time_limit_skips_the_refits_and_keeps_the_scribbles() {
    let discs = Discs::new(8);
    let image = discs.image();
    let mut segmenter = Segmenter::new(&image, marks(&discs.scribbles), SegmentOptions::default());
    let hurried = segmenter
        .solve(&mut Control::new().time_limit(Duration::ZERO))
        .unwrap();
    assert_eq!(
        hurried.solution.iterations, 2,
        "one coarse cut and the last one"
    );
    assert!(
        discs
            .scribbles
            .iter()
            .zip(&hurried.mask)
            .all(|(&mark, &class)| mark == 0 || mark == class)
    );
    assert_overlap(
        &proved(segmenter.solve(&mut Control::new()).unwrap()),
        &discs.left,
        0.98,
    );
}
