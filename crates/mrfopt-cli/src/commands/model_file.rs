//! The arguments that name a model, which most commands share.

use std::path::{Path, PathBuf};

use anyhow::bail;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use mrfopt::Destination;
use mrfopt::io::{Format, ModelFile, ReadOptions, read_model};

use crate::progress;

#[derive(clap::Args)]
pub(super) struct ModelArguments {
    /// A model or flow network, compressed or not
    #[arg(value_name = "MODEL")]
    path: PathBuf,

    /// MODEL's format, if its name and content do not tell
    #[arg(long, value_name = "NAME", value_parser = format_names())]
    format: Option<Format>,

    /// UAI evidence: variables whose labels are known [default: MODEL.uai.evid, if it exists]
    #[arg(long, value_name = "FILE")]
    evidence: Option<PathBuf>,
}

pub(super) fn format_names() -> impl TypedValueParser<Value = Format> {
    let names = Format::ALL.iter().map(|format| format.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Format>())
}

impl ModelArguments {
    pub(super) fn read(&self) -> anyhow::Result<ModelFile> {
        let options = ReadOptions {
            format: self.format,
            evidence: self.evidence.clone(),
        };
        let file = read_model(&self.path, &options)?;
        if let (Some(evidence), None) = (&file.evidence, &self.evidence) {
            progress::note(format_args!(
                "applied the evidence in {}",
                evidence.display()
            ));
        }
        Ok(file)
    }

    /// Refuses an output that cannot be written, or that would replace an input.
    pub(super) fn check_output(&self, output: &Path) -> anyhow::Result<()> {
        let mut inputs = self.evidence.iter().chain([&self.path]);
        match Destination::new(output) {
            Err(error) => bail!("cannot write {}: {error}", output.display()),
            Ok(destination) if inputs.any(|input| destination.replaces(input)) => {
                bail!("cannot write {}: it is one of the inputs", output.display())
            }
            Ok(_) => Ok(()),
        }
    }
}
