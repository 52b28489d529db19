//! The cut against brute force, against a plain maximum flow, and against itself after edits.
//!
//! Debug builds also verify flow = cut inside every solve.

use std::collections::VecDeque;

use graphcut::{GraphCut, GridCut};
use mrf_core::ndarray::ArrayD;
use mrf_core::testing::{Draw, Family, Promise, Sample, check, for_all};
use mrf_core::{BruteForce, Control, Label, Model, Pairwise, Solution, Solver};

const SMALL: Family = Family {
    cases: 1500,
    ..Family::SUBMODULAR_GRIDS
};
const MEDIUM: Family = Family {
    max_variables: 600,
    cases: 500,
    ..SMALL
};
/// Large enough to be split among threads.
const LARGE: Family = Family {
    max_variables: 40_000,
    cases: 24,
    ..SMALL
};

fn solve(model: &Model, threads: usize) -> Solution {
    GraphCut
        .solve(model, &mut Control::new().threads(threads))
        .unwrap()
}

#[test]
fn it_keeps_the_promise_of_an_exact_solver() {
    check(&GraphCut, &SMALL, Promise::Optimum);
}

#[test]
fn ties_go_to_label_zero() {
    // The optima form a lattice, so the first in lexicographic order is the least.
    for_all(&SMALL, |Sample { model, .. }, _| {
        let first = BruteForce.solve(&model, &mut Control::new()).unwrap();
        if model.is_integer() && first.energy.abs() < 1e15 {
            assert_eq!(solve(&model, 1).labels, first.labels);
        }
    });
}

/// The least optimal labelling of an integer model, by shortest augmenting paths on an edge list.
fn by_augmenting_paths(sample: &Sample) -> Vec<Label> {
    let exact = |cost: f64| {
        if cost.is_finite() {
            cost as i128
        } else {
            1 << 90
        }
    };
    let mut excess: Vec<i128> = sample
        .unary
        .iter()
        .map(|costs| exact(costs[1]) - exact(costs[0]))
        .collect();
    let (mut arcs_at, mut arcs) = (vec![Vec::new(); excess.len()], Vec::new());
    for pair in &sample.pairs {
        let ([p, q], [a, b, c, d]) = (
            pair.ends,
            [0, 1, 2, 3].map(|entry| exact(pair.table[entry])),
        );
        excess[p] += c - a;
        excess[q] += d - c;
        for (from, to, capacity) in [(p, q, b + c - a - d), (q, p, 0)] {
            arcs_at[from].push(arcs.len());
            arcs.push((to, capacity));
        }
    }
    loop {
        let mut reaches_sink: Vec<bool> = excess.iter().map(|&excess| excess < 0).collect();
        let mut queue: VecDeque<usize> = (0..excess.len())
            .filter(|&node| reaches_sink[node])
            .collect();
        let mut next_arc = vec![None; excess.len()];
        while let Some(node) = queue.pop_front() {
            for &arc in &arcs_at[node] {
                let other: usize = arcs[arc].0;
                if arcs[arc ^ 1].1 > 0 && !std::mem::replace(&mut reaches_sink[other], true) {
                    next_arc[other] = Some(arc ^ 1);
                    queue.push_back(other);
                }
            }
        }
        let starts: Vec<usize> = (0..excess.len())
            .filter(|&node| excess[node] > 0 && reaches_sink[node])
            .collect();
        if starts.is_empty() {
            return reaches_sink.into_iter().map(Label::from).collect();
        }
        for start in starts {
            let path: Vec<usize> =
                std::iter::successors(next_arc[start], |&arc| next_arc[arcs[arc].0]).collect();
            let end = arcs[path[path.len() - 1]].0;
            let amount = path
                .iter()
                .map(|&arc| arcs[arc].1)
                .fold(excess[start].min(-excess[end]), i128::min);
            (excess[start], excess[end]) = (excess[start] - amount, excess[end] + amount);
            for arc in path {
                arcs[arc].1 -= amount;
                arcs[arc ^ 1].1 += amount;
            }
        }
    }
}

