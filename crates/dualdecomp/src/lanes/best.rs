//! The best labelling so far.

use mrf_core::memory::{self, OutOfMemory};
use mrf_core::{EnergyTracker, Label, Model, ModelError, Workers};

pub(super) struct Best {
    pub(super) labels: Vec<Label>,
    /// `None` until a labelling has been offered.
    pub(super) energy: Option<f64>,
    /// Whether it has changed in this step.
    pub(super) is_new: bool,
}

impl Best {
    pub(super) fn new(model: &Model) -> Result<Self, OutOfMemory> {
        Ok(Self {
            labels: memory::zeros(model.variable_count())?,
            energy: None,
            is_new: false,
        })
    }

    /// Returns the energy of `labels`.
    pub(super) fn offer(
        &mut self,
        model: &Model,
        labels: &[Label],
        workers: Workers,
    ) -> Result<f64, ModelError> {
        let energy = EnergyTracker::default().energy(model, labels, workers)?;
        if self.energy.is_none_or(|best| energy < best) {
            self.labels.copy_from_slice(labels);
            (self.energy, self.is_new) = (Some(energy), true);
        }
        Ok(energy)
    }
}
