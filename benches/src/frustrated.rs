//! Seeded problems whose terms pull against each other, so that block ascent stalls.

use anyhow::bail;
use fastrand::Rng;
use mrfopt::ndarray::{Array1, Array2, ArrayD};
use serde::Deserialize;

use crate::generator::{Count, Shape};
use crate::graphs::random_pairs;
use crate::grids::within;
use crate::problem::potts;
use crate::{Cost, Edges, Problem};

/// The largest cost of an edge or a triple. Unary costs are half as large.
const SIZE: f64 = 1000.0;

/// The options of the generator `frustrated`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frustrated {
    shape: Option<Shape>,
    variables: Option<Count<3>>,
    degree: Option<Count<1>>,
    labels: Count<2>,
    #[serde(default)]
    potts: bool,
    #[serde(default)]
    triples: usize,
    #[serde(default)]
    seed: u64,
}

impl Frustrated {
    pub(crate) fn cost_count(&self) -> f64 {
        let shape = self.shape.iter().flat_map(|shape| &shape.0);
        let variables = self.variables.map_or(1.0, |count| count.0 as f64)
            * shape.clone().map(|&length| length as f64).product::<f64>();
        let edges = variables * self.degree.map_or(shape.count(), |degree| degree.0) as f64;
        let labels = self.labels.0 as f64;
        (variables + (edges + self.triples as f64 * labels) * labels) * labels
    }

    pub(crate) fn problem<T: Cost>(&self) -> anyhow::Result<Problem<T>> {
        let (labels, random) = (self.labels.0, &mut Rng::with_seed(self.seed));
        let (variables, pairs) = match (&self.shape, self.variables, self.degree) {
            (Some(shape), None, None) => (shape.0.iter().product(), lattice(&shape.0)),
            (None, Some(Count(variables)), Some(Count(degree))) => (
                variables,
                Vec::from_iter(random_pairs(variables, degree, random)),
            ),
            _ => bail!("a frustrated model needs either a shape, or variables and a degree"),
        };
        if self.triples > 0 && variables < 3 {
            bail!("triples need three variables");
        }
        let mut costs = |shape: &[usize], size| {
            ArrayD::from_shape_simple_fn(shape, || T::nearest(within(size, random)))
        };
        let unary = costs(&[variables, labels], SIZE / 2.0);
        let (pairwise, weights) = match self.potts {
            true => (
                potts(labels),
                Array1::from_iter(costs(&[pairs.len()], 2.0 * SIZE)),
            ),
            false => (
                costs(&[pairs.len(), labels, labels], SIZE),
                Array1::from_elem(pairs.len(), T::nearest(1.0)),
            ),
        };
        let tables = costs(&[self.triples, labels, labels, labels], SIZE);
        let mut scopes = Vec::new();
        while scopes.len() < self.triples {
            let [a, b, c] = [(); 3].map(|()| random.u32(..variables as u32));
            scopes.extend((a != b && b != c && a != c).then_some([a, b, c]));
        }
        let edges = match self.triples {
            0 => Edges::Graph(pairs.into(), weights),
            _ => Edges::WithTriples(pairs.into(), weights, Array2::from(scopes), tables),
        };
        Ok(Problem {
            unary,
            pairwise,
            edges,
        })
    }
}

/// The pairs of neighbours along each axis.
fn lattice(shape: &[usize]) -> Vec<[u32; 2]> {
    let (cells, mut stride, mut pairs) = (shape.iter().product(), 1, Vec::new());
    for &length in shape.iter().rev() {
        let firsts = (0..cells).filter(|cell| cell / stride % length + 1 < length);
        pairs.extend(firsts.map(|cell: usize| [cell as u32, (cell + stride) as u32]));
        stride *= length;
    }
    pairs
}
