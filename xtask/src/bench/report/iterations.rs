//! The tables of relaxation labelling.

use super::figures::{self, NONE};
use crate::bench::results::Results;
use crate::bench::statistics::geometric_mean;
use crate::table::Table;

/// On one thread, and on two.
pub(crate) const OURS: [&str; 2] = ["mrfopt", "mrfopt, two threads"];
pub(crate) const STREAM: [&str; 2] = ["streaming", "streaming, two threads"];
pub(crate) const PEER: &str = "NumPy and SciPy";
pub(crate) const PRODUCT: &str = "SciPy's product alone";

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// Where a cell has two figures, they are for one thread and for two.
pub(super) fn iterations(results: &Results) -> Table {
    let columns = [
        "Ours",
        "NumPy and SciPy",
        "Theirs / ours",
        "Product alone / ours",
        "Share of bandwidth",
        "Arrays",
    ];
    let mut table = Table::new(
        "An iteration, on one thread and on two",
        &["Update", "Instance"],
        &columns,
    );
    for (family, instances) in results.families() {
        for instance in instances {
            let seconds = |solver| instance.cell(solver)?.seconds();
            let both = |show: &dyn Fn(usize, f64) -> Option<String>| {
                let cells = [0, 1].map(|at| show(at, seconds(OURS[at])?));
                cells
                    .into_iter()
                    .collect::<Option<Vec<_>>>()
                    .map_or(NONE.into(), |cells| cells.join(", "))
            };
            let bytes = instance.cell(OURS[0]).and_then(|cell| cell.added_bytes());
            table.rows.push(vec![
                family.into(),
                instance.name.split('/').next().unwrap_or_default().into(),
                both(&|_, ours| Some(figures::time(ours))),
                figures::time(seconds(PEER)),
                both(&|_, ours| Some(figures::ratio(seconds(PEER)? / ours))),
                both(&|_, ours| Some(figures::ratio(seconds(PRODUCT)? / ours))),
                both(&|at, ours| Some(percent(seconds(STREAM[at])? / ours))),
                bytes.map_or(NONE.into(), |bytes| {
                    format!(
                        "{:.2}",
                        bytes / (4 * instance.variables * instance.labels) as f64
                    )
                }),
            ]);
        }
    }
    table
}

pub(super) fn removed(results: &Results) -> Table {
    let columns = ["Of all errors", "Mean of the photos", "Worst photo", "Time"];
    let mut table = Table::new("Errors removed", &["Family", "Method"], &columns);
    for score in &results.scores {
        let instances = results
            .instances
            .iter()
            .filter(|instance| instance.family == score.family);
        table.rows.push(vec![
            score.family.clone(),
            score.solver.clone(),
            score.pooled.map_or(NONE.into(), percent),
            percent(score.mean),
            percent(score.lowest),
            figures::time(geometric_mean(
                instances.filter_map(|instance| instance.cell(&score.solver)?.seconds()),
            )),
        ]);
    }
    table
}
