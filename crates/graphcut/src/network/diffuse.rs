//! Over-relaxed diffusion of the excesses along the list of pairs, which needs no adjacency.
//!
//! As on a grid, excesses and deficits that lie close together cancel, and most nodes are left with
//! an excess whose sign is already their side of the cut.
//!
//! Pairs that are next to each other in the list tend to share a node. So each block of the list is
//! read as [`LANES`] runs, and one pair of every run is relaxed at a time.

use mrf_core::memory::{self, Buffer, OutOfMemory};
use mrf_core::{Workers, sample_places, vectorized};

use super::amount::Amount;
use super::profile::Profile;
use super::residual::Residual;
use super::scale::Scale;
use crate::powers::exponent_above;

const LANES: usize = 32;
/// A prime, so that it seldom divides the width of a picture.
const RUN: usize = 127;
const BLOCK: usize = LANES * RUN;

/// A pair moves all but two to the power `-damping` of the difference of its excesses.
const DAMPING: u32 = 3;
/// The damping that moves half. It ends each round, to calm the ripples of the other sweeps.
const AVERAGING: u32 = 1;
/// The sweeps of each round, and the share of unsettled pairs above which it pays.
const ROUNDS: [(usize, f64); 4] = [(4, 0.002), (5, 0.006), (7, 0.008), (10, 0.025)];
/// Wide amounts are swept in units that give a typical capacity so many bits.
const TYPICAL_BITS: i32 = 10;

type Pairs = [[u32; 2]];

/// Whether the list is long enough, and the pairs that are relaxed together mostly apart.
pub(super) fn applies(pairs: &Pairs) -> bool {
    let blocks = pairs.as_chunks::<BLOCK>().0;
    let distinct_ends = sample_places(blocks.len(), 16).map(|block| {
        let mut ends = Vec::from_iter((0..LANES).flat_map(|lane| blocks[block][lane * RUN]));
        ends.sort_unstable();
        ends.chunk_by(u32::eq).count()
    });
    let samples = distinct_ends.len();
    2 * distinct_ends.sum::<usize>() > 3 * LANES * samples
}

impl<A: Amount> Residual<A> {
    /// Returns the share of the pairs that are still unsettled.
    pub(super) fn diffuse(
        &mut self,
        pairs: &Pairs,
        scale: Scale,
        profile: &Profile,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<f64, OutOfMemory> {
        // Where flow must cross large regions, more sweeps only scatter it.
        let rounds = &ROUNDS[..if profile.is_stiff() { 2 } else { ROUNDS.len() }];
        if size_of::<A>() == size_of::<i32>() {
            let arcs = bytemuck::cast_slice_mut(&mut self.arcs);
            return Ok(diffuse::<i32>(
                bytemuck::cast_slice_mut(&mut self.excess),
                pairs,
                arcs,
                rounds,
                interrupted,
            ));
        }
        // A flow in a copy whose capacities are rounded down is feasible here too.
        let shift =
            (exponent_above(scale.in_units(profile.small_capacity())) - TYPICAL_BITS).clamp(0, 120);
        let limit = scale.narrow_limit();
        let narrow = |amount: A| (amount.into() >> shift).min(limit.into()) as i32;
        let mut excess = Buffer::<i32>::zeros(self.excess.len(), Workers::ONE)?;
        for (excess, &wide) in excess.iter_mut().zip(self.excess.iter()) {
            *excess = narrow(wide.max(-wide)) * wide.cmp(&A::ZERO) as i32;
        }
        let mut arcs = Buffer::<[i32; 2]>::zeros(pairs.len(), Workers::ONE)?;
        for (arcs, wide) in arcs.iter_mut().zip(self.arcs.iter()) {
            *arcs = wide.map(narrow);
        }
        let unsettled = diffuse(&mut excess, pairs, &mut arcs, rounds, interrupted);

        for (pair, (&ends, left)) in pairs.iter().zip(arcs.iter()).enumerate() {
            let [forward, reverse] = self.arcs[pair];
            let flow = narrow(forward) - left[0];
            // What rounding left of a full arc would only lead the search astray.
            let amount = match left {
                [0, _] if flow > 0 && flow < limit => forward,
                [_, 0] if flow < 0 && -flow < limit => -reverse,
                _ => A::of(i128::from(flow) << shift),
            };
            self.send(pair, ends, amount);
        }
        memory::discard((excess, arcs));
        Ok(unsettled)
    }
}

/// Makes every round that pays, in amounts of any width.
pub(crate) fn diffuse_fully<A: Amount>(
    excess: &mut [A],
    pairs: &Pairs,
    arcs: &mut [[A; 2]],
    interrupted: &mut dyn FnMut() -> bool,
) {
    if applies(pairs) {
        diffuse(excess, pairs, arcs, &ROUNDS, interrupted);
    }
}

fn diffuse<A: Amount>(
    excess: &mut [A],
    pairs: &Pairs,
    arcs: &mut [[A; 2]],
    rounds: &[(usize, f64)],
    interrupted: &mut dyn FnMut() -> bool,
) -> f64 {
    let blocks = pairs.as_chunks::<BLOCK>().0;
    let arcs = arcs.as_chunks_mut::<BLOCK>().0;
    let mut is_transposed = false;
    'rounds: for (sweeps, threshold) in rounds.iter().copied() {
        let share = unsettled_share(excess, blocks, arcs, is_transposed);
        if share < threshold {
            break;
        }
        for sweep in 1..=sweeps {
            let damping = if sweep < sweeps { DAMPING } else { AVERAGING };
            for (number, (pairs, arcs)) in blocks.iter().zip(&mut *arcs).enumerate() {
                if !is_transposed {
                    transpose(arcs, [LANES, RUN]);
                } else if number % 256 == 0 && interrupted() {
                    break 'rounds;
                }
                let next = blocks.get(number + 1).unwrap_or(pairs);
                vectorized(
                    #[inline(always)]
                    || relax(excess, pairs, arcs, damping, next),
                );
            }
            is_transposed = true;
        }
    }
    if is_transposed {
        arcs.iter_mut()
            .for_each(|arcs| transpose(arcs, [RUN, LANES]));
    }
    unsettled_share(excess, blocks, arcs, false)
}

