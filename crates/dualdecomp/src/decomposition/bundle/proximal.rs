//! The rounds of the bundle method: their passes, the penalty, and when to stop.

use mrf_core::{Interrupt, Run, SolveError, Step};

use super::batch::{Asking, Batch, Sums};
use super::cell::Cell;
use super::planes::Pass;
use crate::decomposition::coordination::Coordinator;
use crate::decomposition::judge::Judge;
use crate::decomposition::parts::Parts;

/// The centre's move in a pass, as a multiple of the way to the multipliers. It diverges near 1.6.
const STRIDE: f64 = 1.2;
/// A round has a third of the passes so far, within these limits.
const ROUND: [usize; 2] = [12, 300];
/// The passes from one call of the unsettled parts' minimisers to the next, and of all parts'.
const ASKING: [usize; 2] = [3, 12];
/// The penalty stays within this factor of the judge's unit.
const PENALTY_RANGE: f64 = 1e20;

pub(super) struct Proximal {
    tolerance: f64,
    /// Between rounds, the centre.
    multipliers: Vec<f64>,
    batches: Vec<Batch>,
    cells: Vec<Cell>,
    /// The cells' marginals, and the Lagrangian, at the start of the round.
    marginals: Vec<f64>,
    lagrangian: f64,
    penalty: f64,
    stride: f64,
    passes: usize,
    /// The passes at which the judge was last asked for a bound, and for a labelling.
    assessed: usize,
    rounded: usize,
    /// The passes at which the bound last rose by a good share of the tolerance, and that bound.
    record: (usize, f64),
}

impl Proximal {
    pub(super) fn new(parts: &Parts, multipliers: Vec<f64>, judge: &Judge, tolerance: f64) -> Self {
        let labels = 0..parts.terms.sets().total();
        Self {
            tolerance,
            multipliers,
            batches: parts
                .schedule
                .batches
                .iter()
                .cloned()
                .map(Batch::new)
                .collect(),
            cells: labels.map(|_| Cell::default()).collect(),
            marginals: Vec::new(),
            lagrangian: judge.energy,
            penalty: judge.unit,
            stride: STRIDE,
            passes: 0,
            assessed: 0,
            rounded: 0,
            record: (0, judge.bound),
        }
    }

