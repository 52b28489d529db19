//! How much of one solver's gap another closes.

use super::duels::pairs;
use super::figures;
use crate::bench::results::Results;
use crate::table::Table;

/// Each pair of `ratios` on each instance. The gap is from the first's bound to the best energy.
pub(super) fn gaps(results: &Results) -> Table {
    let columns = [
        "Best energy",
        "First's bound",
        "Second's bound",
        "Closed",
        "Second's time",
    ];
    let mut table = Table::new(
        "The share of the gap closed",
        &["Instance", "First / second"],
        &columns,
    );
    for (instance, pair, [first, second]) in pairs(results) {
        let solver = results
            .solvers
            .iter()
            .find(|solver| solver.label == pair[1]);
        let best = solver.and_then(|solver| results.best_energy(instance, solver));
        let [from, to] = [&first, &second].map(|cell| cell.median(|run| run.lower_bound));
        let closed = match (from, to, best) {
            (Some(from), Some(to), Some(best)) if from < best => {
                format!("{:.1}%", 100.0 * (to - from) / (best - from))
            }
            _ => figures::NONE.into(),
        };
        table.rows.push(vec![
            instance.name.clone(),
            pair.join(" / "),
            figures::energy(best),
            figures::energy(from),
            figures::energy(to),
            closed,
            second.time_or_outcome(),
        ]);
    }
    table
}
