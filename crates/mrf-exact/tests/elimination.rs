//! Elimination against brute force, and at sizes beyond it.

#![cfg(test)]

use mrf_core::ndarray::{Array2, Array3};
use mrf_core::testing::{Family, Promise, check, for_all};
use mrf_core::{BruteForce, Control, Model, Pairwise, Solution, SolveError, Solver};
use mrf_exact::Elimination;

/// Elimination, on all that it takes.
struct UnlessLabelCosts;

impl Solver for UnlessLabelCosts {
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
        match model.label_costs() {
            [] => Elimination::default().solve(model, control),
            _ => BruteForce.solve(model, control),
        }
    }
}

#[test]
fn finds_the_optimum() {
    let family = Family {
        cases: 1500,
        max_variables: 7,
        ..Family::ANY
    };
    check(&UnlessLabelCosts, &family, Promise::Optimum);
}

#[test]
fn breaks_ties_as_a_cut_does() {
    let family = Family {
        graphs: true,
        ..Family::SUBMODULAR_GRIDS
    };
    for_all(&family, |sample, _| {
        let solve = |solver: &dyn Solver| solver.solve(&sample.model, &mut Control::new()).unwrap();
        // The first optimum in lexicographic order is the least of the lattice of optima.
        let first = solve(&BruteForce);
        if sample.model.is_integer() && first.energy.abs() < 1e15 {
            assert_eq!(solve(&Elimination::default()).labels, first.labels);
        }
    });
}

#[test]
fn a_large_star_follows_its_majority() {
    const LEAVES: usize = 50_000;
    let mut unary = Array2::from_shape_fn((LEAVES + 1, 3), |(v, label)| {
        u8::from(label != (v % 5).min(2))
    });
    unary.row_mut(0).fill(0);
    let edges = (1..=LEAVES).map(|leaf| [0, leaf]);
    let model = Model::graph(&unary, edges, Pairwise::potts())
        .weight(2.0)
        .build()
        .unwrap();
    let solution = Elimination::default()
        .solve(&model, &mut Control::new())
        .unwrap();
    assert_eq!(solution.labels, vec![2; LEAVES + 1]);
    assert_eq!(solution.lower_bound, Some(0.4 * LEAVES as f64));
}

#[test]
fn a_wide_grid_is_refused() {
    let model = Model::grid(&Array3::<u8>::zeros((40, 40, 4)), Pairwise::potts())
        .build()
        .unwrap();
    let error = Elimination::default().memory(&model).unwrap_err();
    assert!(error.to_string().contains("an effort of 64"), "{error}");
}

#[test]
fn a_shared_table_is_read_the_right_way_round() {
    let unary = Array2::from_shape_fn((4, 9), |(v, label)| ((v * 31 + label * 17) % 23) as u8);
    let table = Array2::from_shape_fn((9, 9), |(a, b)| ((a * a * 5 + b * 13) % 19) as u8);
    let edges = [[0, 1], [2, 1], [2, 3], [3, 0], [1, 1]];
    let model = Model::graph(&unary, edges, Pairwise::table(&table))
        .weights(&[1, 2, -3, 4, 5])
        .build()
        .unwrap();
    let energy = |solver: &dyn Solver| solver.solve(&model, &mut Control::new()).unwrap().energy;
    assert_eq!(energy(&Elimination::default()), energy(&BruteForce));
}

#[test]
fn long_chains_and_evidence_keep_a_model_within_reach() {
    let chain = Model::grid(
        &Array2::<u8>::zeros((5000, 256)),
        Pairwise::truncated_linear(5.0),
    )
    .build()
    .unwrap();
    assert!(Elimination::default().memory(&chain).unwrap() < 20_000_000);
    // All but every third row is known to have label 1.
    let known = |(row, _, label)| {
        if row % 3 > 0 && label != 1 {
            f64::INFINITY
        } else {
            0.0
        }
    };
    let grid = Model::grid(
        &Array3::from_shape_fn((40, 40, 4), known),
        Pairwise::potts(),
    )
    .build()
    .unwrap();
    let solution = Elimination::default()
        .solve(&grid, &mut Control::new())
        .unwrap();
    assert_eq!((solution.labels, solution.optimal), (vec![1; 1600], true));
}

#[test]
fn a_long_run_that_is_cancelled_has_a_local_minimum() {
    let unary = Array3::from_shape_fn((12, 12, 2), |(y, x, label)| {
        u8::from((y + x + label) % 2 == 0)
    });
    let model = Model::grid(&unary, Pairwise::potts())
        .stencil(mrf_core::stencil::touching(2), 3.0)
        .build()
        .unwrap();
    let mut control = Control::new().observer(|progress| match progress.energy.is_finite() {
        true => std::ops::ControlFlow::Break(()),
        false => std::ops::ControlFlow::Continue(()),
    });
    let solution = Elimination { effort: 1000 }
        .solve(&model, &mut control)
        .unwrap();
    let start = mrf_core::Icm
        .solve(&model, &mut Control::new().max_iterations(0))
        .unwrap();
    assert!(!solution.optimal && solution.energy < start.energy);
}
