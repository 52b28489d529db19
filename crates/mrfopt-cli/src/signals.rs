//! Ctrl-C and termination, held back so that a command can end in good order.

use std::io;
use std::ops::ControlFlow;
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

    pub(crate) fn received(&self) -> Option<u8> {
        Some(self.0.load(Ordering::SeqCst) as u8).filter(|&signal| signal != 0)
    }

    /// An observer's answer.
    pub(crate) fn flow(&self) -> ControlFlow<()> {
        self.received()
            .map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
    }
}
