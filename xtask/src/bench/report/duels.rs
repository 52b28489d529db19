//! Two solvers on one instance, where their answers may differ: time, energy and memory together.

use super::figures;
use crate::bench::cell::Cell;
use crate::bench::results::Results;
use crate::table::Table;

fn quotient(first: Option<f64>, second: Option<f64>) -> String {
    figures::ratio(first.zip(second).map(|(first, second)| first / second))
}

fn time_or_outcome(cell: &Cell<'_>) -> String {
    cell.seconds()
        .map_or_else(|| cell.run().outcome(), figures::time)
}

fn energy(cell: &Cell<'_>) -> Option<f64> {
    cell.median(|run| run.energy)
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
        for pair in &results.ratios {
            let [Some(first), Some(second)] =
                pair.each_ref().map(|name| results.cell(instance, name))
            else {
                continue;
            };
            table.rows.push(vec![
                instance.name.clone(),
                pair.join(" / "),
                time_or_outcome(&first),
                time_or_outcome(&second),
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

pub(super) fn quoted(results: &Results) -> Table {
    let label = results.quoted.as_ref().map_or("", |quoted| &quoted.label);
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
    let Some(quoted) = &results.quoted else {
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
                time_or_outcome(&cell),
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
