//! Between *records*, each the labels of one unit, and blocks.
//!
//! Four perfect shuffles transpose 16 records of any length. With an odd length a shuffle spills
//! into the next block before that is written, so every slice has a spare vector at its end.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::{LANES, Lanes, load};

/// Transposes `len` vectors' worth of records into `out`.
pub(crate) fn to_blocks(
    labels: usize,
    len: usize,
    records: &[f32],
    out: &mut [Lanes],
    spare: &mut [Lanes],
) {
    dispatch!(Level::new(), simd => {
        if labels == 2 {
            let pairs = records.as_chunks().0[..len].as_chunks::<2>().0;
            for (pair, out) in pairs.iter().zip(out.as_chunks_mut::<2>().0) {
                let (even, odd) = load(simd, &pair[0]).deinterleave(load(simd, &pair[1]));
                *out = [even.to_array(), odd.to_array()];
            }
            return;
        }
        shuffle(simd, labels, len, records, spare);
        shuffle(simd, labels, len, spare.as_flattened(), out);
        shuffle(simd, labels, len, out.as_flattened(), spare);
        shuffle(simd, labels, len, spare.as_flattened(), out);
    });
}

/// The inverse of [`to_blocks`], for as many values as `out` holds. `blocks` are used up.
pub(crate) fn to_records(
    labels: usize,
    blocks: &mut [Lanes],
    out: &mut [f32],
    spare: &mut [Lanes],
) {
    let len = out.len() / LANES;
    dispatch!(Level::new(), simd => {
        if labels == 2 {
            let pairs = out.as_chunks_mut().0.as_chunks_mut::<2>().0;
            for (out, pair) in pairs.iter_mut().zip(blocks.as_chunks::<2>().0) {
                let (low, high) = load(simd, &pair[0]).interleave(load(simd, &pair[1]));
                *out = [low.to_array(), high.to_array()];
            }
            return;
        }
        for _ in 0..2 {
            unshuffle(simd, labels, len, blocks, spare.as_flattened_mut());
            unshuffle(simd, labels, len, spare, blocks.as_flattened_mut());
        }
        out.copy_from_slice(blocks[..len].as_flattened());
    });
}

#[inline(always)]
fn shuffle<S: Simd>(simd: S, labels: usize, len: usize, from: &[f32], to: &mut [Lanes]) {
    let pairs = labels.div_ceil(2);
    for block in (0..len).step_by(labels) {
        let front = from[block * LANES..][..pairs * LANES].as_chunks().0;
        let back = from[block * LANES + labels * LANES / 2..][..pairs * LANES]
            .as_chunks()
            .0;
        let to = to[block..][..2 * pairs].as_chunks_mut::<2>().0;
        for ((front, back), to) in front.iter().zip(back).zip(to) {
            let (low, high) = load(simd, front).interleave(load(simd, back));
            *to = [low.to_array(), high.to_array()];
        }
    }
}

#[inline(always)]
fn unshuffle<S: Simd>(simd: S, labels: usize, len: usize, from: &[Lanes], to: &mut [f32]) {
    let (pairs, half) = (labels.div_ceil(2), labels * LANES / 2);
    for block in (0..len).step_by(labels) {
        let from = from[block..][..2 * pairs].as_chunks::<2>().0;
        let to = &mut to[block * LANES..][..half + pairs * LANES];
        // Backwards, since the front half's last vector may spill into the back half.
        for (at, pair) in from.iter().enumerate().rev() {
            let (even, odd): (f32x16<S>, _) =
                load(simd, &pair[0]).deinterleave(load(simd, &pair[1]));
            even.store_slice(&mut to[at * LANES..][..LANES]);
            odd.store_slice(&mut to[half + at * LANES..][..LANES]);
        }
    }
}
