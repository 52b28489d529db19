//! The tables of times and their ratios. A mean is geometric, over the instances that were answered.

use super::figures::{self, NONE};
use crate::bench::results::{Instance, Results, Run};
use crate::bench::statistics::{geometric_mean, highest, lowest, median};
use crate::table::Table;

fn times(results: &Results, instances: &[&Instance], solver: &str) -> Vec<f64> {
    let seconds = |instance: &&Instance| results.cell(instance, solver)?.seconds();
    instances.iter().filter_map(seconds).collect()
}

/// The times of both solvers, wherever both have one.
fn paired(
    results: &Results,
    instances: &[&Instance],
    [first, second]: &[String; 2],
) -> Vec<(f64, f64)> {
    let both = |instance: &&Instance| {
        let seconds = |solver| results.cell(instance, solver)?.seconds();
        seconds(first).zip(seconds(second))
    };
    instances.iter().filter_map(both).collect()
}

/// The names in `fastest` and the solvers, without those that one stands for and no ratio names.
pub(super) fn columns_of_times(results: &Results) -> Vec<&String> {
    let was_run = |label: &String| results.solvers.iter().any(|solver| solver.label == *label);
    let is_shown = |label: &&String| {
        results.comparisons.ratios.as_flattened().contains(label)
            || !results
                .comparisons
                .fastest
                .values()
                .any(|members| members.contains(label))
    };
    let groups = results
        .comparisons
        .fastest
        .iter()
        .filter(|(_, members)| members.iter().any(was_run));
    let solvers = results.solvers.iter().map(|solver| &solver.label);
    solvers
        .filter(is_shown)
        .chain(groups.map(|(name, _)| name))
        .collect()
}

/// What to add to a ratio of times in which the two did not reach the same energy and proof.
fn caveat(results: &Results, instances: &[&Instance], pair: &[String; 2]) -> String {
    let is_unrounded = |label: &String| {
        results
            .solvers
            .iter()
            .any(|solver| solver.label == *label && solver.unrounded)
    };
    let is_one_model = is_unrounded(&pair[0]) == is_unrounded(&pair[1]);
    let differ = |instance: &Instance| {
        let [first, second] = pair.each_ref().map(|label| {
            results
                .cell(instance, label)
                .filter(|cell| !cell.has_failed())
        });
        let (first, second) = (first?.run(), second?.run());
        let energies_differ = match first.energy.zip(second.energy) {
            Some((a, b)) => is_one_model && !instance.reaches(a.max(b), a.min(b)),
            None => first.energy != second.energy,
        };
        Some(energies_differ || first.optimal != second.optimal)
    };
    match instances
        .iter()
        .filter(|instance| differ(instance) == Some(true))
        .count()
    {
        0 => String::new(),
        count => format!(", with unequal answers on {count}"),
    }
}

fn quotients(pairs: &[(f64, f64)]) -> impl Iterator<Item = f64> {
    pairs.iter().map(|(first, second)| first / second)
}

fn ratio_name([first, second]: &[String; 2]) -> String {
    format!("{first} / {second}")
}

