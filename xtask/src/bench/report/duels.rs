//! Solvers side by side on each instance, where their answers may differ: time, energy and memory together.

use super::figures;
use crate::bench::cell::Cell;
use crate::bench::results::{Instance, Results};
use crate::bench::statistics::geometric_mean;
use crate::table::Table;

pub(super) fn quotient(first: Option<f64>, second: Option<f64>) -> String {
    figures::ratio(first.zip(second).map(|(first, second)| first / second))
}

fn energy(cell: &Cell<'_>) -> Option<f64> {
    cell.median(|run| run.energy)
}

/// Each pair of `ratios` on each instance that both take.
pub(super) fn pairs(results: &Results) -> Vec<(&Instance, &[String; 2], [Cell<'_>; 2])> {
    let mut pairs = Vec::new();
    for instance in &results.instances {
        for pair in &results.comparisons.ratios {
            if let [Some(first), Some(second)] =
                pair.each_ref().map(|name| results.cell(instance, name))
            {
                pairs.push((instance, pair, [first, second]));
            }
        }
    }
    pairs
}

/// The start of a pair's row: its names, both times and their ratio.
pub(super) fn times(
    instance: &Instance,
    pair: &[String; 2],
    [first, second]: [&Cell<'_>; 2],
) -> Vec<String> {
    vec![
        instance.name.clone(),
        pair.join(" / "),
        first.time_or_outcome(),
        second.time_or_outcome(),
        quotient(first.seconds(), second.seconds()),
    ]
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

/// Time, energy and memory of the [`pairs`].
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
    for (instance, pair, [first, second]) in pairs(results) {
        let mut row = times(instance, pair, [&first, &second]);
        row.extend([
            figures::energy(energy(&second)),
            figures::excess(energy(&second), energy(&first)),
            figures::bytes(first.peak_bytes()),
            figures::bytes(second.peak_bytes()),
        ]);
        table.rows.push(row);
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
    for (instance, pair, [first, second]) in pairs(results) {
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
    table
}

pub(super) fn quoted(results: &Results) -> Table {
    let Some(quoted) = &results.comparisons.quoted else {
        return Table::new("Against quoted figures", &["Instance"], &[]);
    };
    let has_energies = quoted
        .instances
        .values()
        .any(|given| given.energy.is_some());
    let scaled = format!("{}, scaled", quoted.label);
    let columns = [
        scaled.as_str(),
        if has_energies {
            "To its energy"
        } else {
            "To its bound"
        },
        "Ratio",
        "To the end",
        "Ratio",
        "Energy over its",
        "Memory over its",
    ];
    let mut table = Table::new(
        &format!("Against the quoted figures of {}", quoted.label),
        &["Instance", "Solver"],
        &columns[..if has_energies { 7 } else { 5 }],
    );
    for solver in &quoted.against {
        let mut times = Vec::new();
        for instance in &results.instances {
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
            times.push([seconds, arrival, cell.seconds()]);
            let mut row = quoted_times(&instance.name, solver, [seconds, arrival, cell.seconds()]);
            row[5] = cell.time_or_outcome();
            row.push(figures::excess(energy(&cell), given.energy));
            row.push(quotient(
                cell.peak_bytes(),
                given.memory.map(|gigabytes| gigabytes * 1e9),
            ));
            table.rows.push(row);
        }
        if times.len() > 1 {
            let mean = |column: usize| {
                geometric_mean(
                    times
                        .iter()
                        .map(|times| times[column])
                        .collect::<Option<Vec<_>>>()?,
                )
            };
            table
                .rows
                .push(quoted_times("Geometric mean", solver, [0, 1, 2].map(mean)));
        }
    }
    let width = table.columns.len();
    table
        .rows
        .iter_mut()
        .for_each(|row| row.resize(width, figures::NONE.into()));
    table
}

fn quoted_times(name: &str, solver: &str, [quoted, arrival, end]: [Option<f64>; 3]) -> Vec<String> {
    vec![
        name.to_owned(),
        solver.to_owned(),
        figures::time(quoted),
        arrival.map_or("never".into(), figures::time),
        quotient(quoted, arrival),
        figures::time(end),
        quotient(quoted, end),
    ]
}
