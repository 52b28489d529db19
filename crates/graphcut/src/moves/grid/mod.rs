//! Moves on a grid with a shared pairwise kind, a vector of cells at a time.
//!
//! A record is the label's unary costs, less each cell's least, and then its duals in each direction.
//! Every array has an entry for each cell, and an edge's is at its tail.
//!
//! After a move to a label, no cell has a deficit under that label's duals. That stays so until the
//! cell or a neighbour moves, so the label's next move looks at those cells first.

mod bands;
mod fit;
mod network;
mod set_up;

use std::ops::Range;

use mrf_core::memory::{Buffer, OutOfMemory};
use mrf_core::{Label, Run, Workers, vectorized};

use super::Kind;
use super::cycle::{Engine, Labelled};
use crate::grid::Width;
use bands::Bands;
pub(super) use fit::Fit;
use network::{Move, Shape};

/// Disturbances are noted for tiles of this many cells.
const TILE: usize = 64;
/// Cells in one thread's unit of work.
const TASK: usize = 1 << 13;
/// Fewer units are done before another thread has woken.
const MIN_TASKS: usize = 8;

struct GridEngine<W> {
    kind: Kind,
    state: Labelling<W>,
    bands: Bands<W>,
    /// For each tile, the time at which one of its cells or their neighbours last moved.
    disturbed_at: Vec<u32>,
    /// For each label, the time at which it was last offered.
    offered_at: Vec<u32>,
    time: u32,
}

struct Labelling<W> {
    shape: Shape<W>,
    labels: Buffer<W>,
    /// Of the present labels.
    unary: Buffer<W>,
    directions: Vec<Direction<W>>,
    /// More than a cell's edges can gain or lose by its move.
    reach: W,
}

struct Direction<W> {
    stride: usize,
    /// The tail is the second cell of the model's pair.
    is_reversed: bool,
    weights: Buffer<W>,
    /// The dual of the tail's present label.
    duals: Buffer<W>,
}

impl<W: Width> Engine for GridEngine<W> {
    type Value = W;

    fn offer(
        &mut self,
        target: Label,
        record: &mut [W],
        run: &mut Run<'_>,
    ) -> Result<Option<bool>, OutOfMemory> {
        let (label, is_swap) = (W::narrow(target as i32), self.kind == Kind::Swap);
        // In a swap, two neighbours on either side of the target could raise their cost by both
        // moving, unless the kind is a metric.
        let sides: &[_] = match is_swap && !self.state.shape.is_metric() {
            true => &[[W::zero(), label], [label, W::max_value()]],
            false => &[[W::zero(), W::max_value()]],
        };
        let (start, mut has_changed) = (self.time, false);
        self.time += 1;
        for &origins in sides {
            let step = Move {
                state: &self.state,
                target: label,
                is_swap,
                record,
            };
            let last_offered = self.offered_at[target as usize];
            let is_suspect = self.disturbed_at.iter().map(|&at| at > last_offered);
            let Some(cut) = self.bands.cut(&step, is_suspect.collect(), run) else {
                return Ok(None);
            };
            if !self.apply(label, origins, record, &cut, run.workers()) {
                break;
            }
            has_changed = true;
        }
        self.offered_at[target as usize] = start;
        Ok(Some(has_changed))
    }

    fn turn_to_swaps(&mut self) -> bool {
        self.offered_at.fill(0);
        matches!(self.state.shape, Shape::ByDistance(_))
            && std::mem::replace(&mut self.kind, Kind::Swap) != Kind::Swap
    }
}

impl<W: Width> Labelled for GridEngine<W> {
    fn read_labels(&self, labels: &mut [Label]) {
        for (label, &own) in labels.iter_mut().zip(self.state.labels.iter()) {
            *label = own.into() as Label;
        }
    }
}

