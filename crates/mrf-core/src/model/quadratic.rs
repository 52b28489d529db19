//! Binary quadratic problems as models.

use ndarray::{Array2, array};

use super::{MAX_VARIABLES, Model, compensated_sum};
use crate::{ModelError, Pairwise, memory};

/// What an entry `(i, j, value)` of a binary quadratic problem adds to the energy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quadratic {
    /// `value · x_i · x_j`. A value of `+inf` forbids that both are 1.
    Qubo,
    /// `value · s_i · s_j`, or on the diagonal `value · s_i`. Labels 0 and 1 are the spins -1 and 1.
    Ising,
    /// `-value` if `x_i ≠ x_j`, so that the energy is minus the weight of the cut.
    MaxCut,
}

impl Quadratic {
    /// The sum of `entries` over so many binary variables; on a grid, if they form one.
    pub fn model(
        self,
        variables: usize,
        entries: impl IntoIterator<Item = ([usize; 2], f64)>,
    ) -> Result<Model, ModelError> {
        if variables > MAX_VARIABLES {
            return Err(ModelError::TooLarge {
                what: format!("a variable count of {variables}"),
                limit: MAX_VARIABLES,
            });
        }
        let (pairwise, diagonal, factor) = match self {
            Self::Qubo => (Pairwise::table(&array![[0, 0], [0, 1]]), [0.0, 1.0], 1.0),
            Self::Ising => (Pairwise::potts(), [-1.0, 1.0], -2.0),
            Self::MaxCut => (Pairwise::potts(), [0.0, 0.0], -1.0),
        };
        memory::require(variables.saturating_mul(size_of::<[f64; 2]>()))?;
        let unary = memory::zeros::<f64>(2 * variables)?;
        let mut unary = Array2::from_shape_vec((variables, 2), unary).expect("two costs each");
        let (mut edges, mut weights) = (Vec::new(), Vec::new());
        for (ends @ [i, j], value) in entries {
            let place = format_args!("the entry [{i}, {j}]");
            if i.max(j) >= variables {
                return Err(ModelError::NoSuchVariable {
                    place: place.to_string(),
                    variable: i.max(j),
                    count: variables,
                });
            }
            if !((factor * value).is_finite() || self == Self::Qubo && value > 0.0) {
                return Err(ModelError::bad_value(place, value, "it must be finite"));
            }
            if i == j {
                for (label, share) in diagonal.into_iter().enumerate() {
                    unary[[i, label]] += crate::weighted(value, share);
                }
            } else {
                edges.push(ends);
                weights.push(factor * value + 0.0);
            }
        }
        let constant = match self {
            Self::Ising => compensated_sum(weights.iter().map(|weight| weight / factor)),
            _ => 0.0,
        };
        let graph = Model::graph(&unary, edges, pairwise).weights(&weights);
        graph.build()?.recognise_grid()?.with_constant(constant)
    }
}
