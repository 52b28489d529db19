//! Offering the labels in turn, until none is taken.

use std::ops::Range;

use mrf_core::memory::{Buffer, OutOfMemory};
use mrf_core::{Label, Run, Step};

use super::Kind;

/// Moves at work.
pub(super) trait Cycles {
    /// Offers each label once, unless interrupted. `watch` is called after each change.
    fn cycle(
        &mut self,
        run: &mut Run<'_>,
        watch: &mut dyn FnMut(&dyn Labelled),
    ) -> Result<Step, OutOfMemory>;
    /// Goes on with swaps. False if it makes those already, or cannot.
    fn turn_to_swaps(&mut self) -> bool;
    fn labelling(&self) -> &dyn Labelled;
}

pub(super) trait Labelled {
    fn read_labels(&self, labels: &mut [Label]);
}

/// A labelling, and a way to make its best moves.
pub(super) trait Engine: Labelled {
    type Value;

    /// Makes the moves to `target`, and tells whether a label changed. `None` if interrupted.
    fn offer(
        &mut self,
        target: Label,
        record: &mut [Self::Value],
        run: &mut Run<'_>,
    ) -> Result<Option<bool>, OutOfMemory>;

    /// As [`Cycles::turn_to_swaps`].
    fn turn_to_swaps(&mut self) -> bool;
}

/// Each label's unary costs and duals, one *record* after another.
pub(super) struct Records<V> {
    pub(super) values: Buffer<V>,
    pub(super) lens: Vec<usize>,
}

impl<V> Records<V> {
    pub(super) fn by_label(&mut self) -> Vec<&mut [V]> {
        let mut rest = &mut self.values[..];
        let next = |&len: &usize| rest.split_off_mut(..len).unwrap_or_default();
        self.lens.iter().map(next).collect()
    }

    /// Parts of these `places` in all records, each with its start, to be filled in parallel.
    pub(super) fn columns(
        &mut self,
        places: Range<usize>,
        part: usize,
    ) -> impl Iterator<Item = (usize, Vec<&mut [V]>)> {
        let records = self.by_label().into_iter();
        let mut columns: Vec<_> = records
            .map(|record| record[places.clone()].chunks_mut(part))
            .collect();
        let starts = places.step_by(part);
        starts.map(move |start| {
            (
                start,
                columns.iter_mut().filter_map(Iterator::next).collect(),
            )
        })
    }
}

pub(super) struct Turns<E: Engine> {
    engine: E,
    records: Records<E::Value>,
    /// The labels that some variable allows.
    order: Vec<Label>,
    /// Offers since the last one that changed a label.
    idle_turns: usize,
}

impl<E: Engine> Turns<E> {
    pub(super) fn new(kind: Kind, engine: E, records: Records<E::Value>) -> Self {
        let count = records.lens.len();
        let mut order: Vec<_> = (0..count as Label)
            .filter(|&label| records.lens[label as usize] > 0)
            .collect();
        // On ordered labels, small steps from a poor start are slow and end in staircases. So a cycle
        // first skips along the labels, and then fills the gaps by halves.
        let first_pass = match kind {
            Kind::Expansion => 32,
            Kind::Swap => 8,
        };
        let step = count.div_ceil(first_pass).next_power_of_two() as Label;
        order.sort_by_key(|label| (label % step).reverse_bits());
        Self {
            engine,
            records,
            order,
            idle_turns: 0,
        }
    }
}

impl<E: Engine> Cycles for Turns<E> {
    fn cycle(
        &mut self,
        run: &mut Run<'_>,
        watch: &mut dyn FnMut(&dyn Labelled),
    ) -> Result<Step, OutOfMemory> {
        let mut records = self.records.by_label();
        for &target in &self.order {
            if self.idle_turns == self.order.len() || run.is_interrupted() {
                break;
            }
            match self.engine.offer(target, records[target as usize], run)? {
                Some(false) => self.idle_turns += 1,
                _ => {
                    self.idle_turns = 0;
                    watch(&self.engine);
                }
            }
        }
        Ok(if self.idle_turns == self.order.len() {
            Step::Converged
        } else {
            Step::Continue
        })
    }

    fn turn_to_swaps(&mut self) -> bool {
        let has_turned = self.engine.turn_to_swaps();
        if has_turned {
            self.idle_turns = 0;
        }
        has_turned
    }

    fn labelling(&self) -> &dyn Labelled {
        &self.engine
    }
}
