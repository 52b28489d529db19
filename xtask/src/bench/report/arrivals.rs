//! How low each solver's energy ends, and how soon it is there.

use super::figures;
use crate::bench::results::Results;
use crate::table::Table;

/// A row for each instance. The best energy is the lowest that is known or was found.
pub(super) fn arrivals(results: &Results) -> Table {
    let mut table = Table::new(
        "Energies, and when they were found",
        &["Instance"],
        &["Best energy"],
    );
    for solver in &results.solvers {
        let label = &solver.label;
        table.columns.extend([
            format!("Excess of {label}"),
            "Found at".into(),
            "End".into(),
        ]);
    }
    for instance in &results.instances {
        let best = results
            .solvers
            .iter()
            .filter_map(|solver| results.best_energy(instance, solver));
        let best = best.reduce(f64::min);
        let mut row = vec![instance.name.clone(), figures::energy(best)];
        for solver in &results.solvers {
            row.extend(instance.cell(&solver.label).map_or(
                [figures::NONE; 3].map(String::from),
                |cell| {
                    let arrival = cell.median(|run| run.found);
                    [
                        figures::excess(cell.run().energy, best),
                        figures::time(arrival),
                        cell.time_or_outcome(),
                    ]
                },
            ));
        }
        table.rows.push(row);
    }
    table
}
