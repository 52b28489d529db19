//! The built-in decompositions.

use std::ops::ControlFlow;

use dualdecomp::mrf_core::ndarray::{Array1, Array2, Array3, array};
use dualdecomp::mrf_core::testing::{Draw, Family, Promise, Sample, check, for_all};
use dualdecomp::mrf_core::{BruteForce, Control, Factor, Model, Pairwise, Solution, Solver, Stop};
use dualdecomp::{Bundle, Decomposition, Split, Subgradient, Trws};

use crate::{SPLITS, both, frustrated, ring};

fn solve(solver: &dyn Solver, model: &Model) -> Solution {
    solver.solve(model, &mut Control::new()).unwrap()
}

fn bound(solver: &dyn Solver, model: &Model) -> f64 {
    solve(solver, model).lower_bound.unwrap()
}

#[test]
fn every_split_keeps_the_promise_of_a_bound() {
    for solver in SPLITS.map(Decomposition::new).into_iter().flat_map(both) {
        check(&*solver, &Family::ANY, Promise::Bound);
    }
}

#[test]
fn trees_are_solved_and_proved() {
    for seed in 0..200 {
        let draw = &mut Draw::new(seed);
        let (variables, labels) = (draw.among(1..=7), draw.among(1..=4));
        let edges = Vec::from_iter((1..variables).map(|child| [draw.among(0..=child - 1), child]));
        let unary = Array2::from_shape_simple_fn((variables, labels), || draw.cost());
        let tables = Array3::from_shape_simple_fn((edges.len(), labels, labels), || draw.cost());
        let model = Model::graph(&unary, edges, Pairwise::potts())
            .tables(&tables)
            .build()
            .unwrap();
        let optimum = solve(&BruteForce, &model);
        for solver in both(Decomposition::new(draw.pick(&SPLITS))) {
            let solution = solve(&*solver, &model);
            assert_eq!(solution.stop, optimum.stop, "seed {seed}");
            assert!(
                solution.energy <= optimum.energy * (1.0 + 1e-12),
                "seed {seed}"
            );
        }
    }
}

/// The relaxation of a binary pairwise energy has an optimum whose marginals are 0, ½ or 1.
fn half_integral_optimum(unary: &[Vec<f64>], pairs: &[([usize; 2], Vec<f64>)]) -> f64 {
    let value = |point: usize| {
        // The labels that a variable takes in the two halves of a mixture.
        let halves =
            |variable: usize| [[0, 0], [0, 1], [1, 1]][point / 3usize.pow(variable as u32) % 3];
        let unary = (0..)
            .zip(unary)
            .map(|(at, costs)| costs[halves(at)[0]] + costs[halves(at)[1]]);
        let pairs = pairs.iter().map(|(ends, table)| {
            let [[a, b], [c, d]] = ends.map(halves);
            let (alike, crossed) = (
                table[2 * a + c] + table[2 * b + d],
                table[2 * a + d] + table[2 * b + c],
            );
            if ends[0] == ends[1] {
                alike
            } else {
                alike.min(crossed)
            }
        });
        unary.chain(pairs).sum::<f64>() / 2.0
    };
    (0..3usize.pow(unary.len() as u32))
        .map(value)
        .fold(f64::INFINITY, f64::min)
}

fn assert_reaches(solution: &Solution, optimum: f64, share: f64, rounding: f64) {
    let bound = solution.lower_bound.unwrap();
    if solution.stop == Stop::Infeasible {
        return;
    }
    assert!(
        bound <= optimum + 1e-9 * optimum.abs(),
        "{bound} is above {optimum}"
    );
    // With integer costs, a proof can come first.
    let slack = share * optimum.abs().max(0.01 * (solution.energy - bound).min(1.0));
    assert!(
        solution.optimal || bound >= optimum - slack - rounding,
        "{bound} is below {optimum}"
    );
}

#[test]
fn bundle_reaches_the_relaxation_of_binary_models_of_all_magnitudes() {
    let family = Family {
        higher_order: false,
        max_labels: 2,
        cases: 1000,
        ..Family::ANY
    };
    for_all(
        &family,
        |Sample {
             model,
             unary,
             pairs,
             ..
         },
         _| {
            if model.label_count() == 2 {
                let pairs = Vec::from_iter(pairs.into_iter().map(|pair| (pair.ends, pair.table)));
                let costs = unary
                    .iter()
                    .chain(pairs.iter().map(|pair| &pair.1))
                    .flatten();
                let rounding = 1e-14
                    * costs
                        .filter(|cost| cost.is_finite())
                        .map(|cost| cost.abs())
                        .sum::<f64>();
                assert_reaches(
                    &solve(&Bundle::default(), &model),
                    half_integral_optimum(&unary, &pairs),
                    1e-4,
                    rounding,
                );
            }
        },
    );
}

#[test]
fn all_splits_reach_the_relaxation_of_frustrated_binary_models() {
    let mut loose = 0;
    for seed in 0..12 {
        let model = frustrated(7, 2, ring(7, &[1, 2, 3]), &mut Draw::new(seed));
        let unary =
            Vec::from_iter((0..7).map(|at| vec![model.unary_cost(at, 0), model.unary_cost(at, 1)]));
        let mut pairs = Vec::new();
        model.for_each_edge(|edge| {
            let table = (0..4).map(|at| model.edge_cost(edge, at / 2, at % 2));
            pairs.push(([edge.first, edge.second], table.collect()));
        });
        let optimum = half_integral_optimum(&unary, &pairs);
        loose += usize::from(optimum < solve(&BruteForce, &model).energy - 1e-3);
        for solvers in SPLITS.map(Decomposition::new).map(both) {
            assert_reaches(&solve(&*solvers[0], &model), optimum, 1e-4, 0.0);
            assert_reaches(&solve(&*solvers[1], &model), optimum, 1e-3, 0.0);
        }
    }
    assert!(loose >= 4, "only {loose} models test a fractional optimum");
}

