//! The tables of time and memory against the size of instances.

use super::figures::{self, NONE};
use super::speed;
use crate::bench::results::Results;
use crate::table::Table;

/// Each generated instance against the first of its family.
pub(super) fn growth(results: &Results) -> Table {
    let columns = [
        "Variables",
        "Over the first",
        "Time",
        "Over the first",
        "Peak memory",
        "Bytes a variable beyond the input",
    ];
    let mut table = Table::new("Growth with size", &["Instance", "Solver"], &columns);
    for (_, mut instances) in results.families() {
        instances.retain(|instance| instance.generated);
        for solver in &results.solvers {
            let cells = Vec::from_iter(
                instances
                    .iter()
                    .filter_map(|instance| Some((instance, instance.cell(&solver.label)?))),
            );
            for (instance, cell) in &cells {
                let (first, first_cell) = &cells[0];
                table.rows.push(vec![
                    instance.name.clone(),
                    solver.label.clone(),
                    instance.variables.to_string(),
                    figures::ratio(instance.variables as f64 / first.variables as f64),
                    cell.time_or_outcome(),
                    figures::ratio(
                        cell.seconds()
                            .zip(first_cell.seconds())
                            .map(|(own, first)| own / first),
                    ),
                    figures::bytes(cell.peak_bytes()),
                    cell.added_bytes().map_or(NONE.into(), |bytes| {
                        figures::significant(bytes / instance.variables as f64, 3)
                    }),
                ]);
            }
        }
    }
    table
}

/// Of the generated networks.
pub(super) fn memory(results: &Results) -> Table {
    const NODE_BYTES: f64 = 32.0;
    let mut table = Table::new(
        "Bytes an arc beyond the input, after 32 a node",
        &["Instance"],
        &["Nodes", "Arcs"],
    );
    let solvers = speed::columns_of_times(results);
    table.columns.extend(solvers.iter().copied().cloned());
    for instance in &results.instances {
        let Some(arcs) = instance.arcs else { continue };
        let bytes = solvers.iter().map(|solver| {
            let added = results
                .cell(instance, solver)
                .and_then(|cell| cell.added_bytes());
            added.map_or(NONE.into(), |bytes| {
                format!(
                    "{:.1}",
                    (bytes - NODE_BYTES * instance.variables as f64) / arcs as f64
                )
            })
        });
        let row = [
            instance.name.clone(),
            instance.variables.to_string(),
            arcs.to_string(),
        ];
        table.rows.push(row.into_iter().chain(bytes).collect());
    }
    table
}

/// The whole run's time, start and labellings included, is spread over its iterations.
pub(super) fn labels(results: &Results) -> Table {
    let columns = [
        "Variables",
        "Labels",
        "Time",
        "Iterations",
        "Nanoseconds a label and iteration",
        "Bytes a label beyond the input",
    ];
    let mut table = Table::new(
        "For each label of each variable",
        &["Instance", "Solver"],
        &columns,
    );
    for instance in &results.instances {
        let labels = (instance.variables * instance.labels) as f64;
        let for_each = |total: Option<f64>| {
            total.map_or(NONE.into(), |total| figures::significant(total / labels, 3))
        };
        for (solver, cell) in results.cells(instance) {
            let iterations = cell.run().iterations.filter(|&count| count > 0);
            let an_iteration = cell
                .seconds()
                .zip(iterations)
                .map(|(seconds, count)| 1e9 * seconds / count as f64);
            table.rows.push(vec![
                instance.name.clone(),
                solver.label.clone(),
                instance.variables.to_string(),
                instance.labels.to_string(),
                cell.time_or_outcome(),
                iterations.map_or(NONE.into(), |count| count.to_string()),
                for_each(an_iteration),
                for_each(cell.added_bytes()),
            ]);
        }
    }
    table
}
