//! The `[[solvers]]` of an experiment.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::ops::Range;

use anyhow::Context;
use glob::Pattern;
use mrfopt::SOLVERS;
use mrfopt::io::Format;
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use super::{Contender, Positive, Program, Timed, sweep};
use crate::bench::peers::Peer;
use crate::bench::results::{Phase, SolverInfo};
use crate::bench::run::{Options, PLACEHOLDERS, configure, fill_placeholders};
use crate::toml_file::TomlFile;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Group {
    name: Option<Spanned<String>>,
    peer: Option<Spanned<String>>,
    command: Option<Spanned<Vec<String>>>,
    label: Option<String>,
    options: Option<Spanned<Table>>,
    threads: Option<Spanned<Value>>,
    formats: Option<Vec<Spanned<String>>>,
    timed: Option<Timed>,
    tolerance: Option<Positive>,
    #[serde(default)]
    only: Vec<Spanned<String>>,
    #[serde(default)]
    unrounded: bool,
}

pub(super) struct Defaults {
    pub(super) threads: usize,
    pub(super) timed: Vec<Phase>,
}

pub(super) fn expand(
    file: &TomlFile,
    groups: &[Spanned<Group>],
    defaults: &Defaults,
) -> anyhow::Result<Vec<Contender>> {
    let all_ours = [Spanned::new(
        0..0,
        Group {
            name: Some(Spanned::new(0..0, "*".into())),
            ..Group::default()
        },
    )];
    let mut contenders: Vec<Contender> = Vec::new();
    for group in if groups.is_empty() { &all_ours } else { groups } {
        let reader = Reader {
            file,
            group: group.get_ref(),
            span: group.span(),
        };
        for contender in reader.contenders(defaults)? {
            let label = &contender.info.label;
            if contenders.iter().any(|other| other.info.label == *label) {
                return Err(file.error(
                    group.span(),
                    format!("two solvers have the label {label:?}"),
                ));
            }
            contenders.push(contender);
        }
    }
    Ok(contenders)
}

struct Reader<'a> {
    file: &'a TomlFile,
    group: &'a Group,
    span: Range<usize>,
}

