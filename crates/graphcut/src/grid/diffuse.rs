//! Deciding where to sweep, and for how long.

use std::ops::Range;

use mrf_core::vectorized;

use super::bands::Bands;
use super::cell_set::{CellSet, WORD};
use super::slab::Slab;
use super::sweep::Round;
use super::unsettled::Falls;
use super::width::Width;
use crate::search::{Fronts, Goal, Grove};

const MAX_ROUNDS: usize = 12;
/// Below this many cells, setting the sweeps up costs more than they save.
const TINY_SLAB: usize = 200;
/// Sweeps carry flow right across a slab of up to this many cells.
const SMALL_SLAB: usize = 50_000;
/// The search of a larger slab goes tile by tile.
const CACHED_SLAB: usize = 1 << 19;
/// A round sweeps the cells within about this many edges of an unsettled one.
const REACH: usize = 4;
/// For each unsettled cell, the first round saves the search as much as sweeping this many cells
/// costs. Round `n` saves about an `n`-th of that.
const CELLS_PER_UNSETTLED_CELL: usize = 250;

impl Round {
    /// Costs that were rescaled fill the 16 bits. Rounding then damps the sweeps less, so that
    /// stronger ones pay, and on a large grid longer ones.
    pub(crate) fn new(cells: usize, is_rescaled: bool) -> Self {
        const LARGE_GRID: usize = 1 << 20;
        Self {
            sweeps: if is_rescaled && cells > LARGE_GRID {
                16
            } else {
                8
            },
            damping: if is_rescaled { 5 } else { 4 },
        }
    }
}

impl<W: Width> Slab<'_, W> {
    /// Sweeps, plants the forests, and returns the fronts from which the search must begin.
    pub(crate) fn prepare(
        &mut self,
        round: Round,
        falls: Falls,
        grove: &mut Grove<'_>,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Fronts {
        let unsettled = self.diffuse(round, falls, interrupted);
        let mut fronts = Fronts::default();
        grove.plant(0, self.excess);
        unsettled.for_each(|cell| fronts.activate(cell, grove.level[cell]));
        fronts
    }

    /// [`Self::prepare`], and a search for short paths. Returns the fronts that are left.
    pub(super) fn solve_nearby(
        mut self,
        round: Round,
        mut grove: Grove<'_>,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Fronts {
        let mut fronts = Fronts::default();
        if self.excess.len() <= CACHED_SLAB {
            fronts = self.prepare(round, Falls::Any, &mut grove, interrupted);
            self.search(grove, &mut fronts, &[], Goal::Nearby, interrupted);
        } else {
            let unsettled = self.diffuse(round, Falls::Any, interrupted);
            let tiles = Bands::of(&self).tiles(&unsettled);
            grove.plant(0, self.excess);
            self.search_tiles(grove, &mut fronts, &tiles, interrupted);
        }
        fronts
    }

    /// Sweeps while that pays, and returns the cells that are still unsettled.
    fn diffuse(
        &mut self,
        round: Round,
        falls: Falls,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> CellSet {
        let mut unsettled = CellSet::unsettled(self, falls);
        let cells = self.excess.len();
        if cells < TINY_SLAB
            || matches!(falls, Falls::Any) && cells > SMALL_SLAB && self.lacks_data_term()
        {
            return unsettled;
        }
        for number in 1..=MAX_ROUNDS {
            let ranges = self.surroundings(&unsettled);
            let (cost, saving) = (
                ranges.iter().map(Range::len).sum(),
                unsettled.count() * CELLS_PER_UNSETTLED_CELL / number,
            );
            if saving <= cost || interrupted() {
                break;
            }
            self.sweep(&ranges, round, interrupted);
            unsettled = CellSet::unsettled(self, falls);
        }
        unsettled
    }

    /// Between scribbles alone, flow must travel further than sweeps carry it.
    fn lacks_data_term(&self) -> bool {
        let zeros = vectorized(
            #[inline(always)]
            || {
                self.excess
                    .iter()
                    .map(|&excess| u32::from(excess.is_zero()))
                    .sum::<u32>()
            },
        );
        zeros as usize > self.excess.len() / 4 * 3
    }

    /// The words of cells within [`REACH`] edges of a word with an unsettled cell, as ranges.
    fn surroundings(&self, unsettled: &CellSet) -> Vec<Range<usize>> {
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
