//! Finding where a slab still has work: the open arcs along which the excess's sign falls.

use fearless_simd::{Level, dispatch, prelude::*};

use super::cell_set::{CellSet, WORD};
use super::slab::Slab;
use super::width::Width;

/// Which falls count.
#[derive(Clone, Copy)]
pub(crate) enum Falls {
    Any,
    /// Enough to find the sink's side, and far fewer where most excesses are 0 or more.
    ToDeficits,
}

impl Falls {
    /// Signs above this count as this.
    pub(crate) fn top(self) -> i32 {
        match self {
            Self::Any => 1,
            Self::ToDeficits => 0,
        }
    }
}

impl CellSet {
    /// The ends of those arcs.
    pub(super) fn unsettled<W: Width>(slab: &Slab<'_, W>, falls: Falls) -> Self {
        let mut set = Self {
            words: vec![0; slab.excess.len().div_ceil(WORD) + 1],
        };
        let top = W::narrow(falls.top());
        dispatch!(Level::new(), simd => set.add_unsettled(simd, slab, top));
        set
    }

    #[inline(always)]
    fn add_unsettled<S: Simd, W: Width>(&mut self, simd: S, slab: &Slab<'_, W>, top: W) {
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
                        falling_arcs(simd, arrays, tail, top)
                    } else {
                        let mut padded = [[W::zero(); WORD]; 5];
                        padded.iter_mut().zip(arrays).for_each(|(padded, array)| {
                            padded[..end - tail].copy_from_slice(&array[tail..end])
                        });
                        let padded = padded.each_ref().map(|array| &array[..]);
                        falling_arcs(simd, padded, 0, top)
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

/// A bit for each of a word of edges. The arrays are the excesses of tails and heads, flows and
/// capacities. Signs above `top` count as that.
#[inline(always)]
fn falling_arcs<S: Simd, W: Width>(simd: S, arrays: [&[W]; 5], start: usize, top: W) -> u64 {
    let (lanes, mut bits) = (size_of::<W::Full<S>>() / size_of::<W>(), 0);
    let [tail, head, flow, forward, backward] = arrays;
    for lane in (0..WORD).step_by(lanes) {
        let at = start + lane..start + lane + lanes;
        let tail = W::Full::<S>::from_slice(simd, &tail[at.clone()])
            .max(-W::one())
            .min(top);
        let head = W::Full::<S>::from_slice(simd, &head[at.clone()])
            .max(-W::one())
            .min(top);
        let flow = W::Full::<S>::from_slice(simd, &flow[at.clone()]);
        let forward = W::Full::<S>::from_slice(simd, &forward[at.clone()]);
        let backward = W::Full::<S>::from_slice(simd, &backward[at]);
        let falls = tail.simd_gt(head) & flow.simd_lt(forward)
            | tail.simd_lt(head) & (flow + backward).simd_gt(W::zero());
        bits |= falls.to_bitmask() << lane;
    }
    bits
}
