//! The messages that cross from one panel to the next.

use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};

use mrf_core::memory::{self, OutOfMemory};

use super::layout::Raster;
use crate::lanes::engine::Pass;

/// One way across one seam. It has room for a whole pass, so that the sender never waits, and a part
/// of the pass can be repeated.
pub(super) struct Seam {
    /// For each direction, a message for each row and each column that its edges span.
    messages: Vec<Vec<AtomicI64>>,
    labels: usize,
    rows: usize,
    /// How many rows have been sent, in the order of the pass.
    sent: AtomicUsize,
}

impl Seam {
    pub(super) fn new(raster: &Raster, labels: usize) -> Result<Self, OutOfMemory> {
        let directions = raster.directions.iter();
        let messages = directions.map(|to| {
            let len = raster.rows * to.columns.unsigned_abs() * labels;
            let mut messages = memory::with_capacity(len)?;
            messages.resize_with(len, AtomicI64::default);
            Ok(messages)
        });
        Ok(Self {
            messages: messages.collect::<Result<_, _>>()?,
            labels,
            rows: raster.rows,
            sent: AtomicUsize::new(0),
        })
    }

    pub(super) fn reset(&mut self) {
        *self.sent.get_mut() = 0;
    }

    /// The message that a cell of `row` sends; `place` counts the columns that the edges span.
    #[inline(always)]
    pub(super) fn message(&self, direction: usize, row: usize, place: usize) -> &[AtomicI64] {
        &self.messages[direction][(place * self.rows + row) * self.labels..][..self.labels]
    }

    fn count(&self, row: usize, pass: Pass) -> usize {
        match pass {
            Pass::Forward => row + 1,
            Pass::Backward => self.rows - row,
        }
    }

    /// Publishes the messages up to `row`.
    pub(super) fn send(&self, row: usize, pass: Pass) {
        self.sent
            .fetch_max(self.count(row, pass), Ordering::Release);
    }

    /// Waits for the messages up to `row`. False if interrupted.
    pub(super) fn wait(
        &self,
        row: usize,
        pass: Pass,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> bool {
        const SPINS: usize = 2000;
        let mut spins = 0;
        while self.sent.load(Ordering::Acquire) < self.count(row, pass) {
            spins += 1;
            if spins < SPINS {
                std::hint::spin_loop();
            } else if interrupted() {
                return false;
            } else {
                std::thread::yield_now();
            }
        }
        true
    }
}
