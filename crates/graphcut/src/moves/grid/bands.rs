//! The maximum flow of one move, band by band.
//!
//! A band fits in the cache, and is passed over unless it has a deficit. Bands merge where the sink's
//! side comes to a seam, and the search goes on in the merged ones.

use std::ops::Range;

use mrf_core::memory::{Buffer, OutOfMemory};
use mrf_core::{Run, Workers};

use super::network::{Arrays, Move};
use super::{TILE, split};
use crate::grid::{Falls, Lane, Round, Slab, Width};
use crate::search::{BLOCK, Forest, Fronts, Goal, Grove};

/// The cells of a band, unless threads need more bands or it would be too thin.
const BAND: usize = 1 << 16;
const MIN_CELLS: usize = 1 << 13;
/// Thinner bands, in strides, leave too much to the search across the seams.
const MIN_THICKNESS: usize = 24;

pub(super) struct Bands<W> {
    excess: Buffer<W>,
    /// For each direction, the flow and the capacities forward and backward.
    lanes: Vec<[Buffer<W>; 3]>,
    strides: Vec<usize>,
    forest: Forest,
    band_len: usize,
}

/// Consecutive bands that are searched as one.
struct Group {
    cells: Range<usize>,
    /// `None` while it has no deficit, and its arrays and forests mean nothing.
    fronts: Option<Fronts>,
    /// The groups that it was just merged from.
    parts: Vec<Group>,
}

impl<W: Width> Bands<W> {
    pub(super) fn new(
        cells: usize,
        strides: Vec<usize>,
        workers: Workers,
    ) -> Result<Self, OutOfMemory> {
        let array = || Buffer::zeros(cells, workers);
        let lanes = strides.iter().map(|_| Ok([array()?, array()?, array()?]));
        // The cut is unique, so the answer does not depend on this split.
        let most = cells / MIN_CELLS.max(MIN_THICKNESS * strides.iter().max().unwrap_or(&1));
        let threads = if most < 2 { 1 } else { workers.count() };
        let count = cells
            .div_ceil(BAND)
            .next_multiple_of(threads)
            .min(most)
            .max(1);
        Ok(Self {
            excess: array()?,
            lanes: lanes.collect::<Result<_, _>>()?,
            forest: Forest::new(cells, workers)?,
            band_len: cells.div_ceil(count).next_multiple_of(BLOCK),
            strides,
        })
    }

    pub(super) fn flow(&self, direction: usize) -> &[W] {
        &self.lanes[direction][0]
    }

    pub(super) fn levels(&self) -> &[i32] {
        &self.forest.level
    }

    /// Returns the ranges that have a flow and forests; no cell outside them moves. Only suspect
    /// tiles may have a deficit. `None` if interrupted.
    pub(super) fn cut(
        &mut self,
        step: &Move<'_, W>,
        is_suspect: Vec<bool>,
        run: &mut Run<'_>,
    ) -> Option<Vec<Range<usize>>> {
        let cells = self.excess.len();
        let band = |start: usize| Group {
            cells: start..cells.min(start + self.band_len),
            fronts: None,
            parts: Vec::new(),
        };
        let mut groups: Vec<_> = (0..cells).step_by(self.band_len).map(band).collect();
        let tiles =
            |group: &Group| &is_suspect[group.cells.start / TILE..group.cells.end.div_ceil(TILE)];
        let mut is_first = true;
        loop {
            let ranges: Vec<_> = groups.iter().map(|group| group.cells.clone()).collect();
            let (arrays, strides) = (split(&mut self.excess, &ranges), &self.strides);
            let mut lanes: Vec<_> = (self.lanes.iter_mut())
                .map(|lane| lane.each_mut().map(|array| split(array, &ranges)))
                .collect();
            let arrays = ranges.iter().zip(arrays).map(|(range, excess)| Arrays {
                start: range.start,
                excess,
                lanes: (lanes.iter_mut())
                    .map(|lane| {
                        lane.each_mut()
                            .map(|parts| parts.next().unwrap_or_default())
                    })
                    .collect(),
            });
            let tasks = (groups
                .iter_mut()
                .zip(arrays.zip(self.forest.groves(&ranges))))
            .filter(|(group, _)| {
                !group.parts.is_empty() || is_first && tiles(group).contains(&true)
            });
            run.map(tasks, |(group, (arrays, grove)), interrupt| {
                let interrupted = &mut || interrupt.is_raised();
                group.fronts = match is_first {
                    true => begin(step, tiles(group), arrays, grove, strides, interrupted),
                    false => Some(group.join(step, arrays, grove, strides, interrupted)),
                };
            });
            drop(lanes);
            if run.is_interrupted() {
                return None;
            }
            (groups, is_first) = (self.merge(groups), false);
            if groups.iter().all(|group| group.parts.is_empty()) {
                groups.retain(|group| group.fronts.is_some());
                return Some(groups.into_iter().map(|group| group.cells).collect());
            }
        }
    }