pub(super) fn families(results: &Results) -> Table {
    let timed = columns_of_times(results);
    let was_run = |label| timed.contains(&label);
    let ratios = Vec::from_iter(
        results
            .comparisons
            .ratios
            .iter()
            .filter(|pair| pair.iter().all(was_run)),
    );
    let mut table = Table::new(
        "Mean times by family, and their ratios with the range",
        &["Family"],
        &["Instances"],
    );
    table.columns.extend(timed.iter().copied().cloned());
    table
        .columns
        .extend(ratios.iter().map(|pair| ratio_name(pair)));

    let (families, mut all_means) = (results.families(), Vec::new());
    for (family, instances) in &families {
        let mut row = vec![family.to_string(), instances.len().to_string()];
        let mut means = Vec::new();
        let mut add = |values: Vec<f64>, cell: String| {
            let count = values.len();
            row.push(match (1..instances.len()).contains(&count) {
                true => format!("{cell} on {count} only"),
                false => cell,
            });
            means.push(geometric_mean(values).filter(|_| count == instances.len()));
        };
        for solver in &timed {
            let times = times(results, instances, solver);
            let first = instances
                .iter()
                .find_map(|instance| results.cell(instance, solver));
            let cell = match (geometric_mean(times.iter().copied()), first) {
                (None, Some(failed)) => failed.time_or_outcome(),
                (mean, _) => figures::time(mean),
            };
            add(times, cell);
        }
        for pair in &ratios {
            let pairs = paired(results, instances, pair);
            let mut cell = figures::ratio(geometric_mean(quotients(&pairs)));
            if pairs.len() > 1 {
                let [low, high] =
                    [lowest(quotients(&pairs)), highest(quotients(&pairs))].map(figures::ratio);
                cell += &format!(" ({low} to {high})").replace('x', "");
            }
            add(quotients(&pairs).collect(), cell);
        }
        for (cell, pair) in row[2 + timed.len()..].iter_mut().zip(&ratios) {
            *cell += &caveat(results, instances, pair);
        }
        table.rows.push(row);
        all_means.push(means);
    }
    if families.len() > 1 {
        // Each family counts alike, and a solver that missed an instance has no mean.
        let overall = (0..table.columns.len() - 2).map(|column| {
            let means: Option<Vec<f64>> = all_means.iter().map(|means| means[column]).collect();
            let mean = means.and_then(geometric_mean);
            if column < timed.len() {
                figures::time(mean)
            } else {
                figures::ratio(mean)
            }
        });
        table.rows.push(
            ["Geometric mean".into(), NONE.into()]
                .into_iter()
                .chain(overall)
                .collect(),
        );
    }
    table
}

pub(super) fn ratios(results: &Results) -> Table {
    let columns = [
        "Instances",
        "First",
        "Second",
        "Mean ratio",
        "Median",
        "Lowest",
        "Highest",
    ];
    let mut table = Table::new("Ratios of times", &["Family", "First / second"], &columns);
    for (family, instances) in results.families() {
        for pair in &results.comparisons.ratios {
            let pairs = paired(results, &instances, pair);
            if pairs.is_empty() {
                continue;
            }
            let count = match instances.len() {
                all if all == pairs.len() => all.to_string(),
                all => format!("{} of {all}", pairs.len()),
            };
            let times = [
                geometric_mean(pairs.iter().map(|pair| pair.0)),
                geometric_mean(pairs.iter().map(|pair| pair.1)),
            ];
            let all = || quotients(&pairs);
            let ratios = [
                geometric_mean(all()),
                median(all()),
                lowest(all()),
                highest(all()),
            ];
            let mut ratios = ratios.map(figures::ratio);
            ratios[0] += &caveat(results, &instances, pair);
            let row = [family.into(), ratio_name(pair), count].into_iter();
            table
                .rows
                .push(row.chain(times.map(figures::time)).chain(ratios).collect());
        }
    }
    table
}

pub(super) fn phases(results: &Results) -> Table {
    let mut table = Table::new(
        "Mean times of each phase",
        &["Family", "Solver"],
        &["Instances", "Build", "Solve"],
    );
    for (family, instances) in results.families() {
        for solver in &results.solvers {
            let cells = instances
                .iter()
                .filter_map(|instance| instance.cell(&solver.label));
            let cells = Vec::from_iter(cells.filter(|cell| !cell.has_failed()));
            let mean = |phase: fn(&Run) -> Option<f64>| {
                figures::time(geometric_mean(
                    cells.iter().filter_map(|cell| cell.median(phase)),
                ))
            };
            let row = vec![
                family.into(),
                solver.label.clone(),
                cells.len().to_string(),
                mean(|run| run.build),
                mean(|run| run.solve),
            ];
            table.rows.extend((!cells.is_empty()).then_some(row));
        }
    }
    table
}
