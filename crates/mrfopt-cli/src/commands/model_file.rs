//! The arguments that name a model, which most commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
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

    /// Reads the model, unless `output` cannot be written or would replace an input.
    pub(super) fn read_for(&self, output: Option<&Path>) -> anyhow::Result<ModelFile> {
        let Some(output) = output else {
            return self.read();
        };
        let refusal = || format!("cannot write {}", output.display());
        let destination = Destination::new(output).with_context(refusal)?;
        let file = self.read()?;
        if file
            .evidence
            .iter()
            .chain([&self.path])
            .any(|input| destination.replaces(input))
        {
            bail!("{}: it is one of the inputs", refusal());
        }
        Ok(file)
    }
}
