//! One solve: from a maximum flow to labels, energy and bound, or to the best answer at a limit.

use std::ops::Range;

use mrf_core::{
    EnergyTracker, Label, Model, Run, Solution, SolveError, Stop, Workers, memory, vectorized,
};

use super::certificate::cut_capacity;
use super::flow::{Flow, Problem};
use super::scale::Scale;
use super::split::grid_of;
use super::terms::Terms;
use crate::interrupted::{Guess, give_up};
use crate::search::{BLOCK, Forest, POLL_INTERVAL};
use crate::{energy, network};

/// What one solve leaves for the next.
#[derive(Debug, Clone, Default)]
pub(crate) struct Memory {
    flow: Option<Flow>,
    /// The cells whose unary costs have changed since `flow` was maximal. `None` if more has.
    pub(super) edited: Option<Vec<usize>>,
    /// Of the forests' labels.
    energy: EnergyTracker,
    /// The last solve changed no label outside these. `None` if it may have changed any.
    pub(super) changed: Option<Vec<Range<usize>>>,
    /// A search that takes too long gives way to the network cut.
    may_give_way: bool,
}

/// Visits for each cell after which a search gives way. By then it has taken about as long as the
/// network cut will.
const PATIENCE: u64 = 60;
/// Larger grids never give way, since the network takes several times their memory.
const MAX_NETWORK_PAIRS: usize = 1 << 25;
/// Each cell's cheapest label takes too long to find in a large volume.
pub(super) const GUESSES: &[Guess] = &[Guess::Lowest, Guess::Highest];

impl Memory {
    /// For a solve whose flow is not kept.
    pub(super) fn for_one_solve(model: &Model) -> Self {
        let pairs = model.variable_count().saturating_mul(model.weights().len());
        Self {
            may_give_way: pairs <= MAX_NETWORK_PAIRS,
            ..Self::default()
        }
    }

    /// `labels` are those of the last solve, or empty.
    pub(crate) fn solve(
        &mut self,
        model: &Model,
        terms: &Terms,
        mut labels: Vec<Label>,
        mut run: Run<'_>,
    ) -> Result<Solution, SolveError> {
        let (problem, workers) = (
            Problem {
                model,
                grid: grid_of(model)?,
                terms,
            },
            run.workers(),
        );
        self.changed = None;
        if model.label_count() == 1 {
            let labels = memory::zeros(model.variable_count())?;
            let energy = EnergyTracker::default().energy(model, &labels, workers)?;
            return Ok(conclude(model, labels, energy, 0.0, run));
        }
        if labels.len() != model.variable_count() {
            labels.clear();
        }

        let mut changed = Vec::new();
        let mut scale = Scale::new(model, terms, None);
        loop {
            let Some((flow, complete)) = self.maximize(problem, scale, &mut run)? else {
                return give_up(model, [labels], GUESSES, None, run);
            };
            if flow.patience == 0 {
                drop(flow);
                return energy::solve(model, network::solve_as_given, run);
            }
            let earlier = if complete {
                Vec::new()
            } else {
                std::mem::take(&mut labels)
            };
            let flow = self.flow.insert(flow);
            if labels.is_empty() {
                labels = memory::zeros(model.variable_count())?;
                flow.forest.changed.fill(true);
            }
            read_labels(&mut flow.forest, &mut labels, workers, |cells| {
                changed.push(cells.start..cells.end.min(model.variable_count()));
                self.energy.invalidate(model, cells);
            });
            if !complete {
                return give_up(
                    model,
                    [labels, earlier],
                    GUESSES,
                    Some(flow.lower_bound(problem, workers)),
                    run,
                );
            }

            let energy = self.energy.energy(model, &labels, workers)?;
            if let Some(finer) = flow
                .scale
                .finer(problem, energy, || cut_capacity(problem, &labels))
            {
                scale = finer;
                continue;
            }
            if cfg!(debug_assertions) {
                flow.assert_flow_equals_cut(problem, &labels, energy);
            }
            // A start labelling may replace the labels, which are then no longer the forests'.
            self.edited = run.init().is_none().then(Vec::new);
            self.changed = run.init().is_none().then_some(changed);
            return Ok(conclude(
                model,
                labels,
                energy,
                terms.rounding_error(model),
                run,
            ));
        }
    }

    /// The flow, and whether it is maximal. `None` if interrupted before there was one.
    fn maximize(
        &mut self,
        problem: Problem<'_>,
        scale: Scale,
        run: &mut Run<'_>,
    ) -> Result<Option<(Flow, bool)>, SolveError> {
        let (mut flow, edited) = match (self.flow.take(), self.edited.take()) {
            (Some(flow), Some(edited))
                if flow.scale.serves_for(&scale) && flow.has_young_forests() =>
            {
                (flow, edited)
            }
            (earlier, _) => {
                self.energy = EnergyTracker::default();
                let Some(flow) = Flow::new(problem, scale, earlier, run)? else {
                    return Ok(None);
                };
                (flow, Vec::new())
            }
        };
        if self.may_give_way {
            flow.patience = PATIENCE * problem.grid.cell_count() as u64 / POLL_INTERVAL + 16;
        }
        let complete = flow.maximize(problem, &edited, run)?;
        edited
            .iter()
            .for_each(|&cell| flow.forest.changed[cell / BLOCK] = true);
        Ok(Some((flow, complete)))
    }
}

fn conclude(
    model: &Model,
    labels: Vec<Label>,
    energy: f64,
    rounding_error: f64,
    mut run: Run<'_>,
) -> Solution {
    run.count_iteration();
    run.report(energy, Some(energy - rounding_error));
    run.finish(model, labels, energy, Stop::Converged)
}

/// Copies the sink's forest into `labels`, in the blocks where it has changed, and reports those.
fn read_labels(
    forest: &mut Forest,
    labels: &mut [Label],
    workers: Workers,
    mut on_change: impl FnMut(Range<usize>),
) {
    const TASK_BLOCKS: usize = 256;
    let tasks = labels
        .chunks_mut(TASK_BLOCKS * BLOCK)
        .zip(forest.level.chunks(TASK_BLOCKS * BLOCK))
        .zip(forest.changed.chunks(TASK_BLOCKS));
    let is_local = forest.changed.iter().filter(|&&changed| changed).count() < 2 * TASK_BLOCKS;
    let workers = if is_local { Workers::ONE } else { workers };
    workers.for_each(tasks, |((labels, levels), changed)| {
        vectorized(
            #[inline(always)]
            || read_changed_blocks(labels, levels, changed),
        );
    });
    let mut start = 0;
    for blocks in forest.changed.chunk_by(|a, b| a == b) {
        if blocks[0] {
            on_change(start..start + blocks.len() * BLOCK);
        }
        start += blocks.len() * BLOCK;
    }
    forest.changed.fill(false);
}

#[inline(always)]
fn read_changed_blocks(labels: &mut [Label], levels: &[i32], changed: &[bool]) {
    let blocks = labels
        .chunks_mut(BLOCK)
        .zip(levels.chunks(BLOCK))
        .zip(changed);
    for ((labels, levels), _) in blocks.filter(|(_, changed)| **changed) {
        labels
            .iter_mut()
            .zip(levels)
            .for_each(|(label, &level)| *label = Label::from(level < 0));
    }
}
