//! Checking that a model can be cut, and splitting its pairwise terms into [`Terms`].

use mrf_core::memory::Buffer;
use mrf_core::{
    Costs, Grid, Model, NormalForm, Pairwise, SolveError, Stored, Workers, vectorized, weighted,
    with_stored,
};

use super::link::Link;
use super::terms::Terms;
use crate::energy::{not_submodular, unsupported};

/// The most directions of a stencil. An arc's number must fit in 16 bits.
const MAX_DIRECTIONS: usize = 32_000;
/// Edges split between two looks at the interrupt.
const POLL_INTERVAL: usize = 1 << 16;
const EXTRA: &str = "the sum of a cell's pairwise terms";

/// The grid of `model`, if nothing but a pairwise term can stand in the way of a cut.
pub(super) fn grid_of(model: &Model) -> Result<&Grid, SolveError> {
    Err(unsupported(match model.as_grid() {
        None => "it is not a grid".into(),
        _ if model.label_count() > 2 => format!("it has {} labels, not 2", model.label_count()),
        _ if !model.factors().is_empty() => "it has factors beside the grid's own terms".into(),
        _ if !model.label_costs().is_empty() => "it has label costs".into(),
        _ if model.weights().len() > MAX_DIRECTIONS => {
            format!("it has over {MAX_DIRECTIONS} offsets")
        }
        Some(grid) => return Ok(grid),
    }))
}

/// `None` if interrupted.
pub(crate) fn split(
    model: &Model,
    workers: Workers,
    interrupted: &mut dyn FnMut() -> bool,
) -> Result<Option<Terms>, SolveError> {
    let grid = grid_of(model)?;
    if model.label_count() == 1 {
        return Ok(Some(Terms::default()));
    }
    let shared_form = match model.pairwise() {
        Pairwise::PerEdge(_) => None,
        _ if model.weight_range().min < 0.0 => None,
        kind => NormalForm::of(|a, b| kind.shared_cost(a, b).unwrap_or_default()),
    };
    match shared_form {
        Some(form) => split_shared(model, grid, form, workers).map(Some),
        None => split_each_edge(model, grid, workers, interrupted),
    }
}

/// Every edge is a multiple of `form`, so the model's own weights serve as capacities.
fn split_shared(
    model: &Model,
    grid: &Grid,
    form: NormalForm,
    workers: Workers,
) -> Result<Terms, SolveError> {
    let mut terms = Terms::default();
    for (direction, weights) in model.weights().iter().enumerate() {
        let link = Link::new(
            grid,
            direction,
            form.arcs.map(|factor| (weights.clone(), factor)),
        );
        let is_one_way = form.arcs.contains(&0.0);
        if !(is_one_way
            && terms
                .links
                .iter_mut()
                .any(|earlier| earlier.absorb(grid, &link)))
        {
            terms.links.push(link);
        }
    }
    if form.constant != 0.0 {
        terms.constant = weighted(
            workers.map(model.weights(), Costs::sum).into_iter().sum(),
            form.constant,
        );
        terms.shift = (-terms.constant).max(0.0);
    }
    if form.ends != [[0.0; 2]; 2] {
        let fill = |start: usize, sums: &mut [f64]| {
            vectorized(
                #[inline(always)]
                || sum_shared_ends(model, grid, form.ends, start / 2, sums.as_chunks_mut().0),
            );
        };
        terms.extra = Some(Costs::from_blocks(
            EXTRA,
            &[grid.cell_count(), 2],
            workers,
            fill,
        )?);
    }
    Ok(terms)
}

/// What the edges at each cell from `start` on add to its unary costs.
#[inline(always)]
fn sum_shared_ends(
    model: &Model,
    grid: &Grid,
    [at_first, at_second]: [[f64; 2]; 2],
    start: usize,
    sums: &mut [[f64; 2]],
) {
    #[inline(always)]
    fn add<S: Stored>(sums: &mut [[f64; 2]], weights: &[S], costs: [f64; 2]) {
        for (sum, weight) in sums.iter_mut().zip(weights) {
            *sum = [
                sum[0] + weighted(weight.cost(), costs[0]),
                sum[1] + weighted(weight.cost(), costs[1]),
            ];
        }
    }

    sums.fill([0.0; 2]);
    for (direction, weights) in model.weights().iter().enumerate() {
        with_stored!(weights, weights => {
            add(sums, &weights[start..], at_first);
            if grid.wraps(direction) {
                for (sum, second) in sums.chunks_mut(1).zip(start..) {
                    add(sum, grid.first(direction, second).map_or(&[], |first| &weights[first..]), at_second);
                }
            } else if let Some(stride) = grid.stride(direction) {
                let first = start as isize - stride;
                let skipped = ((-first).max(0) as usize).min(sums.len());
                add(&mut sums[skipped..], weights.get(first.max(0) as usize..).unwrap_or_default(), at_second);
            }
        });
    }
}

fn split_each_edge(
    model: &Model,
    grid: &Grid,
    workers: Workers,
    interrupted: &mut dyn FnMut() -> bool,
) -> Result<Option<Terms>, SolveError> {
    let (mut terms, cells) = (Terms::default(), grid.cell_count());
    let mut extra = Buffer::<[f64; 2]>::zeros(cells, workers)?;
    let mut arcs = Buffer::<[f64; 2]>::zeros(cells, workers)?;
    for direction in 0..model.weights().len() {
        for start in (0..cells).step_by(POLL_INTERVAL) {
            if start > 0 && interrupted() {
                return Ok(None);
            }
            let (firsts, mut obstacle) = (start..cells.min(start + POLL_INTERVAL), None);
            arcs[firsts.clone()].fill([0.0; 2]);
            model.for_each_edge_in(direction, firsts, |edge| {
                // A loop's two ends always agree.
                let is_loop = edge.first == edge.second;
                let Some(form) =
                    NormalForm::of(|a, b| model.edge_cost(edge, a, if is_loop { a } else { b }))
                else {
                    obstacle.get_or_insert(edge);
                    return;
                };
                arcs[edge.first] = form.arcs;
                for (end, costs) in [edge.first, edge.second].into_iter().zip(form.ends) {
                    extra[end] = [0, 1].map(|label| extra[end][label] + costs[label]);
                }
                terms.constant += form.constant;
                terms.shift -= form.constant.min(0.0);
            });
            if let Some(edge) = obstacle {
                return Err(not_submodular(model, edge));
            }
        }
        let [forward, backward] = [0, 1].map(|way| {
            Costs::from_blocks(
                "capacities",
                &[cells],
                workers,
                |start, block: &mut [f64]| {
                    block
                        .iter_mut()
                        .zip(&arcs[start..])
                        .for_each(|(cost, arcs)| *cost = arcs[way]);
                },
            )
        });
        terms.links.push(Link::new(
            grid,
            direction,
            [(forward?, 1.0), (backward?, 1.0)],
        ));
    }
    let fill = |start: usize, block: &mut [f64]| {
        block.copy_from_slice(&extra.as_flattened()[start..][..block.len()])
    };
    terms.extra = Some(Costs::from_blocks(EXTRA, &[cells, 2], workers, fill)?);
    Ok(Some(terms))
}
