//! A pass over the blocks of one panel.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use mrf_core::Workers;
use mrf_core::memory::{Buffer, OutOfMemory};

use super::cell::{add_up, cheapest, fix, split};
use super::crossing::Crossing;
use super::layout::{Layout, MAX_DIRECTIONS};
use super::panel::{Panel, UnaryReader};
use super::seam::Seam;
use crate::lanes::engine::{POLL, Pass, Rounded};
use crate::lanes::number::{Number, Tally, Vector, load, splat};

/// The processor does not foresee a pass that takes blocks backwards but their labels forwards.
const PREFETCH_BYTES: usize = 3072;

/// Sees a block's number, a direction, and the costs given and the messages sent along it.
type Watch<'a, T> = dyn FnMut(usize, usize, &[T], &[T]) + 'a;

/// What a pass does at each block.
pub(super) enum Task<'a, T> {
    Ascend,
    /// Ascends, and shows each message.
    Watch(&'a mut Watch<'a, T>),
    /// Leaves the duals as they are. Keeps each block's unary costs plus the messages that arrive.
    Look(Option<&'a mut [T]>),
    /// Chooses labels, given what [`Task::Look`] kept on its way from the other side.
    Choose {
        ahead: &'a [T],
        labels: &'a mut [T],
    },
}

/// The messages on their way: for each direction, a ring of blocks. A block takes its message from
/// the place where it leaves its own.
#[derive(Clone)]
pub(super) struct Front<T: Number>(Vec<Buffer<T>>);

impl<T: Number> Front<T> {
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(ring, other)| ring.copy_from_slice(other));
    }
}

pub(super) struct Sweep<'a, T: Number> {
    rounded: &'a Rounded<T>,
    layout: &'a Layout,
    pass: Pass,
    /// From the panel before, and to the one after.
    seams: [Option<&'a Seam>; 2],
    pub(super) front: Front<T>,
    reader: UnaryReader<T>,
    scratch: [Buffer<T>; 2],
    /// The least values that were taken out of the messages.
    pub(super) bound: Tally,
}

