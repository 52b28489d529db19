//! The network of a binary graph whose edges are nothing but arcs. It shares the model's arrays.

use std::sync::Arc;

use mrf_core::{
    CostArray, Costs, FlowNetwork, Model, SolveError, Stored, Workers, compensated_sum, weighted,
    with_stored,
};

use super::builder::{Lowered, error_of_shift};

/// `arcs` are the capacities of an edge of weight 1.
pub(super) fn lower(
    model: &Model,
    edges: &Arc<Vec<[u32; 2]>>,
    arcs: [f64; 2],
    workers: Workers,
) -> Result<Lowered, SolveError> {
    let (terminals, shift) = terminals(model, workers)?;
    let forward = multiples(&model.weights()[0], arcs[0], workers)?;
    let reverse = match arcs[0] == arcs[1] {
        true => forward.clone(),
        false => multiples(&model.weights()[0], arcs[1], workers)?,
    };
    let array = |costs| CostArray::from_costs(costs, &[Costs::len(costs)]);
    let arcs = [&forward, &reverse].map(array);
    let network = FlowNetwork::from_shared(
        terminals.each_ref().map(array),
        edges.clone(),
        arcs,
        workers,
    )?;
    Ok(Lowered {
        network: network.with_constant(model.constant() - shift)?,
        error: error_of_shift(model, shift),
    })
}

/// The capacities from the source and to the sink, and the sum of what made them positive.
fn terminals(model: &Model, workers: Workers) -> Result<([Costs; 2], f64), SolveError> {
    let unary = model.unary();
    let shift_of = |costs: [f64; 2]| -costs[0].min(costs[1]).min(0.0);
    let is_shifted = unary.range().min < 0.0;
    let of_label = |label: usize| {
        Costs::from_blocks(
            "unary",
            &[model.variable_count()],
            workers,
            |start, block: &mut [f64]| {
                with_stored!(unary, costs => {
                    for (capacity, costs) in block.iter_mut().zip(&costs.as_chunks::<2>().0[start..]) {
                        let shift = if is_shifted { shift_of(costs.map(Stored::cost)) } else { 0.0 };
                        *capacity = costs[label].cost() + shift;
                    }
                });
            },
        )
    };
    let shifted = 0..if is_shifted {
        model.variable_count()
    } else {
        0
    };
    let shifts =
        shifted.map(|variable| shift_of([0, 1].map(|label| unary.get(2 * variable + label))));
    Ok(([of_label(1)?, of_label(0)?], compensated_sum(shifts)))
}

fn multiples(weights: &Costs, factor: f64, workers: Workers) -> Result<Costs, SolveError> {
    if factor == 1.0 {
        return Ok(weights.clone());
    }
    let fill = |start, block: &mut [f64]| {
        weights.read(start, block);
        block
            .iter_mut()
            .for_each(|weight| *weight = weighted(*weight, factor));
    };
    Ok(Costs::from_blocks(
        "capacities",
        &[weights.len()],
        workers,
        fill,
    )?)
}
