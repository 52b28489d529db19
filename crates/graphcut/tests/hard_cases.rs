//! Inputs on which cuts are known to go wrong, hang or abort.

use std::ops::ControlFlow;

use graphcut::{GraphCut, GridCut};
use mrf_core::ndarray::{Array2, Array3, array};
use mrf_core::testing::Draw;
use mrf_core::{Control, GridBuilder, Model, Pairwise, Solution, Solver, Stop};

const INF: f64 = f64::INFINITY;

fn solve(grid: GridBuilder<'_>) -> Solution {
    GraphCut
        .solve(&grid.build().unwrap(), &mut Control::new())
        .unwrap()
}

fn chain(unary: Array2<f64>, weights: &[f64]) -> (Vec<u32>, f64, Stop) {
    let solution = solve(Model::grid(&unary, Pairwise::potts()).axis_weights(0, weights));
    (solution.labels, solution.energy, solution.stop)
}

#[test]
fn small_chains_have_their_known_optima() {
    let optimal = |labels: &[u32], energy| (labels.to_vec(), energy, Stop::Optimal);
    assert_eq!(
        chain(array![[9., 1.], [1., 9.], [9., 1.]], &[1., 1.]),
        optimal(&[1, 0, 1], 5.0)
    );
    assert_eq!(
        chain(array![[INF, 1.], [9., 1.]], &[1.]),
        optimal(&[1, 1], 2.0)
    );
    assert_eq!(
        chain(array![[0.1, INF], [INF, 0.1]], &[1e9]),
        optimal(&[0, 1], 1000000000.2)
    );
    assert_eq!(
        chain(array![[0., 1e-9], [2e-9, 0.], [0., 1e10]], &[1e10, 0.]),
        optimal(&[1, 1, 0], 1e-9)
    );
    assert_eq!(
        chain(array![[1e10, 0.], [1e-9, 0.], [0., 1e10]], &[1e9, 1e9]).0,
        [1, 1, 0]
    );
}

#[test]
fn any_huge_number_serves_as_infinity() {
    for huge in [1e15, 1e30, 1e100, f64::MAX, INF] {
        for unit in [1.0, 0.1, 1e-200] {
            let unary = array![[0., huge], [3., 0.], [0., 1.], [0., 0.], [huge, 0.]]
                .mapv(|c| if c == huge { c } else { c * unit });
            let (labels, energy, stop) = chain(unary, &[huge, 3.0 * unit, unit, huge]);
            assert_eq!(
                (labels, stop),
                (vec![0, 0, 0, 1, 1], Stop::Optimal),
                "{huge} beside {unit}"
            );
            assert_eq!(energy, 3.0 * unit + unit);
        }
    }
}

#[test]
fn huge_table_entries_do_not_hide_small_costs() {
    for (unary, table, labels, energy) in [
        (
            array![[0., 0.], [1., 0.]],
            array![[1e20, 1e20], [0., 5.5]],
            [1, 0],
            1.0,
        ),
        (
            array![[0., 0.], [1e-9, 0.]],
            array![[1e10, 1e10], [0., 5e-9]],
            [1, 0],
            1e-9,
        ),
        (
            array![[1e-8, 0.], [0., 2e9]],
            array![[0., -1e9], [0., -1e9]],
            [1, 0],
            0.0,
        ),
        (
            array![[0., 0.3], [0., 0.2]],
            array![[0., 0.], [0., -0.1]],
            [0, 0],
            0.0,
        ),
        (
            array![[0., 0.], [0., 0.]],
            array![[0.1, 0.2], [0.3, 0.4]],
            [0, 0],
            0.1,
        ),
    ] {
        let solution = solve(Model::grid(&unary, Pairwise::table(&table)));
        assert_eq!(
            (solution.labels, solution.energy, solution.optimal),
            (labels.to_vec(), energy, true)
        );
        assert!(solution.lower_bound.unwrap() <= energy);
    }
}

