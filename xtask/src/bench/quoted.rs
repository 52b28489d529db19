//! The figures of a solver that cannot be run here. Its times are multiples of one that can.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::results::{Instance, Results};
use super::statistics::rounded;

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Quoted {
    #[serde(default)]
    pub(super) label: String,
    yardstick: Yardstick,
    /// The solvers that are held against it.
    pub(super) against: Vec<String>,
    pub(super) instances: BTreeMap<String, Figures>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Yardstick {
    solver: String,
    instance: String,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Figures {
    pub(super) energy: Option<f64>,
    pub(super) bound: Option<f64>,
    /// In yardsticks.
    pub(super) time: f64,
    /// In GB.
    pub(super) memory: Option<f64>,
}

impl Quoted {
    pub(super) fn solvers(&self) -> impl Iterator<Item = &String> {
        self.against.iter().chain([&self.yardstick.solver])
    }

    /// In seconds, if it was run.
    pub(super) fn yardstick(&self, results: &Results) -> Option<f64> {
        let Yardstick { solver, instance } = &self.yardstick;
        let instance = results.instances.iter().find(|one| one.name == *instance)?;
        results.cell(instance, solver)?.seconds()
    }

    /// Notes when each run first had the quoted energy and bound, as a recorded result keeps no trace.
    pub(super) fn note_arrivals(&self, instance: &mut Instance) {
        let Some(figures) = self.instances.get(&instance.name) else {
            return;
        };
        let has_arrived = |energy: Option<f64>, bound: Option<f64>| {
            let is_low = |quoted| energy.is_some_and(|energy| energy <= quoted);
            figures.energy.is_none_or(is_low) && bound >= figures.bound
        };
        for run in instance
            .runs
            .iter_mut()
            .filter(|run| has_arrived(run.energy, run.lower_bound))
        {
            let first = run.trace.iter().find(|point| has_arrived(point.1, point.2));
            let spare = first
                .zip(run.solve)
                .map_or(0.0, |(point, solve)| (solve - point.0).max(0.0));
            run.arrival = run.seconds.map(|seconds| rounded(seconds - spare));
        }
    }
}
