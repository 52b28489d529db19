//! Finding where a slab still has work: the open arcs along which the excess's sign falls.

use fearless_simd::{Level, dispatch, i16x32, prelude::*};

use super::cell_set::{CellSet, WORD};
use super::slab::Slab;

impl CellSet {
    /// The ends of those arcs.
    pub(super) fn unsettled(slab: &Slab<'_>) -> Self {
        let mut set = Self {
            words: vec![0; slab.excess.len().div_ceil(WORD) + 1],
        };
        dispatch!(Level::new(), simd => set.add_unsettled(simd, slab));
        set
    }

    #[inline(always)]
    fn add_unsettled<S: Simd>(&mut self, simd: S, slab: &Slab<'_>) {
        // Short enough that the excesses stay in the cache from one lane to the next.
        const PIECE: usize = 64 * WORD;
        for start in (0..slab.excess.len()).step_by(PIECE) {
            for lane in &slab.lanes {
                let end = (start + PIECE).min(lane.flow.len());
                let arrays = [
                    &slab.excess[..],
                    &slab.excess[lane.stride.min(slab.excess.len())..],
                    lane.flow,
                    lane.forward,
                    lane.backward,
                ];
                for tail in (start..end).step_by(WORD) {
                    let bits = if tail + WORD <= end {
                        falling_arcs(simd, arrays, tail)
                            | falling_arcs(simd, arrays, tail + WORD / 2) << (WORD / 2)
                    } else {
                        let mut padded = [[0; WORD]; 5];
                        padded.iter_mut().zip(arrays).for_each(|(padded, array)| {
                            padded[..end - tail].copy_from_slice(&array[tail..end])
                        });
                        let padded = padded.each_ref().map(|array| &array[..]);
                        falling_arcs(simd, padded, 0)
                            | falling_arcs(simd, padded, WORD / 2) << (WORD / 2)
                    };
                    let head = tail + lane.stride;
                    let shifted = u128::from(bits) << (head % WORD);
                    self.words[tail / WORD] |= bits;
                    self.words[head / WORD] |= shifted as u64;
                    self.words[head / WORD + 1] |= (shifted >> WORD) as u64;
                }
            }
        }
    }
}

/// A bit for each of 32 edges. The arrays are the excesses of tails and heads, flows and capacities.
#[inline(always)]
fn falling_arcs<S: Simd>(simd: S, arrays: [&[i16]; 5], at: usize) -> u64 {
    let [tail, head, flow, forward, backward] = arrays;
    let (tail, head) = (
        load(simd, tail, at).max(-1).min(1),
        load(simd, head, at).max(-1).min(1),
    );
    let (flow, forward, backward) = (
        load(simd, flow, at),
        load(simd, forward, at),
        load(simd, backward, at),
    );
    (tail.simd_gt(head) & flow.simd_lt(forward) | tail.simd_lt(head) & (-flow).simd_lt(backward))
        .to_bitmask()
}

#[inline(always)]
fn load<S: Simd>(simd: S, array: &[i16], at: usize) -> i16x32<S> {
    i16x32::from_slice(simd, &array[at..at + 32])
}
