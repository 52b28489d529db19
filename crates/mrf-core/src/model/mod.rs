//! The energy model: its parts, and how solvers read them.

#[cfg(feature = "petgraph")]
mod as_petgraph;
#[cfg(feature = "sprs")]
mod as_sprs;
mod edges;
mod energy;
mod extend;
pub(crate) mod find_grid;
mod gibbs;
mod graph_builder;
mod grid_builder;
mod incidence;
mod properties;
mod quadratic;
mod shared_table;
mod sums;

use std::sync::Arc;

use ndarray::{ArrayD, IxDyn};

pub use edges::Edge;
pub use energy::EnergyTracker;
pub use gibbs::gibbs_costs;
pub use graph_builder::GraphBuilder;
pub use grid_builder::GridBuilder;
pub use incidence::Incidence;
pub use quadratic::Quadratic;
pub use sums::compensated_sum;

use crate::error::check_shape;
use crate::{
    CostRange, Costs, Factor, Grid, Label, LabelCost, LabelSets, ModelError, Pairwise, Workers,
    memory, with_stored,
};

/// The most variables that a model can have.
pub const MAX_VARIABLES: usize = i32::MAX as usize;
/// The most labels that a variable can have.
pub const MAX_LABELS: usize = 1 << 24;

/// Which pairs of variables are edges.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Topology {
    /// The cells of an array, joined by a stencil.
    Grid(Grid),
    /// A list of edges. Loops, repeated edges and reversed edges each count as given.
    Graph(Arc<Vec<[u32; 2]>>),
}

/// An energy over labellings; see the [crate's front page](crate) for its form.
///
/// A model is always valid. Clones are cheap, and no change to one shows in another.
/// Build it with [`Model::grid`] or [`Model::graph`], and add other terms with the `with_` methods.
#[derive(Debug, Clone)]
pub struct Model {
    label_sets: LabelSets,
    /// One cost for each candidate label, in the order of `label_sets`.
    unary: Costs,
    topology: Topology,
    pairwise: Pairwise,
    /// See [`Model::weights`].
    weights: Vec<Costs>,
    /// The user gave tables per edge, and `weights` holds their multiples of the shared kind.
    weights_hold_tables: bool,
    factors: Arc<Vec<Factor>>,
    label_costs: Arc<Vec<LabelCost>>,
    constant: f64,
    upper_bound: f64,
    /// Covers all factors, so that [`Model::is_integer`] need not visit them.
    factor_range: CostRange,
}

impl Model {
    fn from_parts(
        label_sets: LabelSets,
        unary: Costs,
        topology: Topology,
        pairwise: Pairwise,
        weights: Vec<Costs>,
    ) -> Result<Self, ModelError> {
        let mut model = Self {
            label_sets,
            unary,
            topology,
            pairwise,
            weights,
            weights_hold_tables: false,
            factors: Arc::default(),
            label_costs: Arc::default(),
            constant: 0.0,
            upper_bound: f64::INFINITY,
            factor_range: CostRange::EMPTY,
        };
        model.share_proportional_tables()?;
        model.check_bounded_below()?;
        Ok(model)
    }

    /// The number of variables. On a grid they are its cells in C order, masked ones included.
    pub fn variable_count(&self) -> usize {
        self.label_sets.variable_count()
    }

    /// The number of labels that the variables draw on.
    pub fn label_count(&self) -> usize {
        self.label_sets.label_count()
    }

    /// The candidate labels of each variable.
    pub fn label_sets(&self) -> &LabelSets {
        &self.label_sets
    }

    /// The shape of a labelling: the grid's, or the number of variables.
    pub fn shape(&self) -> Vec<usize> {
        self.as_grid()
            .map_or_else(|| vec![self.variable_count()], |grid| grid.shape().to_vec())
    }

    /// Which pairs of variables are edges.
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// The topology, if it is a grid.
    pub fn as_grid(&self) -> Option<&Grid> {
        match &self.topology {
            Topology::Grid(grid) => Some(grid),
            Topology::Graph(_) => None,
        }
    }

    /// Whether `variable` is a masked cell of a grid, and so takes no part in the energy.
    #[inline]
    pub fn is_masked(&self, variable: usize) -> bool {
        self.as_grid().is_some_and(|grid| !grid.contains(variable))
    }

    /// The unary costs of all candidate labels; [`LabelSets::span`] locates a variable's.
    pub fn unary(&self) -> &Costs {
        &self.unary
    }

    /// The unary cost of `label` at `variable`; `+inf` if it is not a candidate.
    #[inline]
    pub fn unary_cost(&self, variable: usize, label: Label) -> f64 {
        let start = self.label_sets.span(variable).start;
        let position = self.label_sets.position(variable, label);
        position.map_or(f64::INFINITY, |position| self.unary.get(start + position))
    }

