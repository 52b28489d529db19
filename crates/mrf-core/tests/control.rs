//! Limits, the observer and stop reasons.

use std::ops::ControlFlow;
use std::time::Duration;

use mrf_core::ndarray::{Array2, array};
use mrf_core::{BruteForce, Control, Icm, Model, Pairwise, Solver, Stop, Workers, relative_gap};

/// ICM moves label 1 leftwards from the last variable, one variable an iteration.
fn slow_chain() -> Model {
    let mut unary = Array2::<i32>::zeros((20, 2));
    unary[[19, 0]] = 1000;
    Model::grid(&unary, Pairwise::potts())
        .axis_weights(0, &Vec::from_iter(1..20))
        .build()
        .unwrap()
}

#[test]
fn each_limit_gives_its_reason_and_the_best_so_far() {
    let cancel_at_five = |progress: &mrf_core::Progress| match progress.iterations {
        5 => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    for (mut control, stop, energy) in [
        (Control::new(), Stop::Converged, 0.0),
        (Control::new().max_iterations(3), Stop::IterationLimit, 16.0),
        (Control::new().target(10.0), Stop::Target, 10.0),
        (
            Control::new().time_limit(Duration::ZERO),
            Stop::TimeLimit,
            19.0,
        ),
        (
            Control::new().observer(cancel_at_five),
            Stop::Cancelled,
            14.0,
        ),
    ] {
        let solution = Icm.solve(&slow_chain(), &mut control).unwrap();
        assert_eq!(
            (solution.stop, solution.energy, solution.lower_bound),
            (stop, energy, None)
        );
        assert!(
            solution
                .trace
                .iter()
                .map(|point| point.energy)
                .eq((energy as u8..=19).rev().map(f64::from))
        );
    }
}

#[test]
fn a_bound_decides_between_gap_optimal_and_infeasible() {
    let model = slow_chain().with_upper_bound(500.0).unwrap();
    let stop = |model: &Model, energy, bound| {
        let mut control = Control::new().gap(0.1);
        let mut run = control.start("test", model).unwrap();
        run.report(energy, Some(bound));
        run.reason_to_stop(model)
    };
    assert_eq!(stop(&model, 100.0, 80.0), None);
    assert_eq!(stop(&model, 100.0, 99.0), Some(Stop::Gap));
    assert_eq!(stop(&model, 100.0, 99.01), Some(Stop::Optimal));
    assert_eq!(
        stop(&model.clone().with_constant(0.5).unwrap(), 100.0, 99.01),
        Some(Stop::Gap)
    );
    assert_eq!(stop(&model, f64::INFINITY, 499.0), None);
    assert_eq!(stop(&model, f64::INFINITY, 500.0), Some(Stop::Infeasible));
    assert_eq!(
        [relative_gap(0.0, 0.0), relative_gap(-3.0, -4.0)],
        [0.0, 0.25]
    );
}

#[test]
fn a_variable_with_every_label_forbidden_is_infeasible() {
    let model = Model::grid(
        &array![[0.0, 1.0], [f64::INFINITY, f64::INFINITY]],
        Pairwise::potts(),
    )
    .build()
    .unwrap();
    let solution = BruteForce.solve(&model, &mut Control::new()).unwrap();
    assert_eq!(
        (solution.stop, solution.energy, solution.optimal),
        (Stop::Infeasible, f64::INFINITY, false)
    );
}

#[test]
fn bad_options_are_named() {
    for (mut control, words) in [
        (Control::new().threads(0), "threads is 0"),
        (Control::new().gap(-1.0), "gap is -1"),
        (Control::new().target(f64::NAN), "target is NaN"),
        (Control::new().init(&[0]), "must have shape [20]"),
    ] {
        assert!(
            Icm.solve(&slow_chain(), &mut control)
                .unwrap_err()
                .to_string()
                .contains(words)
        );
    }
    let large = Model::grid(&Array2::<u8>::zeros((100, 2)), Pairwise::potts())
        .build()
        .unwrap();
    assert!(
        BruteForce
            .solve(&large, &mut Control::new())
            .unwrap_err()
            .to_string()
            .contains("labellings")
    );
}

#[test]
fn cancelling_reaches_every_worker_and_nested_run() {
    let mut control = Control::new().observer(|_| ControlFlow::Break(()));
    let mut run = control.start_job("test").unwrap();
    let finished = run.map(0..4, |item, interrupt| {
        while !interrupt.is_raised() {
            std::thread::yield_now();
        }
        item
    });
    assert_eq!(finished, [0, 1, 2, 3]);
    assert_eq!(
        Icm.solve(&slow_chain(), &mut run.nested()).unwrap().stop,
        Stop::Cancelled
    );
    assert!(
        Workers::ALL
            .map(0..100, |item| 2 * item)
            .into_iter()
            .eq((0..200).step_by(2))
    );
}
