//! The minimum cut on a grid, kept from one solve to the next.

mod bands;
mod border;
mod cell_set;
mod certificate;
mod diffuse;
mod flow;
mod gather;
mod link;
mod narrow;
mod overlay;
mod rounding;
mod scale;
mod slab;
mod solve;
mod split;
mod sweep;
mod terms;
mod unsettled;
mod wide;
mod width;

use mrf_core::{Control, Label, Model, Run, Solution, SolveError, Workers};

use crate::NAME;
use crate::interrupted::give_up;
pub(crate) use slab::{Lane, Slab};
use solve::Memory;
pub(crate) use sweep::Round;
use terms::Terms;
pub(crate) use unsettled::Falls;
pub(crate) use width::Width;

pub(crate) fn solve_once(model: &Model, mut run: Run<'_>) -> Result<Solution, SolveError> {
    match split::split(model, run.workers(), &mut || run.is_interrupted())? {
        Some(terms) => Memory::for_one_solve(model).solve(model, &terms, Vec::new(), run),
        None => give_up(model, [], solve::GUESSES, None, run),
    }
}

fn terms_of(model: &Model) -> Result<Terms, SolveError> {
    Ok(split::split(model, Workers::ONE, &mut || false)?.expect("nothing interrupts it"))
}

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
    memory: Memory,
    /// The next solve takes over its labels.
    solution: Option<Solution>,
}

impl GridCut {
    /// Fails unless `model` is a grid with two labels and submodular pairwise terms.
    pub fn new(model: Model) -> Result<Self, SolveError> {
        Ok(Self {
            terms: terms_of(&model)?,
            model,
            memory: Memory::default(),
            solution: None,
        })
    }

    /// The model, with all edits so far.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Replaces the costs of labels 0 and 1 at a cell, which is counted in C order.
    pub fn set_unary(&mut self, cell: usize, costs: [f64; 2]) -> Result<(), SolveError> {
        self.set_unary_run(cell, &[costs])
    }

    /// [`Self::set_unary`] for the cells from `first` on, which is faster than one by one.
    pub fn set_unary_run(&mut self, first: usize, costs: &[[f64; 2]]) -> Result<(), SolveError> {
        let Some(others) = costs.len().checked_sub(1) else {
            return Ok(());
        };
        let cells = first..=first.saturating_add(others);
        self.model
            .set_unary_run(cells.clone(), costs.as_flattened())?;
        // Past this share of the cells, sweeping again is faster than repairing the forests.
        let most = self.model.variable_count() / 16 + 64;
        match &mut self.memory.edited {
            Some(edited) if edited.len() + others < most => edited.extend(cells),
            edited => *edited = None,
        }
        Ok(())
    }

    /// Replaces the model, such as by one from [`Model::with_unary`] or [`Model::with_weights`].
    ///
    /// The flow is reused if the grid is the same. On an error nothing changes.
    pub fn set_model(&mut self, model: Model) -> Result<(), SolveError> {
        self.terms = terms_of(&model)?;
        (self.model, self.memory.edited) = (model, None);
        Ok(())
    }

    /// Solves the model as [`GraphCut`](crate::GraphCut) would, with the same labels.
    ///
    /// A solve that is interrupted returns nothing worse than the last labels, and its flow so far
    /// is kept for the next.
    pub fn solve(&mut self, control: &mut Control<'_>) -> Result<&Solution, SolveError> {
        let run = control.start(NAME, &self.model)?;
        let labels = self
            .solution
            .take()
            .map(|last| last.labels)
            .unwrap_or_default();
        let solution = self.memory.solve(&self.model, &self.terms, labels, run)?;
        Ok(self.solution.insert(solution))
    }

    /// The labels of the last solve, in parts that hold all that it changed, each with its first cell.
    /// A picture of the labels need be drawn again only there.
    pub fn changes(&self) -> impl Iterator<Item = (usize, &[Label])> {
        let labels = self.solution.as_ref().map_or(&[][..], |last| &last.labels);
        let all = self.memory.changed.is_none().then_some(0..labels.len());
        let parts = self.memory.changed.iter().flatten().cloned().chain(all);
        parts.filter_map(|cells| Some((cells.start, labels.get(cells)?)))
    }
}
