//! Dual block ascent in `f64` on any model.

mod ascent;
mod parts;
mod pass;
pub(crate) mod progress;
mod schedule;
#[cfg(test)]
mod tests;
mod tighten;

use std::collections::HashMap;

use mrf_core::{Label, Model, ModelError, Run, SolveError, State, Step, Workers, memory};

use crate::reparametrize::reparametrize;
use crate::rounding::Rounding;
use crate::terms::Terms;
use crate::terms::vector::{INFINITY, update};
use ascent::Ascent;
use pass::Direction;
use progress::Progress;
use tighten::Tightening;

/// The ascent has stalled when so many iterations close at most this share of the gap.
pub(crate) const STALL: (usize, f64) = (32, 1e-3);
/// The share at which tightening takes over.
const HANDOVER_SHARE: f64 = 5e-2;
const EXPLORE: usize = 1;
const FINAL: usize = 8;
pub(crate) const MAX_ITERATIONS: usize = 10_000;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Options {
    /// Whether to add triplets and cycles once the ascent stalls.
    pub(crate) tighten: bool,
}

/// A step is a pass in each direction. The bound and the labelling are renewed now and then.
#[derive(Debug, Clone)]
pub(crate) struct General {
    options: Options,
    ascent: Ascent,
    /// It goes on from a copy of `ascent` once that has stalled.
    tightening: Option<Box<Tightening>>,
    rounding: Rounding,
    progress: Progress,
    lower_bound: f64,
    has_new_labels: bool,
}

impl General {
    /// Steps use the threads of their [`Run`].
    pub(crate) fn new(
        model: &Model,
        options: Options,
        _workers: Workers,
    ) -> Result<Self, SolveError> {
        Self::starting_from(model, options, |_, _| ())
    }

    /// The most bytes that it takes for `model`, without tightening.
    pub(crate) fn memory(model: &Model) -> usize {
        let size = Terms::size(model);
        [
            Terms::memory(model, size),
            Terms::arranged_memory(model.label_count(), size.slots),
            Rounding::memory(model, size.slots),
            size.dual_len.saturating_mul(16),
            size.slots.saturating_mul(size_of::<schedule::Link>()),
            model.label_sets().total().saturating_mul(8),
        ]
        .into_iter()
        .fold(0, usize::saturating_add)
    }

    /// Goes on with a model of the same structure and other costs, from the messages and the
    /// labelling so far. What tightening added is dropped.
    pub(crate) fn with_model(self, model: &Model) -> Result<Self, SolveError> {
        let (
            labels,
            Ascent {
                terms: old,
                added: old_added,
                ..
            },
        ) = (self.rounding.labels().to_vec(), self.ascent);
        drop(self.rounding);
        let known = terms_by_origin(&old);
        let mut general = Self::starting_from(model, self.options, |terms, added| {
            for term in 0..terms.term_count() {
                let same = known
                    .get(&terms.origin(term))
                    .filter(|&&same| old.scope(same) == terms.scope(term));
                if let Some(&same) = same {
                    // What the old costs ruled out, the new ones may allow.
                    let finite = |_, cost: f64| if cost.is_finite() { cost } else { 0.0 };
                    update(
                        &mut added[terms.block(term)],
                        &old_added[old.block(same)],
                        finite,
                    );
                }
            }
        })?;
        if labels.len() == model.variable_count() {
            general.rounding.offer(&general.ascent.terms, &labels);
        }
        Ok(general)
    }

    fn starting_from(
        model: &Model,
        options: Options,
        start: impl FnOnce(&Terms, &mut [f64]),
    ) -> Result<Self, SolveError> {
        memory::require(Self::memory(model))?;
        let len = Terms::size(model).dual_len.max(model.label_sets().total());
        if len > u32::MAX as usize {
            let what = format!("a total of {len} costs in all messages");
            return Err(ModelError::TooLarge {
                what,
                limit: u32::MAX as usize,
            }
            .into());
        }
        let mut terms = Terms::new(model)?;
        let (core, part_sizes) = parts::split(&terms);
        terms.arrange(&core)?;
        let mut added = memory::zeros(terms.dual_len())?;
        start(&terms, &mut added);
        Ok(Self {
            options,
            tightening: None,
            rounding: Rounding::new(&terms)?,
            lower_bound: terms.lower_bound(&added),
            ascent: Ascent::new(terms, added, &part_sizes)?,
            progress: Progress::default(),
            has_new_labels: true,
        })
    }

    /// For each label of each variable, by its position in the model's label sets, how much more
    /// the best labelling with it costs than the best of all. On a forest that is exact, and
    /// elsewhere an estimate. It is `+inf` for a label that is in no feasible labelling.
    pub(crate) fn min_marginals(&self) -> Result<Vec<f64>, SolveError> {
        let tightened = self
            .tightening
            .as_ref()
            .map(|tightening| &tightening.ascent);
        Ok(tightened.unwrap_or(&self.ascent).min_marginals()?)
    }

