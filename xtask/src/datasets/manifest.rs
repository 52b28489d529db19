//! The manifest of public benchmark sets, and the folder that holds them.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::system::{file_checksum, is_xz};
use crate::toml_file::TomlFile;

#[derive(clap::Args)]
pub(crate) struct DataArguments {
    /// The folder of the public benchmark sets
    #[arg(long, env = "MRFOPT_DATA", value_name = "DIR")]
    data: Option<std::ffi::OsString>,
    /// A manifest to use in place of datasets/manifest.toml
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    pub(crate) sets: Vec<Set>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Set {
    pub(crate) name: String,
    pub(crate) about: String,
    pub(crate) credit: String,
    pub(crate) terms: String,
    /// Where a person finds the set.
    pub(crate) home: String,
    /// What each file's `from` is appended to.
    pub(crate) address: Option<String>,
    pub(crate) files: Vec<Entry>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    /// Its path in the data folder, where `.xz` may follow.
    pub(crate) name: Spanned<String>,
    pub(crate) from: Option<String>,
    /// Of the unpacked content.
    pub(crate) sha256: String,
    pub(crate) format: Option<Spanned<String>>,
    /// The energy is minus the file's objective.
    #[serde(default)]
    pub(crate) maximise: bool,
    pub(crate) known: Option<Known>,
}

/// What others have found of an instance.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Known {
    /// The lowest known energy.
    pub(crate) energy: f64,
    #[serde(default)]
    pub(crate) optimal: bool,
    pub(crate) bound: Option<f64>,
    /// How far these figures may be from the exact ones.
    #[serde(default)]
    pub(crate) precision: f64,
    pub(crate) roof_dual: Option<f64>,
    /// The variables that roof duality leaves undecided.
    pub(crate) undecided: Option<u64>,
}

impl DataArguments {
    pub(crate) fn manifest(&self) -> anyhow::Result<Manifest> {
        let shipped = || mrf_benches::workspace_root().join("datasets/manifest.toml");
        let file = TomlFile::read(&self.manifest.clone().unwrap_or_else(shipped))?;
        let manifest: Manifest = file.parse()?;
        for Entry { name, format, .. } in manifest.entries() {
            let mut parts = Path::new(name.get_ref()).components();
            if !parts.all(|part| matches!(part, Component::Normal(_))) {
                return Err(file.error(name.span(), "a name must be a path inside the data folder"));
            }
            if let Some(format) = format {
                let parsed = format.get_ref().parse::<mrfopt::io::Format>();
                parsed.map_err(|error| file.error(format.span(), error))?;
            }
        }
        Ok(manifest)
    }

    /// An empty variable names none.
    pub(crate) fn folder(&self) -> Option<&Path> {
        self.data
            .as_ref()
            .filter(|folder| !folder.is_empty())
            .map(Path::new)
    }

    /// The data folder if one is given, as an absolute path.
    pub(crate) fn existing_folder(&self) -> anyhow::Result<Option<PathBuf>> {
        let check = |folder: &Path| {
            ensure!(
                folder.is_dir(),
                "the data folder {} does not exist",
                folder.display()
            );
            Ok(std::path::absolute(folder)?)
        };
        self.folder().map(check).transpose()
    }
}

impl Manifest {
    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.sets.iter().flat_map(|set| &set.files)
    }
}

impl Entry {
    pub(crate) fn locate(&self, folder: &Path) -> Option<PathBuf> {
        let names =
            ["", ".xz"].map(|suffix| folder.join(format!("{}{suffix}", self.name.get_ref())));
        names.into_iter().find(|path| path.exists())
    }

    pub(crate) fn verify(&self, path: &Path) -> anyhow::Result<()> {
        let read = || file_checksum(std::fs::File::open(path)?, is_xz(path));
        let found = read().with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            found == self.sha256,
            "{} differs from the file in the manifest",
            path.display()
        );
        Ok(())
    }
}

impl Set {
    pub(crate) fn address_of(&self, entry: &Entry) -> Option<String> {
        Some(format!(
            "{}{}",
            self.address.as_ref()?,
            entry.from.as_ref()?
        ))
    }
}