#[test]
fn an_interrupted_solve_cuts_no_infinite_edge_and_loses_no_ground() {
    let no_time = || Control::new().time_limit(std::time::Duration::ZERO);
    let mut draw = Draw::new(2);
    let unary = Array3::from_shape_simple_fn((40, 40, 2), || draw.among(0..=99) as u8);
    let model = Model::grid(&unary, Pairwise::table(&array![[0., INF], [1., 0.]]))
        .build()
        .unwrap();
    assert!(
        GraphCut
            .solve(&model, &mut no_time())
            .unwrap()
            .energy
            .is_finite()
    );

    let mut cut = GridCut::new(model.clone()).unwrap();
    let optimum = cut.solve(&mut Control::new()).unwrap().energy;
    cut.set_model(model).unwrap();
    assert_eq!(cut.solve(&mut no_time()).unwrap().energy, optimum);
}

#[test]
fn contradictions_are_proved_infeasible() {
    for (_, energy, stop) in [
        chain(array![[0., INF], [5., 0.], [INF, 0.]], &[INF, INF]),
        chain(array![[0., 1.], [INF, INF]], &[1.]),
    ] {
        assert_eq!((energy, stop), (INF, Stop::Infeasible));
    }
}

#[test]
fn directed_weights_are_paid_one_way_only() {
    let unary = array![[0, 9], [0, 0], [9, 0]];
    let leaving_zero = Pairwise::table(&array![[0, 1], [0, 0]]);
    let solution = solve(
        Model::grid(&unary, leaving_zero)
            .offset_weights(&[1], &[3, 5])
            .offset_weights(&[-1], &[7, 1]),
    );
    assert_eq!((solution.labels, solution.energy), (vec![0, 1, 1], 3.0));
}

#[test]
fn a_very_long_path_takes_linear_time() {
    let len = 300_000;
    let mut unary = Array2::<i32>::zeros((len, 2));
    (unary[[0, 1]], unary[[len - 1, 0]]) = (1000, 1000);
    let mut weights = vec![100; len - 1];
    weights[10] = 7;
    let solution = solve(Model::grid(&unary, Pairwise::potts()).axis_weights(0, &weights));
    assert_eq!(
        (
            solution.energy,
            solution.labels.iter().position(|&label| label == 1)
        ),
        (7.0, Some(11))
    );
}

