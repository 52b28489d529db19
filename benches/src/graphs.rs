//! Seeded problems on graphs that are not grids.

use std::collections::BTreeSet;

use fastrand::Rng;
use mrfopt::ndarray::{Array1, Array2, ArrayD};

use crate::grids::{Regions, noisy_cost, within};
use crate::problem::{potts, table};
use crate::{Cost, Edges, Problem};

pub(crate) fn weighted<T: Cost>(
    ends: impl IntoIterator<Item = [u32; 2]>,
    mut weight: impl FnMut() -> f64,
) -> Edges<T> {
    let ends = Array2::from(Vec::from_iter(ends));
    let weights = Array1::from_shape_simple_fn(ends.nrows(), || T::nearest(weight()));
    Edges::Graph(ends, weights)
}

/// From 0 to `highest`.
fn uniform<T: Cost>(shape: &[usize], highest: f64, random: &mut Rng) -> ArrayD<T> {
    ArrayD::from_shape_simple_fn(shape, || T::nearest(highest * random.f64()))
}

/// Distinct pairs, `degree` of them at a variable on average, or else all pairs.
pub(crate) fn random_pairs(
    variables: usize,
    degree: usize,
    random: &mut Rng,
) -> BTreeSet<[u32; 2]> {
    let mut pairs = BTreeSet::new();
    while pairs.len() < variables * degree.min(variables - 1) / 2 {
        let [a, b] = [(); 2].map(|()| random.u32(..variables as u32));
        if a != b {
            pairs.insert([a.min(b), a.max(b)]);
        }
    }
    pairs
}

/// Random points of a square, each joined to its nearest among those of the nine cells around it.
pub(crate) fn nearest<T: Cost>(variables: usize, labels: usize, random: &mut Rng) -> Problem<T> {
    const NEIGHBOURS: usize = 6;
    let points = Vec::from_iter((0..variables).map(|_| [random.f64(), random.f64()]));
    let side = (variables / NEIGHBOURS).isqrt().max(1);
    let cell = |point: usize| points[point].map(|at| (at * side as f64) as usize);
    let mut cells = Array2::from_elem((side, side), Vec::new());
    (0..variables).for_each(|point| cells[cell(point)].push(point));

    let mut pairs = Vec::new();
    for (point, [x, y]) in points.iter().enumerate() {
        let [rows, columns] = cell(point).map(|at| at.saturating_sub(1)..side.min(at + 2));
        let around = rows.flat_map(|row| columns.clone().map(move |column| [row, column]));
        let mut others = Vec::from_iter(
            around
                .flat_map(|cell| &cells[cell])
                .filter(|&&other| other != point),
        );
        let distance =
            |other: usize| (points[other][0] - x).powi(2) + (points[other][1] - y).powi(2);
        others.sort_by(|&&a, &&b| distance(a).total_cmp(&distance(b)));
        let pair = |&other: &usize| [point.min(other) as u32, point.max(other) as u32];
        pairs.extend(others.into_iter().take(NEIGHBOURS).map(pair));
    }

    pairs.sort_unstable();
    pairs.dedup();

    let regions = Regions::new(2, labels, random);
    let truth = Vec::from_iter(points.iter().map(|point| regions.label(|axis| point[axis])));
    let unary = Array2::from_shape_fn((variables, labels), |(point, label)| {
        noisy_cost(truth[point] == label, random)
    });
    Problem {
        unary: unary.into_dyn(),
        pairwise: potts(labels),
        edges: weighted(pairs, || 14.0 + within(8.0, random)),
    }
}

/// Each variable is joined to a random earlier one.
pub(crate) fn tree<T: Cost>(variables: usize, labels: usize, random: &mut Rng) -> Problem<T> {
    let ends = Vec::from_iter((1..variables as u32).map(|child| [random.u32(..child), child]));
    Problem {
        unary: uniform(&[variables, labels], 100.0, random),
        pairwise: table(labels, |a, b| a.abs_diff(b).pow(2).min(16)),
        edges: weighted(ends, || 5.0 + within(4.0, random)),
    }
}

pub(crate) fn qubo<T: Cost>(variables: usize, degree: usize, random: &mut Rng) -> Problem<T> {
    let unary = Array2::from_shape_fn((variables, 2), |(_, label)| {
        T::nearest(label as f64 * within(100.0, random))
    });
    Problem {
        unary: unary.into_dyn(),
        pairwise: table(2, |a, b| a * b),
        edges: weighted(random_pairs(variables, degree, random), || {
            within(200.0, random)
        }),
    }
}

pub(crate) fn tables<T: Cost>(
    variables: usize,
    labels: usize,
    degree: usize,
    random: &mut Rng,
) -> Problem<T> {
    let pairs = random_pairs(variables, degree, random);
    Problem {
        unary: uniform(&[variables, labels], 20.0, random),
        pairwise: uniform(&[pairs.len(), labels, labels], 20.0, random),
        edges: weighted(pairs, || 1.0),
    }
}
