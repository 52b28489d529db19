//! The formats, and telling them by name and by content.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::compression::without_compression;
use crate::error::{Fault, Result, refuse};

/// A file format of models or flow networks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Format {
    /// UAI tables of probabilities (`.uai`).
    Uai,
    /// UAI tables of natural logarithms (`.LG`).
    Lg,
    /// Weighted constraint satisfaction (`.wcsp`).
    Wcsp,
    /// OpenGM's HDF5 files (`.h5`, `.hdf5`).
    OpenGm,
    /// NumPy arrays (`.npz`). It holds every model.
    Npz,
    /// DIMACS maximum flow (`.max`, `.dimacs`).
    Dimacs,
    /// A flow network with terminal capacities on its nodes (`.bk`).
    Bk,
    /// The binary form of that (`.bbk`).
    Bbk,
    /// Binary variables with a table on each edge, in binary form (`.bq`).
    Bq,
    /// qbsolv (`.qubo`).
    Qubo,
    /// dimod's coordinate list (`.coo`).
    Coo,
    /// A symmetric matrix of the Biq Mac library (`.sparse`).
    BiqMac,
    /// A weighted graph whose cut is to be maximised, as in Gset (`.mc`, `.gset`).
    MaxCut,
}

/// A name that no [`Format`] has.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("there is no format {0:?}; the formats are {names}", names = Format::list(&Format::ALL))]
pub struct ParseFormatError(String);

impl Format {
    /// Every format. All of them are read.
    pub const ALL: [Self; 13] = [
        Self::Uai,
        Self::Lg,
        Self::Wcsp,
        Self::OpenGm,
        Self::Npz,
        Self::Dimacs,
        Self::Bk,
        Self::Bbk,
        Self::Bq,
        Self::Qubo,
        Self::Coo,
        Self::BiqMac,
        Self::MaxCut,
    ];

    /// The formats that are written.
    pub const WRITABLE: [Self; 6] = [
        Self::Npz,
        Self::Uai,
        Self::Lg,
        Self::Wcsp,
        Self::Qubo,
        Self::Dimacs,
    ];

    /// The name that [`FromStr`] takes.
    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// Its name, then its other file extensions.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Uai => &["uai"],
            Self::Lg => &["lg"],
            Self::Wcsp => &["wcsp"],
            Self::OpenGm => &["opengm", "h5", "hdf5"],
            Self::Npz => &["npz"],
            Self::Dimacs => &["dimacs", "max"],
            Self::Bk => &["bk"],
            Self::Bbk => &["bbk"],
            Self::Bq => &["bq"],
            Self::Qubo => &["qubo"],
            Self::Coo => &["coo"],
            Self::BiqMac => &["biqmac", "sparse"],
            Self::MaxCut => &["maxcut", "mc", "gset"],
        }
    }

    /// The format that the extension stands for, in any case and before any `.gz`, `.xz`, `.bz2`
    /// or `.zst`.
    pub fn of_path(path: &Path) -> Option<Self> {
        without_compression(path)
            .extension()?
            .to_str()?
            .parse()
            .ok()
    }

    pub(crate) fn list(formats: &[Self]) -> String {
        let names: Vec<_> = formats.iter().map(|format| format.name()).collect();
        names.join(", ")
    }

    /// The binary format whose signature `head` begins with.
    pub(crate) fn of_signature(head: &[u8]) -> Option<Self> {
        match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Npz),
            [0x89, b'H', b'D', b'F', ..] => Some(Self::OpenGm),
            [b'B', b'B', b'Q', ..=9, ..] | [b'b', b'b', b'q', ..=9, ..] => Some(Self::Bbk),
            _ if head.starts_with(b"BQPBO") || head.starts_with(b"bqpbo") => Some(Self::Bq),
            _ => None,
        }
    }

    /// The format of a file that begins with `head`.
    pub(crate) fn of_content(head: &[u8]) -> Result<Self> {
        if let Some(format) = Self::of_signature(head) {
            return Ok(format);
        }
        let text = String::from_utf8_lossy(head);
        if text.trim().is_empty() {
            refuse!("the file is empty");
        }
        let all_lines = || {
            text.split(['\n', '\r'])
                .map(|line| Vec::from_iter(line.split_ascii_whitespace().take(6)))
        };
        let mut lines = all_lines()
            .filter(|words| (words.first()).is_some_and(|word| !word.starts_with(['c', '#'])));
        let are_counts = |words: &[&str]| words.iter().all(|word| word.parse::<u64>().is_ok());
        let first = lines.next().unwrap_or_default();
        // The name that a WCSP file begins with may look like a comment.
        let is_wcsp = all_lines()
            .find(|words| words.first().is_some_and(|word| !word.starts_with('#')))
            .is_some_and(|words| words.len() == 5 && are_counts(&words[1..]));
        let has_terminal = |words: Vec<&str>| matches!(words[..], ["n", _, "s" | "t"]);
        Ok(match first[..] {
            ["MARKOV" | "BAYES", ..] => Self::Uai,
            ["p", "qubo", ..] => Self::Qubo,
            ["p", "max", ..] if lines.any(has_terminal) => Self::Dimacs,
            ["p", "max", _, _] | ["p", _, _] => Self::Bk,
            _ if is_wcsp => Self::Wcsp,
            _ if text.trim_start().starts_with('#') && text.contains("vartype") => Self::Coo,
            [_, _, ref rest @ ..]
                if are_counts(&first[..2])
                    && rest.iter().all(|word| word.parse::<f64>().is_err()) =>
            {
                let cause = "this may be a matrix to minimise or a graph to cut";
                return Err(Fault::unknown_format(cause, &[Self::BiqMac, Self::MaxCut]));
            }
            _ => {
                let cause = "neither the name nor the content tells what this is";
                return Err(Fault::unknown_format(cause, &Self::ALL));
            }
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Takes a format's name or one of its extensions, in any case.
impl FromStr for Format {
    type Err = ParseFormatError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let lower = name.to_ascii_lowercase();
        Self::ALL
            .into_iter()
            .find(|format| format.names().contains(&lower.as_str()))
            .ok_or_else(|| ParseFormatError(name.into()))
    }
}
