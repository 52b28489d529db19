//! What a model is, in a few figures.

use mrf_core::{CostSlice, Costs, FactorKind, Model, Pairwise, Topology};

use crate::Auto;

/// A model's size and structure, and what solving it would take.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The number of variables, masked cells included.
    pub variables: usize,
    /// The number of labels that the variables draw on.
    pub labels: usize,
    /// The shape, if the model is a grid.
    pub grid: Option<Vec<usize>>,
    /// A grid's offsets from a cell to its neighbours; each joins both ways.
    pub offsets: Vec<Vec<isize>>,
    /// The number of pairwise terms whose weight is not 0.
    pub edges: usize,
    /// `potts`, `truncated linear`, `truncated quadratic`, `shared table` or `table per edge`.
    pub pairwise: &'static str,
    /// The number of other factors.
    pub factors: usize,
    /// The most variables in one of those; 0 if there are none.
    pub largest_factor: usize,
    /// The number of label costs.
    pub label_costs: usize,
    /// Whether all costs are integers.
    pub integer: bool,
    /// See [`Model::has_submodular_edges`].
    pub submodular: bool,
    /// See [`Model::has_metric_edges`].
    pub metric: bool,
    /// The solver that [`Auto`] picks.
    pub solver: &'static str,
    /// The memory that the model takes.
    pub model_bytes: u64,
    /// An estimate of the peak memory of that solver, with the model.
    pub memory_bytes: u64,
}

impl Summary {
    /// Examines every term once.
    pub fn of(model: &Model) -> Self {
        let mut edges = 0;
        model.for_each_edge(|edge| edges += usize::from(edge.weight != 0.0));
        let (grid, factors) = (model.as_grid(), model.factors());
        let ((solver, solver_bytes), model_bytes) = (Auto::plan(model), model_bytes(model));
        Self {
            variables: model.variable_count(),
            labels: model.label_count(),
            grid: grid.map(|grid| grid.shape().to_vec()),
            offsets: grid.map_or(Vec::new(), |grid| grid.offsets().to_vec()),
            edges,
            pairwise: match model.pairwise() {
                Pairwise::Potts { .. } => "potts",
                Pairwise::TruncatedLinear { .. } => "truncated linear",
                Pairwise::TruncatedQuadratic { .. } => "truncated quadratic",
                Pairwise::Table(_) => "shared table",
                Pairwise::PerEdge(_) => "table per edge",
            },
            factors: factors.len(),
            largest_factor: factors
                .iter()
                .map(|factor| factor.scope().len())
                .max()
                .unwrap_or(0),
            label_costs: model.label_costs().len(),
            integer: model.is_integer(),
            submodular: model.has_submodular_edges(),
            metric: model.has_metric_edges(),
            solver,
            model_bytes: model_bytes as u64,
            memory_bytes: (model_bytes + solver_bytes) as u64,
        }
    }
}

fn bytes(costs: &Costs) -> usize {
    match costs.as_slice() {
        CostSlice::I16(values) => size_of_val(values),
        CostSlice::I32(values) => size_of_val(values),
        CostSlice::F32(values) => size_of_val(values),
        CostSlice::F64(values) => size_of_val(values),
    }
}

fn model_bytes(model: &Model) -> usize {
    let topology = match model.topology() {
        Topology::Grid(grid) => grid.mask().map_or(0, size_of_val),
        Topology::Graph(edges) => size_of_val(edges.as_slice()),
    };
    let tables = match model.pairwise() {
        Pairwise::Table(table) => 8 * table.len(),
        Pairwise::PerEdge(tables) => (0..model.weights().len())
            .map(|direction| bytes(tables.costs(direction)))
            .sum(),
        _ => 0,
    };
    let factors = model.factors().iter().map(|factor| {
        let costs = match factor.kind() {
            FactorKind::Dense { table, .. } => bytes(table),
            FactorKind::Sparse { entries, .. } => entries.len() * (64 + 4 * factor.scope().len()),
            FactorKind::RobustPotts { unanimous, .. } => 16 * unanimous.len(),
        };
        size_of_val(factor) + size_of_val(factor.scope()) + costs
    });
    let weights = model.weights().iter().map(bytes);
    bytes(model.unary()) + topology + tables + weights.chain(factors).sum::<usize>()
}
