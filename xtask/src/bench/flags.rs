//! The flags that filter and adjust an experiment.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use glob::Pattern;

use super::experiment::Positive;
use crate::datasets::DataArguments;

#[derive(clap::Args)]
pub(super) struct Flags {
    /// Also run the peers, which are installed under target/ (needs Python 3.11 or later)
    #[arg(long)]
    pub(super) peers: bool,
    #[command(flatten)]
    pub(super) data: DataArguments,
    /// Keep only the instances whose name or family matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub(super) instances: Vec<Pattern>,
    /// Keep only the solvers whose label matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub(super) solvers: Vec<Pattern>,
    /// In place of the experiment's
    #[arg(long, value_name = "N")]
    repeats: Option<NonZeroUsize>,
    /// In place of the experiment's
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(super) time_limit: Option<Positive>,
    /// In place of the experiment's, for the solvers that set none of their own
    #[arg(long, value_name = "N")]
    pub(super) threads: Option<NonZeroUsize>,
    /// Discard the runs of an interrupted experiment instead of resuming it
    #[arg(long)]
    pub(super) restart: bool,
    /// Each report goes into a folder of this one [default: target/bench]
    #[arg(long, value_name = "DIR")]
    pub(super) output: Option<PathBuf>,
    /// A word that tells this run of an experiment from others
    #[arg(long, value_parser = word)]
    pub(super) tag: Option<String>,
    /// Also keep the figures in benches/results
    #[arg(long)]
    pub(super) record: bool,
}

fn seconds(text: &str) -> Result<Positive, String> {
    text.parse::<f64>()
        .map_err(|error| error.to_string())?
        .try_into()
}

fn word(text: &str) -> Result<String, &'static str> {
    let is_word = !text.is_empty()
        && text
            .chars()
            .all(|one| one.is_alphanumeric() || "-_.".contains(one));
    is_word
        .then(|| text.into())
        .ok_or("it may hold only letters, digits and - _ .")
}

impl Flags {
    pub(super) fn repeats_or(&self, own: Option<NonZeroUsize>) -> usize {
        self.repeats.or(own).map_or(3, usize::from)
    }

    /// The command, with the flags that bear on the figures.
    pub(super) fn command(&self, experiment: &str) -> String {
        let quoted = |text: &str| {
            word(text).unwrap_or_else(|_| format!("'{}'", text.replace('\'', r"'\''")))
        };
        let globs = |flag: &str, globs: &[Pattern]| {
            String::from_iter(
                globs
                    .iter()
                    .map(|glob| format!(" --{flag} {}", quoted(glob.as_str()))),
            )
        };
        let parts = [
            Some(format!("cargo xtask bench {}", quoted(experiment))),
            self.peers.then(|| " --peers".into()),
            self.data.folder().map(|_| " --data DIR".into()),
            Some(globs("instances", &self.instances) + &globs("solvers", &self.solvers)),
            self.repeats.map(|count| format!(" --repeats {count}")),
            self.time_limit
                .map(|limit| format!(" --time-limit {}", limit.0)),
            self.threads.map(|count| format!(" --threads {count}")),
        ];
        parts.into_iter().flatten().collect()
    }
}
