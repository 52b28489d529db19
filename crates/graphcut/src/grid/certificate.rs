//! What a flow proves.
//!
//! Any feasible flow gives a lower bound: move each cell's outflow into its unary costs, and no
//! pairwise term is negative. At a maximum flow that bound is the energy: flow equals cut.

use mrf_core::{Label, Workers};

use super::cell_set::CellSet;
use super::flow::{Flow, Problem};
use super::overlay::Overlay;
use super::wide::Wide;
use crate::search::Network;

impl Flow {
    /// The lower bound that the narrow flow proves.
    pub(super) fn lower_bound(
        &self,
        Problem { model, grid, terms }: Problem<'_>,
        workers: Workers,
    ) -> f64 {
        const TASK: usize = 4096;
        let (cells, unit) = (grid.cell_count(), self.scale.narrow_unit());
        let sums = workers.map((0..cells).step_by(TASK), |start| {
            let inflow = &mut [0; TASK][..TASK.min(cells - start)];
            self.narrow.subtract_outflow(start, inflow);
            let (mut sum, mut magnitude) = (0.0, 0.0);
            terms.for_each_terminal_block(model, start..start + inflow.len(), |place, costs| {
                for (&[zero, one], &inflow) in costs.iter().zip(&inflow[place..]) {
                    let cheapest = zero.min(one + f64::from(inflow) * unit);
                    (sum, magnitude) = (sum + cheapest, magnitude + cheapest.abs());
                }
            });
            [sum, magnitude]
        });
        let [sum, magnitude] = sums.iter().fold([0.0; 2], |[a, b], [sum, magnitude]| {
            [a + sum, b + magnitude]
        });
        let magnitude = magnitude + terms.constant.abs() + terms.shift + model.constant().abs();
        let is_exact = magnitude.is_infinite() || (model.is_integer() && magnitude < 1e15);
        // The constant of tables per edge is a plain sum over all edges.
        let additions = TASK
            + sums.len()
            + if terms.extra.is_some() {
                cells * terms.links.len()
            } else {
                0
            };
        let rounding = if is_exact {
            0.0
        } else {
            additions as f64 * f64::EPSILON * magnitude
        };
        model.constant() + terms.constant + sum - rounding
    }

    /// Checks that the flow is feasible, that it saturates the cut of `labels`, and that its value
    /// is the `energy` that the model itself found.
    pub(super) fn assert_flow_equals_cut(
        &self,
        problem: Problem<'_>,
        labels: &[Label],
        energy: f64,
    ) {
        let Problem { model, terms, .. } = problem;
        // Without an overlay the narrow flow is the whole flow, as under an overlay with no cut.
        let uncut = || Overlay::new(problem, CellSet::default(), Workers::ONE);
        let Ok(mut overlay) = self.overlay.clone().map_or_else(uncut, Ok) else {
            return;
        };
        let wide = Wide {
            problem,
            scale: &self.scale,
            narrow: &self.narrow,
            overlay: &mut overlay,
        };
        let mut value = model.constant() + terms.constant;
        let mut magnitude = model.constant().abs() + terms.constant.abs() + terms.shift;
        for (cell, &label) in labels.iter().enumerate() {
            let outflow = wide.outflow(cell);
            let excess = wide.terminal(cell) - outflow;
            assert!(
                if label == 0 { excess >= 0 } else { excess <= 0 },
                "cell {cell} has a terminal arc left"
            );
            for (arc, neighbour) in
                (0..wide.max_degree()).filter_map(|arc| Some((arc, wide.neighbour(cell, arc)?)))
            {
                let residual = wide.current_residual(cell, arc, neighbour);
                assert!(
                    residual >= 0,
                    "arc {arc} of cell {cell} carries more than its capacity"
                );
                assert!(
                    residual == 0 || label >= labels[neighbour],
                    "arc {arc} of cell {cell} is cut but open"
                );
            }
            let [zero, one] = terms.terminal(model, cell);
            let outflow = self.scale.cost_of_wide(outflow as f64);
            value += zero.min(one - outflow);
            magnitude += zero.min(one - outflow).abs() + outflow.abs();
        }
        let tolerance = if model.is_integer() && magnitude < 1e15 {
            0.0
        } else {
            1e-9 * (magnitude + energy.abs())
        };
        assert!(
            energy.is_infinite() || !magnitude.is_finite() || (value - energy).abs() <= tolerance,
            "the flow is {value}, but the cut {energy}"
        );
    }
}

/// The energy of `labels` above that of the cheapest unary costs.
pub(super) fn cut_capacity(Problem { model, grid, terms }: Problem<'_>, labels: &[Label]) -> f64 {
    let mut capacity = 0.0;
    for (cell, &label) in labels.iter().enumerate() {
        let costs = terms.terminal(model, cell);
        let (chosen, other) = (costs[label as usize], costs[1 - label as usize]);
        if chosen > other {
            capacity += chosen - other;
        }
    }
    for link in &terms.links {
        link.for_each_run(grid, |tail, head, len| {
            for (tail, head) in (tail..tail + len)
                .zip(head..)
                .filter(|&(tail, head)| labels[tail] != labels[head])
            {
                capacity += link.capacities[labels[tail] as usize].of(tail, head);
            }
        });
    }
    capacity
}
