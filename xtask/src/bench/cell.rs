//! The repeats of one solver on one instance, taken together.

use super::report::figures;
use super::results::{Instance, Results, Run, SolverInfo, Status};
use super::statistics::{highest, lowest, median};

/// Never empty.
pub(super) struct Cell<'a>(Vec<&'a Run>);

impl Instance {
    /// `None` if the solver was not run on this instance, or does not take it.
    pub(super) fn cell(&self, solver: &str) -> Option<Cell<'_>> {
        let runs = self.runs.iter();
        let runs = Vec::from_iter(
            runs.filter(|run| run.solver == solver && run.status != Status::Unsupported),
        );
        (!runs.is_empty()).then_some(Cell(runs))
    }

    /// Whether `energy` is as low as `other`, but for the rounding of sums and of a known value.
    pub(super) fn reaches(&self, energy: f64, other: f64) -> bool {
        let precision = self.known.map_or(0.0, |known| known.precision);
        let rounding = if self.integer {
            0.0
        } else {
            1e-9 * other.abs()
        };
        energy <= other + precision + rounding
    }
}

impl Results {
    /// The lowest energy that is known or was found, of the model that `solver` is given.
    pub(super) fn best_energy(&self, instance: &Instance, solver: &SolverInfo) -> Option<f64> {
        let rivals = self
            .solvers
            .iter()
            .filter(|rival| rival.unrounded == solver.unrounded);
        let runs =
            rivals.flat_map(|rival| instance.runs.iter().filter(|run| run.solver == rival.label));
        lowest(
            runs.filter_map(|run| run.energy)
                .chain(instance.known.map(|known| known.energy)),
        )
    }

    /// The cell of a solver, or of the quickest to answer of those that a name in `fastest` stands for.
    pub(super) fn cell<'a>(&self, instance: &'a Instance, name: &str) -> Option<Cell<'a>> {
        let Some(members) = self.comparisons.fastest.get(name) else {
            return instance.cell(name);
        };
        let seconds = |cell: &Cell<'_>| cell.seconds().unwrap_or(f64::INFINITY);
        let cells = members.iter().filter_map(|label| instance.cell(label));
        cells.min_by(|a, b| seconds(a).total_cmp(&seconds(b)))
    }

    /// The solvers that were run on `instance` and take it.
    pub(super) fn cells<'a>(
        &'a self,
        instance: &'a Instance,
    ) -> impl Iterator<Item = (&'a SolverInfo, Cell<'a>)> {
        self.solvers
            .iter()
            .filter_map(|solver| Some((solver, instance.cell(&solver.label)?)))
    }
}

impl<'a> Cell<'a> {
    /// The run that stands for all: a failed one if there is any, else the median by energy and time.
    pub(super) fn run(&self) -> &'a Run {
        let mut runs = self.0.clone();
        let key = |run: &Run| (run.status, run.energy.unwrap_or(f64::INFINITY), run.seconds);
        runs.sort_by(|a, b| {
            key(a)
                .partial_cmp(&key(b))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        runs.last()
            .filter(|run| run.status.is_failure())
            .unwrap_or(&runs[runs.len() / 2])
    }

    pub(super) fn has_failed(&self) -> bool {
        self.run().status.is_failure()
    }

    /// `None` if any repeat failed.
    pub(super) fn median(&self, figure: impl Fn(&Run) -> Option<f64>) -> Option<f64> {
        median(self.0.iter().filter_map(|run| figure(run))).filter(|_| !self.has_failed())
    }

    pub(super) fn seconds(&self) -> Option<f64> {
        self.median(|run| run.seconds)
    }

    /// Its time as a table shows it, or else why it has none.
    pub(super) fn time_or_outcome(&self) -> String {
        self.seconds()
            .map_or_else(|| self.run().outcome(), figures::time)
    }

    pub(super) fn peak_bytes(&self) -> Option<f64> {
        self.median(|run| Some(run.peak_bytes? as f64))
    }

    /// The peak beyond what the process held before the work began.
    pub(super) fn added_bytes(&self) -> Option<f64> {
        self.median(|run| Some(run.peak_bytes?.saturating_sub(run.input_bytes?) as f64))
    }

    /// The lowest and the highest time, if there were repeats.
    pub(super) fn range(&self) -> Option<[f64; 2]> {
        let all = || self.0.iter().filter_map(|run| run.seconds);
        Some([lowest(all())?, highest(all())?]).filter(|_| self.0.len() > 1)
    }
}
