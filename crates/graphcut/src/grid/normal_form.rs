//! Splitting a submodular 2 × 2 table into unary costs and two arcs.

use mrf_core::Label;

/// `table(a, b) = ends[0][a] + ends[1][b]`, plus `arcs[0]` at (0, 1) and `arcs[1]` at (1, 0).
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct NormalForm {
    pub(super) ends: [[f64; 2]; 2],
    /// Not negative.
    pub(super) arcs: [f64; 2],
}

impl NormalForm {
    /// `None` if the table is not submodular, by more than the rounding of its entries.
    ///
    /// Only minima are subtracted, so a huge entry never disturbs the small ones beside it.
    #[inline]
    pub(super) fn of(table: impl Fn(Label, Label) -> f64) -> Option<Self> {
        let original = [0, 1].map(|a| [0, 1].map(|b| table(a, b)));
        let (first, rest) = without_row_minima(original);
        let (second, [[same_0, backward], [forward, same_1]]) =
            without_row_minima([0, 1].map(|b| [0, 1].map(|a| rest[a][b])));

        // What is left on the diagonal is the amount by which the table is not submodular.
        let violation = same_0 + same_1;
        let is_rounding = || {
            let entries = original.as_flattened();
            let largest = entries
                .iter()
                .fold(0.0, |largest, entry| entry.abs().max(largest));
            violation <= 4.0 * f64::EPSILON * largest
                && largest.is_finite()
                && entries.iter().any(|entry| entry.fract() != 0.0)
        };
        (violation == 0.0 || is_rounding()).then_some(Self {
            ends: [first, second],
            arcs: [forward, backward],
        })
    }
}

/// The minimum of each row, and what remains. A forbidden row is then free to copy the other.
#[inline]
fn without_row_minima(table: [[f64; 2]; 2]) -> ([f64; 2], [[f64; 2]; 2]) {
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
