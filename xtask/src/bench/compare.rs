//! What changed between two result files.

use std::path::Path;

use anstream::{print, println};

use super::cell::Cell;
use super::report::figures::{self, NONE};
use super::results::{Instance, Results, Run};
use super::statistics::geometric_mean;
use crate::table::{Table, plain};

/// A time or a size has changed only if by more than this factor.
const NOISE: f64 = 1.1;

fn is_beyond_noise(before: f64, after: f64) -> bool {
    before.max(after) > NOISE * before.min(after)
}

/// Each as what changed, its two values and a verdict.
fn changes(instance: &Instance, before: &Cell<'_>, after: &Cell<'_>) -> Vec<[String; 4]> {
    let (old, new) = (before.run(), after.run());
    let mut changes = Vec::new();
    if old.outcome() != new.outcome() {
        let rank = |run: &Run| (!run.status.is_failure(), run.optimal);
        let verdict = ["worse", "", "better"][(rank(new).cmp(&rank(old)) as isize + 1) as usize];
        changes.push([
            "outcome".into(),
            old.outcome(),
            new.outcome(),
            verdict.into(),
        ]);
    }
    if before.has_failed() || after.has_failed() {
        return changes;
    }
    for (what, old, new, sign) in [
        ("energy", old.energy, new.energy, 1.0),
        ("bound", old.lower_bound, new.lower_bound, -1.0),
    ] {
        let [was, is] = [old, new].map(|value| value.map_or(f64::INFINITY, |value| sign * value));
        let is_same =
            was == is || (was.max(is).is_finite() && instance.reaches(was.max(is), was.min(is)));
        if !is_same {
            let verdict = if is < was { "better" } else { "worse" };
            changes.push([
                what.into(),
                figures::energy(old),
                figures::energy(new),
                verdict.into(),
            ]);
        }
    }
    let overlap = before
        .range()
        .zip(after.range())
        .is_some_and(|(old, new)| old[0] <= new[1] && new[0] <= old[1]);
    let by = |old: f64, new: f64, words: [&str; 2]| {
        format!(
            "{} {}",
            figures::ratio(old.max(new) / old.min(new)),
            words[usize::from(new > old)]
        )
    };
    if let Some((old, new)) = before
        .seconds()
        .zip(after.seconds())
        .filter(|&(old, new)| is_beyond_noise(old, new) && !overlap)
    {
        changes.push([
            "time".into(),
            figures::time(old),
            figures::time(new),
            by(old, new, ["faster", "slower"]),
        ]);
    }
    if let Some((old, new)) = before
        .peak_bytes()
        .zip(after.peak_bytes())
        .filter(|&(old, new)| is_beyond_noise(old, new))
    {
        changes.push([
            "memory".into(),
            figures::bytes(old),
            figures::bytes(new),
            by(old, new, ["less", "more"]),
        ]);
    }
    changes
}

/// The same solver's cell on the instance of the same name in `other`.
fn twin<'a>(other: &'a Results, instance: &Instance, solver: &str) -> Option<Cell<'a>> {
    other
        .instances
        .iter()
        .find(|one| one.name == instance.name)?
        .cell(solver)
}

fn what_changed(before: &Results, after: &Results) -> Table {
    let mut table = Table::new(
        "What changed",
        &["Instance", "Solver", "What"],
        &["Before", "After", "Verdict"],
    );
    let mut add = |instance: &str, solver: &str, change: [String; 4]| {
        table.rows.push(
            [instance.into(), solver.into()]
                .into_iter()
                .chain(change)
                .collect(),
        );
    };
    for instance in &before.instances {
        for (solver, old) in before.cells(instance) {
            let gone = || vec![["run", &old.run().outcome(), NONE, "gone"].map(String::from)];
            let new = twin(after, instance, &solver.label);
            for change in new.map_or_else(gone, |new| changes(instance, &old, &new)) {
                add(&instance.name, &solver.label, change);
            }
        }
    }
    for instance in &after.instances {
        for (solver, new) in after.cells(instance) {
            if twin(before, instance, &solver.label).is_none() {
                let change = ["run", NONE, &new.run().outcome(), "new"].map(String::from);
                add(&instance.name, &solver.label, change);
            }
        }
    }
    for old in &before.scores {
        let twins = after
            .scores
            .iter()
            .filter(|new| (&new.family, &new.solver) == (&old.family, &old.solver));
        let scores = twins.flat_map(|new| {
            [
                ("mean IoU", old.mean, new.mean),
                ("lowest IoU", old.lowest, new.lowest),
            ]
        });
        for (what, was, is) in scores {
            let verdict = if is > was { "better" } else { "worse" };
            let [was, is] = [was, is].map(figures::score);
            if was != is {
                add(
                    &old.family,
                    &old.solver,
                    [what.into(), was, is, verdict.into()],
                );
            }
        }
    }
    table
}

fn mean_ratios(before: &Results, after: &Results) -> Table {
    let mut table = Table::new(
        "Time before over time after",
        &["Solver"],
        &["Instances", "Geometric mean"],
    );
    for label in before.solvers.iter().map(|solver| &solver.label) {
        let ratio = |instance: &Instance| {
            Some(instance.cell(label)?.seconds()? / twin(after, instance, label)?.seconds()?)
        };
        let ratios = Vec::from_iter(before.instances.iter().filter_map(ratio));
        let row = |mean| {
            vec![
                label.clone(),
                ratios.len().to_string(),
                figures::ratio(mean),
            ]
        };
        table
            .rows
            .extend(geometric_mean(ratios.iter().copied()).map(row));
    }
    table
}

pub(super) fn run(before: &Path, after: &Path) -> anyhow::Result<()> {
    let [before, after] = [Results::read(before)?, Results::read(after)?];
    for (name, results) in [("Before", &before), ("After", &after)] {
        let heading = format!(
            "{name}: {}; {}. {}",
            results.command,
            results.provenance(),
            results.settings
        );
        println!("{}", plain(&heading));
    }
    let [old, new] =
        [&before, &after].map(|results| (&results.machine.processor, results.machine.cores));
    if old != new {
        println!("The machines differ, so the times do not compare.");
    }
    let tables = [what_changed(&before, &after), mean_ratios(&before, &after)];
    if tables[0].rows.is_empty() {
        println!("\nNothing changed beyond the noise.");
    }
    for table in tables.iter().filter(|table| !table.rows.is_empty()) {
        print!("\n{}", table.for_terminal());
    }
    Ok(())
}
