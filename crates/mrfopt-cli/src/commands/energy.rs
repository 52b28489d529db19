//! `mrfopt energy`.

use std::path::PathBuf;

use serde_json::json;

use super::model_file::ModelArguments;
use crate::report::Report;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mrfopt energy model.uai answer.MPE
  mrfopt energy stereo.npz disparity.png --json")]
pub(crate) struct Arguments {
    #[command(flatten)]
    model: ModelArguments,

    /// A label for each variable: .npy, .MPE, text or, for a 2D grid, .png
    labels: PathBuf,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Report> {
    let model = arguments.model.read()?.model;
    let energy = model.energy(&mrfopt::read_labels(&model, &arguments.labels)?)?;
    let mut report = Report::new(json!({}));
    report.add("energy", energy.to_string(), json!(energy));
    Ok(report)
}
