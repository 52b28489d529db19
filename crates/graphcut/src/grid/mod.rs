//! The minimum cut on a grid, kept from one solve to the next.

mod border;
mod certificate;
mod diffuse;
mod flow;
mod link;
mod narrow;
mod normal_form;
mod rounding;
mod scale;
mod slab;
mod sweep;
mod terms;
mod unsettled;
mod wide;

use mrf_core::{
    Control, EnergyTracker, Label, Model, Run, Solution, SolveError, Stop, Workers, memory,
    vectorized,
};

use crate::NAME;
use crate::search::BLOCK;
use flow::{Flow, Problem};
use scale::Scale;
use terms::Terms;

/// A submodular binary energy on a grid that can be edited and solved again, reusing its flow.
///
/// After [`set_unary`](Self::set_unary), a solve takes time in proportion to what changes.
/// After [`set_model`](Self::set_model), it passes over all cells, but starts from the old flow.
///
/// ```
/// use graphcut::GridCut;
/// use graphcut::mrf_core::ndarray::array;
/// use graphcut::mrf_core::{Control, Model, Pairwise};
///
/// let unary = array![[0, 5], [0, 1], [0, 1], [0, 0]];
/// let mut cut = GridCut::new(Model::grid(&unary, Pairwise::potts()).axis_weights(0, &[1, 4, 4]).build()?)?;
/// assert_eq!(cut.solve(&mut Control::new())?.labels, [0, 0, 0, 0]);
///
/// // A stroke forbids label 0 at the last cell.
/// cut.set_unary(3, [f64::INFINITY, 0.0])?;
/// assert_eq!(cut.solve(&mut Control::new())?.labels, [0, 1, 1, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct GridCut {
    model: Model,
    terms: Terms,
    flow: Option<Flow>,
    /// The cells whose unary costs have changed since `flow` was maximal. `None` if more has.
    edited: Option<Vec<usize>>,
    /// Its labels are those of the flow's forests, apart from the blocks marked as changed there.
    solution: Option<Solution>,
    energy: EnergyTracker,
}

impl GridCut {
    /// Fails unless `model` is a grid with two labels and submodular pairwise terms.
    pub fn new(model: Model) -> Result<Self, SolveError> {
        let terms = Terms::new(&model)?;
        Ok(Self {
            model,
            terms,
            flow: None,
            edited: None,
            solution: None,
            energy: EnergyTracker::default(),
        })
    }

    /// The model, with all edits so far.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Replaces the costs of labels 0 and 1 at a cell, which is counted in C order.
    pub fn set_unary(&mut self, cell: usize, costs: [f64; 2]) -> Result<(), SolveError> {
        self.model.set_unary(cell, &costs)?;
        // Past this share of the cells, sweeping again is faster than repairing the forests.
        let most = self.model.variable_count() / 16 + 64;
        self.edited = self.edited.take().filter(|edited| edited.len() < most);
        if let Some(edited) = &mut self.edited {
            edited.push(cell);
        }
        Ok(())
    }

    /// Replaces the model, such as by one from [`Model::with_unary`] or [`Model::with_weights`].
    ///
    /// The flow is reused if the grid is the same. On an error nothing changes.
    pub fn set_model(&mut self, model: Model) -> Result<(), SolveError> {
        self.terms = Terms::new(&model)?;
        (self.model, self.edited) = (model, None);
        Ok(())
    }

    /// Solves the model as [`GraphCut`](crate::GraphCut) would, with the same labels.
    ///
    /// A solve that was interrupted keeps its flow for the next.
    pub fn solve(&mut self, control: &mut Control<'_>) -> Result<&Solution, SolveError> {
        let run = control.start(NAME, &self.model)?;
        let solution = self.solve_under(run)?;
        Ok(self.solution.insert(solution))
    }

    pub(crate) fn solve_under(&mut self, mut run: Run<'_>) -> Result<Solution, SolveError> {
        let (model, terms, workers) = (&self.model, &self.terms, run.workers());
        let problem = Problem {
            model,
            grid: terms::grid_of(model)?,
            terms,
        };
        let mut labels = self
            .solution
            .take()
            .map(|solution| solution.labels)
            .unwrap_or_default();
        if labels.len() != model.variable_count() {
            labels = memory::zeros(model.variable_count())?;
        }
        if model.label_count() == 1 {
            labels.fill(0);
            let energy = model.energy(&labels)?;
            run.report(energy, Some(energy));
            return Ok(run.finish(model, labels, energy, Stop::Optimal));
        }

        let (mut scale, mut earlier) = (Scale::new(model, terms, None), self.flow.take());
        loop {
            let edited = self.edited.take();
            let (mut flow, edited) = match (earlier, edited) {
                (Some(flow), Some(edited))
                    if flow.scale.serves_for(&scale) && flow.has_young_forests() =>
                {
                    (flow, edited)
                }
                (earlier, _) => {
                    self.energy = EnergyTracker::default();
                    (Flow::new(problem, scale, earlier, workers)?, Vec::new())
                }
            };
            let complete = flow.maximize(problem, &edited, &mut run)?;
            edited
                .iter()
                .for_each(|&cell| flow.forest.changed[cell / BLOCK] = true);
            read_labels(&mut flow, &mut labels, workers, |cells| {
                self.energy.invalidate(model, cells)
            });
            let energy = self.energy.energy(model, &labels, workers)?;

            if complete
                && let Some(finer) = flow.scale.finer(problem, energy, || {
                    certificate::cut_capacity(problem, &labels)
                })
            {
                (scale, earlier) = (finer, Some(flow));
                continue;
            }
            if complete && cfg!(debug_assertions) {
                flow.assert_flow_equals_cut(problem, &labels, energy);
            }
            let lower_bound = if complete {
                energy
            } else {
                flow.lower_bound(problem, workers)
            };
            let stop = if complete {
                Some(Stop::Optimal)
            } else {
                run.interruption()
            };
            // A start labelling may replace the labels, which are then no longer the forests'.
            self.edited = (complete && run.init().is_none()).then(Vec::new);
            self.flow = Some(flow);
            if complete {
                run.count_iteration();
            }
            run.report(energy, Some(lower_bound));
            return Ok(run.finish(model, labels, energy, stop.unwrap_or(Stop::Cancelled)));
        }
    }
}

/// Copies the sink's forest into `labels`, in the blocks where it has changed, and reports those.
fn read_labels(
    flow: &mut Flow,
    labels: &mut [Label],
    workers: Workers,
    mut on_change: impl FnMut(std::ops::Range<usize>),
) {
    const TASK_BLOCKS: usize = 256;
    let forest = &mut flow.forest;
    let tasks = labels
        .chunks_mut(TASK_BLOCKS * BLOCK)
        .zip(forest.level.chunks(TASK_BLOCKS * BLOCK))
        .zip(forest.changed.chunks(TASK_BLOCKS));
    let is_local = forest.changed.iter().filter(|&&changed| changed).count() < 2 * TASK_BLOCKS;
    (if is_local { Workers::ONE } else { workers }).for_each(
        tasks,
        |((labels, levels), changed)| {
            vectorized(
                #[inline(always)]
                || {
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
                },
            );
        },
    );
    let mut start = 0;
    for run in forest.changed.chunk_by(|a, b| a == b) {
        if run[0] {
            on_change(start..start + run.len() * BLOCK);
        }
        start += run.len() * BLOCK;
    }
    forest.changed.fill(false);
}
