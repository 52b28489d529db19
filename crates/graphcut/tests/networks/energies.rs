//! Models on any graph, against brute force.

use graphcut::GraphCut;
use mrf_core::ndarray::{Array2, Array3, ArrayD, Dimension, array};
use mrf_core::testing::{Draw, Family, Promise, check, for_all};
use mrf_core::{
    BruteForce, Control, Factor, LabelCost, Model, Pairwise, ROUNDING_ERROR, Solution, SolveError,
    Solver, Stop,
};

use crate::families::INF;

/// Checks the claims of the cut, which need not prove the optimum of floats that cancel.
#[track_caller]
fn solve(model: &Model) -> Result<Solution, SolveError> {
    let outcome = GraphCut.solve(model, &mut Control::new());
    assert_eq!(GraphCut.check(model).is_ok(), outcome.is_ok());
    let (found, best) = (
        outcome?,
        BruteForce.solve(model, &mut Control::new()).unwrap(),
    );
    assert_eq!(model.energy(&found.labels), Ok(found.energy));
    if best.stop == Stop::Infeasible {
        assert_eq!(found.stop, Stop::Infeasible);
        return Ok(found);
    }
    let slack = if model.is_integer() {
        0.0
    } else {
        ROUNDING_ERROR * best.energy.abs()
    };
    assert!(found.lower_bound.unwrap() <= best.energy + slack);
    assert!(!found.optimal || found.energy <= best.energy + slack);
    assert!(
        found.optimal || !model.is_integer() && found.energy - found.lower_bound.unwrap() < 0.01
    );
    Ok(found)
}

fn edges(variables: usize, draw: &mut Draw) -> Vec<[usize; 2]> {
    (0..draw.among(0..=2 * variables))
        .map(|_| [(); 2].map(|()| draw.among(0..=variables - 1)))
        .collect()
}

#[test]
fn submodular_binary_graphs_are_solved_exactly() {
    let family = Family {
        grids: false,
        graphs: true,
        cases: 1500,
        ..Family::SUBMODULAR_GRIDS
    };
    check(&GraphCut, &family, Promise::Optimum);
}

#[test]
fn any_model_is_solved_exactly_or_refused() {
    for family in [
        Family::ANY,
        Family {
            submodular: true,
            max_labels: 2,
            ..Family::ANY
        },
    ] {
        for_all(
            &Family {
                cases: 2500,
                ..family
            },
            |sample, _| {
                assert!(matches!(
                    solve(&sample.model),
                    Ok(_) | Err(SolveError::Unsupported { .. })
                ));
            },
        );
    }
}

#[test]
fn convex_terms_agree_with_brute_force() {
    let mut proofs = 0;
    for seed in 0..1200 {
        let mut draw = Draw::new(seed);
        let (variables, labels) = (draw.among(1..=5), draw.among(3..=5));
        let unary = Array2::from_shape_simple_fn((variables, labels), || draw.signed_cost());
        let edges = edges(variables, &mut draw);
        let weights = Vec::from_iter(edges.iter().map(|_| draw.cost()));
        // A sum of hinges in the difference of the labels, which may be confined to a band.
        let table = |draw: &mut Draw| {
            let hinges = Vec::from_iter(
                (0..3).map(|_| (draw.among(0..=4) as f64 - 2.0, draw.among(0..=3) as f64)),
            );
            let (band, row) = (draw.pick(&[0, 1, 2, 9, 9]), draw.among(0..=9));
            Array2::from_shape_fn((labels, labels), |(a, b)| {
                match a.abs_diff(b) > band || a == row {
                    true => INF,
                    false => hinges
                        .iter()
                        .map(|(at, slope)| slope * (a as f64 - b as f64 - at).abs())
                        .sum(),
                }
            })
        };
        let kinds = [
            Pairwise::truncated_linear(INF),
            Pairwise::truncated_quadratic(INF),
            Pairwise::table(&table(&mut draw)),
        ];
        let graph =
            Model::graph(&unary, edges.clone(), kinds[draw.among(0..=2)].clone()).weights(&weights);
        let tables = Vec::from_iter(edges.iter().flat_map(|_| table(&mut draw)));
        let graph = if draw.chance(0.3) {
            graph.tables(&tables)
        } else {
            graph
        };
        let top = LabelCost {
            labels: vec![labels as u32 - 1],
            cost: draw.pick(&[0.0, 2.0]),
        };
        let model = graph.build().unwrap().with_subset_costs(vec![top]).unwrap();
        proofs += usize::from(solve(&model).unwrap().stop != Stop::Converged);
    }
    assert!(proofs > 1150, "{proofs}");
}