    fn merge(&self, groups: Vec<Group>) -> Vec<Group> {
        let reach = self.strides.iter().copied().max().unwrap_or(0);
        let has_sink = |group: &Group, cells: Range<usize>| {
            let cells = cells.start.max(group.cells.start)..cells.end.min(group.cells.end);
            group.fronts.is_some()
                && self.forest.level[cells]
                    .iter()
                    .fold(0, |any, level| any | level)
                    < 0
        };
        let mut runs: Vec<Vec<Group>> = Vec::new();
        for group in groups {
            let seam = group.cells.start.saturating_sub(reach)..group.cells.start + reach;
            let is_joined = |run: &&mut Vec<Group>| {
                run.last()
                    .into_iter()
                    .chain([&group])
                    .any(|side| has_sink(side, seam.clone()))
            };
            match runs.last_mut().filter(is_joined) {
                Some(run) => run.push(group),
                None => runs.push(vec![group]),
            }
        }
        let merged = runs.into_iter().map(|mut parts| match &parts[..] {
            [first, .., last] => Group {
                cells: first.cells.start..last.cells.end,
                fronts: None,
                parts,
            },
            _ => parts.remove(0),
        });
        merged.collect()
    }
}

fn slab<'a, W>(arrays: Arrays<'a, W>, strides: &[usize]) -> Slab<'a, W> {
    let Arrays { excess, lanes, .. } = arrays;
    let lanes = lanes
        .into_iter()
        .zip(strides)
        .map(|([flow, forward, backward], &stride)| {
            let edges = excess.len().saturating_sub(stride);
            Lane {
                stride,
                flow: &mut flow[..edges],
                forward: &forward[..edges],
                backward: &backward[..edges],
            }
        });
    Slab {
        lanes: lanes.collect(),
        excess,
    }
}

/// Cuts one band by itself, unless its suspect tiles show that it has no deficit.
fn begin<W: Width>(
    step: &Move<'_, W>,
    is_suspect: &[bool],
    mut arrays: Arrays<'_, W>,
    mut grove: Grove<'_>,
    strides: &[usize],
    interrupted: &mut dyn FnMut() -> bool,
) -> Option<Fronts> {
    let mut load = |wanted: bool| {
        let (mut start, mut has_deficit) = (0, false);
        for tiles in is_suspect.chunk_by(|a, b| a == b) {
            let end = arrays.excess.len().min(start + tiles.len() * TILE);
            has_deficit |= tiles[0] == wanted && step.load(&mut arrays, start..end);
            start = end;
        }
        has_deficit
    };
    if !load(true) || interrupted() {
        return None;
    }
    let is_missed = load(false);
    debug_assert!(!is_missed, "a deficit has arisen in an undisturbed tile");
    let mut slab = slab(arrays, strides);
    let round = Round::new(slab.excess.len(), false);
    let mut fronts = slab.prepare(round, Falls::ToDeficits, &mut grove, interrupted);
    slab.search(grove, &mut fronts, &[], Goal::SinkSide, interrupted);
    Some(fronts)
}

impl Group {
    /// Searches across the seams between the parts.
    fn join<W: Width>(
        &mut self,
        step: &Move<'_, W>,
        mut arrays: Arrays<'_, W>,
        mut grove: Grove<'_>,
        strides: &[usize],
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Fronts {
        let mut fronts = Fronts::default();
        let mut seams = Vec::new();
        for part in self.parts.drain(..) {
            let cells = part.cells.start - arrays.start..part.cells.end - arrays.start;
            seams.push(cells.start);
            if let Some(own) = part.fronts {
                fronts.absorb(own, cells.start);
            } else {
                step.load(&mut arrays, cells.clone());
                grove.plant(cells.start, &arrays.excess[cells]);
            }
        }
        for &seam in &seams[1..] {
            fronts.activate_seam(
                seam,
                strides.iter().copied(),
                grove.level,
                Falls::ToDeficits.top(),
            );
        }
        slab(arrays, strides).search(grove, &mut fronts, &[], Goal::SinkSide, interrupted);
        fronts
    }
}
