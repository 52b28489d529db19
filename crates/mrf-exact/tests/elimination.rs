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
