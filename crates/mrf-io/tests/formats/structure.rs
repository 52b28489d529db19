//! Grids and structured pairwise terms are found again in formats that do not state them.

use std::collections::BTreeSet;

use graphcut::GraphCut;
use mrf_io::mrf_core::ndarray::{Array2, ArrayD};
use mrf_io::mrf_core::testing::Draw;
use mrf_io::mrf_core::{Control, Label, Model, Pairwise, Solver, stencil};

use crate::support::Folder;

fn grid(
    shape: &[usize],
    labels: usize,
    kind: Pairwise,
    offsets: &[Vec<isize>],
    periodic: &[usize],
) -> Model {
    let mut draw = Draw::new(1);
    let mut random =
        |shape: Vec<usize>| ArrayD::from_shape_simple_fn(shape, || draw.among(1..=9) as u8);
    let unary = random([shape, &[labels]].concat());
    let mut model = Model::grid(&unary, kind)
        .stencil(offsets, 1.0)
        .periodic(periodic)
        .build()
        .unwrap();
    for direction in 0..offsets.len() {
        let weights = random(model.as_grid().unwrap().pair_shape(direction));
        model = model.with_weights(direction, &weights).unwrap();
    }
    model
}

fn assert_agree(model: &Model, copy: &Model) {
    let mut draw = Draw::new(2);
    for _ in 0..20 {
        let labels =
            (0..model.variable_count()).map(|_| draw.among(0..=model.label_count() - 1) as Label);
        let labels = Vec::from_iter(labels);
        assert_eq!(copy.energy(&labels), model.energy(&labels));
    }
}

#[test]
fn binary_grids_of_any_stencil() {
    let far = vec![vec![0, 1], vec![1, 0], vec![1, 2], vec![2, -1], vec![0, 3]];
    let cases: [(&[usize], _, &[usize]); 10] = [
        (&[40], stencil::axes(1), &[]),
        (&[2, 3], stencil::axes(2), &[]),
        (&[12, 18], stencil::axes(2), &[]),
        (&[31, 4], stencil::touching(2), &[]),
        (&[20, 24], far, &[]),
        (&[4, 6, 8], stencil::axes(3), &[]),
        (&[6, 5, 4], stencil::touching(3), &[]),
        (&[10, 10], stencil::axes(2), &[0, 1]),
        (&[12, 16], stencil::touching(2), &[1]),
        (&[6, 7, 8], stencil::axes(3), &[0, 1, 2]),
    ];
    let folder = Folder::new();
    let cut = |model: &Model| {
        let solution = GraphCut.solve(model, &mut Control::new()).unwrap();
        (solution.labels, solution.energy, solution.optimal)
    };
    for (shape, offsets, periodic) in cases {
        let model = grid(shape, 2, Pairwise::potts(), &offsets, periodic);
        for name in ["m.uai", "m.LG", "m.wcsp", "m.max", "m.qubo"] {
            let copy = folder.round_trip(&model, name).unwrap();
            let found = copy.as_grid().unwrap_or_else(|| panic!("{name} {shape:?}"));
            assert_eq!(found.shape(), shape, "{name}");
            assert_eq!(found.periodic(), model.as_grid().unwrap().periodic());
            assert_eq!(
                BTreeSet::from_iter(found.offsets()),
                BTreeSet::from_iter(&offsets)
            );
            assert!(copy.pairwise().shared_cost(0, 0).is_some() && copy.is_integer());
            assert_eq!(cut(&copy), cut(&model), "{name}");
            assert_agree(&model, &copy);
        }
    }
}

