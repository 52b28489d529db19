//! Finding the few cells at which the true network may disagree with the narrow one's cut.
//!
//! An arc of the narrow cut has less than one unit of true capacity left, and the wide network
//! takes all of these as saturated from the start. That costs a cell less than one unit for each of
//! its cut arcs, and rounding its terminal cost less than one more. A cell with a larger excess
//! stays a root whatever the exact amounts are. The others are *fragile*.

use std::ops::Range;

use fearless_simd::{Level, dispatch, i16x32, i32x16, prelude::*};
use mrf_core::Workers;
use mrf_core::memory::{self, OutOfMemory};

use super::cell_set::{CellSet, WORD, for_each_bit};
use super::flow::Problem;
use super::narrow::Narrow;

/// Cells in one thread's unit of work.
const TASK: usize = 1 << 16;

pub(super) struct Border {
    /// The sink's forest.
    pub(super) sinks: CellSet,
    pub(super) fragile: Vec<u32>,
    /// The ends of the arcs between two sides that are open in the wide network only, or may be.
    pub(super) reopened: Vec<usize>,
}

struct Scan<'a> {
    problem: Problem<'a>,
    narrow: &'a Narrow,
    narrow_limit: i16,
    level: &'a [i32],
    sinks: CellSet,
    /// The cells in neither forest.
    free: CellSet,
}

impl Border {
    pub(super) fn find(
        problem: Problem<'_>,
        narrow: &Narrow,
        narrow_limit: i16,
        level: &[i32],
        workers: Workers,
    ) -> Result<Self, OutOfMemory> {
        let [sinks, free] = sinks_and_free(level, workers)?;
        let scan = Scan {
            problem,
            narrow,
            narrow_limit,
            level,
            sinks,
            free,
        };
        let parts = workers.map((0..level.len()).step_by(TASK), |start| {
            let cells = start..level.len().min(start + TASK);
            dispatch!(Level::new(), simd => (scan.fragile(simd, &cells), scan.reopened(simd, &cells)))
        });
        let (fragile, reopened): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        Ok(Self {
            fragile: fragile.concat(),
            reopened: [reopened.concat(), scan.wrapping()].concat(),
            sinks: scan.sinks,
        })
    }
}

fn sinks_and_free(level: &[i32], workers: Workers) -> Result<[CellSet; 2], OutOfMemory> {
    let words = || memory::zeros::<u64>(level.len().div_ceil(WORD));
    let (mut sinks, mut free) = (words()?, words()?);
    let tasks = sinks
        .chunks_mut(TASK / WORD)
        .zip(free.chunks_mut(TASK / WORD));
    workers.for_each(tasks.zip(level.chunks(TASK)), |((sinks, free), level)| {
        dispatch!(Level::new(), simd => {
            for (index, (sinks, free)) in sinks.iter_mut().zip(free).enumerate() {
                let levels = word_of(level, index * WORD, 1);
                for (part, levels) in levels.as_chunks::<16>().0.iter().enumerate() {
                    let levels = i32x16::from_slice(simd, levels);
                    *sinks |= levels.simd_lt(0).to_bitmask() << (16 * part);
                    *free |= levels.simd_eq(0).to_bitmask() << (16 * part);
                }
            }
        });
    });
    Ok([sinks, free].map(|words| CellSet { words }))
}

impl Scan<'_> {
    #[inline(always)]
    fn fragile<S: Simd>(&self, simd: S, cells: &Range<usize>) -> Vec<u32> {
        let Problem { model, terms, .. } = self.problem;
        let (excess, mut fragile) = (&self.narrow.excess[..], Vec::new());
        // Below the padding, which stands for no cell.
        let degree = (2 * terms.links.len()).min(i16::MAX as usize - 1) as i16;
        for start in cells.clone().step_by(WORD) {
            let excesses = word_of(excess, start, i16::MAX);
            let small = within(simd, &excesses, degree);
            if small == 0 {
                continue;
            }
            // Past the ends of the grid, this and `cut_arcs` may count arcs that are not there.
            let own = self.sinks.window(start);
            let on_cut = self
                .neighbours(start)
                .fold(0, |cut, start| cut | (own ^ self.sinks.window(start)));
            for_each_bit(within(simd, &excesses, 0) | (small & on_cut), |bit| {
                let cell = start + bit;
                let is_fragile = if on_cut >> bit & 1 == 1 {
                    excess[cell] == 0
                        || usize::from(excess[cell].unsigned_abs()) <= self.cut_arcs(cell)
                } else {
                    matches!(terms.terminal(model, cell), [zero, one] if zero != one)
                };
                if is_fragile {
                    fragile.push(cell as u32);
                }
            });
        }
        fragile
    }

    #[inline(always)]
    fn neighbours(&self, cell: usize) -> impl Iterator<Item = usize> {
        let links = self.problem.terms.links.iter();
        links.flat_map(move |link| [cell + link.stride, cell.wrapping_sub(link.stride)])
    }

    /// The edges of `cell` between the sink's forest and the rest.
    fn cut_arcs(&self, cell: usize) -> usize {
        let is_sink = self.sinks.contains(cell);
        self.neighbours(cell)
            .filter(|&other| self.sinks.contains(other) != is_sink)
            .count()
    }

    /// Capped arcs and those from the source's forest to a free cell do not start saturated.
    #[inline(always)]
    fn reopened<S: Simd>(&self, simd: S, cells: &Range<usize>) -> Vec<usize> {
        let mut reopened = Vec::new();
        for (number, link) in self.problem.terms.links.iter().enumerate() {
            let end = cells.end.min(self.level.len() - link.stride);
            for start in (cells.start..end).step_by(WORD) {
                let head = start + link.stride;
                let cut = self.sinks.window(start) ^ self.sinks.window(head);
                let mut edges = (self.free.window(start) ^ self.free.window(head)) & !cut;
                if cut != 0 {
                    for capacities in self.narrow.capacities(number) {
                        let capacities = word_of(capacities, start, 0);
                        edges |= cut & !within(simd, &capacities, self.narrow_limit - 1);
                    }
                }
                for_each_bit(edges, |bit| {
                    if start + bit < end {
                        reopened.extend([start + bit, head + bit]);
                    }
                });
            }
        }
        reopened
    }

    /// The narrow network lacks the edges that wrap round.
    fn wrapping(&self) -> Vec<usize> {
        let (mut reopened, side) = (Vec::new(), |cell: usize| self.level[cell].signum());
        for link in self.problem.terms.links.iter().filter(|link| link.wraps) {
            link.for_each_run(self.problem.grid, |tail, head, len| {
                if head != tail + link.stride {
                    let edges = (tail..tail + len)
                        .zip(head..)
                        .filter(|&(tail, head)| side(tail) != side(head));
                    reopened.extend(edges.flat_map(<[usize; 2]>::from));
                }
            });
        }
        reopened
    }
}

/// The values from `start` on, and `padding` past the last.
#[inline(always)]
fn word_of<T: Copy>(values: &[T], start: usize, padding: T) -> [T; WORD] {
    let values = &values[start..];
    values.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [padding; WORD];
        padded[..values.len()].copy_from_slice(values);
        padded
    })
}

/// A bit for each of `values` whose magnitude is at most `limit`.
#[inline(always)]
fn within<S: Simd>(simd: S, values: &[i16; WORD], limit: i16) -> u64 {
    let mut bits = 0;
    for (part, values) in values.as_chunks::<32>().0.iter().enumerate() {
        let values = i16x32::from_slice(simd, values);
        bits |= values.max(-values).simd_le(limit).to_bitmask() << (32 * part);
    }
    bits
}
