//! One fusion move (Lempitsky, Rother, Roth and Blake, "Fusion moves for Markov random field
//! optimization", 2010): each variable keeps its label or takes a proposal's.

use fastrand::Rng;
use mrf_core::{EnergyTracker, Label, Model, Run, SolveError};

use crate::read::{Choices, Quadratization};
use crate::remainder::{Remainder, Request};
use crate::search;

/// A labelling and its energy.
pub(super) struct Labelling<'a> {
    pub(super) model: &'a Model,
    pub(super) labels: Vec<Label>,
    pub(super) energy: f64,
}

impl<'a> Labelling<'a> {
    /// Fails unless the labels fit the model.
    pub(super) fn new(
        model: &'a Model,
        mut labels: Vec<Label>,
        run: &Run<'_>,
    ) -> Result<Self, SolveError> {
        let energy = EnergyTracker::default().energy(model, &labels, run.workers())?;
        if let Some(mask) = model.as_grid().and_then(|grid| grid.mask()) {
            labels
                .iter_mut()
                .zip(mask)
                .for_each(|(label, &is_inside)| *label *= Label::from(is_inside));
        }
        Ok(Self {
            model,
            labels,
            energy,
        })
    }

    /// Fuses with `other`, and ends no worse than either.
    pub(super) fn fuse_with(
        &mut self,
        mut other: Self,
        run: &mut Run<'_>,
    ) -> Result<(), SolveError> {
        if other.energy < self.energy {
            std::mem::swap(self, &mut other);
        }
        self.fuse(other.labels, run)
    }

    /// Takes what is better of `proposal`, whose labels are below the model's count.
    pub(super) fn fuse(
        &mut self,
        mut proposal: Vec<Label>,
        run: &mut Run<'_>,
    ) -> Result<(), SolveError> {
        let model = self.model;
        if model.unary().range().forbids || !model.label_sets().is_uniform() {
            // A forbidden label is no choice, and would only widen the arithmetic.
            let allows = |variable, label| model.unary_cost(variable, label).is_finite();
            for (variable, (own, proposed)) in self.labels.iter_mut().zip(&mut proposal).enumerate()
            {
                match [*own, *proposed].map(|label| allows(variable, label)) {
                    [false, true] => *own = *proposed,
                    [_, false] => *proposed = *own,
                    _ => {}
                }
            }
            if self.energy == f64::INFINITY {
                *self = Self::new(model, std::mem::take(&mut self.labels), run)?;
            }
        }
        if proposal == self.labels {
            return Ok(());
        }
        for labels in self.candidates(&proposal, run)? {
            if labels == self.labels {
                break;
            }
            let fused = Self::new(model, labels, run)?;
            // Of two forbidden labellings, the later breaks no more terms.
            if fused.energy < self.energy || self.energy == f64::INFINITY {
                *self = fused;
                break;
            }
        }
        Ok(())
    }

    /// The result of a search among the undecided variables, and then the one that leaves them
    /// alone. That one is certain to be no worse, whatever values the factors' own variables need.
    fn candidates(
        &self,
        proposal: &[Label],
        run: &mut Run<'_>,
    ) -> Result<Vec<Vec<Label>>, SolveError> {
        let request = Request {
            quadratization: Quadratization::Auto,
            wants_energy: true,
            known_energy: Some(self.energy),
        };
        let choices = Choices::between(self.model, [&self.labels, proposal]);
        let remainder = Remainder::new(choices, request, run)?;
        let kept = vec![false; remainder.substitution().count];
        let mut candidates = Vec::new();
        if let Some(energy) = &remainder.energy {
            let mut best = search::briefly(energy, kept.clone(), run)?;
            let mut random = Rng::with_seed(run.seed());
            best.improve(energy, search::IMPROVING_BUDGET, &mut random, run)?;
            candidates.extend((best.values != kept).then(|| remainder.lift(&best.values)));
        }
        candidates.push(remainder.lift(&kept));
        Ok(candidates)
    }
}