    /// The model with the costs moved as the messages say, without what tightening added.
    pub(crate) fn reparametrized(&self) -> Result<Model, SolveError> {
        let Ascent { terms, added, .. } = &self.ascent;
        let known = terms_by_origin(terms);
        Ok(reparametrize(terms.model(), |source, block| {
            if let Some(&term) = known.get(&source.number) {
                block.copy_from_slice(&added[terms.block(term)]);
            }
        })?)
    }

    /// One iteration on the model's own terms.
    fn ascend(&mut self, run: &mut Run<'_>) -> Step {
        let backward = self.ascent.pass(Direction::Backward, run);
        let Some(bound) = backward.and_then(|_| self.ascent.pass(Direction::Forward, run)) else {
            return Step::Continue;
        };
        self.progress.record(bound);
        let is_exact = self.ascent.terms.core().is_empty() || bound == INFINITY;
        let share = if self.options.tighten {
            HANDOVER_SHARE
        } else {
            STALL.1
        };
        let has_stalled = self.progress.iterations() >= MAX_ITERATIONS
            || self
                .progress
                .has_stalled(self.rounding.energy(), STALL.0, share);
        if is_exact || has_stalled || self.progress.is_check_due() {
            self.check(run);
        }
        if is_exact || (has_stalled && !self.options.tighten) {
            return Step::Converged;
        }
        if has_stalled {
            self.tightening = Some(Box::new(Tightening::new(&self.ascent)));
        }
        Step::Continue
    }

    /// How far the bound may yet rise, or a guess at that.
    fn gap(&self) -> f64 {
        let gap = self.rounding.energy() - self.progress.bound();
        if gap.is_finite() {
            gap
        } else {
            1.0 + self.progress.bound().abs()
        }
    }

    /// Renews the bound and the labelling.
    fn check(&mut self, run: &mut Run<'_>) {
        let (Ascent { terms, added, .. }, rounding) = (&self.ascent, &mut self.rounding);
        if let Some(labels) = run.init() {
            rounding.offer(terms, labels);
        }
        let poll = &mut || run.is_interrupted();
        let bound = match &mut self.tightening {
            Some(tightening) => tightening.lower_bound(rounding.buffer(), poll),
            None => terms.lower_bound_in(added, rounding.buffer(), poll),
        };
        match &mut self.tightening {
            Some(tightening) => {
                tightening.round(terms, rounding, poll);
                (0..EXPLORE).for_each(|_| _ = rounding.explore(terms, poll));
            }
            None => _ = rounding.round(terms, added, poll),
        }
        let bound = if rounding.is_infeasible() {
            Some(INFINITY)
        } else {
            bound
        };
        self.lower_bound = bound.into_iter().fold(self.lower_bound, f64::max);
        self.progress.note_check();
        self.has_new_labels = true;
    }

    /// Local search, until it fails several times in a row.
    fn explore(&mut self, run: &mut Run<'_>) {
        let (mut failures, poll) = (0, &mut || run.is_interrupted());
        for _ in 0..8 * FINAL {
            failures = if self.rounding.explore(&self.ascent.terms, poll) {
                0
            } else {
                failures + 1
            };
            if failures == FINAL || poll() {
                break;
            }
        }
    }
}

fn terms_by_origin(terms: &Terms) -> HashMap<usize, usize> {
    (0..terms.term_count())
        .map(|term| (terms.origin(term), term))
        .collect()
}

impl State for General {
    fn step(&mut self, run: &mut Run<'_>) -> Result<Step, SolveError> {
        self.has_new_labels = false;
        let gap = self.gap();
        let step = if let Some(tightening) = &mut self.tightening {
            let Some(bound) = tightening.iterate(gap, &mut || run.is_interrupted())? else {
                return Ok(Step::Continue);
            };
            self.progress.record(bound);
            let is_done =
                bound == INFINITY || tightening.is_done(&self.ascent.terms, self.rounding.energy());
            if is_done || tightening.is_between_rounds() {
                self.check(run);
            }
            if is_done {
                Step::Converged
            } else {
                Step::Continue
            }
        } else {
            self.ascend(run)
        };
        if step == Step::Converged
            && !self.ascent.terms.core().is_empty()
            && self.lower_bound < INFINITY
        {
            self.explore(run);
        }
        Ok(if run.is_interrupted() {
            Step::Continue
        } else {
            step
        })
    }

    fn labels(&self) -> &[Label] {
        self.rounding.labels()
    }

    fn has_new_labels(&self) -> bool {
        self.has_new_labels
    }

    fn conclude(&mut self, run: &mut Run<'_>) -> Result<bool, SolveError> {
        let is_due = !self.progress.is_checked() && !run.is_interrupted();
        if is_due {
            self.check(run);
        }
        Ok(is_due)
    }

    fn lower_bound(&self) -> Option<f64> {
        Some(self.lower_bound)
    }
}
