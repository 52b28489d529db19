//! `mrfopt info`.

use indicatif::DecimalBytes;
use mrfopt::Summary;
use serde_json::json;

use super::model_file::ModelArguments;
use crate::report::Report;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mrfopt info model.uai.xz
  mrfopt info stereo.npz --json")]
pub(crate) struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Report> {
    let file = arguments.model.read()?;
    let summary = Summary::of(&file.model);
    let yes_or_no = |holds| if holds { "yes" } else { "no" };
    let scope = if summary.factors > 0 {
        " (of the pairwise terms)"
    } else {
        ""
    };

    let mut report = Report::new(json!(summary));
    report.add(
        "format",
        file.format.name().into(),
        json!(file.format.name()),
    );
    report.line("variables", summary.variables);
    let is_uniform = file.model.label_sets().is_uniform();
    report.line(
        "labels",
        format!(
            "{}{}",
            if is_uniform { "" } else { "up to " },
            summary.labels
        ),
    );
    report.line(
        "structure",
        match &summary.grid {
            Some(shape) => format!("grid of shape {shape:?}, offsets {:?}", summary.offsets),
            None => "graph".to_owned(),
        },
    );
    report.line("edges", format!("{}, {}", summary.edges, summary.pairwise));
    if summary.factors > 0 {
        report.line(
            "factors",
            format!(
                "{}, of up to {} variables",
                summary.factors, summary.largest_factor
            ),
        );
    }
    if summary.label_costs > 0 {
        report.line("label costs", summary.label_costs);
    }
    report.line(
        "costs",
        if summary.integer {
            "integers"
        } else {
            "floats"
        },
    );
    report.line(
        "submodular",
        format!("{}{scope}", yes_or_no(summary.submodular)),
    );
    report.line("metric", format!("{}{scope}", yes_or_no(summary.metric)));
    report.line("auto picks", summary.solver);
    let [model, peak] = [summary.model_bytes, summary.memory_bytes].map(DecimalBytes);
    report.line(
        "memory",
        format!("about {peak} to solve, of which {model} is the model"),
    );
    Ok(report)
}
