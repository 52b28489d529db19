//! Seeded problems on grids.

use fastrand::Rng;
use mrfopt::ndarray::{Array2, Array3, ArrayD, Dimension};
use mrfopt::stencil;

use crate::problem::{potts, table};
use crate::{Cost, Edges, Problem};

/// Uniform between `-limit` and `limit`.
pub(crate) fn within(limit: f64, random: &mut Rng) -> f64 {
    limit * (2.0 * random.f64() - 1.0)
}

/// A partition of the unit cube: each place has the label of its nearest site.
pub(crate) struct Regions(Vec<(Vec<f64>, usize)>);

impl Regions {
    pub(crate) fn new(axes: usize, labels: usize, random: &mut Rng) -> Self {
        const SITES: usize = 24;
        let site = |site: usize| {
            let place = (0..axes).map(|_| random.f64()).collect();
            (place, site * labels / SITES)
        };
        Self((0..SITES).map(site).collect())
    }

    pub(crate) fn label(&self, place: impl Fn(usize) -> f64) -> usize {
        let distances = self.0.iter().map(|(site, label)| {
            let squares = site
                .iter()
                .enumerate()
                .map(|(axis, at)| (at - place(axis)).powi(2));
            (squares.sum::<f64>(), *label)
        });
        let nearest = distances.min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.map_or(0, |(_, label)| label)
    }

    fn on_grid(&self, shape: &[usize]) -> ArrayD<usize> {
        ArrayD::from_shape_fn(shape, |cell| {
            self.label(|axis| cell[axis] as f64 / shape[axis] as f64)
        })
    }
}

/// The cost of a label under heavy noise: the true one is the cheapest by 15 on average.
pub(crate) fn noisy_cost<T: Cost>(is_true: bool, random: &mut Rng) -> T {
    T::nearest(100.0 * random.f64() + if is_true { 0.0 } else { 15.0 })
}

/// Joins the neighbours along each axis.
fn along_axes<T: Cost>(shape: &[usize], mut weight: impl FnMut() -> f64) -> Edges<T> {
    let direction = |(axis, offset)| {
        let mut pairs = shape.to_vec();
        pairs[axis] -= 1;
        (
            offset,
            ArrayD::from_shape_simple_fn(pairs, || T::nearest(weight())),
        )
    };
    let offsets = stencil::axes(shape.len()).into_iter().enumerate();
    Edges::Grid(offsets.map(direction).collect())
}

pub(crate) fn regions<T: Cost>(shape: &[usize], labels: usize, random: &mut Rng) -> Problem<T> {
    let truth = Regions::new(shape.len(), labels, random).on_grid(shape);
    let unary = ArrayD::from_shape_fn([shape, &[labels]].concat(), |index| {
        let (cell, label) = index.slice().split_at(shape.len());
        noisy_cost(truth[cell] == label[0], random)
    });
    Problem {
        unary,
        pairwise: potts(labels),
        edges: along_axes(shape, || 25.0 + within(10.0, random)),
    }
}

/// A random-dot stereogram of flat regions.
pub(crate) fn stereo<T: Cost>(shape: [usize; 2], labels: usize, random: &mut Rng) -> Problem<T> {
    let [rows, columns] = shape;
    let disparity = Regions::new(2, labels, random).on_grid(&shape);
    let right = Array2::from_shape_simple_fn((rows, columns + labels), || 64.0 * random.f64());
    let left = Array2::from_shape_fn(shape, |(row, column)| {
        right[[row, column + disparity[[row, column]]]] + within(14.0, random)
    });
    let unary = Array3::from_shape_fn((rows, columns, labels), |(row, column, label)| {
        T::nearest(
            (left[[row, column]] - right[[row, column + label]])
                .abs()
                .min(20.0),
        )
    });
    Problem {
        unary: unary.into_dyn(),
        pairwise: table(labels, |a, b| a.abs_diff(b).min(2)),
        edges: along_axes(&shape, || 4.0),
    }
}

pub(crate) fn spin_glass<T: Cost>(shape: &[usize], random: &mut Rng) -> Problem<T> {
    let unary =
        ArrayD::from_shape_simple_fn([shape, &[2]].concat(), || T::nearest(within(25.0, random)));
    Problem {
        unary,
        pairwise: potts(2),
        edges: along_axes(shape, || within(100.0, random)),
    }
}
