//! A binary model on a grid as a flow network: terminal costs, and capacities between neighbours.
//!
//! Label 0 is the source side, so the arc from `p` to `q` is cut if `p` has label 0 and `q` label 1.

use std::ops::Range;

use mrf_core::{
    Costs, Edge, Grid, Model, Pairwise, SolveError, Stored, Workers, memory, weighted, with_stored,
};

use super::link::{Capacity, Link};
use super::normal_form::NormalForm;
use crate::NAME;

/// Cells whose costs are converted at a time, through the first-level cache.
pub(super) const BLOCK: usize = 256;

/// The most directions of a stencil. An arc's number must fit in 16 bits.
const MAX_DIRECTIONS: usize = 32_000;

/// What the pairwise terms of a model come to. Its unary costs are read from the model itself.
#[derive(Debug, Clone)]
pub(super) struct Terms {
    pub(super) links: Vec<Link>,
    /// The parts of the pairwise terms that are really unary, laid out like the model's unary costs.
    extra: Option<Costs>,
    /// The part that every labelling pays, as a multiple of the sum of all weights.
    constant_per_weight: f64,
}

fn unsupported(obstacle: String) -> SolveError {
    SolveError::Unsupported {
        solver: NAME,
        obstacle,
        alternative: "icm",
    }
}

/// The grid of `model`, if nothing but a pairwise term can stand in the way of a cut.
pub(super) fn grid_of(model: &Model) -> Result<&Grid, SolveError> {
    Err(unsupported(match model.as_grid() {
        None => "it is not a grid".into(),
        _ if model.label_count() > 2 => format!("it has {} labels, not 2", model.label_count()),
        _ if !model.factors().is_empty() => {
            "factor 0 is neither unary nor pairwise on the grid".into()
        }
        _ if !model.label_costs().is_empty() => "it has label costs".into(),
        _ if model.weights().len() > MAX_DIRECTIONS => {
            format!("it has over {MAX_DIRECTIONS} offsets")
        }
        Some(grid) => return Ok(grid),
    }))
}

impl Terms {
    pub(super) fn new(model: &Model) -> Result<Self, SolveError> {
        let grid = grid_of(model)?;
        let mut terms = Self {
            links: Vec::new(),
            extra: None,
            constant_per_weight: 0.0,
        };
        if model.label_count() == 1 {
            return Ok(terms);
        }
        let shared = |a, b| model.pairwise().shared_cost(a, b);
        let form = match model.pairwise() {
            Pairwise::PerEdge(_) => None,
            _ if model.weight_range().min < 0.0 => None,
            _ => NormalForm::of(|a, b| shared(a, b).unwrap_or_default()),
        };
        match form {
            Some(form) => terms.scale_shared_form(model, grid, form)?,
            None => terms.split_each_edge(model, grid)?,
        }
        Ok(terms)
    }

    /// Every edge is a multiple of `form`, so the model's own weights serve as capacities.
    fn scale_shared_form(
        &mut self,
        model: &Model,
        grid: &Grid,
        form: NormalForm,
    ) -> Result<(), SolveError> {
        for (direction, weights) in model.weights().iter().enumerate() {
            let link = Link::new(
                grid,
                direction,
                form.arcs.map(|factor| (weights.clone(), factor)),
            );
            if !(form.arcs.contains(&0.0)
                && self
                    .links
                    .iter_mut()
                    .any(|earlier| earlier.absorb(grid, &link)))
            {
                self.links.push(link);
            }
        }
        let [first, second] = form.ends;
        if first[0] == first[1] && second[0] == second[1] {
            self.constant_per_weight = first[0] + second[0];
            return Ok(());
        }
        let shape = [grid.cell_count(), 2];
        let mut extra = memory::zeros::<[f64; 2]>(grid.cell_count())?;
        for (direction, weights) in model.weights().iter().enumerate() {
            with_stored!(weights, weights => grid.for_each_run(direction, 0..shape[0], |run| {
                for (start, costs) in [(run.first, first), (run.second, second)] {
                    for (sum, weight) in extra[start..][..run.len].iter_mut().zip(&weights[run.first..]) {
                        *sum = [0, 1].map(|label| sum[label] + weighted(weight.cost(), costs[label]));
                    }
                }
            }));
        }
        self.extra = Some(Costs::from_slice(
            "the pairwise terms' sum",
            extra.as_flattened(),
        )?);
        Ok(())
    }

