//! The state that the parts share; [`planes`](super::planes) says what it means.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What the links of a variable share for one label. Atomic only so that a stage's threads, which
/// never share a variable, need no unsafe code.
#[derive(Default)]
pub(super) struct Cell {
    offset: AtomicU64,
    marginal: AtomicU64,
}

impl Cell {
    #[inline(always)]
    pub(super) fn marginal(&self) -> f64 {
        f64::from_bits(self.marginal.load(Relaxed))
    }

    /// `reach` is the penalty times the clock.
    #[inline(always)]
    pub(super) fn shared(&self, reach: f64) -> f64 {
        f64::from_bits(self.offset.load(Relaxed)) + reach * self.marginal()
    }

    #[inline(always)]
    pub(super) fn add(&self, offset: f64, marginal: f64) {
        self.offset
            .store((self.shared(0.0) + offset).to_bits(), Relaxed);
        self.marginal
            .store((self.marginal() + marginal).to_bits(), Relaxed);
    }

    pub(super) fn rewind(&mut self) {
        *self.offset.get_mut() = 0;
    }
}
