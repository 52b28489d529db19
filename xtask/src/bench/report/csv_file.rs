//! Every run as a row of CSV.

use serde::Serialize;

use crate::bench::results::{Results, Status};

#[derive(Serialize)]
struct Row {
    instance: String,
    family: String,
    variables: usize,
    labels: usize,
    solver: String,
    status: Status,
    stop: String,
    optimal: bool,
    energy: Option<f64>,
    lower_bound: Option<f64>,
    best_known: Option<f64>,
    seconds: Option<f64>,
    read: Option<f64>,
    build: Option<f64>,
    solve: Option<f64>,
    peak_bytes: Option<u64>,
    note: String,
}

/// A spreadsheet would take these beginnings for a formula, unless an apostrophe comes first.
fn text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

pub(super) fn of(results: &Results) -> anyhow::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for (instance, run) in results.runs() {
        writer.serialize(Row {
            instance: text(&instance.name),
            family: text(&instance.family),
            variables: instance.variables,
            labels: instance.labels,
            solver: text(&run.solver),
            status: run.status,
            stop: text(&run.stop),
            optimal: run.optimal,
            energy: run.energy,
            lower_bound: run.lower_bound,
            best_known: instance.known.map(|known| known.energy),
            seconds: run.seconds,
            read: run.read,
            build: run.build,
            solve: run.solve,
            peak_bytes: run.peak_bytes,
            note: text(&run.note),
        })?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
