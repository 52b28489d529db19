//! A better labelling from several that mostly agree.
//!
//! Labellings from a dual differ where it leaves the choice open. Those variables and their
//! neighbours, with the few labels proposed around each, form a small model for the general engine.

use mrf_core::memory;
use mrf_core::{Label, LabelSets, Model, Reduction, Run, SolveError, Topology};

use crate::general::{General, Options};

/// The rings of neighbours that are freed with the variables in dispute, as far as they fit.
const RINGS: usize = 3;
const ITERATIONS: u64 = 27;

/// A labelling that is no worse than the first of `proposals`, but for rounding. `None` if they
/// agree, or differ at more than `most` variables.
pub(super) fn settle(
    model: &Model,
    proposals: &[&[Label]],
    most: usize,
    run: &mut Run<'_>,
) -> Result<Option<Vec<Label>>, SolveError> {
    let Some(is_free) = free_variables(model, proposals, most) else {
        return Ok(None);
    };
    let mut fixed = memory::with_capacity(is_free.len())?;
    fixed.extend(
        proposals[0]
            .iter()
            .zip(is_free)
            .map(|(&label, is_free)| (!is_free).then_some(label)),
    );
    let reduction = Reduction::new(model, &fixed)?;
    if run.is_interrupted() {
        return Ok(None);
    }
    let proposed = |node: usize| {
        let variable = reduction.free_variables()[node];
        proposals.iter().map(move |labels| labels[variable])
    };
    let count = reduction.free_variables().len();
    let mut lists: Vec<Vec<Label>> = (0..count).map(|node| proposed(node).collect()).collect();
    reduction.model().for_each_edge(|edge| {
        lists[edge.first].extend(proposed(edge.second));
        lists[edge.second].extend(proposed(edge.first));
    });
    for list in &mut lists {
        list.sort_unstable();
        list.dedup();
    }
    let small = with_only(reduction.model(), &lists)?;

    let start: Vec<Label> = (0..count)
        .filter_map(|node| proposed(node).next())
        .collect();
    let Some(mut general) = General::new(&small, Options::default(), run)? else {
        return Ok(None);
    };
    let mut control = run.nested().init(&start).max_iterations(ITERATIONS);
    let solution = control
        .start(crate::trws::NAME, &small)?
        .iterate(&small, &mut general)?;
    Ok(Some(reduction.lift(&solution.labels)?))
}

fn free_variables(model: &Model, proposals: &[&[Label]], most: usize) -> Option<Vec<bool>> {
    let mut is_free = vec![false; model.variable_count()];
    for labels in &proposals[1..] {
        for ((is_free, first), other) in is_free.iter_mut().zip(proposals[0]).zip(*labels) {
            *is_free |= first != other;
        }
    }
    let fits =
        |is_free: &[bool]| (1..=most).contains(&is_free.iter().filter(|&&is_free| is_free).count());
    if !fits(&is_free) {
        return None;
    }
    for _ in 0..RINGS {
        let mut wider = is_free.clone();
        model.for_each_edge(|edge| {
            wider[edge.first] |= is_free[edge.second];
            wider[edge.second] |= is_free[edge.first];
        });
        if !fits(&wider) {
            break;
        }
        is_free = wider;
    }
    Some(is_free)
}

/// A graph with a shared kind, where each variable has only the labels of its list.
fn with_only(model: &Model, lists: &[Vec<Label>]) -> Result<Model, SolveError> {
    let Topology::Graph(edges) = model.topology() else {
        unreachable!("a reduction is a graph")
    };
    let costs = lists
        .iter()
        .enumerate()
        .flat_map(|(node, list)| list.iter().map(move |&label| model.unary_cost(node, label)));
    let unary: Vec<f64> = costs.collect();
    let weights: Vec<f64> = model.weights()[0].iter().collect();
    let edges = edges.iter().map(|ends| ends.map(|end| end as usize));
    let builder = Model::graph(&unary[..], edges, model.pairwise().clone());
    Ok(builder
        .label_sets(LabelSets::from_lists(model.label_count(), lists)?)
        .weights(&weights)
        .build()?)
}