#[test]
fn directed_float_grids_reach_the_cut() {
    let (folder, mut draw) = (Folder::new(), Draw::new(5));
    let mut random = |shape: &[usize]| ArrayD::from_shape_simple_fn(shape, || draw.fraction());
    let (unary, directed) = (
        random(&[9, 14, 2]),
        Array2::from_shape_fn((2, 2), |at| f64::from(at == (0, 1))),
    );
    let weights = [[1, 0], [-1, 0], [0, 1], [0, -1]].map(|step: [isize; 2]| {
        (
            step,
            random(&[9 - step[0].unsigned_abs(), 14 - step[1].unsigned_abs()]) / 4.0,
        )
    });
    let grid = Model::grid(&unary, Pairwise::table(&directed));
    let grid = weights.iter().fold(grid, |grid, (offset, weights)| {
        grid.offset_weights(offset, weights)
    });
    let model = grid.build().unwrap();
    let best = GraphCut.solve(&model, &mut Control::new()).unwrap();
    for name in ["m.uai", "m.LG", "m.max", "m.qubo"] {
        let copy = folder.round_trip(&model, name).unwrap();
        assert_eq!(copy.shape(), [9, 14]);
        let solution = GraphCut.solve(&copy, &mut Control::new()).unwrap();
        assert_eq!(solution.labels, best.labels, "{name}");
        assert!(solution.optimal && (solution.energy - best.energy).abs() < 1e-10);
    }
}

#[test]
fn structured_kinds_and_shared_tables() {
    let table = Array2::from_shape_fn((5, 5), |(a, b)| (3 * a + b * b) as f64);
    let folder = Folder::new();
    for kind in [
        Pairwise::potts(),
        Pairwise::truncated_linear(3.0),
        Pairwise::truncated_quadratic(7.0),
        Pairwise::table(&table),
    ] {
        let model = grid(&[7, 9], 5, kind, &stencil::axes(2), &[]);
        for name in ["m.uai", "m.LG", "m.wcsp"] {
            let copy = folder.round_trip(&model, name).unwrap();
            assert_eq!(copy.topology(), model.topology());
            assert_eq!(
                format!("{:?}", copy.pairwise()),
                format!("{:?}", model.pairwise())
            );
            assert_agree(&model, &copy);
        }
    }
}

#[test]
fn edges_may_be_shuffled_turned_repeated_and_missing() {
    let (width, height, mut draw) = (15, 22, Draw::new(3));
    let unary = Array2::<u8>::zeros((width * height, 3));
    let mut edges = Vec::new();
    grid(
        &[height, width],
        3,
        Pairwise::potts(),
        &stencil::touching(2),
        &[],
    )
    .for_each_edge(|edge| {
        for _ in 0..draw.pick(&[0, 1, 1, 2]) {
            let ends = draw.pick(&[[edge.first, edge.second], [edge.second, edge.first]]);
            edges.insert(draw.among(0..=edges.len()), ends);
        }
    });
    let tables = ArrayD::from_shape_simple_fn(vec![edges.len(), 3, 3], || draw.among(0..=9) as u8);
    let directed = Pairwise::table(&Array2::from_shape_fn((3, 3), |(a, b)| (a * a + b) as f64));
    let graph = |kind| Model::graph(&unary, edges.clone(), kind);
    for model in [
        graph(Pairwise::potts()),
        graph(directed),
        graph(Pairwise::potts()).tables(&tables),
    ] {
        let model = model.build().unwrap();
        let found = model.clone().recognise_grid().unwrap();
        assert_eq!(found.shape(), [height, width]);
        assert_agree(&model, &found);
    }
}

#[test]
fn dense_and_random_graphs_are_no_grids() {
    let mut draw = Draw::new(4);
    for count in [12, 60, 400] {
        let all = (0..count).flat_map(|a| (0..a).map(move |b| [a, b]));
        for share in [1.0, 4.0 / count as f64] {
            let edges = Vec::from_iter(all.clone().filter(|_| draw.chance(share)));
            let unary = Array2::<u8>::zeros((count, 2));
            let model = Model::graph(&unary, edges, Pairwise::potts())
                .build()
                .unwrap();
            assert!(
                model.recognise_grid().unwrap().as_grid().is_none(),
                "{count} {share}"
            );
        }
    }
}