#[inline(always)]
fn transpose<T: Copy>(block: &mut [T; BLOCK], [rows, columns]: [usize; 2]) {
    let before = *block;
    for (column, line) in block.chunks_exact_mut(rows).enumerate() {
        for (row, value) in line.iter_mut().enumerate() {
            *value = before[row * columns + column];
        }
    }
}

/// One sweep over a block whose `arcs` are transposed. Any step within the capacities is valid, so
/// it does no harm to the answer if two lanes share a node.
#[inline(always)]
fn relax<A: Amount>(
    excess: &mut [A],
    pairs: &[[u32; 2]; BLOCK],
    arcs: &mut [[A; 2]; BLOCK],
    damping: u32,
    next: &Pairs,
) {
    let runs = pairs.as_chunks::<RUN>().0;
    let mut steps = [A::ZERO; LANES];
    for (place, arcs) in (0..RUN).zip(arcs.as_chunks_mut::<LANES>().0) {
        // Runs are too many and too short for the processor to foresee.
        for line in 0..LANES / 8 {
            memory::prefetch(next, place * LANES + 8 * line);
        }
        for (step, run) in steps.iter_mut().zip(runs) {
            *step = excess[run[place][0] as usize] - excess[run[place][1] as usize];
        }
        for (step, [forward, reverse]) in steps.iter_mut().zip(arcs) {
            let wanted = *step - ((*step + A::of(1 << damping >> 1)) >> damping);
            *step = wanted.min(*forward).max(-*reverse);
            (*forward, *reverse) = (*forward - *step, *reverse + *step);
        }
        for (step, run) in steps.iter().zip(runs) {
            excess[run[place][0] as usize] -= *step;
            excess[run[place][1] as usize] += *step;
        }
    }
}

/// The share of the pairs that are open from a node to one whose excess has a lower sign.
fn unsettled_share<A: Amount>(
    excess: &[A],
    pairs: &[[[u32; 2]; BLOCK]],
    arcs: &[[[A; 2]; BLOCK]],
    is_transposed: bool,
) -> f64 {
    let sample = sample_places(pairs.len() * BLOCK, (pairs.len() * BLOCK / 8).min(4096));
    let count = sample.len();
    let unsettled = sample.map(|pair| {
        let (block, pair) = (pair / BLOCK, pair % BLOCK);
        let place = if is_transposed {
            pair % RUN * LANES + pair / RUN
        } else {
            pair
        };
        let [first, second] = pairs[block][pair].map(|end| excess[end as usize].cmp(&A::ZERO));
        usize::from((first != second) & (arcs[block][place][usize::from(first < second)] > A::ZERO))
    });
    unsettled.sum::<usize>() as f64 / count.max(1) as f64
}
