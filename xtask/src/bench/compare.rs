//! What changed between two result files.

use std::path::Path;

use super::cell::Cell;
use super::report::figures::{self, NONE};
use super::results::{Instance, Results};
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
        let rank = |run: &super::results::Run| (!run.status.is_failure(), run.optimal);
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

pub(super) fn run(before: &Path, after: &Path) -> anyhow::Result<()> {
    let [before, after] = [Results::read(before)?, Results::read(after)?];
    for (name, results) in [("Before", &before), ("After", &after)] {
        println!(
            "{}",
            plain(&format!(
                "{name}: {}; {}. {}",
                results.command,
                results.provenance(),
                results.settings
            ))
        );
    }
    if (&before.machine.processor, before.machine.cores)
        != (&after.machine.processor, after.machine.cores)
    {
        println!("The machines differ, so the times do not compare.");
    }
    let find = |results: &'_ Results, name: &str| {
        results
            .instances
            .iter()
            .position(|instance| instance.name == name)
    };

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
    let mut ratios = Vec::new();
    for instance in &before.instances {
        let twin = find(&after, &instance.name).map(|index| &after.instances[index]);
        for (solver, old) in before.cells(instance) {
            let label = &solver.label;
            let Some(new) = twin.and_then(|twin| twin.cell(label)) else {
                add(
                    &instance.name,
                    label,
                    [
                        "run".into(),
                        old.run().outcome(),
                        NONE.into(),
                        "gone".into(),
                    ],
                );
                continue;
            };
            ratios.extend(
                old.seconds()
                    .zip(new.seconds())
                    .map(|(old, new)| (label, old / new)),
            );
            changes(instance, &old, &new)
                .into_iter()
                .for_each(|change| add(&instance.name, label, change));
        }
    }
    for instance in &after.instances {
        let twin = find(&before, &instance.name).map(|index| &before.instances[index]);
        for (solver, new) in after.cells(instance) {
            if twin.and_then(|twin| twin.cell(&solver.label)).is_none() {
                add(
                    &instance.name,
                    &solver.label,
                    ["run".into(), NONE.into(), new.run().outcome(), "new".into()],
                );
            }
        }
    }
    for old in &before.scores {
        for new in after
            .scores
            .iter()
            .filter(|new| (&new.family, &new.solver) == (&old.family, &old.solver))
        {
            for (what, was, is) in [
                ("mean IoU", old.mean, new.mean),
                ("lowest IoU", old.lowest, new.lowest),
            ] {
                let verdict = if is > was { "better" } else { "worse" };
                if figures::score(was) != figures::score(is) {
                    add(
                        &old.family,
                        &old.solver,
                        [
                            what.into(),
                            figures::score(was),
                            figures::score(is),
                            verdict.into(),
                        ],
                    );
                }
            }
        }
    }
    match table.rows.is_empty() {
        true => println!("\nNothing changed beyond the noise."),
        false => print!("\n{}", table.for_terminal()),
    }

    let mut means = Table::new(
        "Time before over time after",
        &["Solver"],
        &["Instances", "Geometric mean"],
    );
    for solver in &before.solvers {
        let own = Vec::from_iter(
            ratios
                .iter()
                .filter(|ratio| *ratio.0 == solver.label)
                .map(|ratio| ratio.1),
        );
        if let Some(mean) = geometric_mean(own.iter().copied()) {
            means.rows.push(vec![
                solver.label.clone(),
                own.len().to_string(),
                figures::ratio(mean),
            ]);
        }
    }
    print!("\n{}", means.for_terminal());
    Ok(())
}
