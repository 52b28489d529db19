//! An experiment file, checked and expanded into its instances and solvers.

mod contender;
mod instances;
mod labels;
mod solvers;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anstream::eprintln;
use anyhow::ensure;
use glob::Pattern;
use serde::Deserialize;
use toml::Spanned;

pub(super) use contender::{Contender, Program};
pub(super) use instances::{Origin, Plan};

use super::Flags;
use super::quoted::Quoted;
use super::report::View;
use super::results::{Comparisons, Phase};
use crate::toml_file::TomlFile;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    title: Option<String>,
    time_limit: Option<Positive>,
    grace: Option<Positive>,
    memory_limit: Option<Positive>,
    threads: Option<NonZeroUsize>,
    repeats: Option<NonZeroUsize>,
    warm: Option<NonZeroUsize>,
    timed: Option<Timed>,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    strict: bool,
    tables: Option<Vec<View>>,
    #[serde(default)]
    ratios: Vec<[Spanned<String>; 2]>,
    #[serde(default)]
    fastest: BTreeMap<String, Vec<Spanned<String>>>,
    quoted: Option<Spanned<Quoted>>,
    instances: Vec<Spanned<instances::Group>>,
    #[serde(default)]
    solvers: Vec<Spanned<solvers::Group>>,
}

/// A number of seconds or gigabytes.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Positive(pub(super) f64);

impl TryFrom<f64> for Positive {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let valid = (value > 0.0 && value <= 1e9).then_some(Self(value));
        valid.ok_or_else(|| format!("{value} must be above 0, and at most 1e9"))
    }
}

/// The phases that add up to a run's time.
#[derive(Clone, Deserialize)]
#[serde(try_from = "BTreeSet<Phase>")]
struct Timed(Vec<Phase>);

impl TryFrom<BTreeSet<Phase>> for Timed {
    type Error = &'static str;

    fn try_from(phases: BTreeSet<Phase>) -> Result<Self, Self::Error> {
        let valid = (!phases.is_empty()).then(|| Self(phases.into_iter().collect()));
        valid.ok_or("timed needs one or more of read, build and solve")
    }
}

#[derive(Debug)]
pub(super) struct Settings {
    /// What a solver is asked to keep to, in seconds.
    pub(super) time_limit: f64,
    /// How much longer its process may live.
    pub(super) grace: f64,
    pub(super) memory_bytes: u64,
    /// The most times that a quick run is done within its process.
    pub(super) warm: usize,
    pub(super) read_only: bool,
    /// Any failed run fails the experiment, not only a wrong one.
    pub(super) strict: bool,
}

pub(super) struct Experiment {
    pub(super) file: TomlFile,
    /// The file's folder. Its paths start there, and its commands run there.
    pub(super) folder: PathBuf,
    pub(super) title: Option<String>,
    pub(super) settings: Settings,
    pub(super) tables: Vec<View>,
    pub(super) comparisons: Comparisons,
    pub(super) instances: Vec<Plan>,
    pub(super) solvers: Vec<Contender>,
}

impl Experiment {
    /// Its settings, in words.
    pub(super) fn describe(&self) -> String {
        let any_of = |counts: BTreeSet<usize>| {
            Vec::from_iter(counts.iter().map(usize::to_string)).join(" or ")
        };
        let warm = match self.settings.warm {
            1 => String::new(),
            most => format!(
                " A quick run is done up to {most} times in its process, so its time is a warm one."
            ),
        };
        format!(
            "Repeats: {}. Threads: {}. Time limit: {} s. Memory cap: {} GB.{warm}",
            any_of(self.instances.iter().map(|plan| plan.repeats).collect()),
            any_of(self.solvers.iter().map(|solver| solver.threads).collect()),
            self.settings.time_limit,
            self.settings.memory_bytes as f64 / 1e9,
        )
    }

    pub(super) fn load(path: &Path, flags: &Flags) -> anyhow::Result<Self> {
        let file = TomlFile::read(path)?;
        let document: Document = file.parse()?;
        let folder = std::path::absolute(path)?.with_file_name("");
        let or = |value: Option<Positive>, default| value.map_or(default, |value| value.0);
        let settings = Settings {
            time_limit: or(flags.time_limit.or(document.time_limit), 10.0),
            grace: or(document.grace, 10.0),
            memory_bytes: (or(document.memory_limit, 8.0) * 1e9) as u64,
            warm: document.warm.map_or(1, usize::from),
            read_only: document.read_only,
            strict: document.strict,
        };

        let defaults = solvers::Defaults {
            threads: flags.threads.or(document.threads).map_or(1, usize::from),
            timed: match (&document.timed, settings.read_only) {
                (Some(timed), _) => timed.0.clone(),
                (None, true) => vec![Phase::Read],
                (None, false) => vec![Phase::Solve],
            },
        };
        let mut solvers = solvers::expand(&file, &document.solvers, &defaults)?;
        let comparisons = labels::comparisons(&file, &document, &solvers)?;
        let context = instances::Context {
            file: &file,
            folder: &folder,
            data: flags.data.existing_folder()?,
            manifest: flags.data.manifest()?,
            memory_bytes: settings.memory_bytes,
            repeats: &|own| flags.repeats_or(own.or(document.repeats)),
        };
        let mut instances = context.expand(&document.instances)?;

        let names = instances.iter().flat_map(|plan| [&plan.family, &plan.name]);
        let names = Vec::from_iter(
            names.chain(
                document
                    .instances
                    .iter()
                    .filter_map(|group| group.get_ref().family.as_ref()),
            ),
        );
        let only = solvers.iter().flat_map(|solver| &solver.only);
        note_idle("instance or family", only.chain(&flags.instances), &names);
        let labels = Vec::from_iter(solvers.iter().map(|solver| &solver.info.label));
        note_idle("solver", &flags.solvers, &labels);

        instances.retain(|plan| plan.is_among(&flags.instances));
        solvers.retain(|solver| is_among(&solver.info.label, &flags.solvers));
        let count = solvers.len();
        solvers.retain(|solver| flags.peers || !matches!(solver.program, Program::Peer(_)));
        if solvers.len() < count {
            eprintln!("The peers are left out; add --peers to install and run them.");
        }
        ensure!(
            !instances.is_empty(),
            "no instance of {} is left to run",
            path.display()
        );
        ensure!(
            !solvers.is_empty(),
            "no solver of {} is left to run",
            path.display()
        );
        Ok(Self {
            title: document.title,
            tables: document
                .tables
                .unwrap_or_else(|| vec![View::Runs, View::Solvers]),
            comparisons,
            file,
            folder,
            settings,
            instances,
            solvers,
        })
    }
}

/// A pattern that selects nothing may be a slip, or be meant for other data or another experiment.
fn note_idle<'a>(kind: &str, patterns: impl IntoIterator<Item = &'a Pattern>, names: &[&String]) {
    for pattern in BTreeSet::from_iter(patterns) {
        if !names
            .iter()
            .any(|name| is_among(name, std::slice::from_ref(pattern)))
        {
            let some = Vec::from_iter(BTreeSet::from_iter(names).into_iter().take(12));
            eprintln!(
                "No {kind} matches {:?}. Among them are {some:?}.",
                pattern.as_str()
            );
        }
    }
}

/// No patterns select everything.
fn is_among(name: &str, patterns: &[Pattern]) -> bool {
    let selects = |pattern: &Pattern| pattern.as_str() == name || pattern.matches(name);
    patterns.is_empty() || patterns.iter().any(selects)
}