    /// Does `work` on each batch with its blocks, stage by stage, until the run is interrupted.
    fn sweep(
        &mut self,
        parts: &Parts,
        run: &mut Run<'_>,
        work: impl Fn(&mut Batch, &mut [f64], &[Cell], &mut Interrupt<'_>) -> Result<(), SolveError>
        + Sync,
    ) -> Result<(), SolveError> {
        let mut batches = self
            .batches
            .iter_mut()
            .zip(parts.batch_blocks(&mut self.multipliers));
        for &count in &parts.schedule.stages {
            let outcomes = run.map(
                batches.by_ref().take(count),
                |(batch, blocks), interrupt| match interrupt.is_raised() {
                    true => Ok(()),
                    false => work(batch, blocks, &self.cells, interrupt),
                },
            );
            outcomes.into_iter().collect::<Result<(), _>>()?;
        }
        Ok(())
    }

    /// Does a round's passes, and writes out the centre. `None` if it was interrupted.
    fn advance(
        &mut self,
        parts: &Parts,
        start: &[u32],
        run: &mut Run<'_>,
    ) -> Result<Option<Sums>, SolveError> {
        if self.passes == 0 {
            self.sweep(parts, run, |batch, blocks, cells, _| {
                batch.start(parts, blocks, start, cells)
            })?;
            self.marginals = self.cells.iter().map(Cell::marginal).collect();
        }
        let (length, penalty) = ((self.passes / 3).clamp(ROUND[0], ROUND[1]), self.penalty);
        for pass in 0..length {
            let clock = 1.0 + self.stride * pass as f64;
            let asking = match pass {
                _ if pass % ASKING[1] == 0 => Asking::All,
                _ if pass % ASKING[0] == 0 || self.passes + pass < ASKING[0] => Asking::Unsettled,
                _ => Asking::None,
            };
            self.sweep(parts, run, |batch, blocks, cells, interrupt| {
                batch.pass(
                    (parts, blocks),
                    (
                        Pass {
                            cells,
                            penalty,
                            clock,
                        },
                        asking,
                    ),
                    interrupt,
                )
            })?;
        }
        self.passes += length;
        if run.is_interrupted() {
            return Ok(None);
        }
        let pass = Pass {
            cells: &self.cells,
            penalty,
            clock: self.stride * length as f64,
        };
        let batches = self
            .batches
            .iter_mut()
            .zip(parts.batch_blocks(&mut self.multipliers));
        let each = run.map(batches, |(batch, blocks), interrupt| {
            (!interrupt.is_raised()).then(|| batch.conclude(parts, blocks, pass))
        });
        let rest = Sums {
            lagrangian: parts.rest,
            ..Sums::default()
        };
        Ok(each
            .into_iter()
            .try_fold(rest, |sums, more| Some(sums.plus(more?))))
    }

    /// Sets the cells' clock back, and returns the squared length of the marginals' move.
    fn rewind(&mut self, parts: &Parts) -> f64 {
        let mut primal_move = 0.0;
        for (variable, &degree) in parts.degrees.iter().enumerate() {
            let labels = parts.terms.sets().span(variable);
            for (cell, before) in self.cells[labels.clone()]
                .iter_mut()
                .zip(&mut self.marginals[labels])
            {
                primal_move += f64::from(degree) * (cell.marginal() - *before).powi(2);
                *before = cell.marginal();
                cell.rewind();
            }
        }
        primal_move
    }

    /// Moves the penalty most of the way to where the centre's and the marginals' moves weigh alike.
    fn adapt(&mut self, centre_move: f64, primal_move: f64, unit: f64) {
        let change = (0.85 * (centre_move / primal_move).sqrt() / self.penalty).powf(0.75);
        if !change.is_nan() {
            self.penalty = (self.penalty * change.clamp(0.2, 5.0)).max(unit / PENALTY_RANGE);
        }
    }

    /// Whether the bound has long stood still. Before that, the stride shortens: only a short one
    /// is proved to converge (Hong and Luo).
    fn has_stalled(&mut self, judge: &Judge) -> bool {
        let notable = 0.1 * (self.tolerance * judge.scale()).max(1e-12 * judge.bound.abs());
        if judge.bound - self.record.1 > notable {
            self.record = (self.passes, judge.bound);
        } else if self.passes > 200 + 2 * self.record.0 {
            self.stride = (0.7 * self.stride).max(0.25);
        }
        self.passes > 1000 + 4 * self.record.0
    }
}

impl Coordinator for Proximal {
    fn round(
        &mut self,
        parts: &Parts,
        judge: &mut Judge,
        run: &mut Run<'_>,
    ) -> Result<Step, SolveError> {
        let Some(sums) = self.advance(parts, &judge.positions, run)? else {
            return Ok(Step::Continue);
        };
        if !sums.lagrangian.is_finite() {
            // Costs have overflowed, so the centre proves nothing.
            return Ok(Step::Converged);
        }
        let primal_move = self.rewind(parts);
        self.adapt(sums.centre_move, primal_move, judge.unit);

        // The Lagrangian falls short of the optimum by at most the disagreement times the centre's
        // distance from the best one. Twice the latest move stands in for that distance.
        let drift = sums.lagrangian - std::mem::replace(&mut self.lagrangian, sums.lagrangian);
        let doubt = 2.0 * (sums.disagreement * sums.centre_move).sqrt() + drift.abs();
        // Nothing moves; or the centre runs away, as it does where the relaxation is infeasible.
        let is_over = primal_move == 0.0 && sums.disagreement < 1e-24
            || self.penalty > PENALTY_RANGE * judge.unit;
        if !is_over
            && doubt > 0.5 * self.tolerance * judge.scale()
            && self.passes < 2 * self.assessed
        {
            return Ok(Step::Continue);
        }
        self.assessed = self.passes;
        judge.assess(parts, &self.multipliers, self.passes, run)?;
        judge.try_likeliest(parts, &self.multipliers, &self.marginals, run)?;
        let is_over = self.has_stalled(judge) || is_over;
        let shortfall = (sums.lagrangian - judge.bound).abs() + doubt;
        let is_done = |judge: &Judge| is_over || shortfall <= self.tolerance * judge.scale();
        if is_done(judge) || self.passes >= 2 * self.rounded {
            self.rounded = self.passes;
            // This can narrow the gap, and with it the scale.
            judge.round(parts, &self.multipliers, run)?;
        }
        let is_done = is_done(judge);
        if is_done {
            judge.explore(parts, self.passes, run)?;
        }
        Ok(if is_done && !run.is_interrupted() {
            Step::Converged
        } else {
            Step::Continue
        })
    }
}
