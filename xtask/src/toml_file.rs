//! TOML files whose errors name their line.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use serde::de::DeserializeOwned;

use crate::system::read_text;

pub(crate) struct TomlFile {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

impl TomlFile {
    pub(crate) fn read(path: &Path) -> anyhow::Result<Self> {
        Ok(Self {
            text: read_text(path)?,
            path: path.to_owned(),
        })
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        toml::from_str(&self.text)
            .map_err(|error| self.error(error.span().unwrap_or_default(), error.message()))
    }

    pub(crate) fn error(&self, span: Range<usize>, message: impl Display) -> anyhow::Error {
        let before = self.text.bytes().take(span.start);
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        anyhow!("{}, line {line}: {message:#}", self.path.display())
    }
}
