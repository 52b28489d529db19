//! Deciding where to sweep, and for how long.

use std::ops::Range;

use super::slab::Slab;
use super::unsettled::{Unsettled, WORD};

const SWEEPS_PER_ROUND: usize = 8;
const MAX_ROUNDS: usize = 12;
/// A round sweeps the cells within about this many edges of an unsettled one.
const REACH: usize = 4;
/// Sweeping this many edges for a round costs what it saves the search for each unsettled cell.
const EDGES_PER_UNSETTLED_CELL: usize = 100;

impl Slab<'_> {
    /// Sweeps while that pays, and returns the cells at which the search must begin.
    pub(super) fn diffuse(&mut self, interrupted: &mut dyn FnMut() -> bool) -> Unsettled {
        let mut unsettled = Unsettled::find(self);
        for round in 0..MAX_ROUNDS {
            let (count, ranges) = (unsettled.count(), self.surroundings(&unsettled));
            let edges = ranges.iter().map(Range::len).sum::<usize>() * self.lanes.len();
            if count * EDGES_PER_UNSETTLED_CELL <= edges || interrupted() {
                break;
            }
            self.sweep(&ranges, SWEEPS_PER_ROUND, interrupted);
            unsettled = Unsettled::find(self);
            // Where flow must travel far, sweeps only scatter it. The first may do so for a while.
            let tolerated_percent = if round == 0 { 150 } else { 95 };
            if 100 * unsettled.count() > tolerated_percent * count {
                break;
            }
        }
        unsettled
    }

    /// The words of cells within [`REACH`] edges of a word with an unsettled cell, as ranges.
    fn surroundings(&self, unsettled: &Unsettled) -> Vec<Range<usize>> {
        let mut near: Vec<bool> = unsettled.words.iter().map(|&word| word != 0).collect();
        let mut before = near.clone();
        for lane in &self.lanes {
            // Each step doubles the distance covered.
            let mut edges = 1;
            while edges <= REACH {
                let shift = ((edges * lane.stride + WORD / 2) / WORD).min(near.len());
                edges *= 2;
                if shift == 0 {
                    continue;
                }
                before.copy_from_slice(&near);
                near[shift..]
                    .iter_mut()
                    .zip(&before)
                    .for_each(|(near, other)| *near |= other);
                near.iter_mut()
                    .zip(&before[shift..])
                    .for_each(|(near, other)| *near |= other);
            }
        }
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (word, _) in near.iter().enumerate().filter(|(_, near)| **near) {
            let cells = (word * WORD).saturating_sub(WORD / 4)
                ..((word + 1) * WORD + WORD / 4).min(self.excess.len());
            match ranges.last_mut() {
                Some(last) if last.end + WORD > cells.start => last.end = cells.end,
                _ => ranges.push(cells),
            }
        }
        ranges
    }
}
