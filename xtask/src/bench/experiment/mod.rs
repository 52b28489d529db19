//! An experiment file, checked and expanded into its instances and solvers.

mod instances;
mod solvers;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use glob::Pattern;
use serde::Deserialize;
use toml::Spanned;

pub(super) use instances::{Origin, Plan};
pub(super) use solvers::{Contender, Program};

use super::Flags;
use super::quoted::Quoted;
use super::report::View;
use super::results::Phase;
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
    timed: Option<Vec<Phase>>,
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
    pub(super) ratios: Vec<[String; 2]>,
    pub(super) fastest: BTreeMap<String, Vec<String>>,
    pub(super) quoted: Option<Quoted>,
    pub(super) instances: Vec<Plan>,
    pub(super) solvers: Vec<Contender>,
}

impl Experiment {
    /// The numbers of repeats that its instances have.
    pub(super) fn repeats(&self) -> BTreeSet<usize> {
        self.instances.iter().map(|plan| plan.repeats).collect()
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
            timed: (document.timed).unwrap_or_else(|| {
                vec![if settings.read_only {
                    Phase::Read
                } else {
                    Phase::Solve
                }]
            }),
        };
        let mut solvers = solvers::expand(&file, &document.solvers, &defaults)?;
        let labels = Vec::from_iter(solvers.iter().map(|solver| solver.info.label.as_str()));
        let no_solver = |span, label: &str| {
            file.error(
                span,
                format!("no solver has the label {label:?}; the labels are {labels:?}"),
            )
        };
        let mut fastest = BTreeMap::<_, Vec<_>>::new();
        for (name, globs) in &document.fastest {
            for glob in globs {
                if labels.contains(&name.as_str()) {
                    return Err(
                        file.error(glob.span(), format!("a solver has the label {name:?} too"))
                    );
                }
                let pattern =
                    [Pattern::new(glob.get_ref())
                        .map_err(|error| file.error(glob.span(), error))?];
                let members =
                    Vec::from_iter(labels.iter().filter(|label| is_among(label, &pattern)));
                ensure!(!members.is_empty(), no_solver(glob.span(), glob.get_ref()));
                fastest
                    .entry(name.clone())
                    .or_default()
                    .extend(members.iter().map(|label| label.to_string()));
            }
        }
        let in_ratios = document
            .ratios
            .iter()
            .flatten()
            .map(|label| (label.span(), label.get_ref()));
        let in_quoted = document.quoted.iter().flat_map(|quoted| {
            quoted
                .get_ref()
                .solvers()
                .map(|label| (quoted.span(), label))
        });
        for (span, label) in in_ratios.chain(in_quoted) {
            ensure!(
                labels.contains(&label.as_str()) || fastest.contains_key(label),
                no_solver(span, label)
            );
        }
        let context = instances::Context {
            file: &file,
            folder: &folder,
            data: flags.data.existing_folder()?,
            manifest: flags.data.manifest()?,
            memory_bytes: settings.memory_bytes,
            repeats: &|own| flags.repeats_or(own.or(document.repeats)),
        };
        let mut instances = context.expand(&document.instances)?;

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
            ratios: Vec::from_iter(
                document
                    .ratios
                    .into_iter()
                    .map(|pair| pair.map(Spanned::into_inner)),
            ),
            fastest,
            quoted: document.quoted.map(Spanned::into_inner),
            file,
            folder,
            settings,
            instances,
            solvers,
        })
    }
}

/// No patterns select everything.
fn is_among(name: &str, patterns: &[Pattern]) -> bool {
    let selects = |pattern: &Pattern| pattern.as_str() == name || pattern.matches(name);
    patterns.is_empty() || patterns.iter().any(selects)
}
