//! Moves in which any set of pixels steps one level up, or one level down.
//!
//! The energy is convex in each level and each difference, so the best move is a minimum cut, and
//! levels that no move improves are optimal. Once no move in one direction gains, best moves in the
//! other keep it so (Kolmogorov and Shioura, 2009).

use mrf_core::{CostArray, Costs, Label, Model, ModelError, Pairwise, Workers, vectorized};
use ndarray::{ArrayView2, s};

use super::estimate::{Estimate, PART};
use super::plane::Edge;

/// Which way the pixels of a move step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To the next higher level.
    Up,
    /// To the next lower level.
    Down,
}

impl Direction {
    fn step(self) -> f32 {
        if self == Self::Up { 1.0 } else { -1.0 }
    }
}

impl Estimate<'_> {
    /// The binary model in which label 1 takes the step. Its energy is twice the change in this one.
    pub fn move_model(&self, direction: Direction, workers: Workers) -> Result<Model, ModelError> {
        let (plane, step) = (self.plane, direction.step());
        let (rows, columns) = (plane.terms.frame.rows, plane.terms.frame.columns);
        // An edge changes only if one end steps alone. Half the difference between the two ways
        // goes to each end's unary cost, and their mean is the weight of a Potts term.
        let shape = [rows, columns, 2];
        let unary = Costs::from_blocks("a move", &shape, workers, |start, costs: &mut [f64]| {
            vectorized(
                #[inline(always)]
                || {
                    let costs = costs.as_chunks_mut::<2>().0;
                    let pixels = &(start / 2..start / 2 + costs.len());
                    let [down, right, up, left] = plane.edges(&self.levels, pixels);
                    let (levels, observed) = (
                        plane.part(&self.levels, pixels),
                        plane.part(&plane.observed, pixels),
                    );
                    let known = plane.part(&plane.terms.frame.known, pixels);
                    let tilt = |edge: Edge| edge.cost(step) - edge.cost(-step);
                    for (at, costs) in costs[..pixels.len()].iter_mut().enumerate() {
                        let (level, observed, known) = (levels[at], observed[at], known[at]);
                        let own = plane.misfit(level + step, observed, known)
                            - plane.misfit(level, observed, known);
                        let edges = tilt(down.at(at))
                            + tilt(right.at(at))
                            + tilt(up.at(at))
                            + tilt(left.at(at));
                        let [lowest, highest] = plane.limits(observed, known);
                        let may_step = (lowest <= level + step) & (level + step <= highest);
                        *costs = [
                            0.0,
                            if may_step {
                                2.0 * own + edges
                            } else {
                                f64::INFINITY
                            },
                        ];
                    }
                },
            );
        })?;
        let weights = [0, 1].map(|axis| self.move_weights(axis, workers));
        let [down, right] = [0, 1].map(|axis| {
            ArrayView2::from_shape((rows, columns), &weights[axis]).expect("each pixel has one")
        });
        Model::grid(CostArray::from_costs(&unary, &shape), Pairwise::potts())
            .axis_weights(0, down.slice(s![..rows - 1, ..]))
            .axis_weights(1, right.slice(s![.., ..columns - 1]))
            .workers(workers)
            .build()
    }

    /// The second differences of the edges' costs along `axis`.
    fn move_weights(&self, axis: usize, workers: Workers) -> Vec<i16> {
        let mut weights = vec![0; self.levels().len()];
        workers.for_each(weights.chunks_mut(PART).enumerate(), |(part, weights)| {
            vectorized(
                #[inline(always)]
                || {
                    let pixels = part * PART..part * PART + weights.len();
                    let [down, right, ..] = self.plane.edges(&self.levels, &pixels);
                    let edges = if axis == 0 { down } else { right };
                    for (at, weight) in weights[..pixels.len()].iter_mut().enumerate() {
                        let edge = edges.at(at);
                        let curvature = (edge.corner + 1.0 - edge.rise.abs()).clamp(0.0, 2.0);
                        *weight = crate::samples::nearest_integer(edge.weight * curvature) as i16;
                    }
                },
            );
        });
        weights
    }

    /// Takes the step where `labels`, a feasible labelling of [`Self::move_model`], has 1.
    pub fn apply(&mut self, direction: Direction, labels: &[Label], workers: Workers) {
        let levels = self.plane.terms.frame.inside_mut(&mut self.levels);
        for (level, &label) in levels.iter_mut().zip(labels) {
            *level += if label == 1 { direction.step() } else { 0.0 };
        }
        self.energy = self.evaluate(workers);
    }
}
