//! Between *records*, each the labels of one lane, and a *block*, which has a vector for each label.
//!
//! A perfect shuffle doubles each index modulo the length less one, so as many shuffles as a lane's
//! number has bits transpose records of any length.

use std::iter::Zip;
use std::slice::{ChunksExact, ChunksExactMut};

use fearless_simd::prelude::*;

use super::number::{Number, Vector, load, store};

/// The length of a record: two shuffles at once read four quarters of a block.
pub(super) fn record_len(labels: usize) -> usize {
    labels.next_multiple_of(4)
}

/// The vectors of the two halves of `values`, side by side.
#[inline(always)]
fn halves<T>(values: &[T], lanes: usize) -> Zip<ChunksExact<'_, T>, ChunksExact<'_, T>> {
    let (front, back) = values.split_at(values.len() / 2);
    front.chunks_exact(lanes).zip(back.chunks_exact(lanes))
}

#[inline(always)]
fn halves_mut<T>(
    values: &mut [T],
    lanes: usize,
) -> Zip<ChunksExactMut<'_, T>, ChunksExactMut<'_, T>> {
    let (front, back) = values.split_at_mut(values.len() / 2);
    front
        .chunks_exact_mut(lanes)
        .zip(back.chunks_exact_mut(lanes))
}

/// Leaves in `buffers[0]` the block of the records there. Both buffers have the same length.
#[inline(always)]
pub(super) fn to_block<T: Number, S: Simd>(simd: S, buffers: &mut [&mut [T]; 2]) {
    let lanes = Vector::<T, S>::LEN;
    for _ in 0..lanes.ilog2() / 2 {
        let [from, to] = buffers;
        let (front, back) = from.split_at(from.len() / 2);
        for ((to, (a, b)), (c, d)) in to
            .chunks_exact_mut(4 * lanes)
            .zip(halves(front, lanes))
            .zip(halves(back, lanes))
        {
            let even = load(simd, a, 0).interleave(load(simd, c, 0));
            let odd = load(simd, b, 0).interleave(load(simd, d, 0));
            let (low, high) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
            for (place, vector) in [low.0, low.1, high.0, high.1].into_iter().enumerate() {
                store::<T, S>(vector, to, place * lanes);
            }
        }
        buffers.swap(0, 1);
    }
    if lanes.ilog2() % 2 == 1 {
        let [from, to] = buffers;
        for (to, (a, b)) in to.chunks_exact_mut(2 * lanes).zip(halves(from, lanes)) {
            let (low, high) = load(simd, a, 0).interleave(load(simd, b, 0));
            store::<T, S>(low, to, 0);
            store::<T, S>(high, to, lanes);
        }
        buffers.swap(0, 1);
    }
}

/// The inverse of [`to_block`].
#[inline(always)]
pub(super) fn to_records<T: Number, S: Simd>(simd: S, buffers: &mut [&mut [T]; 2]) {
    let lanes = Vector::<T, S>::LEN;
    for _ in 0..lanes.ilog2() / 2 {
        let [from, to] = buffers;
        let (front, back) = to.split_at_mut(from.len() / 2);
        for ((from, (a, b)), (c, d)) in from
            .chunks_exact(4 * lanes)
            .zip(halves_mut(front, lanes))
            .zip(halves_mut(back, lanes))
        {
            let low = load(simd, from, 0).deinterleave(load(simd, from, lanes));
            let high = load(simd, from, 2 * lanes).deinterleave(load(simd, from, 3 * lanes));
            let (even, odd) = (low.0.deinterleave(high.0), low.1.deinterleave(high.1));
            even.0.store_slice(a);
            odd.0.store_slice(b);
            even.1.store_slice(c);
            odd.1.store_slice(d);
        }
        buffers.swap(0, 1);
    }
    if lanes.ilog2() % 2 == 1 {
        let [from, to] = buffers;
        for (from, (a, b)) in from.chunks_exact(2 * lanes).zip(halves_mut(to, lanes)) {
            let (even, odd) = load(simd, from, 0).deinterleave(load(simd, from, lanes));
            even.store_slice(a);
            odd.store_slice(b);
        }
        buffers.swap(0, 1);
    }
}
