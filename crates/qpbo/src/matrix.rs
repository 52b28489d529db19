//! QUBO, Ising and max-cut models from square matrices.

use mrf_core::ndarray::{ArrayBase, Data, Ix2};
use mrf_core::{CostValue, Model, ModelError, Quadratic};

/// A matrix: of ndarray, of sprs with the feature of that name, or as its [`Entries`].
pub trait Matrix {
    /// The numbers of rows and of columns.
    fn shape(&self) -> [usize; 2];
    /// Rows and columns with their values. Zeros may be left out, and repeated places add up.
    fn entries(&self) -> impl Iterator<Item = ([usize; 2], f64)>;
}

impl<S: Data<Elem: CostValue>> Matrix for ArrayBase<S, Ix2> {
    fn shape(&self) -> [usize; 2] {
        self.dim().into()
    }

    fn entries(&self) -> impl Iterator<Item = ([usize; 2], f64)> {
        self.indexed_iter()
            .map(|(place, &value)| (place.into(), cost_of(value)))
    }
}

#[cfg(feature = "sprs")]
mod sparse {
    use std::ops::Deref;

    use mrf_core::CostValue;
    use mrf_core::sprs::{CsMatBase, SpIndex};

    impl<T, I, P, Starts, Indices, Values> super::Matrix for CsMatBase<T, I, Starts, Indices, Values, P>
    where
        T: CostValue,
        I: SpIndex,
        P: SpIndex,
        Starts: Deref<Target = [P]>,
        Indices: Deref<Target = [I]>,
        Values: Deref<Target = [T]>,
    {
        fn shape(&self) -> [usize; 2] {
            [self.rows(), self.cols()]
        }

        fn entries(&self) -> impl Iterator<Item = ([usize; 2], f64)> {
            self.iter().map(|(&value, (row, column))| {
                ([row.index(), column.index()], super::cost_of(value))
            })
        }
    }
}

fn cost_of(value: impl CostValue) -> f64 {
    <f64 as mrf_core::Stored>::store(value)
}

/// A matrix as a list.
#[derive(Debug, Clone)]
pub struct Entries {
    /// The numbers of rows and of columns.
    pub shape: [usize; 2],
    /// Rows and columns with their values. Repeated places add up.
    pub entries: Vec<([usize; 2], f64)>,
}

impl Matrix for Entries {
    fn shape(&self) -> [usize; 2] {
        self.shape
    }

    fn entries(&self) -> impl Iterator<Item = ([usize; 2], f64)> {
        self.entries.iter().copied()
    }
}

/// The energy `x' Q x` of labels 0 and 1. Every entry counts, so a symmetric matrix counts each pair twice.
///
/// ```
/// let model = qpbo::qubo(&qpbo::mrf_core::ndarray::array![[-3, 4], [1, -1]])?;
/// assert_eq!((model.energy(&[1, 0])?, model.energy(&[1, 1])?), (-3.0, 1.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn qubo(matrix: &impl Matrix) -> Result<Model, ModelError> {
    let (variables, pairs) = folded(matrix)?;
    Quadratic::Qubo.model(variables, sums(pairs))
}

/// The energy `h' s + s' J s` of the spins -1 and 1, which are the labels 0 and 1. Every entry of
/// the `couplings` counts, and their diagonal is a constant.
pub fn ising(fields: &[f64], couplings: &impl Matrix) -> Result<Model, ModelError> {
    let (variables, pairs) = folded(couplings)?;
    if fields.len() != variables {
        return Err(ModelError::shape(
            "the list of fields",
            &[fields.len()],
            format!("[{variables}]"),
        ));
    }
    if let Some(spin) = fields.iter().position(|field| !field.is_finite()) {
        return Err(not_finite(
            format!("the field of spin {spin}"),
            fields[spin],
        ));
    }
    let (diagonal, pairs): (Vec<_>, Vec<_>) = sums(pairs).partition(|([i, j], _)| i == j);
    let fields = fields
        .iter()
        .enumerate()
        .map(|(spin, &field)| ([spin; 2], field));
    let model = Quadratic::Ising.model(variables, fields.chain(pairs))?;
    model.with_constant(diagonal.iter().map(|(_, value)| value).sum())
}

/// Minus the weight of the edges between the labels 0 and 1. The matrix of `weights` is symmetric or
/// triangular, and either way an edge counts once.
pub fn max_cut(weights: &impl Matrix) -> Result<Model, ModelError> {
    let (variables, pairs) = folded(weights)?;
    let has = |half: usize| {
        pairs
            .iter()
            .any(|([i, j], halves)| i != j && halves[half] != 0.0)
    };
    if !(has(0) && has(1)) {
        return Quadratic::MaxCut.model(variables, sums(pairs));
    }
    if let Some(([i, j], [upper, lower])) = pairs
        .iter()
        .find(|([i, j], halves)| i != j && halves[0] != halves[1])
    {
        return Err(ModelError::Inconsistent(format!(
            "the weights must be symmetric or triangular, but [{i}, {j}] is {upper} and [{j}, {i}] is {lower}"
        )));
    }
    Quadratic::MaxCut.model(
        variables,
        pairs.into_iter().map(|(ends, [upper, _])| (ends, upper)),
    )
}

/// For each `[i, j]` with `i ≤ j`, in order: the entry there, and the one across the diagonal.
type Pairs = Vec<([usize; 2], [f64; 2])>;

fn folded(matrix: &impl Matrix) -> Result<(usize, Pairs), ModelError> {
    let shape @ [rows, columns] = matrix.shape();
    if rows != columns {
        return Err(ModelError::shape(
            "the matrix",
            &shape,
            format!("[{rows}, {rows}]"),
        ));
    }
    let mut pairs = Pairs::new();
    for ([i, j], value) in matrix.entries().filter(|&(_, value)| value != 0.0) {
        if value.is_nan() || value == f64::NEG_INFINITY {
            return Err(not_finite(format!("the entry [{i}, {j}]"), value));
        }
        pairs.push(if i <= j {
            ([i, j], [value, 0.0])
        } else {
            ([j, i], [0.0, value])
        });
    }
    pairs.sort_by_key(|&(ends, _)| ends);
    pairs.dedup_by(|(ends, halves), (kept_ends, kept)| {
        if ends == kept_ends {
            *kept = [kept[0] + halves[0], kept[1] + halves[1]];
        }
        ends == kept_ends
    });
    Ok((rows, pairs))
}

fn sums(pairs: Pairs) -> impl Iterator<Item = ([usize; 2], f64)> {
    pairs
        .into_iter()
        .map(|(ends, [upper, lower])| (ends, upper + lower))
}

fn not_finite(place: String, value: f64) -> ModelError {
    ModelError::bad_value(place, value, "it must be finite")
}
