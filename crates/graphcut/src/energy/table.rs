//! A submodular table of any size as unary costs and arcs, after Ishikawa, "Exact optimization for
//! Markov random fields with convex priors" (2003), and Schlesinger and Flach, "Transforming an
//! arbitrary minsum problem into a binary one" (2006).
//!
//! A variable has a node for each *step* from one of its labels to the next, which is on the sink's
//! side if the variable has taken that step. Two steps are joined only where the table's second
//! difference is not zero, so a linear term has one pair of arcs for each label.

use mrf_core::Label;
use mrf_core::ndarray::{Array2, ArrayView2};

/// An entry that is reproduced to within this share of itself counts as exact: it is far below
/// [`mrf_core::ROUNDING_ERROR`].
const HARMLESS_ERROR: f64 = 256.0 * f64::EPSILON;

/// Only the constant can be negative.
#[derive(Debug, Default)]
pub(super) struct TableForm {
    pub(super) constant: f64,
    /// The unary costs of both ends. Empty if all are zero.
    pub(super) ends: [Vec<f64>; 2],
    /// A step of each end, by the position that it leads to, and the capacities forward and back.
    pub(super) arcs: Vec<([usize; 2], [f64; 2])>,
    /// The most by which rounding has changed an entry.
    pub(super) error: f64,
}

impl TableForm {
    /// `slope · |a - b|`.
    pub(super) fn linear(label_count: usize, slope: f64) -> Self {
        Self {
            arcs: (1..label_count)
                .map(|step| ([step; 2], [slope; 2]))
                .collect(),
            ..Self::default()
        }
    }

    /// `None` unless the table is submodular. `labels` are those of its rows and its columns.
    pub(super) fn of(table: ArrayView2<'_, f64>, labels: [&[Label]; 2]) -> Option<Self> {
        let [rows, columns] = [table.rows(), table.columns()].map(|lines| {
            let lines = lines.into_iter().enumerate();
            let allowed = lines.filter(|(_, line)| line.iter().any(|cost| cost.is_finite()));
            Vec::from_iter(allowed.map(|(position, _)| position))
        });
        let mut form = Self::default();
        if rows.is_empty() {
            form.constant = f64::INFINITY;
            return Some(form);
        }
        let shape = (rows.len(), columns.len());
        let allowed =
            Array2::from_shape_fn(shape, |(row, column)| table[[rows[row], columns[column]]]);
        let bands = bands(&allowed)?;
        let order =
            |row: usize, column: usize| labels[0][rows[row]].cmp(&labels[1][columns[column]]);
        let mut arcs = finite_arcs(&allowed, &bands, order)?;
        let paid = paid_to_arcs(&arcs);

        // What the arcs leave of the table is a sum of unary costs.
        let (mut first, mut second) = (Vec::new(), Vec::new());
        for (row, &[low, high]) in bands.iter().enumerate() {
            let left = |column: usize| allowed[[row, column]] - paid[[row, column]];
            first.push(second.get(low).map_or(0.0, |known| left(low) - known));
            second.extend((second.len()..=high).map(|column| left(column) - first[row]));
        }
        for ((row, column), &cost) in allowed.indexed_iter().filter(|(_, cost)| cost.is_finite()) {
            let sum = first[row] + second[column] + paid[[row, column]];
            form.error = form
                .error
                .max((sum - cost).abs() - HARMLESS_ERROR * cost.abs());
        }
        for (side, (costs, positions)) in
            [(first, &rows), (second, &columns)].into_iter().enumerate()
        {
            let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
            let mut end = vec![f64::INFINITY; labels[side].len()];
            for (cost, &position) in costs.iter().zip(positions) {
                end[position] = cost - least;
            }
            form.constant += least;
            if end.iter().any(|&cost| cost > 0.0) {
                form.ends[side] = end;
            }
        }

        for (row, pair) in (1..).zip(bands.windows(2)) {
            let ([low_before, high_before], [low, high]) = (pair[0], pair[1]);
            if high > high_before {
                arcs[[row, high_before + 1]][0] = f64::INFINITY;
            }
            if low > low_before {
                arcs[[row, low]][1] = f64::INFINITY;
            }
        }
        let open = arcs.indexed_iter().filter(|(_, arcs)| **arcs != [0.0; 2]);
        form.arcs
            .extend(open.map(|((row, column), &arcs)| ([rows[row], columns[column]], arcs)));
        Some(form)
    }
}

/// The first and last finite column of each row, unless there is a gap or either moves left.
fn bands(table: &Array2<f64>) -> Option<Vec<[usize; 2]>> {
    let mut bands: Vec<[usize; 2]> = Vec::new();
    for row in table.rows() {
        let low = row.iter().position(|cost| cost.is_finite())?;
        let count = row.iter().filter(|cost| cost.is_finite()).count();
        let high = row.iter().rposition(|cost| cost.is_finite())?;
        if count != high + 1 - low
            || bands
                .last()
                .is_some_and(|last| low < last[0] || high < last[1])
        {
            return None;
        }
        bands.push([low, high]);
    }
    Some(bands)
}

/// The capacities between the steps to each row and column. Each arc points the way in which equal
/// labels do not cut it, which keeps the unary costs, and so the flow, small.
fn finite_arcs(
    table: &Array2<f64>,
    bands: &[[usize; 2]],
    order: impl Fn(usize, usize) -> std::cmp::Ordering,
) -> Option<Array2<[f64; 2]>> {
    let mut arcs = Array2::from_elem(table.dim(), [0.0; 2]);
    for row in 1..bands.len() {
        for column in bands[row][0] + 1..=bands[row - 1][1] {
            let corners =
                [(1, 1), (1, 0), (0, 1), (0, 0)].map(|(up, left)| table[[row - up, column - left]]);
            let rise = corners[1] - corners[0];
            let capacity = rise - (corners[3] - corners[2]);
            if capacity.abs() <= rounding_of(&corners) {
                continue;
            } else if !(0.0..f64::INFINITY).contains(&capacity) {
                return None;
            }
            let forward = match order(row, column) {
                std::cmp::Ordering::Less => capacity,
                std::cmp::Ordering::Equal => rise.clamp(0.0, capacity),
                std::cmp::Ordering::Greater => 0.0,
            };
            arcs[[row, column]] = [forward, capacity - forward];
        }
    }
    Some(arcs)
}

/// What rounding can have done to a sum or difference of these costs.
pub(super) fn rounding_of(costs: &[f64]) -> f64 {
    let sum: f64 = costs.iter().map(|cost| cost.abs()).sum();
    match sum < 1e15 && costs.iter().all(|&cost| cost == cost as i64 as f64) {
        true => 0.0,
        false => 2.0 * f64::EPSILON * sum,
    }
}

/// The capacity that each pair of labels cuts.
fn paid_to_arcs(arcs: &Array2<[f64; 2]>) -> Array2<f64> {
    let (rows, columns) = arcs.dim();
    let mut paid = Array2::zeros(arcs.dim());
    // Forward arcs are cut at a step that the first end has not taken, and the second has.
    let mut sums = vec![0.0; columns];
    for row in (0..rows).rev() {
        let mut sum = 0.0;
        for column in 0..columns {
            sum += sums[column];
            paid[[row, column]] = sum;
            sums[column] += arcs[[row, column]][0];
        }
    }
    sums.fill(0.0);
    for row in 0..rows {
        let mut sum = 0.0;
        for column in (0..columns).rev() {
            paid[[row, column]] += sum;
            sums[column] += arcs[[row, column]][1];
            sum += sums[column];
        }
    }
    paid
}
