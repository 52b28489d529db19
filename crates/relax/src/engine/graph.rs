//! The engine for any world. Probabilities are records, so that a neighbour's are read at once.
//!
//! A gradient takes two rounds: each unit's slopes by its support, and then their way back to the
//! neighbours. In between, the rest of the gradient waits in the place of the next probabilities.

use mrf_core::{ModelError, Run, memory};

use super::{Engine, Pass};
use crate::kernel::{self, HELD, LANES, Lanes, Operand, Scratch, Tally};
use crate::probabilities::TASK;
use crate::world::{Network, Room, strip_units};
use crate::{Criterion, World};

/// The length of an engine's arrays: whole blocks, and a spare vector.
pub(crate) fn padded_len(units: usize, labels: usize) -> usize {
    units.next_multiple_of(LANES) * labels + LANES
}

/// What makes a problem local. By default all units count alike, and are free.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Scope<'a> {
    /// The weight of each unit's criterion, block by block.
    pub(crate) weights: Option<&'a [Lanes]>,
    /// The units from this one on keep their probabilities.
    pub(crate) free: Option<usize>,
}

pub(crate) struct GraphEngine<'a> {
    problem: Problem<'a>,
    /// The previous, the current and the next probabilities.
    arrays: [Vec<f32>; 3],
    slopes: Vec<f32>,
}

struct Problem<'a> {
    world: &'a World,
    network: &'a Network,
    scope: Scope<'a>,
    labels: usize,
}

/// One strip, and room to work on it.
struct Strip<'a> {
    number: usize,
    /// Its first unit.
    first: usize,
    /// Its vectors.
    len: usize,
    room: Room<'a>,
    p: &'a mut [Lanes],
    values: &'a mut [Lanes],
}

/// Is given a strip's share of two arrays.
type Work<'a> = dyn Fn(&mut Strip<'_>, [&mut [f32]; 2]) -> Tally + Sync + 'a;

impl<'a> GraphEngine<'a> {
    pub(crate) fn new(
        world: &'a World,
        scope: Scope<'a>,
        mut values: Vec<f32>,
    ) -> Result<Self, ModelError> {
        let (labels, network) = (world.label_count(), world.network()?);
        let len = padded_len(world.unit_count(), labels);
        memory::require(16 * len)?;
        values.resize(len, 0.0);
        Ok(Self {
            problem: Problem {
                world,
                network,
                scope,
                labels,
            },
            arrays: [memory::zeros(len)?, values, memory::zeros(len)?],
            slopes: memory::zeros(len)?,
        })
    }

    pub(crate) fn into_probabilities(self) -> Vec<f32> {
        let [_, current, _] = self.arrays;
        self.problem.trimmed(current)
    }

    pub(crate) fn support(self) -> Vec<f32> {
        let (problem, [_, current, mut out], mut unused) =
            (&self.problem, self.arrays, self.slopes);
        let mut control = mrf_core::Control::new();
        let mut run = control.start_job("relax").expect("the defaults are valid");
        problem.for_each_strip([&mut out, &mut unused], &mut run, &|strip, [out, _]| {
            problem.gather(strip, &current);
            kernel::to_records(problem.labels, strip.values, out, strip.room.spare);
            for (row, count) in out
                .chunks_mut(problem.labels)
                .zip(&problem.network.counts[strip.first..])
            {
                row.iter_mut().for_each(|value| *value /= count.max(1.0));
            }
            Tally::default()
        });
        problem.trimmed(out)
    }

    /// The criterion and its gradient.
    pub(crate) fn gradient(
        mut self,
        criterion: Criterion,
        run: &mut Run<'_>,
    ) -> Option<(f64, Vec<f32>)> {
        let value = self.assess(criterion, run)?;
        let (problem, [mut unused, current, mut next]) = (&self.problem, self.arrays);
        problem.for_each_strip([&mut next, &mut unused], run, &|strip, [next, _]| {
            problem.complete_gradient(strip, [&current, &self.slopes], next);
            kernel::to_records(problem.labels, strip.values, next, strip.room.spare);
            next.iter_mut()
                .filter(|value| value.is_nan())
                .for_each(|value| *value = 0.0);
            Tally::default()
        })?;
        Some((value, problem.trimmed(next)))
    }

    /// The first round, which gives the criterion.
    pub(crate) fn assess(&mut self, criterion: Criterion, run: &mut Run<'_>) -> Option<f64> {
        let (problem, [_, current, next]) = (&self.problem, &mut self.arrays);
        let tally =
            problem.for_each_strip([next, &mut self.slopes], run, &|strip, [next, slopes]| {
                problem.load(strip, current);
                let criterion = problem.assess(strip, criterion, next);
                kernel::to_records(problem.labels, strip.room.blocks, slopes, strip.room.spare);
                Tally {
                    criterion,
                    movement: 0.0,
                }
            });
        Some(tally?.criterion)
    }
}

