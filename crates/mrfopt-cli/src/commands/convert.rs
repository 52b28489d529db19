//! `mrfopt convert`.

use std::path::PathBuf;

use mrfopt::io::{Format, write_model_unless};
use serde_json::json;

use super::model_file::{ModelArguments, format_names};
use crate::report::Report;
use crate::signals::Signals;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mrfopt convert model.uai.xz model.npz
  mrfopt convert stereo.npz stereo.LG.gz
  mrfopt convert G1.txt --format maxcut G1.qubo

Every labelling keeps its energy. A format that cannot hold the model is refused.")]
pub(crate) struct Arguments {
    #[command(flatten)]
    model: ModelArguments,

    /// The file to write: .npz, .uai, .LG, .wcsp, .qubo or .max, and then .gz, .xz, .bz2 or .zst to compress it
    #[arg(value_name = "OUT")]
    output: PathBuf,

    /// OUT's format, if its name does not tell
    #[arg(long, value_name = "NAME", value_parser = format_names(), hide_possible_values = true)]
    to: Option<Format>,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Report> {
    let file = arguments.model.read_for([arguments.output.as_path()])?;
    let signals = Signals::catch()?;
    let is_cancelled = &mut || signals.check().is_err();
    if let Err(error) =
        write_model_unless(&file.model, &arguments.output, arguments.to, is_cancelled)
    {
        signals.check()?;
        return Err(error.into());
    }
    let (mut report, output) = (
        Report::new(json!({})),
        arguments.output.display().to_string(),
    );
    let variables = file.model.variable_count();
    report.add("output", output.clone(), json!(output));
    report.add("variables", variables.to_string(), json!(variables));
    Ok(report)
}
