//! The Gibbs view: a probability `p` is a cost of `-ln p`, so the lowest energy is the likeliest.

use ndarray::{Array, ArrayRef, Dimension, IntoDimension};

use crate::ModelError;

/// `-ln p` for each entry: unary costs, a table or a factor from probabilities or potentials.
///
/// Entries need not sum to 1. A probability of 0 forbids its choice.
///
/// ```
/// use mrf_core::ndarray::array;
/// use mrf_core::{Model, Pairwise, gibbs_costs};
///
/// let unary = gibbs_costs(&array![[0.9, 0.1], [0.0, 1.0]])?;
/// let transition = gibbs_costs(&array![[0.8, 0.2], [0.3, 0.7]])?;
/// let chain = Model::grid(&unary, Pairwise::table(&transition)).build()?;
/// let probability = (-chain.energy(&[0, 1])?).exp();
/// assert!((probability - 0.9 * 0.2).abs() < 1e-15);
/// # Ok::<(), mrf_core::ModelError>(())
/// ```
pub fn gibbs_costs<T: Copy + Into<f64>, D: Dimension>(
    probabilities: &ArrayRef<T, D>,
) -> Result<Array<f64, D>, ModelError> {
    let is_bad = |probability: T| !(0.0..f64::INFINITY).contains(&probability.into());
    if probabilities.iter().any(|&probability| is_bad(probability))
        && let Some((index, &probability)) = probabilities.indexed_iter().find(|&(_, &p)| is_bad(p))
    {
        return Err(ModelError::bad_value(
            format_args!(
                "the probability at {:?}",
                index.into_dimension().as_array_view().to_vec()
            ),
            probability.into(),
            "it must be finite and not negative",
        ));
    }
    Ok(probabilities.mapv(|probability| 0.0 - probability.into().ln()))
}
