//! The `[[instances]]` of an experiment.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anstream::eprintln;
use anyhow::{anyhow, ensure};
use glob::Pattern;
use mrf_benches::{Generator, Recipe, workspace_root};
use mrfopt::io::Format;
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use super::{is_among, sweep};
use crate::datasets::{Entry, Manifest};
use crate::toml_file::TomlFile;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Group {
    pub(super) family: Option<String>,
    repeats: Option<NonZeroUsize>,
    generator: Option<Spanned<String>>,
    options: Option<Spanned<Table>>,
    samples: Option<Globs>,
    data: Option<Globs>,
    files: Option<Globs>,
    format: Option<Spanned<String>>,
}

type Globs = Vec<Spanned<String>>;

/// An instance, not yet read or made.
pub(crate) struct Plan {
    pub(crate) name: String,
    pub(crate) family: String,
    pub(crate) repeats: usize,
    pub(crate) origin: Origin,
    /// That of a file, or the one in which a generator's instance is handed over.
    pub(crate) format: Option<Format>,
}

pub(crate) enum Origin {
    /// With its entry in the manifest, if it is of the data folder.
    File(PathBuf, Option<Box<Entry>>),
    Generated(Recipe),
}

impl Plan {
    pub(crate) fn is_among(&self, patterns: &[Pattern]) -> bool {
        is_among(&self.name, patterns) || is_among(&self.family, patterns)
    }

    pub(crate) fn entry(&self) -> Option<&Entry> {
        match &self.origin {
            Origin::File(_, entry) => entry.as_deref(),
            Origin::Generated(_) => None,
        }
    }
}

pub(super) struct Context<'a> {
    pub(super) file: &'a TomlFile,
    pub(super) folder: &'a Path,
    pub(super) data: Option<PathBuf>,
    pub(super) manifest: Manifest,
    pub(super) memory_bytes: u64,
    /// From a group's own number of repeats, if it has one.
    pub(super) repeats: &'a dyn Fn(Option<NonZeroUsize>) -> usize,
}

/// Names, each with its origin.
type Found = anyhow::Result<Vec<(String, Origin)>>;

