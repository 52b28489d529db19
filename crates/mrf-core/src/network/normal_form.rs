//! Splitting a submodular 2 × 2 table into a constant, unary costs and two arcs.

use crate::Label;

type Table = [[f64; 2]; 2];

/// `table(a, b) = constant + ends[0][a] + ends[1][b]`, plus `arcs[0]` at (0, 1) and `arcs[1]` at (1, 0).
///
/// Only the constant can be negative. Since only minima are subtracted, each entry is reproduced to
/// within the rounding of that entry less the constant.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NormalForm {
    /// What every labelling pays.
    pub constant: f64,
    /// The unary costs of the first and the second end.
    pub ends: [[f64; 2]; 2],
    /// The capacities from the first end to the second, and back.
    pub arcs: [f64; 2],
}

impl NormalForm {
    /// `None` if the table is not submodular, by more than the rounding of a float on its diagonal.
    #[inline]
    pub fn of(table: impl Fn(Label, Label) -> f64) -> Option<Self> {
        let table = [0, 1].map(|a| [0, 1].map(|b| table(a, b)));
        Self::rows_first(table).or_else(|| {
            let mut form = Self::rows_first(transposed(table))?;
            form.ends.reverse();
            form.arcs.reverse();
            Some(form)
        })
    }

    #[inline]
    fn rows_first(table: Table) -> Option<Self> {
        let (first, rest) = without_row_minima(table);
        let (second, [[same_0, backward], [forward, same_1]]) =
            without_row_minima(transposed(rest));

        // What is left on the diagonal is the amount by which the table is not submodular.
        let constant = first[0].min(first[1]);
        let is_rounding = |left: f64, entry: f64| {
            let has_fraction = || {
                table
                    .as_flattened()
                    .iter()
                    .any(|entry| entry.fract() != 0.0)
            };
            left == 0.0
                || (left.is_finite()
                    && left <= 4.0 * f64::EPSILON * (entry.abs() - constant.min(0.0))
                    && has_fraction())
        };
        let first = if constant.is_finite() {
            first.map(|cost| cost - constant)
        } else {
            [0.0; 2]
        };
        (is_rounding(same_0, table[0][0]) && is_rounding(same_1, table[1][1])).then_some(Self {
            constant,
            ends: [first, second],
            arcs: [forward, backward],
        })
    }
}

#[inline]
fn transposed(table: Table) -> Table {
    [0, 1].map(|b| [0, 1].map(|a| table[a][b]))
}

/// The minimum of each row, and what remains. A forbidden row is then free to copy the other.
#[inline]
fn without_row_minima(table: Table) -> ([f64; 2], Table) {
    let minima = table.map(|[left, right]| left.min(right));
    let rest = |row: usize| {
        minima[row]
            .is_finite()
            .then(|| table[row].map(|entry| entry - minima[row]))
    };
    (
        minima,
        [0, 1].map(|row| rest(row).or_else(|| rest(1 - row)).unwrap_or_default()),
    )
}