    fn split_each_edge(&mut self, model: &Model, grid: &Grid) -> Result<(), SolveError> {
        let cells = grid.cell_count();
        let mut extra = memory::zeros::<[f64; 2]>(cells)?;
        let mut arcs = memory::zeros::<[f64; 2]>(cells)?;
        for direction in 0..model.weights().len() {
            let mut obstacle = None;
            arcs.fill([0.0; 2]);
            model.for_each_edge_in(direction, 0..cells, |edge| {
                // A loop's two ends always agree.
                let is_loop = edge.first == edge.second;
                match NormalForm::of(|a, b| model.edge_cost(edge, a, if is_loop { a } else { b })) {
                    Some(form) => {
                        arcs[edge.first] = form.arcs;
                        for (end, costs) in [edge.first, edge.second].into_iter().zip(form.ends) {
                            extra[end] = [0, 1].map(|label| extra[end][label] + costs[label]);
                        }
                    }
                    None => _ = obstacle.get_or_insert(edge),
                }
            });
            if let Some(edge) = obstacle {
                return Err(not_submodular(model, edge));
            }
            let [forward, backward] = [0, 1].map(|way| {
                Costs::from_blocks(
                    "capacities",
                    &[cells],
                    Workers::ONE,
                    |start, block: &mut [f64]| {
                        block
                            .iter_mut()
                            .zip(&arcs[start..])
                            .for_each(|(cost, arcs)| *cost = arcs[way]);
                    },
                )
            });
            self.links.push(Link::new(
                grid,
                direction,
                [(forward?, 1.0), (backward?, 1.0)],
            ));
        }
        self.extra = Some(Costs::from_slice(
            "the pairwise terms' sum",
            extra.as_flattened(),
        )?);
        Ok(())
    }

    pub(super) fn capacities(&self) -> impl Iterator<Item = &Capacity> {
        self.links.iter().flat_map(|link| &link.capacities)
    }

    pub(super) fn extra(&self) -> Option<&Costs> {
        self.extra.as_ref()
    }

    /// The costs of labels 0 and 1 at `cell`.
    #[inline]
    pub(super) fn terminal(&self, model: &Model, cell: usize) -> [f64; 2] {
        [2 * cell, 2 * cell + 1].map(|index| {
            model.unary().get(index) + self.extra.as_ref().map_or(0.0, |extra| extra.get(index))
        })
    }

    /// Visits the costs of labels 0 and 1 at `cells`, a block at a time, with the block's place in them.
    #[inline(always)]
    pub(super) fn for_each_terminal_block(
        &self,
        model: &Model,
        cells: Range<usize>,
        mut visit: impl FnMut(usize, &[[f64; 2]]),
    ) {
        let (mut scratch, mut sums) = ([0.0; 2 * BLOCK], [0.0; 2 * BLOCK]);
        for start in cells.clone().step_by(BLOCK) {
            let len = 2 * BLOCK.min(cells.end - start);
            let mut costs = model.unary().view(2 * start, &mut scratch[..len]);
            if let Some(extra) = &self.extra {
                extra.read(2 * start, &mut sums[..len]);
                sums.iter_mut()
                    .zip(costs)
                    .for_each(|(sum, cost)| *sum += cost);
                costs = &sums[..len];
            }
            visit(start - cells.start, costs.as_chunks().0);
        }
    }

    /// The energy beyond the terminal costs and the capacities of the cut.
    pub(super) fn constant(&self, model: &Model) -> f64 {
        let total_weight = || model.weights().iter().flat_map(Costs::iter).sum();
        let per_weight = self.constant_per_weight;
        model.constant()
            + if per_weight == 0.0 {
                0.0
            } else {
                weighted(total_weight(), per_weight)
            }
    }
}

fn not_submodular(model: &Model, edge: Edge) -> SolveError {
    let [a, b, c, d] = [(0, 0), (1, 1), (0, 1), (1, 0)].map(|(a, b)| model.edge_cost(edge, a, b));
    unsupported(format!(
        "{} is not submodular: equal labels cost {a} + {b}, more than the {c} + {d} of unequal ones",
        model.describe_edge(edge)
    ))
}