#[test]
fn it_agrees_with_plain_augmenting_paths() {
    let compared = std::cell::Cell::new(0);
    for_all(&MEDIUM, |sample, _| {
        let solution = solve(&sample.model, 1);
        let has_finite_diagonals = sample
            .pairs
            .iter()
            .all(|pair| (pair.table[0] + pair.table[pair.table.len() - 1]).is_finite());
        if sample.model.label_count() == 2
            && sample.model.is_integer()
            && solution.energy.abs() < 1e15
            && has_finite_diagonals
        {
            assert_eq!(solution.labels, by_augmenting_paths(&sample));
            compared.set(compared.get() + 1);
        }
    });
    assert!(compared.get() > MEDIUM.cases / 3);
}

#[test]
fn threads_change_nothing() {
    for_all(&LARGE, |Sample { model, .. }, _| {
        let (one, two) = (solve(&model, 1), solve(&model, 2));
        assert_eq!((one.energy, one.stop), (two.energy, two.stop));
        assert!(one.labels == two.labels);
    });
}

#[test]
fn a_volume_of_several_bands_and_tiles_has_the_same_cut_as_without_tiles() {
    let (shape, mut draw) = ([60, 97, 95], Draw::new(0));
    for unit in [1.0, 0.37] {
        let costs = ArrayD::from_shape_fn([&shape[..], &[2]].concat(), |cell| {
            let swell = 3.0 * ((cell[0] + cell[1] + cell[2] + 25 * cell[3]) as f64 / 8.0).sin();
            unit * (swell + 12.0 * draw.fraction()).round()
        });
        let model = Model::grid(&costs, Pairwise::potts()).weight(2.0);
        let model = model.build().unwrap();
        // On two threads, each slab is small enough to be searched at once.
        let (tiled, plain) = (solve(&model, 1), solve(&model, 2));
        assert!(tiled.optimal && tiled.labels == plain.labels);
    }
}

fn edit(cut: &mut GridCut, draw: &mut Draw) {
    let model = cut.model().clone();
    let grid = model.as_grid().unwrap();
    match draw.among(0..=5) {
        0 => {
            let unary = model
                .unary_array()
                .unwrap()
                .mapv(|cost| if draw.chance(0.2) { draw.cost() } else { cost });
            cut.set_model(model.with_unary(&unary).unwrap()).unwrap();
        }
        1 if !model.weights().is_empty() => {
            let direction = draw.among(0..=model.weights().len() - 1);
            let factor = draw.pick(&[1.0, 1.0, 0.25, 1000.0]);
            let weights = ArrayD::from_shape_simple_fn(grid.pair_shape(direction), || {
                factor * draw.finite_cost()
            });
            // A model that was given as tables has no weights to replace.
            if let Ok(model) = model.with_weights(direction, &weights) {
                cut.set_model(model).unwrap();
            }
        }
        _ => {
            let start = draw.among(0..=grid.cell_count() - 1);
            let stroke = draw.pick(&[
                None,
                None,
                Some([0.0, f64::INFINITY]),
                Some([1e6, 0.0]),
                Some([0.5, 0.0]),
            ]);
            let cells = (start..grid.cell_count()).take(draw.among(1..=20));
            let costs = cells.map(|_| stroke.unwrap_or_else(|| [draw.cost(), draw.finite_cost()]));
            let costs: Vec<_> = costs.collect();
            cut.set_unary_run(start, &costs).unwrap();
        }
    }
}

#[test]
fn an_edited_solve_equals_a_fresh_one() {
    for family in [
        Family {
            cases: 300,
            ..MEDIUM
        },
        Family { cases: 6, ..LARGE },
    ] {
        for_all(&family, |Sample { model, .. }, draw| {
            if model.label_count() < 2 || model.variable_count() == 0 {
                return;
            }
            let mut cut = GridCut::new(model).unwrap();
            for _ in 0..8 {
                if draw.chance(0.1) {
                    cut.solve(&mut Control::new().time_limit(std::time::Duration::ZERO))
                        .unwrap();
                }
                let fresh = solve(cut.model(), 1);
                let again = cut.solve(&mut Control::new()).unwrap();
                assert_eq!((again.energy, again.stop), (fresh.energy, fresh.stop));
                assert!(again.energy.is_infinite() || again.labels == fresh.labels);
                edit(&mut cut, draw);
            }
        });
    }
}