impl Context<'_> {
    pub(super) fn expand(&self, groups: &[Spanned<Group>]) -> anyhow::Result<Vec<Plan>> {
        let (mut plans, mut names) = (Vec::new(), HashSet::new());
        for spanned in groups {
            let group = spanned.get_ref();
            let (source, found) = self.find(spanned)?;
            for (name, origin) in found {
                if !names.insert(name.clone()) {
                    return Err(self.file.error(
                        spanned.span(),
                        format!("the instance {name:?} is listed twice"),
                    ));
                }
                let family = group.family.clone().unwrap_or_else(|| source.clone());
                let mut plan = Plan {
                    name,
                    family,
                    repeats: (self.repeats)(group.repeats),
                    origin,
                    format: None,
                };
                let format = group
                    .format
                    .as_ref()
                    .or(plan.entry().and_then(|entry| entry.format.as_ref()));
                let parse = |format: &Spanned<String>| {
                    format
                        .get_ref()
                        .parse()
                        .map_err(|error| self.file.error(format.span(), error))
                };
                plan.format = format.map(parse).transpose()?;
                plans.push(plan);
            }
        }
        Ok(plans)
    }

    /// The default name of the group's family, and its instances.
    fn find(&self, group: &Spanned<Group>) -> anyhow::Result<(String, Vec<(String, Origin)>)> {
        let each = |globs: &Globs, find: &dyn Fn(&str) -> Found| {
            let mut all = Vec::new();
            for glob in globs {
                all.extend(
                    find(glob.get_ref()).map_err(|error| self.file.error(glob.span(), error))?,
                );
            }
            Ok((
                Vec::from_iter(globs.iter().map(|glob| glob.get_ref().as_str())).join(", "),
                all,
            ))
        };
        let Group {
            generator,
            options,
            samples,
            data,
            files,
            ..
        } = group.get_ref();
        match (generator, options, samples, data, files) {
            (Some(name), _, None, None, None) => {
                let table = options
                    .as_ref()
                    .map(|options| options.get_ref().clone())
                    .unwrap_or_default();
                let found = self.generated(name.get_ref(), &table).map_err(|error| {
                    let is_of_name = error
                        .to_string()
                        .starts_with(&format!("unknown variant `{}`", name.get_ref()));
                    let span = options
                        .as_ref()
                        .filter(|_| !is_of_name)
                        .map_or(name.span(), Spanned::span);
                    self.file.error(span, error)
                })?;
                Ok((name.get_ref().clone(), found))
            }
            (None, None, Some(globs), None, None) => each(globs, &|glob| {
                in_folder(&workspace_root().join("datasets"), glob)
            }),
            (None, None, None, Some(globs), None) => each(globs, &|glob| self.in_data(glob)),
            (None, None, None, None, Some(globs)) => {
                each(globs, &|glob| in_folder(self.folder, glob))
            }
            _ => Err(self.file.error(
                group.span(),
                "give exactly one of generator (with its options), samples, data and files",
            )),
        }
    }

    fn generated(&self, name: &str, options: &Table) -> Found {
        let mut found = Vec::new();
        for choice in sweep::choices(options)? {
            let tagged = Table::from_iter([(name.to_owned(), Value::Table(choice.clone()))]);
            let generator = Generator::deserialize(Value::Table(tagged))
                .map_err(|error| anyhow!("{}", error.message()))?;
            let bytes = generator.cost_count() * size_of::<i32>() as f64;
            ensure!(
                bytes <= self.memory_bytes as f64,
                "the costs alone would take {:.3} GB, which is over memory_limit",
                bytes / 1e9
            );
            for (picture, recipe) in generator.recipes(self.data.as_deref())? {
                let name =
                    picture.map_or_else(|| name.to_owned(), |picture| format!("{name} {picture}"));
                // The picture's name tells these.
                found.push((
                    sweep::named(&name, &choice, |option| {
                        !["bundled", "strokes", "scene"].contains(&option)
                    })?,
                    Origin::Generated(recipe),
                ));
            }
        }
        Ok(found)
    }

    /// The manifest's models that match. Those that are not there are left out, with a notice.
    fn in_data(&self, glob: &str) -> Found {
        let pattern = Pattern::new(glob)?;
        let is_model = |entry: &Entry| {
            entry.format.is_some() || Format::of_path(entry.name.get_ref().as_ref()).is_some()
        };
        let entries = self.manifest.entries();
        let entries = Vec::from_iter(
            entries.filter(|entry| pattern.matches(entry.name.get_ref()) && is_model(entry)),
        );
        ensure!(
            !entries.is_empty(),
            "no model in the manifest matches {glob:?}"
        );
        let found = Vec::from_iter(entries.iter().filter_map(|&entry| {
            let path = entry.locate(self.data.as_ref()?)?;
            Some((
                entry.name.get_ref().clone(),
                Origin::File(path, Some(entry.clone().into())),
            ))
        }));
        match (entries.len() - found.len(), &self.data) {
            (0, _) => {}
            (_, None) => eprintln!("{glob} is left out; it needs --data, or MRFOPT_DATA."),
            (missing, Some(_)) => eprintln!(
                "{missing} of the files of {glob} are not in the data folder, and are left out."
            ),
        }
        Ok(found)
    }
}

fn in_folder(folder: &Path, glob: &str) -> Found {
    let mut paths = vec![folder.join(glob)];
    // A file's own name may hold the characters of a glob.
    if !paths[0].is_file() {
        let pattern = Path::new(&Pattern::escape(&folder.to_string_lossy())).join(glob);
        paths = glob::glob(&pattern.to_string_lossy())?.collect::<Result<_, _>>()?;
        // As in a shell. macOS leaves such files beside the real ones.
        let is_hidden = |path: &Path| {
            path.file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        paths.retain(|path| {
            path.is_file()
                && (!is_hidden(path) || is_hidden(glob.as_ref()))
                && path.extension().is_none_or(|extension| extension != "evid")
        });
    }
    ensure!(
        !paths.is_empty(),
        "no file matches {glob:?} in {}",
        folder.display()
    );
    let with_name = |path: PathBuf| {
        let name = path
            .strip_prefix(folder)
            .unwrap_or(&path)
            .to_string_lossy()
            .into_owned();
        (name, Origin::File(path, None))
    };
    Ok(paths.into_iter().map(with_name).collect())
}
