//! The vectorised sums behind an energy.

use std::ops::Range;

use crate::{EdgeRun, Grid, Label, Stored, vectorized};

/// Sums `cost` over the edges whose labels differ, and maybe over other pairs with a weight of 0.
pub(super) fn sum_over_differences(
    grid: &Grid,
    direction: usize,
    cells: Range<usize>,
    labels: &[Label],
    cost: impl Fn([usize; 2]) -> f64,
) -> f64 {
    let mut sum = 0.0;
    let mut add_run = |run| {
        sum += vectorized(
            #[inline(always)]
            || {
                let mut sum = 0.0;
                for_each_difference(labels, run, |ends| sum += cost(ends));
                sum
            },
        );
    };
    match grid.stride(direction) {
        // One run across all the rows.
        Some(stride) if !grid.wraps(direction) => {
            let first = cells.start.max((-stride).max(0) as usize);
            let len = cells
                .end
                .min(labels.len() - stride.max(0) as usize)
                .saturating_sub(first);
            if len > 0 {
                add_run(EdgeRun {
                    first,
                    second: first.wrapping_add_signed(stride),
                    pair: 0,
                    len,
                });
            }
        }
        _ => grid.for_each_run(direction, cells, add_run),
    }
    sum
}

/// Visits the ends of the edges of `run` whose labels differ. Most do not.
#[inline(always)]
fn for_each_difference(labels: &[Label], run: EdgeRun, mut visit: impl FnMut([usize; 2])) {
    const LANES: usize = 32;
    let (firsts, seconds) = (
        &labels[run.first..][..run.len],
        &labels[run.second..][..run.len],
    );
    let differences = |a: &[Label], b: &[Label]| {
        a.iter()
            .zip(b)
            .enumerate()
            .fold(0u32, |bits, (lane, (a, b))| {
                bits | u32::from(a != b) << lane
            })
    };
    for start in (0..run.len).step_by(LANES) {
        let (a, b) = (&firsts[start..], &seconds[start..]);
        let mut bits = match (a.first_chunk::<LANES>(), b.first_chunk::<LANES>()) {
            (Some(a), Some(b)) => differences(a, b),
            _ => differences(a, b),
        };
        while bits != 0 {
            let step = start + bits.trailing_zeros() as usize;
            visit([run.first + step, run.second + step]);
            bits &= bits - 1;
        }
    }
}

pub(super) fn sum_chosen_shorts(costs: &[i16], labels: &[Label]) -> f64 {
    let (sum, highest) = vectorized(
        #[inline(always)]
        || {
            costs.as_chunks::<2>().0.iter().zip(labels).fold(
                (0i32, 0i32),
                |(sum, highest), (&pair, &label)| {
                    let both = i32::from(pair[0] as u16) | i32::from(pair[1]) << 16;
                    let cost = if label == 0 { both << 16 } else { both } >> 16;
                    (sum + cost, highest.max(cost))
                },
            )
        },
    );
    if highest == i32::from(i16::FORBIDDEN) {
        f64::INFINITY
    } else {
        f64::from(sum)
    }
}

pub(super) fn sum_chosen_of_two<S: Stored>(costs: &[S], labels: &[Label]) -> f64 {
    const LANES: usize = 16;
    vectorized(
        #[inline(always)]
        || {
            // Both costs are read, so that the choice is a blend and not a gather.
            let chosen = |[zero, one]: [S; 2], label: Label| {
                let mask = u64::from(label == 0).wrapping_neg();
                f64::from_bits(zero.cost().to_bits() & mask | one.cost().to_bits() & !mask)
            };
            let (pair_groups, last_pairs) = costs.as_chunks::<2>().0.as_chunks::<LANES>();
            let (label_groups, last_labels) = labels.as_chunks::<LANES>();
            let mut sums = [0.0; LANES];
            for (pairs, labels) in pair_groups.iter().zip(label_groups) {
                for lane in 0..LANES {
                    sums[lane] += chosen(pairs[lane], labels[lane]);
                }
            }
            let last = last_pairs
                .iter()
                .zip(last_labels)
                .map(|(&pair, &label)| chosen(pair, label));
            last.chain(sums).sum()
        },
    )
}

/// Neumaier's summation.
pub fn compensated_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (sum, lost) = terms.fold((0.0f64, 0.0), |(sum, lost), term| {
        let next = sum + term;
        let (large, small) = if sum.abs() >= term.abs() {
            (sum, term)
        } else {
            (term, sum)
        };
        (next, lost + (large - next + small))
    });
    if sum.is_finite() { sum + lost } else { sum }
}
