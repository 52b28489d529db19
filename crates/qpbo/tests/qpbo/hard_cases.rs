//! Inputs that other tools answer wrongly.

use std::time::Duration;

use qpbo::mrf_core::ndarray::{Array2, array};
use qpbo::mrf_core::testing::Draw;
use qpbo::mrf_core::{BruteForce, Control, Model, Pairwise, Quadratic, Solution, Solver, Stop};
use qpbo::{Fusion, Qpbo};

use crate::{random_qubo, roof};

const INF: f64 = f64::INFINITY;

fn solve(model: &Model) -> Solution {
    Qpbo::default().solve(model, &mut Control::new()).unwrap()
}

fn potts(unary: &Array2<f64>, edges: &[[usize; 2]], weight: f64) -> Model {
    let graph = Model::graph(unary, edges.iter().copied(), Pairwise::potts());
    graph.weight(weight).build().unwrap()
}

#[test]
fn parallel_terms_merge() {
    let (unary, tables) = (
        array![[0, 1], [0, 0]],
        array![[[0, 5], [5, 0]], [[4, 0], [0, 4]]],
    );
    for edges in [[[0, 1], [0, 1]], [[0, 1], [1, 0]]] {
        let model = Model::graph(&unary, edges, Pairwise::potts())
            .tables(&tables)
            .build()
            .unwrap();
        let partial = roof(&model, false);
        assert_eq!(
            (partial.labels, partial.lower_bound),
            (vec![Some(0); 2], 4.0)
        );
    }
}

#[test]
fn a_frustrated_triangle_stays_undecided() {
    let kind = Pairwise::table(&array![[1, 0], [0, 1]]);
    let model = Model::graph(&Array2::<u8>::zeros((3, 2)), [[0, 1], [1, 2], [0, 2]], kind)
        .build()
        .unwrap();
    let partial = roof(&model, false);
    assert_eq!((partial.undecided(), partial.lower_bound), (3, 0.0));
    let solution = solve(&model);
    assert_eq!((solution.energy, solution.optimal), (1.0, true));
}

#[test]
fn forbidden_labels_beside_huge_weights() {
    let solution = solve(&potts(&array![[0.1, INF], [INF, 0.1]], &[[0, 1]], 1e9));
    assert_eq!(
        (solution.labels, solution.energy, solution.optimal),
        (vec![0, 1], 1000000000.2, true)
    );
    let hopeless = potts(&array![[INF, INF], [0.0, 1.0]], &[[0, 1]], -1.0);
    assert_eq!(
        [solve(&hopeless).stop, roof(&hopeless, false).stop],
        [Stop::Infeasible; 2]
    );
}

#[test]
fn an_odd_cycle_of_hard_terms_is_proved_infeasible() {
    let kind = Pairwise::table(&array![[INF, 0.0], [0.0, INF]]);
    let edges = (0..5).map(|p| [p, (p + 1) % 5]);
    let model = Model::graph(
        &Array2::<u8>::eye(5).slice_move(qpbo::mrf_core::ndarray::s![.., ..2]),
        edges,
        kind,
    )
    .build()
    .unwrap();
    assert_eq!(solve(&model).stop, Stop::Infeasible);
}

#[test]
fn empty_models_loops_and_single_labels() {
    assert!(solve(&potts(&Array2::zeros((0, 2)), &[], 1.0)).optimal);
    assert_eq!(
        solve(&potts(&array![[2.0], [3.0]], &[[0, 1]], 1.0)).energy,
        5.0
    );
    assert_eq!(
        solve(&potts(&array![[2.0, 1.0]], &[[0, 0]], -7.0)).labels,
        [1]
    );
}

#[test]
fn coefficients_of_every_size_are_counted_exactly() {
    let mut draw = Draw::new(6);
    for sizes in [[1.0, 1e10], [1e-9, 1e10], [1e-300, 1e-290], [0.3, 7.0]] {
        for _ in 0..30 {
            let mut entry = |_| {
                let value = draw.pick(&sizes) * (draw.among(0..=18) as f64 - 9.0);
                ([draw.among(0..=9), draw.among(0..=9)], value)
            };
            let model = Quadratic::Qubo.model(10, (0..50).map(&mut entry)).unwrap();
            let optimum = BruteForce
                .solve(&model, &mut Control::new())
                .unwrap()
                .energy;
            let solution = solve(&model);
            assert!((solution.energy - optimum).abs() <= 1e-15 * optimum.abs());
            assert!(solution.lower_bound.unwrap() <= optimum + 1e-15 * optimum.abs());
        }
    }
}

#[test]
fn a_huge_cost_does_not_round_off_the_others() {
    let model = potts(
        &array![[1e300, 0.0], [0.0, 1e-9], [3e-9, 0.0]],
        &[[0, 1], [1, 2]],
        1e-10,
    );
    let partial = roof(&model, false);
    assert_eq!(
        (partial.labels, partial.tolerance),
        (vec![Some(1), Some(0), Some(1)], 0.0)
    );
}

#[test]
fn rounding_is_owned_up_to() {
    let partial = roof(
        &potts(&array![[1.0, 2.0], [0.0, 1e-200]], &[[0, 1]], 1e-100),
        false,
    );
    assert!(partial.tolerance > 0.0 && partial.tolerance < 1e-25);
}

#[test]
fn many_labels_are_refused_by_qpbo_and_taken_by_fusion() {
    let unary = array![[0, 9, 9], [9, 9, 0]];
    let model = Model::graph(&unary, [[0, 1]], Pairwise::truncated_quadratic(INF))
        .build()
        .unwrap();
    let refusal = Qpbo::default()
        .solve(&model, &mut Control::new())
        .unwrap_err();
    assert!(refusal.to_string().contains("variable 0 has 3 labels"));
    let solution = Fusion::default()
        .solve(&model, &mut Control::new())
        .unwrap();
    assert_eq!((solution.labels, solution.energy), (vec![0, 2], 4.0));
}

#[test]
fn a_time_limit_is_used_only_while_the_gap_is_open() {
    let mut draw = Draw::new(7);
    let within = |model: &Model, limit| {
        let mut control = Control::new().time_limit(limit);
        Qpbo::default().solve(model, &mut control).unwrap().stop
    };
    assert_eq!(
        within(&random_qubo(&mut draw, 50, 2, 9.0), Duration::MAX),
        Stop::Optimal
    );
    assert_eq!(
        within(
            &random_qubo(&mut draw, 200, 30, 9.0),
            Duration::from_millis(50)
        ),
        Stop::TimeLimit
    );
}

#[test]
fn large_rewards_do_not_make_small_costs_forbidden() {
    let (unary, tables) = (
        array![[0.0, 1.0], [1.0, 3e17]],
        array![[[0.1, -1e17], [-1e17, 3e17]]],
    );
    let model = Model::graph(&unary, [[0, 1]], Pairwise::potts())
        .tables(&tables)
        .build()
        .unwrap();
    assert_eq!(roof(&model, false).labels, [Some(1), Some(0)]);
    assert_eq!(solve(&model).labels, [1, 0]);
}
