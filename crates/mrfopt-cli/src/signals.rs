//! Ctrl-C and termination, held back so that a command can end in good order.

use std::io;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

pub(crate) struct Signals(Arc<AtomicUsize>);

impl Signals {
    /// From now on the first signal is only noted. A second one ends the process at once.
    pub(crate) fn catch() -> io::Result<Self> {
        let (received, is_second) = (Arc::default(), Arc::new(AtomicBool::new(false)));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, is_second.clone())?;
            flag::register(signal, is_second.clone())?;
            flag::register_usize(signal, Arc::clone(&received), signal as usize)?;
        }
        Ok(Self(received))
    }

    pub(crate) fn check(&self) -> Result<(), Interrupted> {
        match self.0.load(Ordering::SeqCst) {
            0 => Ok(()),
            signal => Err(Interrupted(signal as u8)),
        }
    }
}

/// The signal that arrived before the outputs were complete.
#[derive(Debug, thiserror::Error)]
#[error("interrupted; no file was written")]
pub(crate) struct Interrupted(u8);

impl Interrupted {
    /// What a shell reports for a process that the signal ended.
    pub(crate) fn exit_code(&self) -> ExitCode {
        ExitCode::from(128 + self.0)
    }
}