    /// The first of the labels of `variable` with the least unary cost; 0 if it is masked.
    pub fn cheapest_label(&self, variable: usize) -> Label {
        if self.is_masked(variable) {
            return 0;
        }
        let position = with_stored!(self.unary, costs => {
            let costs = &costs[self.label_sets.span(variable)];
            let least = costs.iter().fold(costs[0], |least, &cost| if cost < least { cost } else { least });
            costs.iter().position(|&cost| cost == least)
        });
        self.label_sets.label(variable, position.unwrap_or(0))
    }

    /// [`Self::cheapest_label`] of every variable.
    pub fn cheapest_labels(&self, workers: Workers) -> Result<Vec<Label>, ModelError> {
        const TASK: usize = 1 << 14;
        let mut labels = memory::zeros(self.variable_count())?;
        workers.for_each(labels.chunks_mut(TASK).enumerate(), |(task, labels)| {
            for (variable, label) in (task * TASK..).zip(labels) {
                *label = self.cheapest_label(variable);
            }
        });
        Ok(labels)
    }

    /// [`Self::cheapest_labels`], and a bound: the sum of each term's least value.
    pub fn cheapest_with_floor(&self, workers: Workers) -> Result<(Vec<Label>, f64), ModelError> {
        let labels = self.cheapest_labels(workers)?;
        let least = (0..)
            .zip(&labels)
            .map(|(variable, &label)| self.unary_cost(variable, label));
        let floor = compensated_sum(least.chain([self.constant, self.lowest_interactions()]));
        Ok((labels, floor))
    }

    /// The unary costs as an array of [`Self::shape`] and a label axis.
    pub fn unary_array(&self) -> Result<ArrayD<f64>, ModelError> {
        let mut costs = memory::zeros(self.unary.len())?;
        self.unary.read(0, &mut costs);
        self.spread(costs)
    }

    /// A value for each candidate label as an array of [`Self::shape`] and a label axis, with `+inf`
    /// at the other labels.
    pub fn spread(&self, mut costs: Vec<f64>) -> Result<ArrayD<f64>, ModelError> {
        let (sets, label_count) = (&self.label_sets, self.label_count());
        check_shape("the list of values", &[costs.len()], &[sets.total()])?;
        if !sets.is_uniform() {
            let mut all = memory::zeros(self.variable_count().saturating_mul(label_count))?;
            for (variable, row) in all.chunks_mut(label_count).enumerate() {
                row.fill(f64::INFINITY);
                for (label, &cost) in sets.labels(variable).zip(&costs[sets.span(variable)]) {
                    row[label as usize] = cost;
                }
            }
            costs = all;
        }
        let shape = [self.shape(), vec![label_count]].concat();
        Ok(ArrayD::from_shape_vec(IxDyn(&shape), costs).expect("there is a cost for each index"))
    }

    /// A labelling as an array of [`Self::shape`], without copying it.
    pub fn shaped(&self, labels: Vec<Label>) -> Result<ArrayD<Label>, ModelError> {
        let len = labels.len();
        ArrayD::from_shape_vec(self.shape(), labels).map_err(|_| {
            ModelError::shape(
                "the labelling",
                &[len],
                format!("[{}]", self.variable_count()),
            )
        })
    }

    /// The kind of the pairwise terms.
    pub fn pairwise(&self) -> &Pairwise {
        &self.pairwise
    }

    /// The edges' weights, one array for each direction.
    ///
    /// A graph has one direction, with a weight for each edge. A grid's arrays have a weight for
    /// each cell: that of the edge that begins there, and 0 where none does.
    pub fn weights(&self) -> &[Costs] {
        &self.weights
    }

    /// The number of weights: a graph's edges, or at least those of a grid.
    pub fn edge_slots(&self) -> usize {
        self.weights.iter().map(Costs::len).sum()
    }

    /// The terms beyond unary and pairwise ones.
    pub fn factors(&self) -> &[Factor] {
        &self.factors
    }

    /// The costs of using labels at all.
    pub fn label_costs(&self) -> &[LabelCost] {
        &self.label_costs
    }

    /// The cost that every labelling pays.
    pub fn constant(&self) -> f64 {
        self.constant
    }

    /// A labelling whose terms add up to this or more is forbidden. `+inf` by default.
    pub fn upper_bound(&self) -> f64 {
        self.upper_bound
    }

    /// What is known of the weights of all directions.
    pub fn weight_range(&self) -> CostRange {
        self.weights
            .iter()
            .map(Costs::range)
            .fold(CostRange::EMPTY, CostRange::union)
    }

    /// If true, every finite energy is an integer.
    pub fn is_integer(&self) -> bool {
        let others = self
            .label_costs
            .iter()
            .map(|term| term.cost)
            .chain([self.constant]);
        [
            self.unary.range(),
            self.weight_range(),
            self.pairwise.range(self.label_count()),
            self.factor_range,
            CostRange::of(others),
        ]
        .iter()
        .all(|range| range.integer)
    }

    /// `variable` as a message names it: by its coordinates on a grid, else by its number.
    pub fn describe_variable(&self, variable: usize) -> String {
        match self.as_grid() {
            Some(grid) => format!("cell {:?}", grid.coordinates(variable)),
            None => format!("variable {variable}"),
        }
    }
}
