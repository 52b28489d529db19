//! Holding every claim on an instance against every energy that is known of it.

use crate::bench::experiment::{Contender, Program};
use crate::bench::results::{Instance, Run, Status};
use crate::datasets::Known;

impl Run {
    pub(super) fn condemn(&mut self, reason: String) {
        (self.status, self.note) = (Status::Wrong, reason);
    }
}

/// How far a solver's claim near `energy` may be off. Between integer energies it is below 1.
pub(super) fn slack(solver: &Contender, is_integer: bool, energy: f64) -> f64 {
    let slack = solver.tolerance * energy.abs().max(1.0);
    if is_integer { slack.min(0.5) } else { slack }
}

/// Marks the runs that claim something false.
pub(super) fn judge(instance: &mut Instance, solvers: &[Contender]) {
    let solver_of = |run: &Run| {
        solvers
            .iter()
            .find(|solver| solver.info.label == run.solver)
    };
    let all = Vec::from_iter(
        instance
            .runs
            .iter()
            .filter_map(|run| Some((solver_of(run)?, run))),
    );
    let faults = Vec::from_iter(all.iter().map(|&(solver, run)| {
        let rivals = all
            .iter()
            .filter(|(rival, _)| rival.info.unrounded == solver.info.unrounded);
        let slack = |energy| slack(solver, instance.integer && !solver.info.unrounded, energy);
        let against_rival = |&(rival, other): &(&Contender, &Run)| {
            let holder = match other.optimal {
                true => format!("the optimum of {}", other.solver),
                false => format!("the energy of {}", other.solver),
            };
            let beaten = other
                .energy
                .and_then(|energy| beaten(run, energy, slack(energy), &holder));
            beaten.or_else(|| inconstant((solver, run), (rival, other)))
        };
        let against_known = || {
            instance
                .known
                .and_then(|known| against_known(run, &known, slack(known.energy)))
        };
        (run.status == Status::Answered).then(|| {
            rivals
                .clone()
                .find_map(against_rival)
                .or_else(against_known)
        })?
    }));
    for (run, fault) in instance.runs.iter_mut().zip(faults) {
        fault.into_iter().for_each(|fault| run.condemn(fault));
    }
}

/// What a labelling of this `energy` disproves.
fn beaten(run: &Run, energy: f64, slack: f64, holder: &str) -> Option<String> {
    let is_above = |claim: &f64| *claim > energy + slack;
    if run.stop == "infeasible" {
        Some(format!(
            "it claims that nothing is feasible, but {holder} is {energy}"
        ))
    } else if let Some(optimum) = run
        .energy
        .filter(|optimum| run.optimal && is_above(optimum))
    {
        Some(format!(
            "it claims the optimum {optimum}, but {holder} is {energy}"
        ))
    } else {
        let bound = run.lower_bound.filter(is_above)?;
        Some(format!("its bound {bound} exceeds {holder}, {energy}"))
    }
}

/// Our solvers promise one answer at any thread count, unless time ran out.
fn inconstant(
    (solver, run): (&Contender, &Run),
    (rival, other): (&Contender, &Run),
) -> Option<String> {
    let is_same = matches!(solver.program, Program::Ours(_))
        && solver.program == rival.program
        && solver.options == rival.options;
    let is_finished = |run: &Run| !run.digest.is_empty() && run.stop != "time_limit";
    (is_same && is_finished(run) && is_finished(other) && run.digest != other.digest).then(|| {
        format!(
            "its labelling differs from one of {}, with the same options",
            other.solver
        )
    })
}

fn against_known(run: &Run, known: &Known, slack: f64) -> Option<String> {
    let slack = slack + known.precision;
    let below_bound = || {
        let bound = known.optimal.then_some(known.energy).or(known.bound)?;
        let energy = run.energy.filter(|&energy| energy < bound - slack)?;
        Some(format!(
            "its energy {energy} is below the known bound {bound}: that is wrong, or the file was misread"
        ))
    };
    // Only a solver by roof duality counts its undecided variables.
    let short_of_roof_dual = || {
        let (undecided, roof_dual, most) = (run.undecided?, known.roof_dual?, known.undecided?);
        (undecided > most || run.lower_bound < Some(roof_dual - slack)).then(|| {
            format!(
                "it falls short of the known roof dual {roof_dual}, which leaves {most} undecided"
            )
        })
    };
    beaten(run, known.energy, slack, "the best known energy")
        .or_else(below_bound)
        .or_else(short_of_roof_dual)
}
