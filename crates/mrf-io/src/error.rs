//! What can go wrong with a file.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use mrf_core::ModelError;
use mrf_core::memory::OutOfMemory;

use crate::Format;

/// Why a file was not read or written. It displays as one line: the file, the line and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its fields")]
pub enum Error {
    /// The system could not open, read or write the file.
    #[error("{}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
    /// The content breaks the format's rules or a limit, or does not fit the model.
    #[error("{}{}: {cause}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
    Invalid {
        path: PathBuf,
        line: Option<usize>,
        cause: String,
    },
    /// Neither the name nor the content tells the format.
    #[error("{}: {cause}; give the format, one of {}", path.display(), Format::list(candidates))]
    UnknownFormat {
        path: PathBuf,
        cause: &'static str,
        candidates: &'static [Format],
    },
    /// Writing in this format would change the model.
    #[error("{}: the format {format} cannot hold {obstacle}; {alternative} can", path.display())]
    CannotHold {
        path: PathBuf,
        format: Format,
        obstacle: String,
        alternative: Format,
    },
}

impl Error {
    /// The system's error, if the fault is not in the content.
    pub fn io_error(&self) -> Option<&io::Error> {
        match self {
            Self::Io { error, .. } => Some(error),
            _ => None,
        }
    }
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// An [`Error`] that does not know its file yet. Boxed, to keep the parsers' results small.
#[derive(Debug)]
pub(crate) struct Fault(Box<Error>);

impl Fault {
    #[cold]
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(Box::new(Error::Invalid {
            path: PathBuf::new(),
            line: None,
            cause: cause.to_string().replace(char::is_control, " "),
        }))
    }

    pub(crate) fn unknown_format(cause: &'static str, candidates: &'static [Format]) -> Self {
        Self(Box::new(Error::UnknownFormat {
            path: PathBuf::new(),
            cause,
            candidates,
        }))
    }

    pub(crate) fn cannot_hold(format: Format, obstacle: impl Display, alternative: Format) -> Self {
        Self(Box::new(Error::CannotHold {
            path: PathBuf::new(),
            format,
            obstacle: obstacle.to_string(),
            alternative,
        }))
    }

    pub(crate) fn at_line(mut self, number: usize) -> Self {
        if let Error::Invalid { line, .. } = &mut *self.0 {
            line.get_or_insert(number);
        }
        self
    }

    /// Names the part of the file that the fault is in.
    pub(crate) fn within(mut self, part: impl Display) -> Self {
        if let Error::Invalid { cause, .. } = &mut *self.0 {
            *cause = format!("{part}: {cause}");
        }
        self
    }

    pub(crate) fn in_file(mut self, file: &Path) -> Error {
        let (Error::Io { path, .. }
        | Error::Invalid { path, .. }
        | Error::UnknownFormat { path, .. }
        | Error::CannotHold { path, .. }) = &mut *self.0;
        *path = file.to_owned();
        *self.0
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        // Decoders report damaged content in this kind.
        if error.kind() == io::ErrorKind::InvalidData {
            return Self::new(error);
        }
        let path = PathBuf::new();
        Self(Box::new(Error::Io { path, error }))
    }
}

impl From<OutOfMemory> for Fault {
    fn from(error: OutOfMemory) -> Self {
        io::Error::new(io::ErrorKind::OutOfMemory, error).into()
    }
}

impl From<ModelError> for Fault {
    fn from(error: ModelError) -> Self {
        match error {
            ModelError::OutOfMemory(error) => error.into(),
            error => Self::new(error),
        }
    }
}

/// Returns a [`Fault`] with a formatted cause.
macro_rules! refuse {
    ($($cause:tt)*) => {
        return Err($crate::error::Fault::new(format_args!($($cause)*)))
    };
}
pub(crate) use refuse;