#[test]
fn what_cannot_be_cut_is_named() {
    let unary = Array3::<u8>::zeros((3, 4, 2));
    let mut weights = Array2::<i32>::ones((3, 3));
    weights[[2, 1]] = -1;
    let grid = || Model::grid(&unary, Pairwise::potts());
    for (model, words) in [
        (
            grid().axis_weights(1, &weights).build(),
            "the edge from cell [2, 1] to cell [2, 2] is not submodular",
        ),
        (
            Model::grid(&unary, Pairwise::table(&array![[INF, 0.], [0., 0.]])).build(),
            "not submodular",
        ),
        (
            Model::grid(&Array2::<u8>::zeros((3, 5)), Pairwise::potts()).build(),
            "it has 5 labels",
        ),
        (
            grid().build().unwrap().with_label_costs(&[1.0, 1.0]),
            "label costs",
        ),
        (
            Model::graph(&array![[0, 1]], [], Pairwise::potts()).build(),
            "not a grid",
        ),
    ] {
        let message = GridCut::new(model.unwrap()).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_cancelled_solve_gives_a_valid_bound_and_can_be_resumed() {
    let mut draw = Draw::new(1);
    let unary = Array3::from_shape_simple_fn((200, 300, 2), || draw.fraction());
    let model = Model::grid(&unary, Pairwise::potts())
        .weight(0.4)
        .build()
        .unwrap();
    let optimum = GraphCut.solve(&model, &mut Control::new()).unwrap();

    let mut cut = GridCut::new(model.clone()).unwrap();
    let stopped = cut
        .solve(&mut Control::new().time_limit(std::time::Duration::ZERO))
        .unwrap();
    assert_eq!((stopped.stop, stopped.optimal), (Stop::TimeLimit, false));
    assert_eq!(model.energy(&stopped.labels), Ok(stopped.energy));
    assert!(stopped.lower_bound.unwrap() <= optimum.energy && optimum.energy < stopped.energy);

    let cancelled = cut
        .solve(&mut Control::new().observer(|_| ControlFlow::Break(())))
        .unwrap();
    assert!(cancelled.lower_bound.unwrap() <= optimum.energy);
    assert_eq!(
        cut.solve(&mut Control::new()).unwrap().labels,
        optimum.labels
    );
}

#[test]
fn many_specks_that_round_to_nothing_outweigh_one_strong_cell() {
    // On one thread, so long a chain gets no sweeps, which would spread the strong cell's excess.
    const CELLS: usize = 60_000;
    for (speck, specks_win) in [(5e-5, false), (1e-4, true)] {
        for strong in 0..2 {
            let mut unary = Array2::zeros((CELLS, 2));
            unary.column_mut(strong).fill(speck);
            unary[[0, 1 - strong]] = 4.0;
            let model = Model::grid(&unary, Pairwise::potts())
                .weight(500.0)
                .build()
                .unwrap();
            let labels = GraphCut
                .solve(&model, &mut Control::new().threads(1))
                .unwrap()
                .labels;
            let winner = if specks_win { 1 - strong } else { strong };
            assert!(labels.iter().all(|&label| label as usize == winner));
        }
    }
}

#[test]
fn flow_across_the_whole_grid_gives_the_same_cut_by_either_route() {
    let (side, mut draw) = (260, mrf_core::testing::Draw::new(0));
    let unary = mrf_core::ndarray::Array3::from_shape_fn((side, side, 2), |(_, column, label)| {
        if column == [side - 1, 0][label] {
            1e9
        } else {
            0.0
        }
    });
    let mut weights = |shape| {
        mrf_core::ndarray::Array2::from_shape_simple_fn(shape, || draw.among(1..=1000) as f64)
    };
    let (down, across) = (weights((side - 1, side)), weights((side, side - 1)));
    let model = Model::grid(&unary, Pairwise::potts())
        .axis_weights(0, &down)
        .axis_weights(1, &across)
        .build()
        .unwrap();
    // One solve gives way to the network cut, and a kept flow never does.
    let once = GraphCut.solve(&model, &mut Control::new()).unwrap();
    let mut kept = graphcut::GridCut::new(model).unwrap();
    assert!(once.optimal && once.labels == kept.solve(&mut Control::new()).unwrap().labels);
}

#[test]
fn the_changes_of_each_solve_bring_a_copy_up_to_date() {
    let mut draw = mrf_core::testing::Draw::new(0);
    let unary =
        mrf_core::ndarray::Array3::from_shape_simple_fn((90, 101, 2), || draw.among(0..=9) as f64);
    let model = Model::grid(&unary, Pairwise::potts())
        .weight(3.0)
        .build()
        .unwrap();
    let (mut cut, mut copy) = (graphcut::GridCut::new(model).unwrap(), vec![7; 90 * 101]);
    let mut copied = 0;
    for round in 0..40 {
        cut.set_unary(
            draw.among(0..=copy.len() - 1),
            draw.pick(&[[0.0, 99.0], [99.0, 0.0]]),
        )
        .unwrap();
        let limit = (round % 10 == 5).then_some(std::time::Duration::ZERO);
        let labels = cut
            .solve(&mut Control::new().maybe(Control::time_limit, limit))
            .unwrap()
            .labels
            .clone();
        for (start, part) in cut.changes() {
            copy[start..][..part.len()].copy_from_slice(part);
            copied += part.len();
        }
        assert!(copy == labels);
    }
    assert!(copied < 20 * copy.len());
}
