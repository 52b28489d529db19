//! Max-cut on a torus or a random graph, after the instances of Gset.

use anyhow::bail;
use fastrand::Rng;
use mrfopt::ndarray::Array2;
use serde::Deserialize;

use crate::generator::{Count, Shape};
use crate::graphs::{random_pairs, weighted};
use crate::problem::potts;
use crate::{Cost, Problem};

/// The options of the generator `max-cut`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MaxCut {
    shape: Option<Shape>,
    variables: Option<Count<3>>,
    degree: Option<Count<1>>,
    #[serde(default)]
    signed: bool,
    #[serde(default)]
    seed: u64,
}

impl MaxCut {
    pub(crate) fn cost_count(&self) -> f64 {
        let shape = self.shape.iter().flat_map(|shape| &shape.0);
        let variables = self.variables.map_or(1.0, |count| count.0 as f64)
            * shape.clone().map(|&length| length as f64).product::<f64>();
        variables * (2 + 3 * self.degree.map_or(shape.count(), |degree| degree.0)) as f64
    }

    pub(crate) fn problem<T: Cost>(&self) -> anyhow::Result<Problem<T>> {
        let random = &mut Rng::with_seed(self.seed);
        let (variables, pairs) = match (&self.shape, self.variables, self.degree) {
            (Some(shape), None, None) => (shape.0.iter().product(), torus(&shape.0)),
            (None, Some(Count(variables)), Some(Count(degree))) => {
                (variables, random_pairs(variables, degree, random))
            }
            _ => bail!("max-cut takes a shape, or variables and a degree"),
        };
        Ok(Problem {
            unary: Array2::from_elem((variables, 2), T::nearest(0.0)).into_dyn(),
            pairwise: potts(2),
            edges: weighted(pairs, || {
                if self.signed && random.bool() {
                    1.0
                } else {
                    -1.0
                }
            }),
        })
    }
}

fn torus(shape: &[usize]) -> std::collections::BTreeSet<[u32; 2]> {
    let cells: usize = shape.iter().product();
    let along = |axis: usize| {
        let stride: usize = shape[axis + 1..].iter().product();
        let ring = stride * shape[axis];
        (0..cells).map(move |cell| {
            [cell, cell / ring * ring + (cell + stride) % ring].map(|end| end as u32)
        })
    };
    (0..shape.len()).flat_map(along).collect()
}