impl<'a, T: Number> Sweep<'a, T> {
    pub(super) fn new(
        rounded: &'a Rounded<T>,
        layout: &'a Layout,
        pass: Pass,
        seams: [Option<&'a Seam>; 2],
    ) -> Result<Self, OutOfMemory> {
        let blocks =
            |count: usize| Buffer::zeros(count * rounded.labels * layout.lanes, Workers::ONE);
        let rings = layout
            .raster
            .directions
            .iter()
            .map(|&to| blocks(layout.distance(to)));
        Ok(Self {
            rounded,
            layout,
            pass,
            seams,
            front: Front(rings.collect::<Result<_, _>>()?),
            reader: UnaryReader::new(rounded.labels, layout.lanes)?,
            scratch: [blocks(1)?, blocks(1)?],
            bound: Tally::default(),
        })
    }

    /// Goes on through `steps`, in the order of the pass. False if interrupted.
    pub(super) fn advance(
        &mut self,
        panel: &mut Panel<T>,
        steps: Range<usize>,
        mut task: Task<'_, T>,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> bool {
        let Layout { lanes, band, .. } = *self.layout;
        let (entry, exit) = self.seam_lanes();
        let row = |step: usize, lane| {
            step.checked_sub(lane)
                .filter(|&row| row < self.layout.raster.rows)
        };
        let steps_a_poll = (POLL / (band * lanes * self.rounded.kernel.work)).max(1);
        for done in 0..steps.len() {
            let step = self.pass.nth(steps.clone(), done);
            if (step + 1).is_multiple_of(steps_a_poll) && interrupted() {
                return false;
            }
            if let (Some(seam), Some(row)) = (self.seams[0], row(step, entry))
                && !seam.wait(row, self.pass, interrupted)
            {
                return false;
            }
            let kept = (step - steps.start) * band;
            dispatch!(Level::new(), simd => self.step(simd, panel, step, kept, &mut task));
            if let (Some(seam), Some(row)) = (self.seams[1], row(step, exit)) {
                seam.send(row, self.pass);
            }
        }
        true
    }

    /// The lanes beside the panel before and the one after.
    fn seam_lanes(&self) -> (usize, usize) {
        match self.pass {
            Pass::Forward => (0, self.layout.lanes - 1),
            Pass::Backward => (self.layout.lanes - 1, 0),
        }
    }

    /// `kept` is the number of the step's first block among those that `task` keeps.
    #[inline(always)]
    fn step<S: Simd>(
        &mut self,
        simd: S,
        panel: &mut Panel<T>,
        step: usize,
        kept: usize,
        task: &mut Task<'_, T>,
    ) {
        let Self {
            rounded,
            layout,
            pass,
            ..
        } = *self;
        let (lanes, band, directions) = (
            Vector::<T, S>::LEN,
            layout.band,
            &layout.raster.directions[..],
        );
        let (block_len, parameter_count) =
            (rounded.labels * lanes, rounded.kernel.parameter_count());
        let duals_len = (directions.len() - 1) * block_len;
        let ahead = PREFETCH_BYTES.div_ceil(size_of::<T>() * block_len) * block_len;
        let ahead = if pass == Pass::Forward {
            ahead as isize
        } else {
            -(ahead as isize)
        };
        let crossing = Crossing {
            layout,
            pass,
            seams: self.seams,
            step,
        };
        let [scratch, given] = &mut self.scratch;
        for done in 0..band {
            let column = pass.nth(0..band, done);
            let block = step * band + column;
            let mut lines: [&mut [T]; MAX_DIRECTIONS] = Default::default();
            for (number, (&to, ring)) in directions.iter().zip(&mut self.front.0).enumerate() {
                let place = block as u32 % layout.distance(to) as u32;
                lines[number] = &mut ring[place as usize * block_len..][..block_len];
                crossing.receive(number, to, column, lines[number]);
            }
            let lines = &mut lines[..directions.len()];

            let kept = (kept + column) * block_len..(kept + column + 1) * block_len;
            let mut lowest = [splat(simd, T::default()); MAX_DIRECTIONS];
            if let Task::Choose { ahead, labels } = task {
                add_up(simd, &ahead[kept], lines, scratch);
                let chosen = cheapest::<T, S>(simd, scratch);
                chosen.store_slice(&mut labels[block * lanes..][..lanes]);
                for line in lines.iter_mut() {
                    fix(simd, chosen, rounded.kernel.limit, line);
                }
            } else {
                let unary = match panel.unary.get(block * block_len..(block + 1) * block_len) {
                    Some(unary) => unary,
                    None => self.reader.read(rounded, layout, panel.number, block).0,
                };
                if let Task::Look(Some(sums)) = task {
                    add_up(simd, unary, lines, &mut sums[kept]);
                }
                let duals = &mut panel.duals[block * duals_len..][..duals_len];
                let mode = (!matches!(task, Task::Look(_)), ahead);
                match lines {
                    [a, b] => lowest[..2].copy_from_slice(&split(simd, unary, duals, mode, [a, b])),
                    [a, b, c] => {
                        lowest[..3].copy_from_slice(&split(simd, unary, duals, mode, [a, b, c]))
                    }
                    [a, b, c, d] => lowest = split(simd, unary, duals, mode, [a, b, c, d]),
                    _ => unreachable!("a raster has two to four directions"),
                }
            }

            let mut taken = splat(simd, T::default());
            for (number, (&to, line)) in directions.iter().zip(lines).enumerate() {
                let stored = &panel.parameters[pass as usize];
                let first = (block * directions.len() + number) * parameter_count;
                let parameters = [
                    load(simd, stored, first * lanes),
                    load(simd, stored, (first + parameter_count - 1) * lanes),
                ];
                if let Task::Watch(_) = task {
                    given.copy_from_slice(line);
                }
                let least = rounded
                    .kernel
                    .send(simd, line, lowest[number], parameters, scratch);
                taken += least;
                if let Task::Watch(watch) = task {
                    for costs in given.chunks_exact_mut(lanes) {
                        (load(simd, costs, 0) - least).store_slice(costs);
                    }
                    watch(block, number, given, line);
                }
                crossing.send(number, to, column, line);
            }
            self.bound.add::<T, S>(taken);
        }
    }
}
