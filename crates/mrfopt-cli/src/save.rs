//! Puts outputs on disk, all or none.

use std::{fmt, process::ExitCode};

use mrfopt::vision::{Encoded, Staged};

use crate::signals::Signals;

/// The signal that arrived while the outputs were being written.
#[derive(Debug)]
pub(crate) struct Interrupted(u8);

impl Interrupted {
    /// What a shell reports for a process that the signal ended.
    pub(crate) fn exit_code(&self) -> ExitCode {
        ExitCode::from(128 + self.0)
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted; no file was written")
    }
}

/// A command's last step. Until here nothing is on disk, so Ctrl-C simply ends the process; from
/// here on it is held back, so that temporary files are removed and the renames are not split.
pub(crate) fn all_or_none(outputs: Vec<Encoded<'_>>) -> anyhow::Result<()> {
    let signals = Signals::catch()?;
    let staged = Staged::write(outputs)?;
    match signals.received() {
        None => Ok(staged.commit()?),
        Some(signal) => Err(anyhow::Error::msg(Interrupted(signal))),
    }
}
