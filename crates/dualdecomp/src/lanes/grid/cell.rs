//! What a block of cells does between receiving its messages and sending them on.

use fearless_simd::prelude::*;
use mrf_core::memory::prefetch;

use crate::lanes::number::{Number, Vector, divide, load, splat, store};

/// Splits each cell's belief evenly among the `D` lines through it. Each of `lines` holds the message
/// that arrived, and gets what the cell sends into the line's next edge. Returns the least of each.
///
/// That is its share less the message that came the other way in the last pass. Adding one vector
/// to all of those changes nothing, so `duals` holds only their differences from the first.
/// `ahead` is the distance in `unary` to the costs that should be fetched meanwhile.
#[inline(always)]
pub(super) fn split<T: Number, S: Simd, const D: usize>(
    simd: S,
    unary: &[T],
    duals: &mut [T],
    (renew, ahead): (bool, isize),
    mut lines: [&mut [T]; D],
) -> [Vector<T, S>; D] {
    let lanes = Vector::<T, S>::LEN;
    let zero = splat(simd, T::default());
    let mut lowest = [splat(simd, T::floor(T::LIMIT)); D];
    let reciprocal = T::reciprocal(D);
    for line in &mut lines {
        *line = &mut std::mem::take(line)[..unary.len()];
    }
    let labels = unary
        .chunks_exact(lanes)
        .zip(duals.chunks_exact_mut((D - 1) * lanes));
    for (label, (unary, duals)) in labels.enumerate() {
        prefetch(unary, ahead as usize);
        for line in 0..D - 1 {
            prefetch(
                duals,
                (line * lanes).wrapping_add_signed((D as isize - 1) * ahead),
            );
        }
        let first = load(simd, lines[0], label * lanes);
        let (mut rest, mut opposed) = (load(simd, unary, 0) + first, [zero; D]);
        let mut opposed_sum = zero;
        for line in 1..D {
            let arrived = load(simd, lines[line], label * lanes);
            opposed[line] = load(simd, duals, (line - 1) * lanes);
            rest += arrived;
            opposed_sum += opposed[line];
            if renew {
                store::<T, S>(arrived - first, duals, (line - 1) * lanes);
            }
        }
        let share = match D.is_power_of_two() {
            true => (rest + opposed_sum) >> D.ilog2(),
            false => divide(rest + opposed_sum, reciprocal),
        };
        for line in 0..D {
            // The last line takes what rounding left, so that nothing is lost to the bound.
            let given = if line == D - 1 {
                rest
            } else {
                share - opposed[line]
            };
            rest -= given;
            lowest[line] = lowest[line].min(given);
            store::<T, S>(given, lines[line], label * lanes);
        }
    }
    lowest
}

/// Fills `sums` with `costs` and the messages that arrived.
#[inline(always)]
pub(super) fn add_up<T: Number, S: Simd>(simd: S, costs: &[T], lines: &[&mut [T]], sums: &mut [T]) {
    let lanes = Vector::<T, S>::LEN;
    for (label, sums) in sums.chunks_exact_mut(lanes).enumerate() {
        let mut sum = load(simd, costs, label * lanes);
        for line in lines {
            sum += load(simd, line, label * lanes);
        }
        sum.store_slice(sums);
    }
}

/// The first label with the least of `costs`.
#[inline(always)]
pub(super) fn cheapest<T: Number, S: Simd>(simd: S, costs: &[T]) -> Vector<T, S> {
    let mut label = splat(simd, T::default());
    let (mut best, mut lowest) = (label, load(simd, costs, 0));
    for costs in costs.chunks_exact(Vector::<T, S>::LEN) {
        let cost = load(simd, costs, 0);
        best = cost.simd_lt(lowest).select(label, best);
        lowest = lowest.min(cost);
        label += T::from(true);
    }
    best
}

/// Fills `line` with costs that allow only `chosen`, whose message is then a row of the edge's table.
#[inline(always)]
pub(super) fn fix<T: Number, S: Simd>(simd: S, chosen: Vector<T, S>, limit: T, line: &mut [T]) {
    let zero = splat(simd, T::default());
    let mut label = zero;
    for costs in line.chunks_exact_mut(Vector::<T, S>::LEN) {
        label
            .simd_eq(chosen)
            .select(zero, splat(simd, limit))
            .store_slice(costs);
        label += T::from(true);
    }
}