impl Reader<'_> {
    /// Gives an error the line of `value`, or else that of the group.
    fn at<T, R>(
        &self,
        value: Option<&Spanned<T>>,
        outcome: Result<R, impl Display>,
    ) -> anyhow::Result<R> {
        outcome.map_err(|error| {
            self.file
                .error(value.map_or(self.span.clone(), Spanned::span), error)
        })
    }

    /// Each with its default label.
    fn programs(&self) -> anyhow::Result<Vec<(String, Program)>> {
        let Group {
            name,
            peer,
            command,
            ..
        } = self.group;
        match (name, peer, command) {
            (Some(name), None, None) => {
                let pattern = self.at(Some(name), Pattern::new(name.get_ref()))?;
                let names = || SOLVERS.iter().map(|entry| entry.name);
                let chosen = Vec::from_iter(names().filter(|name| pattern.matches(name)));
                if chosen.is_empty() {
                    let all = Vec::from_iter(names()).join(", ");
                    return Err(self.file.error(
                        name.span(),
                        format!(
                            "there is no solver {:?}; the solvers are {all}",
                            name.get_ref()
                        ),
                    ));
                }
                Ok(chosen
                    .into_iter()
                    .map(|name| (name.into(), Program::Ours(name)))
                    .collect())
            }
            (None, Some(name), None) => {
                let peer = self.at(Some(name), Peer::named(name.get_ref()))?;
                Ok(vec![(peer.name.into(), Program::Peer(peer))])
            }
            (None, None, Some(command)) => {
                let program = self.at(
                    Some(command),
                    command.get_ref().first().context("the command is empty"),
                )?;
                Ok(vec![(
                    program.clone(),
                    Program::Command(command.get_ref().clone()),
                )])
            }
            _ => Err(self.file.error(
                self.span.clone(),
                "give exactly one of name, peer and command",
            )),
        }
    }

    fn thread_counts(&self, default: usize) -> anyhow::Result<Vec<usize>> {
        let Some(threads) = &self.group.threads else {
            return Ok(vec![default]);
        };
        let values = threads
            .get_ref()
            .as_array()
            .cloned()
            .unwrap_or_else(|| vec![threads.get_ref().clone()]);
        let counts = Vec::<NonZeroUsize>::deserialize(Value::Array(values))
            .ok()
            .filter(|counts| !counts.is_empty());
        let counts = self.at(
            Some(threads),
            counts.context("threads must be a number above 0, or a list of such"),
        )?;
        Ok(counts.into_iter().map(usize::from).collect())
    }

    fn check_options(&self, program: &Program, options: &Options) -> anyhow::Result<()> {
        let given = self.group.options.as_ref();
        match program {
            Program::Ours(name) => self.at(given, configure(name, options).map(drop)),
            Program::Peer(peer) => self.at(given, peer.check(options)),
            Program::Command(words) => {
                for name in options.keys() {
                    let is_used = words
                        .iter()
                        .any(|word| word.contains(&format!("{{{name}}}")));
                    let fault = match PLACEHOLDERS.contains(&name.as_str()) {
                        true => Err(format!(
                            "{{{name}}} is a placeholder already; rename the option"
                        )),
                        false => is_used.then_some(()).ok_or(format!(
                            "the command has no {{{name}}}, so the option would do nothing"
                        )),
                    };
                    self.at(given, fault)?;
                }
                let is_known = |name: &str| {
                    (PLACEHOLDERS.contains(&name) || options.contains_key(name)).then(String::new)
                };
                let outcome = words
                    .iter()
                    .try_for_each(|word| fill_placeholders(word, is_known).map(drop));
                self.at(self.group.command.as_ref(), outcome)
            }
        }
    }

    fn contenders(&self, defaults: &Defaults) -> anyhow::Result<Vec<Contender>> {
        let (group, given) = (self.group, self.group.options.as_ref());
        let table = given
            .map(|options| options.get_ref().clone())
            .unwrap_or_default();
        let choices = self.at(given, sweep::choices(&table))?;
        let thread_counts = self.thread_counts(defaults.threads)?;
        let only = group
            .only
            .iter()
            .map(|glob| self.at(Some(glob), Pattern::new(glob.get_ref())));
        let only = only.collect::<anyhow::Result<Vec<_>>>()?;
        let formats = group
            .formats
            .iter()
            .flatten()
            .map(|name| self.at(Some(name), name.get_ref().parse()));
        let formats = formats.collect::<anyhow::Result<Vec<Format>>>()?;
        if group.formats.is_some() && group.peer.is_some() {
            return Err(self
                .file
                .error(self.span.clone(), "a peer has its own formats"));
        }

        let mut contenders = Vec::new();
        for (name, program) in self.programs()? {
            for (choice, &threads) in choices
                .iter()
                .flat_map(|choice| thread_counts.iter().map(move |threads| (choice, threads)))
            {
                let options = choice
                    .iter()
                    .map(|(name, value)| Ok((name.clone(), sweep::text(value)?)));
                let options =
                    self.at(given, options.collect::<anyhow::Result<BTreeMap<_, _>>>())?;
                self.check_options(&program, &options)?;
                let is_shown = |option: &str| group.label.is_none() || table[option].is_array();
                let mut label =
                    sweep::named(group.label.as_ref().unwrap_or(&name), choice, is_shown)?;
                if thread_counts.len() > 1 {
                    label += &format!(" threads={threads}");
                }
                let (formats, tolerance) = match &program {
                    Program::Ours(_) if formats.is_empty() => (Format::ALL.to_vec(), 1e-9),
                    Program::Ours(_) => (formats.clone(), 1e-9),
                    Program::Peer(peer) => (peer.formats.to_vec(), 1e-6),
                    Program::Command(_) if formats.is_empty() => (vec![Format::Npz], 1e-6),
                    Program::Command(_) => (formats.clone(), 1e-6),
                };
                contenders.push(Contender {
                    info: SolverInfo {
                        label,
                        timed: group
                            .timed
                            .as_ref()
                            .map_or(&defaults.timed, |timed| &timed.0)
                            .clone(),
                        unrounded: group.unrounded,
                    },
                    program: program.clone(),
                    options,
                    threads,
                    formats,
                    tolerance: group.tolerance.map_or(tolerance, |tolerance| tolerance.0),
                    only: only.clone(),
                });
            }
        }
        Ok(contenders)
    }
}