#[test]
fn all_splits_pass_block_ascent_and_agree() {
    let draw = &mut Draw::new(1);
    let triple = |at| {
        let table = Array3::from_shape_simple_fn((4, 4, 4), || draw.fraction());
        Factor::dense(&[at, at + 7, at + 11], &table).unwrap()
    };
    let triples = Vec::from_iter((0..6).map(triple));
    let model = frustrated(20, 4, ring(20, &[1, 4]), draw)
        .with_factors(triples)
        .unwrap();
    let best = bound(
        &Bundle {
            tolerance: 1e-7,
            ..Bundle::default()
        },
        &model,
    );
    assert!(bound(&Trws::default(), &model) < best * (1.0 - 2e-3));
    for solvers in SPLITS.map(Decomposition::new).map(both) {
        for (solver, share) in solvers.iter().zip([1e-4, 2e-3]) {
            let shortfall = 1.0 - bound(&**solver, &model) / best;
            assert!((-1e-6..share).contains(&shortfall), "{shortfall}");
        }
    }
}

#[test]
fn a_large_constant_or_another_unit_costs_no_accuracy() {
    let model = frustrated(20, 3, ring(20, &[1, 4]), &mut Draw::new(2));
    let plain = bound(&Bundle::default(), &model);
    let raised = bound(
        &Bundle::default(),
        &model.clone().with_constant(1e7).unwrap(),
    ) - 1e7;
    assert!(
        (raised - plain).abs() < 2e-3 * plain,
        "{raised} against {plain}"
    );
    for unit in [1e-9, 1e10] {
        let unary = model.unary_array().unwrap() * unit;
        let weights = Array1::from_elem(40, unit);
        let scaled = model
            .clone()
            .with_unary(&unary)
            .unwrap()
            .with_weights(0, &weights)
            .unwrap();
        let scaled = bound(&Bundle::default(), &scaled) / unit;
        assert!(
            (scaled - plain).abs() < 1e-4 * plain,
            "{scaled} against {plain}"
        );
    }
}

#[test]
fn a_frustrated_triangle_has_the_bound_zero() {
    let differ = Pairwise::table(&array![[1, 0], [0, 1]]);
    let model = Model::graph(&Array2::<u8>::zeros((3, 2)), ring(3, &[1]), differ)
        .build()
        .unwrap();
    for solver in both(Decomposition::new(Split::Factors)) {
        let solution = solve(&*solver, &model);
        assert_eq!((solution.energy, solution.stop), (1.0, Stop::Converged));
        assert!((-1e-9..=0.0).contains(&solution.lower_bound.unwrap()));
    }
}

#[test]
fn threads_share_a_large_model_and_change_nothing() {
    let model = frustrated(6000, 4, ring(6000, &[1, 77]), &mut Draw::new(3));
    let solvers: [&dyn Solver; _] = [&Bundle::default(), &Subgradient::default()];
    for solver in solvers {
        let [one, two] = [1, 2].map(|threads| {
            let control = &mut Control::new().threads(threads).max_iterations(4);
            let solution = solver.solve(&model, control).unwrap();
            (solution.labels, solution.lower_bound)
        });
        assert!(one == two);
    }
}

#[test]
fn a_large_grid_goes_on_from_where_trws_stalls() {
    let draw = &mut Draw::new(5);
    // Only a corner is in doubt, which keeps this quick.
    let unary = Array3::from_shape_fn((128, 128, 4), |(y, x, label)| match y.max(x) < 24 {
        true => draw.fraction(),
        false => label as f64 * 100.0,
    });
    let table = array![[2, 0, 1, 2], [1, 2, 0, 0], [0, 1, 2, 1], [0, 2, 0, 2]];
    let weights = [[1, 0], [0, 1], [1, 1]].map(|[down, right]| {
        let shape = (128 - down, 128 - right);
        let weights =
            Array2::from_shape_fn(shape, |(y, x)| f64::from(y.max(x) < 23) * draw.fraction());
        ([down as isize, right as isize], weights)
    });
    let mut grid = Model::grid(&unary, Pairwise::table(&table));
    for (offset, weights) in &weights {
        grid = grid.offset_weights(offset, weights);
    }
    let model = grid.build().unwrap();
    let (stalled, further) = (
        solve(&Trws::default(), &model),
        solve(&Bundle::default(), &model),
    );
    assert!(further.lower_bound.unwrap() > stalled.lower_bound.unwrap() + 0.01);
    assert!(further.energy <= stalled.energy);
    assert!(further.lower_bound.unwrap() <= further.energy);
}

#[test]
fn a_cancelled_run_keeps_a_true_bound() {
    let model = frustrated(9, 3, ring(9, &[1, 2, 4]), &mut Draw::new(4));
    let optimum = solve(&BruteForce, &model).energy;
    for solver in both(Decomposition::new(Split::Trees)) {
        let control = &mut Control::new().observer(|progress| match progress.iterations {
            3.. => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        });
        let solution = solver.solve(&model, control).unwrap();
        assert_eq!(solution.stop, Stop::Cancelled);
        assert!(solution.lower_bound.unwrap() <= optimum);
    }
}

#[test]
fn a_bad_tolerance_is_named() {
    let model = frustrated(3, 2, ring(3, &[1]), &mut Draw::new(0));
    let solver = Bundle {
        tolerance: f64::NAN,
        ..Bundle::default()
    };
    let error = solver.solve(&model, &mut Control::new()).unwrap_err();
    assert!(error.to_string().contains("tolerance is NaN"));
}
