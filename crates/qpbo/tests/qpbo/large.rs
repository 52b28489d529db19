//! Models large enough for the sweeps, the strides and the pseudoflow, against the cut of their
//! doubled graph.

use graphcut::GraphCut;
use qpbo::Qpbo;
use qpbo::mrf_core::ndarray::{Array2, Array3};
use qpbo::mrf_core::testing::Draw;
use qpbo::mrf_core::{Control, Model, Pairwise, Quadratic, Solver};

use crate::{random_qubo, roof};

/// The roof dual of a model with Potts terms: half the optimum of its submodular double.
fn doubled_optimum(model: &Model) -> f64 {
    let count = model.variable_count();
    let unary = Array2::from_shape_fn((2 * count, 2), |(node, label)| {
        model.unary_cost(node / 2, (label ^ node & 1) as u32)
    });
    let (mut edges, mut weights, mut rewards) = (Vec::new(), Vec::new(), 0.0);
    model.for_each_edge(|edge| {
        let crosses = usize::from(edge.weight < 0.0);
        edges
            .extend([0, 1].map(|copy| [2 * edge.first + copy, 2 * edge.second + (copy ^ crosses)]));
        weights.extend([edge.weight.abs(); 2]);
        rewards += edge.weight.min(0.0);
    });
    let double = Model::graph(&unary, edges, Pairwise::potts())
        .weights(&weights)
        .build()
        .unwrap();
    GraphCut.solve(&double, &mut Control::new()).unwrap().energy / 2.0 + rewards
}

/// A grid in which this share of the weights is negative, and all costs are multiples of `unit`.
fn grid(draw: &mut Draw, negative: f64, unit: f64) -> Model {
    let unary = Array3::from_shape_simple_fn((40, 50, 2), || unit * draw.among(0..=24) as f64);
    let offsets: [[isize; 2]; 3] = [[0, 1], [1, 0], [1, -2]];
    let weights = offsets.map(|[y, x]| {
        Array2::from_shape_simple_fn((40 - y.unsigned_abs(), 50 - x.unsigned_abs()), || {
            unit * draw.among(0..=6) as f64 * if draw.chance(negative) { -1.0 } else { 1.0 }
        })
    });
    let directions = offsets.iter().zip(&weights);
    let grid = directions.fold(
        Model::grid(&unary, Pairwise::potts()),
        |grid, (offset, weights)| grid.offset_weights(offset, weights),
    );
    grid.build().unwrap()
}

/// The same energy as a graph, with the variables in another order.
fn scrambled(model: &Model) -> Model {
    let count = model.variable_count();
    let place = |variable: usize| variable * 997 % count;
    let (mut unary, mut edges, mut weights) = (Array2::zeros((count, 2)), Vec::new(), Vec::new());
    for (variable, label) in (0..count).flat_map(|variable| [(variable, 0), (variable, 1)]) {
        unary[[place(variable), label]] = model.unary_cost(variable, label as u32);
    }
    model.for_each_edge(|edge| {
        edges.push([edge.first, edge.second].map(place));
        weights.push(edge.weight);
    });
    Model::graph(&unary, edges, Pairwise::potts())
        .weights(&weights)
        .build()
        .unwrap()
}

#[test]
fn every_layout_and_width_reaches_the_roof_dual() {
    let mut draw = Draw::new(8);
    for negative in [0.0, 0.03, 0.5, 1.0] {
        for unit in [1.0, 1e9, 1.0 / 3.0] {
            let model = grid(&mut draw, negative, unit);
            let expected = doubled_optimum(&model);
            let [strided, listed] = [&model, &scrambled(&model)].map(|model| roof(model, false));
            assert!((strided.lower_bound - expected).abs() <= 1e-13 * expected.abs());
            assert_eq!(strided.lower_bound, listed.lower_bound);
            assert_eq!(strided.undecided(), listed.undecided());
            let rest = strided.reduce(&model).unwrap();
            let again = roof(rest.model(), false).lower_bound;
            assert!((again - expected).abs() <= 1e-12 * expected.abs());
        }
    }
}

#[test]
fn a_submodular_model_gets_the_labels_of_the_cut() {
    let model = grid(&mut Draw::new(9), 0.0, 1.0);
    let cut = GraphCut.solve(&model, &mut Control::new()).unwrap();
    assert_eq!(
        roof(&model, false).labels,
        Vec::from_iter(cut.labels.into_iter().map(Some))
    );
}

#[test]
fn a_model_that_flips_make_submodular_is_solved() {
    let mut draw = Draw::new(10);
    let unary = Array3::from_shape_simple_fn((30, 40, 2), || draw.among(0..=9) as u8);
    let model = Model::grid(&unary, Pairwise::potts())
        .weight(-4.0)
        .build()
        .unwrap();
    let labels = Vec::from_iter(roof(&model, false).labels.into_iter().flatten());
    assert_eq!(model.energy(&labels).unwrap(), doubled_optimum(&model));
}

#[test]
fn hubs_reach_the_roof_dual() {
    let mut draw = Draw::new(11);
    let unary = Array2::from_shape_simple_fn((5000, 2), || draw.among(0..=9) as u8);
    let edges = Vec::from_iter((2..5000).flat_map(|leaf| [[0, leaf], [leaf, 1]]));
    for lowest in [0.0, -1.0, -5.0] {
        let weights = Vec::from_iter(edges.iter().map(|_| draw.among(0..=10) as f64 + lowest));
        let model = Model::graph(&unary, edges.clone(), Pairwise::potts())
            .weights(&weights)
            .build()
            .unwrap();
        assert_eq!(roof(&model, false).lower_bound, doubled_optimum(&model));
    }
}

#[test]
fn the_search_is_the_same_on_any_threads() {
    let model = random_qubo(&mut Draw::new(12), 600, 12, 9.0);
    let [one, two] = [1, 2].map(|threads| {
        let mut control = Control::new().threads(threads).max_iterations(10).seed(3);
        Qpbo::default().solve(&model, &mut control).unwrap()
    });
    assert_eq!((one.labels, one.lower_bound), (two.labels, two.lower_bound));
}

/// A torus of frustrated squares, in each of which the hidden labels break only a lightest edge.
#[test]
fn the_search_finds_a_planted_optimum() {
    let (mut draw, side) = (Draw::new(13), 40);
    let hidden = Vec::from_iter((0..side * side).map(|_| u32::from(draw.chance(0.5))));
    let mut entries = Vec::new();
    for (y, x) in (0..side).flat_map(|y| (y % 2..side).step_by(2).map(move |x| (y, x))) {
        let corners = [(0, 0), (0, 1), (1, 1), (1, 0)]
            .map(|(down, across)| (y + down) % side * side + (x + across) % side);
        let broken = draw.among(0..=3);
        for edge in 0..4 {
            let ends = [corners[edge], corners[(edge + 1) % 4]];
            let weight = if edge == broken {
                -1.0
            } else {
                draw.among(1..=2) as f64
            };
            entries.push((
                ends,
                if hidden[ends[0]] == hidden[ends[1]] {
                    -weight
                } else {
                    weight
                },
            ));
        }
    }
    let model = Quadratic::MaxCut.model(side * side, entries).unwrap();
    let optimum = model.energy(&hidden).unwrap();
    let solution = Qpbo::default()
        .solve(&model, &mut Control::new().target(optimum))
        .unwrap();
    assert_eq!(solution.energy, optimum);
}