impl<W: Width> GridEngine<W> {
    /// Keeps the flow in the `cut` ranges as duals, and moves those cells of their sink's side whose
    /// labels lie from `lowest` to `highest`. False if that side is empty.
    fn apply(
        &mut self,
        target: W,
        [lowest, highest]: [W; 2],
        record: &mut [W],
        cut: &[Range<usize>],
        workers: Workers,
    ) -> bool {
        let Labelling {
            labels,
            unary,
            directions,
            ..
        } = &mut self.state;
        let (offered, duals) = record.split_at_mut(labels.len());
        let pieces = |range: &Range<usize>| {
            let end = range.end;
            range
                .clone()
                .step_by(TASK)
                .map(move |start| start..end.min(start + TASK))
        };
        let ranges: Vec<_> = cut.iter().flat_map(pieces).collect();
        let mut lanes: Vec<_> = (directions.iter_mut().zip(duals.chunks_mut(labels.len())))
            .map(|(direction, duals)| {
                split(&mut direction.duals, &ranges).zip(split(duals, &ranges))
            })
            .collect();
        let tasks = (ranges
            .iter()
            .zip(split(labels, &ranges).zip(split(unary, &ranges))))
        .map(|cells| {
            (
                cells,
                lanes
                    .iter_mut()
                    .filter_map(Iterator::next)
                    .collect::<Vec<_>>(),
            )
        });
        let workers = if ranges.len() < MIN_TASKS {
            Workers::ONE
        } else {
            workers
        };
        let moved = workers.map(tasks, |((cells, (labels, unary)), mut lanes)| {
            vectorized(
                #[inline(always)]
                || {
                    for (direction, (own, duals)) in lanes.iter_mut().enumerate() {
                        let flows = own.iter().zip(&self.bands.flow(direction)[cells.clone()]);
                        for (dual, (own, flow)) in duals.iter_mut().zip(flows) {
                            *dual = flow.wrapping_add(own);
                        }
                    }
                    let mut moved = Vec::new();
                    for (tile, levels) in
                        self.bands.levels()[cells.clone()].chunks(TILE).enumerate()
                    {
                        if levels.iter().fold(0, |any, level| any | level) < 0 {
                            let at = tile * TILE;
                            let mut moves = [false; TILE];
                            for (moves, (&level, &label)) in
                                moves.iter_mut().zip(levels.iter().zip(&labels[at..]))
                            {
                                *moves = (level < 0) & (lowest <= label) & (label <= highest);
                            }
                            take(&moves, &mut labels[at..], &[target; TILE]);
                            take(&moves, &mut unary[at..], &offered[cells.start + at..]);
                            for (own, duals) in &mut lanes {
                                take(&moves, &mut own[at..], &duals[at..]);
                            }
                            moved.push(cells.start + at);
                        }
                    }
                    moved
                },
            )
        });
        drop(lanes);
        let strides = directions.iter().map(|direction| direction.stride);
        for stride in strides.chain([0]) {
            for &start in moved.iter().flatten() {
                let ends = [start, start + TILE - 1];
                for cell in ends
                    .into_iter()
                    .flat_map(|end| [end.saturating_sub(stride), end + stride])
                {
                    if let Some(at) = self.disturbed_at.get_mut(cell / TILE) {
                        *at = self.time;
                    }
                }
            }
        }
        moved.iter().any(|tiles| !tiles.is_empty())
    }
}

#[inline(always)]
fn take<W: Copy>(moves: &[bool], values: &mut [W], new: &[W]) {
    for ((value, &new), &moves) in values.iter_mut().zip(new).zip(moves) {
        *value = std::hint::select_unpredictable(moves, new, *value);
    }
}

/// The parts of `array` in `ranges`, which are in order and apart.
fn split<'a, T>(
    mut array: &'a mut [T],
    ranges: &[Range<usize>],
) -> impl Iterator<Item = &'a mut [T]> {
    let mut done = 0;
    ranges.iter().map(move |range| {
        let part = array.split_off_mut(..range.end - done).unwrap_or_default();
        let part = &mut part[range.start - done..];
        done = range.end;
        part
    })
}
