//! Discrete relaxation, sparse matrices, models and estimates.

use fastrand::Rng;
use relax::mrf_core::ndarray::{Array2, ArrayD, array};
use relax::mrf_core::sprs::{CsMat, kronecker_product};
use relax::mrf_core::{Control, Factor, Model, Pairwise, coordinates};
use relax::{Cooccurrence, Edges, Relaxation, World};

use crate::reference::{assert_near, cases, flat, random};

#[test]
fn pruning_leaves_the_largest_consistent_sets() {
    let (mut rng, mut partly_pruned) = (Rng::with_seed(0), 0);
    for case in cases(&[3, 5], 30) {
        for threshold in [0.12_f32, 0.3, 0.6] {
            let allowed = case.start.mapv(|_| rng.f32() < 0.85);
            let mut expected = Vec::from_iter(allowed.iter().copied());
            for at in (0..expected.len()).cycle().take(expected.len() * 40) {
                let is_possible = |other: usize, arity| {
                    expected[other]
                        && (other == at || other / case.labels != at / case.labels || arity > 1)
                };
                let holds = |(others, value): &(Vec<usize>, f64)| {
                    *value as f32 > threshold
                        && others.iter().all(|&other| is_possible(other, others.len()))
                };
                expected[at] &= case.neighbours[at]
                    .iter()
                    .all(|neighbour| neighbour.iter().any(holds));
            }
            let left = case
                .world
                .prune(allowed.view(), threshold, &mut Control::new())
                .unwrap();
            assert_eq!(left.as_slice().unwrap(), expected);
            partly_pruned += usize::from(left != allowed && expected.contains(&true));
        }
    }
    assert!(partly_pruned > 10);
}

#[test]
fn labels_that_are_not_allowed_stay_at_zero() {
    for labels in [2, 3] {
        let start =
            Array2::from_shape_fn((3, labels), |(_, label)| if label == 0 { 0.9 } else { 0.1 });
        let allowed = Array2::from_shape_fn((3, labels), |place| place != (1, 0)).into_dyn();
        let world = World::grid(&[3], &Array2::<f32>::eye(labels))
            .unwrap()
            .allowing(allowed.view())
            .unwrap();
        let found = Relaxation::default()
            .run(&world, &start, &mut Control::new())
            .unwrap();
        assert!(found.probabilities[[1, 0]] == 0.0 && found.iterations() > 0);
    }
}

#[test]
fn a_matrix_of_full_blocks_is_the_graph_of_those_tables() {
    let rng = &mut Rng::with_seed(0);
    let (table, start) = (
        random(&[3, 3], rng).mapv(|value| value as f32),
        random(&[3, 3], rng),
    );
    let block = CsMat::csr_from_dense(table.view().into_dimensionality().unwrap(), 0.0);
    for last in [1.0, 0.5] {
        let adjacency = CsMat::new(
            (3, 3),
            vec![0, 2, 3, 3],
            vec![1, 2, 0],
            vec![1.0, 1.0, last],
        );
        let sparse = World::from_sprs(
            &[3],
            3,
            kronecker_product(adjacency.view(), block.view()).view(),
        )
        .unwrap();
        let tables = ArrayD::from_shape_fn(vec![3, 3, 3], |at| {
            table[[at[1], at[2]]] * adjacency.data()[at[0]]
        });
        let graph = World::graph(3, Edges::Directed(&[[0, 1], [0, 2], [1, 0]]), &tables).unwrap();
        assert_near(
            &flat(&sparse.support(&start).unwrap()),
            &flat(&graph.support(&start).unwrap()),
            1e-6,
        );
    }
}

#[test]
fn a_model_comes_back_with_the_same_energies() {
    let rng = &mut Rng::with_seed(0);
    let (mut unary, table, triple) = (
        random(&[2, 2, 3], rng) * 5.0,
        random(&[3, 3], rng),
        random(&[3; 3], rng),
    );
    unary[[0, 1, 2]] = f64::INFINITY;
    for kind in [
        Pairwise::potts(),
        Pairwise::table(&table.into_dimensionality().unwrap()),
    ] {
        let model = Model::grid(&unary, kind).weight(2.0).build().unwrap();
        let model = model
            .with_factors([
                Factor::dense(&[3, 0, 1], &triple).unwrap(),
                Factor::dense(&[2], &[1, 0, 2]).unwrap(),
            ])
            .unwrap();
        let (world, start) = World::from_model(&model, 1.0).unwrap();
        let back = world.to_model(&start).unwrap();
        let constant = back.energy(&[0; 4]).unwrap() - model.energy(&[0; 4]).unwrap();
        for number in 0..81 {
            let labels = Vec::from_iter(
                coordinates(&[3; 4], number)
                    .iter()
                    .map(|&label| label as u32),
            );
            let [found, expected] = [
                back.energy(&labels).unwrap() - constant,
                model.energy(&labels).unwrap(),
            ];
            assert!(
                found == expected || (found - expected).abs() < 1e-4,
                "{found} for {expected}"
            );
        }
    }
}

#[test]
fn estimates_follow_the_counts() {
    let (mut grid, mut graph) = (Cooccurrence::new(3).unwrap(), Cooccurrence::new(3).unwrap());
    grid.add_grid(
        array![[0, 1], [0, 1]].into_dyn().view(),
        &[vec![0, 1], vec![0, -1], vec![5, 0]],
    )
    .unwrap();
    graph
        .add_graph(&[0, 1, 0, 1], Edges::Mutual(&[[0, 1], [2, 3]]))
        .unwrap();
    assert_eq!(grid, graph);
    assert_eq!(
        grid.correlation(),
        array![[-1.0, 1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 0.0, 0.0]]
    );
    assert_eq!(grid.conditional().column(0), array![0.2, 0.6, 0.2]);
    let (balanced, same) = (grid.balanced().into_dyn(), (0.2 + 0.2 + 1.0 / 3.0) / 3.0);
    let others = [0.75, 0.25, 0.5].map(|share| share * (1.0 - same));
    let [most, least, half] = others;
    assert_near(
        &flat(&balanced),
        &[same, most, half, most, same, half, least, least, same],
        1e-6,
    );
}