impl Engine for GraphEngine<'_> {
    fn pass(&mut self, Pass { criterion, step }: Pass, run: &mut Run<'_>) -> Option<Tally> {
        let Some(step) = step else {
            let (problem, [_, current, next]) = (&self.problem, &mut self.arrays);
            return problem.for_each_strip([next, &mut self.slopes], run, &|strip, [next, _]| {
                problem.load(strip, current);
                let other = (criterion != Criterion::Agreement)
                    .then(|| problem.assess(strip, criterion, next));
                let tally = kernel::rosenfeld(
                    problem.labels,
                    &strip.p[..strip.len],
                    Operand::ready(strip.values),
                    strip.room.blocks,
                );
                kernel::to_records(problem.labels, strip.room.blocks, next, strip.room.spare);
                Tally {
                    criterion: other.unwrap_or(tally.criterion),
                    ..tally
                }
            });
        };
        let criterion = self.assess(criterion, run)?;
        let (problem, [previous, current, next]) = (&self.problem, &mut self.arrays);
        let tally = problem.for_each_strip([next, previous], run, &|strip, [next, _]| {
            problem.complete_gradient(strip, [current, &self.slopes], next);
            problem.restrict(strip);
            problem.transpose(strip, current);
            let movement = kernel::descend(
                problem.labels,
                &strip.p[..strip.len],
                Operand::ready(strip.values),
                step,
                strip.room.blocks,
            );
            kernel::to_records(problem.labels, strip.room.blocks, next, strip.room.spare);
            Tally {
                criterion: 0.0,
                movement,
            }
        });
        Some(Tally {
            criterion,
            ..tally?
        })
    }

    fn advance(&mut self) {
        self.arrays.rotate_left(1);
    }

    fn retreat(&mut self) {
        self.arrays.rotate_right(1);
    }
}

impl Problem<'_> {
    fn trimmed(&self, mut values: Vec<f32>) -> Vec<f32> {
        values.truncate(self.world.unit_count() * self.labels);
        values
    }

    fn for_each_strip(
        &self,
        arrays: [&mut [f32]; 2],
        run: &mut Run<'_>,
        work: &Work<'_>,
    ) -> Option<Tally> {
        let (units, strip_len) = (
            strip_units(self.labels),
            strip_units(self.labels) * self.labels,
        );
        let (strips, room) = (
            TASK.div_ceil(strip_len),
            Room::len(self.world.unit_count(), self.labels),
        );
        let [first, second] = arrays.map(|array| {
            array
                .split_at_mut(array.len() - LANES)
                .0
                .chunks_mut(strips * strip_len)
        });
        let tallies = run.map(
            first.zip(second).enumerate(),
            |(task, (first, second)), interrupt| {
                let (mut scratch, mut tally) = (Scratch::new(5 * room), Tally::default());
                let shares = first
                    .chunks_mut(strip_len)
                    .zip(second.chunks_mut(strip_len));
                for (number, (first, second)) in (task * strips..).zip(shares) {
                    // The first strips always end, so that a small problem has a criterion at any limit.
                    if number > 0 && number % 8 == 0 && interrupt.is_raised() {
                        return None;
                    }
                    let mut buffers = scratch.get().chunks_mut(room);
                    let [sums, blocks, spare, p, values] =
                        std::array::from_fn(|_| buffers.next().unwrap_or_default());
                    let (room, len) = (
                        Room {
                            sums,
                            blocks,
                            spare,
                        },
                        first.len() / LANES,
                    );
                    tally.add(work(
                        &mut Strip {
                            number,
                            first: number * units,
                            len,
                            room,
                            p,
                            values,
                        },
                        [first, second],
                    ));
                }
                Some(tally)
            },
        );
        let mut sum = Tally::default();
        tallies
            .into_iter()
            .try_for_each(|tally| tally.map(|tally| sum.add(tally)))?;
        Some(sum)
    }

    fn transpose(&self, strip: &mut Strip<'_>, current: &[f32]) {
        kernel::to_blocks(
            self.labels,
            strip.len,
            &current[strip.first * self.labels..],
            strip.p,
            strip.room.spare,
        );
    }

    fn gather(&self, strip: &mut Strip<'_>, current: &[f32]) {
        let support = &mut strip.values[..strip.len];
        support.as_flattened_mut().fill(0.0);
        self.network
            .add_support(strip.number, current, support, &mut strip.room);
    }

    /// Leaves in the strip its probabilities and their support.
    fn load(&self, strip: &mut Strip<'_>, current: &[f32]) {
        self.transpose(strip, current);
        self.gather(strip, current);
        if self.world.has_correlations() {
            let counts = self.network.counts[strip.first..].chunks(LANES);
            for (block, counts) in strip.values[..strip.len]
                .chunks_mut(self.labels)
                .zip(counts)
            {
                for (value, count) in block
                    .iter_mut()
                    .flat_map(|lanes| lanes.iter_mut().zip(counts))
                {
                    *value = (*value + count).max(0.0);
                }
            }
        }
    }

    /// Leaves the slopes by the support in the room's blocks.
    fn assess(&self, strip: &mut Strip<'_>, criterion: Criterion, by_p: &mut [f32]) -> f64 {
        let weights = self
            .scope
            .weights
            .map(|weights| &weights[strip.first / LANES..]);
        let slopes = [by_p.as_chunks_mut().0, &mut *strip.room.blocks];
        kernel::assess(
            criterion,
            self.labels,
            &strip.p[..strip.len],
            Operand::ready(strip.values),
            weights,
            slopes,
        )
    }

    fn complete_gradient(&self, strip: &mut Strip<'_>, arrays: [&[f32]; 2], by_p: &[f32]) {
        let gradient = &mut strip.values[..strip.len];
        gradient.as_flattened_mut().copy_from_slice(by_p);
        self.network
            .add_gradient(strip.number, arrays, gradient, &mut strip.room);
    }

    /// Marks in the gradient the labels and the units that may not change.
    fn restrict(&self, strip: &mut Strip<'_>) {
        let (labels, units) = (self.labels, strip.len / self.labels * LANES);
        if let Some(allowed) = self.world.allowed() {
            for (unit, row) in allowed[strip.first * labels..]
                .chunks(labels)
                .take(units)
                .enumerate()
            {
                for label in (0..labels).filter(|&label| !row[label]) {
                    strip.values[unit / LANES * labels + label][unit % LANES] += f32::INFINITY;
                }
            }
        }
        for unit in self
            .scope
            .free
            .map_or(units, |free| free.saturating_sub(strip.first))..units
        {
            strip.values[unit / LANES * labels][unit % LANES] = HELD;
        }
    }
}
