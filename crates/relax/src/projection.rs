//! The projections onto the simplex and its tangent cones, one unit at a time and in 64 bits.

use mrf_core::{ModelError, check_shape};

/// The operator `P_i` of equation 14: the projection of a direction onto the simplex's tangent cone
/// at a unit's probabilities.
///
/// That cone holds the directions that sum to 0 and lower no label whose probability is 0. So the
/// operator is linear inside the simplex, and piecewise linear on its faces. A unit is stationary
/// where it turns the negative gradient into 0.
///
/// ```
/// let projection = relax::Projection::at(&[0.5, 0.5, 0.0])?;
/// assert_eq!(projection.apply(&[3.0, 1.0, 0.0])?, [1.0, -1.0, 0.0]);
/// assert_eq!(projection.apply(&[0.0, 0.0, 3.0])?, [-1.0, -1.0, 2.0]);
/// # Ok::<(), relax::mrf_core::ModelError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Projection {
    /// The labels that may fall. There is at least one.
    is_positive: Vec<bool>,
}

impl Projection {
    /// The operator at `probabilities`, of which it only matters which are 0.
    pub fn at(probabilities: &[f64]) -> Result<Self, ModelError> {
        check_finite("the point", probabilities)?;
        if let Some(label) = probabilities.iter().position(|&value| value < 0.0) {
            let place = format_args!("the probability of label {label}");
            return Err(ModelError::bad_value(
                place,
                probabilities[label],
                "it must not be negative",
            ));
        }
        let is_positive = Vec::from_iter(probabilities.iter().map(|&value| value > 0.0));
        match is_positive.contains(&true) {
            true => Ok(Self { is_positive }),
            false => Err(ModelError::bad_value(
                "every probability",
                0,
                "one must be positive",
            )),
        }
    }

    /// The direction in the cone that is nearest to `direction`.
    pub fn apply(&self, direction: &[f64]) -> Result<Vec<f64>, ModelError> {
        check_shape(
            "the direction",
            &[direction.len()],
            &[self.is_positive.len()],
        )?;
        check_finite("the direction", direction)?;
        Ok(shift_to_sum(direction, 0.0, |label| {
            self.is_positive[label]
        }))
    }
}

/// The probabilities that are nearest to `point`.
///
/// ```
/// assert_eq!(relax::project_point(&[1.0, 0.5, -1.0])?, [0.75, 0.25, 0.0]);
/// # Ok::<(), relax::mrf_core::ModelError>(())
/// ```
pub fn project_point(point: &[f64]) -> Result<Vec<f64>, ModelError> {
    check_finite("the point", point)?;
    Ok(shift_to_sum(point, 1.0, |_| false))
}

fn check_finite(what: &str, values: &[f64]) -> Result<(), ModelError> {
    if values.is_empty() {
        return Err(ModelError::shape(
            what,
            &[0],
            "(labels), with at least one label",
        ));
    }
    match values.iter().position(|value| !value.is_finite()) {
        None => Ok(()),
        Some(label) => Err(ModelError::bad_value(
            format_args!("{what} at label {label}"),
            values[label],
            "it must be finite",
        )),
    }
}

/// Subtracts the one threshold that makes the values sum to `total`, once those that are not
/// signed have been raised to 0. This is Michelot's method: the threshold only rises.
fn shift_to_sum(values: &[f64], total: f64, is_signed: impl Fn(usize) -> bool) -> Vec<f64> {
    let highest = values.iter().copied().fold(f64::MIN, f64::max);
    let shifted = || {
        values
            .iter()
            .map(|value| (value - highest).max(f64::MIN))
            .enumerate()
    };
    let mut threshold = f64::NEG_INFINITY;
    loop {
        let active = || shifted().filter(|&(label, value)| value > threshold || is_signed(label));
        let count = active().count() as f64;
        let next = active().map(|(_, value)| value / count).sum::<f64>() - total / count;
        if next <= threshold {
            break;
        }
        threshold = next;
    }
    let lowest = |label| if is_signed(label) { f64::MIN } else { 0.0 };
    Vec::from_iter(shifted().map(|(label, value)| (value - threshold).max(lowest(label))))
}