#[test]
fn higher_order_terms_agree_with_brute_force() {
    for seed in 0..1000 {
        let mut draw = Draw::new(seed);
        let unary = Array3::from_shape_simple_fn((2, 4, 2), || draw.signed_cost());
        let mut factors = Vec::new();
        for _ in 0..3 {
            // A concave function of a weighted count is submodular.
            let (weights, cap) = ([(); 3].map(|()| draw.finite_cost()), draw.finite_cost());
            let flipped = draw.among(0..=1);
            let triple = ArrayD::from_shape_fn(vec![2; 3], |bits| {
                let terms = bits
                    .slice()
                    .iter()
                    .zip(weights)
                    .map(|(bit, weight)| (bit ^ flipped) as f64 * weight);
                terms.sum::<f64>().min(cap)
            });
            let scope = Vec::from_iter((0..draw.among(3..=7)).map(|_| draw.among(0..=7)));
            let unanimous = [(); 2].map(|()| draw.finite_cost());
            let cap = unanimous[0] + unanimous[1] + draw.finite_cost();
            let entries = [0, 1].map(|label| (vec![label; scope.len()], unanimous[label as usize]));
            factors.push(match draw.among(0..=2) {
                0 => Factor::dense(&scope[..3], &triple),
                1 => Factor::sparse(&scope, draw.pick(&[cap, INF]), entries),
                _ => Factor::robust_potts(&scope, &unanimous, cap, draw.pick(&[1.0, 2.0, 4.0])),
            });
        }
        let model = Model::grid(&unary, Pairwise::potts())
            .weight(draw.finite_cost())
            .build()
            .unwrap();
        let model = model
            .with_factors(factors.into_iter().map(Result::unwrap))
            .unwrap();
        solve(&model.with_label_costs(&[draw.cost(), draw.cost()]).unwrap()).unwrap();
    }
}

#[test]
fn the_known_cases_have_their_optima() {
    let optimum = |model: Model| {
        solve(&model)
            .map(|found| (found.labels, found.energy))
            .unwrap()
    };
    let unary = array![[0, 9, 9], [9, 9, 0]];
    let quadratic = Model::graph(&unary, [[0, 1]], Pairwise::truncated_quadratic(INF));
    assert_eq!(optimum(quadratic.build().unwrap()), (vec![0, 2], 4.0));
    let loose = Model::graph(&array![[0, 2], [0, 2], [1, 0]], [], Pairwise::potts())
        .build()
        .unwrap();
    assert_eq!(
        optimum(loose.with_label_costs(&[3.0; 2]).unwrap()),
        (vec![0; 3], 4.0)
    );
}

#[test]
fn a_closure_graph_on_a_grid_has_the_optimum_of_the_grid_cut() {
    let mut draw = Draw::new(3);
    let unary = Array3::from_shape_simple_fn((70, 70, 2), || draw.among(0..=99) as u8);
    let model = Model::grid(&unary, Pairwise::table(&array![[0., INF], [0., 0.]]))
        .build()
        .unwrap();
    let found = GraphCut.solve(&model, &mut Control::new()).unwrap();
    assert_eq!(
        found.labels,
        graphcut::GridCut::new(model)
            .unwrap()
            .solve(&mut Control::new())
            .unwrap()
            .labels
    );
}

#[test]
fn what_is_no_cut_is_named() {
    let grid = |shape, kind| {
        Model::grid(&Array3::<u8>::zeros(shape), kind)
            .build()
            .unwrap()
    };
    let binary = || grid((2, 2, 2), Pairwise::potts());
    let parity = |order| {
        let table = ArrayD::from_shape_fn(vec![2; order], |bits| {
            (bits.slice().iter().sum::<usize>() % 2) as u8
        });
        binary()
            .with_factors([Factor::dense(&[0, 1, 2, 3][..order], &table).unwrap()])
            .unwrap()
    };
    let linear = grid((2, 2, 3), Pairwise::truncated_linear(INF));
    for (model, words) in [
        (
            grid((2, 2, 3), Pairwise::potts()),
            "cell [0, 0] to cell [1, 0] is not submodular",
        ),
        (parity(3), "factor 0 is not submodular"),
        (parity(4), "factor 0 joins more than three"),
        (
            linear.with_label_costs(&[0., 1., 0.]).unwrap(),
            "the label cost of [1]",
        ),
        (
            grid((40, 40, 256), Pairwise::truncated_quadratic(INF)),
            "the limit is 134217728",
        ),
    ] {
        let message = GraphCut
            .solve(&model, &mut Control::new())
            .unwrap_err()
            .to_string();
        assert!(message.contains(words), "{message}");
    }
}
