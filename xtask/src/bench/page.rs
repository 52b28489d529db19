//! The tables of `docs/benchmarks.md`, made from the result files in `benches/results/`.
//!
//! `<!-- families of cuts-tuned cuts-untuned -->` begins one, and `<!-- end -->` ends it.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use mrf_benches::workspace_root;

use super::report::View;
use super::results::Results;
use crate::system::{read_text, write_text};
use crate::table::{Table, markdown};

const PAGE: &str = "docs/benchmarks.md";
const END: &str = "<!-- end -->";

pub(super) fn result_file(name: &str) -> PathBuf {
    workspace_root().join(format!("benches/results/{name}.json"))
}

pub(super) fn run(is_check: bool) -> anyhow::Result<()> {
    let path = workspace_root().join(PAGE);
    let old = read_text(&path)?.replace("\r\n", "\n");
    let (mut new, mut lines) = (String::new(), old.lines().zip(1..));
    while let Some((line, number)) = lines.next() {
        new += &format!("{line}\n");
        if let Some(marker) = line
            .strip_prefix("<!-- ")
            .and_then(|line| line.strip_suffix(" -->"))
        {
            let next = lines.find(|(line, _)| line.starts_with("<!-- "));
            ensure!(
                next.is_some_and(|(line, _)| line == END),
                "{PAGE}, line {number}: no {END} follows"
            );
            new += &section(marker).with_context(|| format!("{PAGE}, line {number}"))?;
        }
    }
    if is_check {
        ensure!(
            new == old,
            "{PAGE} does not match benches/results; run cargo xtask bench page"
        );
        return Ok(());
    }
    write_text(&path, &new)
}

fn section(marker: &str) -> anyhow::Result<String> {
    let (view, names) = marker
        .split_once(" of ")
        .context("expected <!-- TABLE of RESULTS... -->")?;
    let view: View = serde_json::from_value(view.into())?;
    let all = names
        .split(' ')
        .map(|name| Results::read(&result_file(name)));
    let all = all.collect::<anyhow::Result<Vec<_>>>()?;

    let mut joined: Option<Table> = None;
    for results in &all {
        let mut table = view.table(results);
        ensure!(
            !table.rows.is_empty(),
            "`{}` gave no rows for this table",
            results.command
        );
        if all.len() > 1 {
            table.names += 1;
            table.columns.insert(0, "Data".into());
            table
                .rows
                .iter_mut()
                .for_each(|row| row.insert(0, results.tag.clone().unwrap_or_default()));
        }
        let rows = std::mem::take(&mut table.rows);
        let columns = table.columns.clone();
        let joined = joined.get_or_insert(table);
        ensure!(
            joined.columns == columns,
            "the result files give different columns"
        );
        joined.rows.extend(rows);
    }
    let provenance = |results: &Results| {
        let tag = results
            .tag
            .as_ref()
            .filter(|_| all.len() > 1)
            .map_or(String::new(), |tag| format!("{tag}: "));
        format!(
            "{}`{}`; {}.",
            markdown(&tag),
            results.command,
            markdown(&results.provenance())
        )
    };
    let notes = Vec::from_iter(all.iter().map(provenance)).join("<br>\n");
    let table = joined.map(|table| table.markdown()).unwrap_or_default();
    Ok(format!("\n{table}\n<sub>{notes}</sub>\n\n{END}\n"))
}
