//! The loops over a block's labels that messages are made of.

use fearless_simd::prelude::*;

use super::number::{Number, Vector, load, store};

/// The least vector of `block`.
#[inline(always)]
pub(super) fn least<T: Number, S: Simd>(simd: S, block: &[T]) -> Vector<T, S> {
    let lanes = Vector::<T, S>::LEN;
    // Two chains of minima hide their latency.
    let (mut even, mut odd) = (load(simd, block, 0), load(simd, block, block.len() - lanes));
    for pair in block.chunks_exact(2 * lanes) {
        even = even.min(load(simd, pair, 0));
        odd = odd.min(load(simd, pair, lanes));
    }
    even.min(odd)
}

/// Takes `lowest` from every label, and caps the rest.
#[inline(always)]
pub(super) fn level<T: Number, S: Simd>(
    simd: S,
    block: &mut [T],
    lowest: Vector<T, S>,
    cap: Vector<T, S>,
) {
    for costs in block.chunks_exact_mut(Vector::<T, S>::LEN) {
        (load(simd, costs, 0) - lowest).min(cap).store_slice(costs);
    }
}

/// Lets each label take a neighbour's cost plus `step`; after [`level`], if its values are given.
#[inline(always)]
pub(super) fn erode<T: Number, S: Simd>(
    simd: S,
    block: &mut [T],
    step: Vector<T, S>,
    levelling: Option<[Vector<T, S>; 2]>,
) {
    let mut vectors = block.chunks_exact_mut(Vector::<T, S>::LEN);
    let Some(mut place) = vectors.next() else {
        return;
    };
    let mut own = load(simd, place, 0);
    if let Some([lowest, cap]) = levelling {
        own = (own - lowest).min(cap);
    }
    let mut before = own;
    for next in vectors {
        let mut after = load(simd, next, 0);
        if let Some([lowest, cap]) = levelling {
            after = (after - lowest).min(cap);
        }
        own.min(before.min(after) + step).store_slice(place);
        (before, own, place) = (own, after, next);
    }
    own.min(before + step).store_slice(place);
}

/// Whether no neighbours differ by more than `step`, so that no further erosion changes anything.
#[inline(always)]
pub(super) fn is_gentle<T: Number, S: Simd>(simd: S, block: &[T], step: Vector<T, S>) -> bool {
    let (mut before, mut steepest) = (load(simd, block, 0), step);
    for costs in block.chunks_exact(Vector::<T, S>::LEN) {
        let own = load(simd, costs, 0);
        (before, steepest) = (own, steepest.max((own - before).abs()));
    }
    steepest.simd_eq(step).all_true()
}

/// The two scans share a loop, because each waits on its own last result.
#[inline(always)]
pub(super) fn scan_both_ways<T: Number, S: Simd>(
    simd: S,
    block: &mut [T],
    slope: Vector<T, S>,
    cap: Vector<T, S>,
) {
    let lanes = Vector::<T, S>::LEN;
    let (mut rising, mut falling) = (cap, cap);
    for index in 0..block.len() / lanes {
        let (low, high) = (index * lanes, block.len() - (index + 1) * lanes);
        rising = (rising + slope).min(load(simd, block, low));
        store::<T, S>(rising, block, low);
        falling = (falling + slope).min(load(simd, block, high));
        store::<T, S>(falling, block, high);
    }
}

/// The min-plus product of `senders` and the weighted table. Returns the least of `messages`.
#[inline(always)]
pub(super) fn multiply<T: Number, S: Simd>(
    simd: S,
    senders: &[T],
    (weight, table): (Vector<T, S>, &[T]),
    reverse: Option<(Vector<T, S>, &[T])>,
    messages: &mut [T],
) -> Vector<T, S> {
    let lanes = Vector::<T, S>::LEN;
    let labels = senders.len() / lanes;
    messages.fill(T::floor(T::LIMIT));
    for (sender, row) in table.chunks_exact(labels).take(labels).enumerate() {
        let own = load(simd, senders, sender * lanes);
        for (receiver, (message, &cost)) in messages.chunks_exact_mut(lanes).zip(row).enumerate() {
            let mut offer = own + weight * cost;
            if let Some((weight, table)) = reverse {
                offer += weight * table[sender * labels + receiver];
            }
            offer.min(load(simd, message, 0)).store_slice(message);
        }
    }
    least(simd, messages)
}
