//! How much a file of a given size may unfold to. `docs/formats.md` states these limits.

use std::fmt::Display;

use crate::error::{Result, refuse};

/// Up to here, `f64` holds every integer.
pub(crate) const MAX_EXACT: f64 = (1u64 << 53) as f64;
/// The most bytes of content that any file may have.
const MAX_CONTENT: u64 = 256 << 30;
/// Compressed data may expand to this many bytes, and [`EXPANSION`] times its size more.
const FREE_CONTENT: u64 = 1 << 30;
const EXPANSION: u64 = 200;
/// Any file may imply this many numbers without listing them, and [`IMPLIED_PER_BYTE`] more.
#[allow(
    unexpected_cfgs,
    reason = "a fuzzer would spend its time on large, empty models"
)]
const FREE_IMPLIED: u64 = if cfg!(fuzzing) { 1 << 14 } else { 1 << 25 };
const IMPLIED_PER_BYTE: u64 = 32;
/// A byte of a compressed file counts as this many.
const USUAL_EXPANSION: u64 = 8;

/// What is left of a file's limits.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Allowance {
    /// The size of the file as it is stored.
    size: u64,
    /// The most bytes that its content can have.
    content: u64,
    /// Numbers that its counts may still make us store.
    implied: u64,
}

impl Allowance {
    /// For a file of `size` bytes, or a pipe.
    pub(crate) fn new(size: Option<u64>, is_compressed: bool) -> Self {
        /// The size that a pipe is credited with.
        const PIPE: u64 = 64 << 20;
        let stored = size.unwrap_or(PIPE).min(MAX_CONTENT);
        let (content, usual) = match is_compressed {
            true => (expansion_limit(stored), stored * USUAL_EXPANSION),
            false => (size.map_or(MAX_CONTENT, |_| stored), stored),
        };
        Self {
            size: stored,
            content,
            implied: FREE_IMPLIED + IMPLIED_PER_BYTE * usual,
        }
    }

    /// The size of the file as it is stored.
    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// The most bytes that the content can have.
    pub(crate) fn content(&self) -> u64 {
        self.content
    }

    /// Refuses data that would expand to `bytes`.
    pub(crate) fn check_expansion(&self, bytes: u64) -> Result<()> {
        let limit = expansion_limit(self.size).max(self.content);
        if bytes > limit {
            refuse!("{}", too_expanded(limit));
        }
        Ok(())
    }

    /// How many numbers [`Self::spend`] would still allow.
    pub(crate) fn left(&self) -> usize {
        usize::try_from(self.implied).unwrap_or(usize::MAX)
    }

    /// Raises the limit by `count` numbers that the file has turned out to list.
    pub(crate) fn grant(&mut self, count: usize) {
        self.implied = self.implied.saturating_add(count as u64);
    }

    /// Takes room for `count` numbers that the file need not list.
    #[inline]
    pub(crate) fn spend(&mut self, count: usize, what: impl Display) -> Result<()> {
        if count > self.left() {
            refuse!(
                "{what} would take {count} numbers, beyond the limit of {} for a file of {} bytes",
                self.implied,
                self.size
            );
        }
        self.implied -= count as u64;
        Ok(())
    }
}

fn expansion_limit(size: u64) -> u64 {
    (FREE_CONTENT + EXPANSION * size).min(MAX_CONTENT)
}

pub(crate) fn too_expanded(limit: u64) -> String {
    format!(
        "the content expands beyond the limit of {} MiB for a file of this size; \
         store it uncompressed if it is meant",
        limit >> 20
    )
}

/// The number of entries of a table of `shape`, or `usize::MAX`.
#[inline]
pub(crate) fn table_size(shape: impl IntoIterator<Item = usize>) -> usize {
    shape.into_iter().fold(1, usize::saturating_mul)
}
