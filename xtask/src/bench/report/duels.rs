//! Solvers side by side on each instance, where their answers may differ: time, energy and memory together.

use super::figures;
use crate::bench::cell::Cell;
use crate::bench::results::Results;
use crate::table::Table;

fn quotient(first: Option<f64>, second: Option<f64>) -> String {
    figures::ratio(first.zip(second).map(|(first, second)| first / second))
}

fn energy(cell: &Cell<'_>) -> Option<f64> {
    cell.median(|run| run.energy)
}

/// A column for each solver. The quickest to the best energy is stressed.
pub(super) fn overview(results: &Results) -> Table {
    let title = "Times, with any excess over the best energy; * is proved optimal";
    let mut table = Table::new(title, &["Instance"], &[]);
    table
        .columns
        .extend(results.solvers.iter().map(|solver| solver.label.clone()));
    for instance in &results.instances {
        let (mut row, mut at_best) = (vec![instance.name.clone()], Vec::new());
        for (number, solver) in results.solvers.iter().enumerate() {
            let Some(cell) = instance.cell(&solver.label) else {
                row.push(figures::NONE.into());
                continue;
            };
            let (run, best) = (cell.run(), results.best_energy(instance, solver));
            let remark = match (run.energy, best) {
                _ if cell.has_failed() => String::new(),
                (None, Some(_)) => ", no labelling".into(),
                (Some(energy), Some(best)) if !instance.reaches(energy, best) => {
                    format!(", {}", figures::excess(Some(energy), Some(best)))
                }
                _ => {
                    at_best.extend(cell.seconds().map(|seconds| (seconds, number)));
                    if run.optimal { "*" } else { "" }.into()
                }
            };
            row.push(cell.time_or_outcome() + &remark);
        }
        let quickest = at_best.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        table
            .stressed
            .extend(quickest.map(|(_, number)| [table.rows.len(), number]));
        table.rows.push(row);
    }
    table
}

/// Each pair of `ratios` on each instance that both take.
pub(super) fn duels(results: &Results) -> Table {
    let columns = [
        "First",
        "Second",
        "Ratio",
        "Second's energy",
        "Over the first's",
        "First's memory",
        "Second's",
    ];
    let mut table = Table::new(
        "Time, energy and peak memory",
        &["Instance", "First / second"],
        &columns,
    );
    for instance in &results.instances {
        for pair in &results.comparisons.ratios {
            let [Some(first), Some(second)] =
                pair.each_ref().map(|name| results.cell(instance, name))
            else {
                continue;
            };
            table.rows.push(vec![
                instance.name.clone(),
                pair.join(" / "),
                first.time_or_outcome(),
                second.time_or_outcome(),
                quotient(first.seconds(), second.seconds()),
                figures::energy(energy(&second)),
                figures::excess(energy(&second), energy(&first)),
                figures::bytes(first.peak_bytes()),
                figures::bytes(second.peak_bytes()),
            ]);
        }
    }
    table
}

/// Each pair of `ratios` on each instance: how near the second's bound comes to the first's, and how soon.
pub(super) fn bounds(results: &Results) -> Table {
    const NEAR: f64 = 1e-4;
    let columns = [
        "First",
        "Its bound",
        "Second's shortfall",
        "Second to 1e-4",
        "Ratio",
        "To its end",
        "Ratio",
    ];
    let mut table = Table::new("Time to a bound", &["Instance", "First / second"], &columns);
    for instance in &results.instances {
        for pair in &results.comparisons.ratios {
            let [Some(first), Some(second)] =
                pair.each_ref().map(|name| results.cell(instance, name))
            else {
                continue;
            };
            let [goal, bound] = [&first, &second].map(|cell| cell.median(|run| run.lower_bound));
            let shortfall = |bound: Option<f64>| {
                goal.zip(bound)
                    .map(|(goal, bound)| (goal - bound) / goal.abs())
            };
            let arrival = second.median(|run| {
                let is_near = |bound| shortfall(bound).is_some_and(|share| share <= NEAR);
                let point = run.trace.iter().find(|point| is_near(point.2))?;
                Some(run.seconds? - run.solve? + point.0)
            });
            table.rows.push(vec![
                instance.name.clone(),
                pair.join(" / "),
                first.time_or_outcome(),
                figures::energy(goal),
                shortfall(bound).map_or(figures::NONE.into(), |share| format!("{share:.1e}")),
                figures::time(arrival),
                quotient(first.seconds(), arrival),
                second.time_or_outcome(),
                quotient(first.seconds(), second.seconds()),
            ]);
        }
    }
    table
}

pub(super) fn quoted(results: &Results) -> Table {
    let label = results
        .comparisons
        .quoted
        .as_ref()
        .map_or("", |quoted| &quoted.label);
    let columns = [
        &format!("{label}, scaled"),
        "To its energy",
        "Ratio",
        "To the end",
        "Ratio",
        "Energy over its",
        "Memory over its",
    ];
    let mut table = Table::new(
        &format!("Against the quoted figures of {label}"),
        &["Instance", "Solver"],
        &columns,
    );
    let Some(quoted) = &results.comparisons.quoted else {
        return table;
    };
    for instance in &results.instances {
        for solver in &quoted.against {
            let Some((given, cell)) = quoted
                .instances
                .get(&instance.name)
                .zip(results.cell(instance, solver))
            else {
                continue;
            };
            let seconds = quoted
                .yardstick(results)
                .map(|yardstick| yardstick * given.time);
            let arrival = cell
                .median(|run| run.arrival.or(Some(f64::INFINITY)))
                .filter(|at| at.is_finite());
            table.rows.push(vec![
                instance.name.clone(),
                solver.clone(),
                figures::time(seconds),
                arrival.map_or("never".into(), figures::time),
                quotient(seconds, arrival),
                cell.time_or_outcome(),
                quotient(seconds, cell.seconds()),
                figures::excess(energy(&cell), Some(given.energy)),
                quotient(
                    cell.peak_bytes(),
                    given.memory.map(|gigabytes| gigabytes * 1e9),
                ),
            ]);
        }
    }
    table
}
