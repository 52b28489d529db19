//! What solvers by roof duality prove.

use super::duels::{pairs, times};
use super::figures;
use crate::bench::cell::Cell;
use crate::bench::results::Results;
use crate::table::Table;

fn count(cell: &Cell<'_>) -> String {
    figures::energy(cell.run().undecided.map(|count| count as f64))
}

/// Each pair of `ratios` on each instance: times, bounds, undecided variables and memory.
pub(super) fn roofs(results: &Results) -> Table {
    let columns = [
        "First",
        "Second",
        "Ratio",
        "Second's bound over the first's",
        "First's undecided",
        "Second's",
        "First's added memory",
        "Second's",
    ];
    let mut table = Table::new("Roof duality", &["Instance", "First / second"], &columns);
    for (instance, pair, [first, second]) in pairs(results) {
        let mut row = times(instance, pair, [&first, &second]);
        row.extend([
            figures::excess(second.run().lower_bound, first.run().lower_bound),
            count(&first),
            count(&second),
            figures::bytes(first.added_bytes()),
            figures::bytes(second.added_bytes()),
        ]);
        table.rows.push(row);
    }
    table
}

/// Each instance: what the manifest knows, and each solver's bound and undecided variables.
pub(super) fn undecided(results: &Results) -> Table {
    let known = ["Variables", "Known roof dual", "Its undecided"];
    let mut table = Table::new("Bounds and undecided variables", &["Instance"], &known);
    for solver in &results.solvers {
        let label = &solver.label;
        table.columns.extend([
            format!("Bound of {label}"),
            "Undecided".into(),
            "Time".into(),
        ]);
    }
    for instance in &results.instances {
        let known = instance.known.as_ref();
        let mut row = vec![
            instance.name.clone(),
            instance.variables.to_string(),
            figures::energy(known.and_then(|known| known.roof_dual)),
            figures::energy(known.and_then(|known| Some(known.undecided? as f64))),
        ];
        for solver in &results.solvers {
            row.extend(instance.cell(&solver.label).map_or(
                [figures::NONE; 3].map(String::from),
                |cell| {
                    [
                        figures::energy(cell.run().lower_bound),
                        count(&cell),
                        cell.time_or_outcome(),
                    ]
                },
            ));
        }
        table.rows.push(row);
    }
    table
}
