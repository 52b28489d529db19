//! The tokens of a file, batch by batch. While one thread reads and decompresses the next batch,
//! the others scan this one, so memory does not grow with the file.

use std::io::Read;
use std::mem;
use std::ops::{Range, RangeInclusive};

use mrf_core::Workers;

use super::scan::{FILE_END, is_space, scan, word_offset};
use crate::error::{Result, refuse};
use crate::input::Input;

/// Bytes that are read at a time. Small batches keep a small file's decoding and scanning
/// overlapped, and large ones wake the threads less often.
const BATCH: RangeInclusive<usize> = 256 << 10..=2 << 20;
/// Bytes in one thread's unit of work.
const PIECE: usize = 32 << 10;
/// A batch must have a space among this many of its last bytes.
const MAX_WORD: usize = 64 << 10;
/// The most bytes of spaces and comments in a row.
const MAX_GAP: usize = 16 << 20;

pub(super) struct Stream<'a> {
    reader: Option<Box<dyn Read + Send + 'a>>,
    /// The text of this batch.
    text: Vec<u8>,
    /// The text after it.
    ahead: Vec<u8>,
    /// The tokens of each piece of this batch. Those in `unread` are still to come.
    pieces: Vec<Vec<f64>>,
    unread: Range<usize>,
    /// The piece in hand, and the place in it.
    tokens: Vec<f64>,
    at: usize,
    /// Bytes of all batches so far.
    scanned: usize,
    /// What `scanned` was when the search for the next token began.
    gap_start: usize,
}

enum Job<'a> {
    Read(&'a mut (dyn Read + Send), &'a mut Vec<u8>),
    Scan(&'a [u8], usize, &'a mut Vec<f64>),
}

impl<'a> Stream<'a> {
    pub(super) fn new(input: Input<'a>) -> Self {
        Self {
            reader: input.rest,
            text: Vec::new(),
            ahead: input.head,
            pieces: Vec::new(),
            unread: 0..0,
            tokens: Vec::new(),
            at: 0,
            scanned: 0,
            gap_start: 0,
        }
    }

    #[inline(always)]
    pub(super) fn peek(&mut self) -> Result<f64> {
        match self.tokens.get(self.at) {
            Some(&token) => Ok(token),
            None => self.next_piece(),
        }
    }

    /// Notes that all text so far meant something.
    #[inline(always)]
    pub(super) fn start_gap(&mut self) {
        self.gap_start = self.scanned;
    }

    /// The tokens in hand, from the next one on. There may be none.
    #[inline(always)]
    pub(super) fn in_hand(&self) -> &[f64] {
        self.tokens.get(self.at..).unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn advance(&mut self, count: usize) {
        self.at += count;
    }

    /// The text from `token` on, if that is a word of the piece in hand.
    #[inline(always)]
    pub(super) fn text_at(&self, token: f64) -> Option<&[u8]> {
        self.text.get(word_offset(token)?..)
    }

    #[cold]
    fn next_piece(&mut self) -> Result<f64> {
        loop {
            if let Some(piece) = self.unread.next() {
                mem::swap(&mut self.tokens, &mut self.pieces[piece]);
                self.at = 0;
                if let Some(&token) = self.tokens.first() {
                    return Ok(token);
                }
            } else if self.reader.is_none() && self.ahead.is_empty() {
                return Ok(f64::from_bits(FILE_END));
            } else {
                self.next_batch()?;
            }
        }
    }

    fn next_batch(&mut self) -> Result<()> {
        if self.scanned - self.gap_start > MAX_GAP {
            refuse!(
                "more than {} MiB in a row hold only spaces and comments",
                MAX_GAP >> 20
            );
        }
        mem::swap(&mut self.text, &mut self.ahead);
        self.ahead.clear();
        if self.reader.is_some() {
            let cut = last_break(&self.text)?;
            self.ahead.extend(self.text.drain(cut..));
        }
        let (carried, text) = (self.ahead.len(), &self.text[..]);
        self.scanned += text.len();
        let batch = (self.scanned / 16).clamp(*BATCH.start(), *BATCH.end());
        let count = text.len().div_ceil(PIECE);
        self.pieces.resize(count.max(self.pieces.len()), Vec::new());
        let piece_start = |piece: usize| {
            let rest = text.get(piece * PIECE..).unwrap_or_default();
            let space = rest.iter().position(|&byte| is_space(byte));
            space.map_or(text.len(), |space| before_crlf(text, piece * PIECE + space))
        };

        let reader = self.reader.as_deref_mut();
        let read = reader.map(|reader| Job::Read(reader, &mut self.ahead));
        let scans = (self.pieces[..count].iter_mut().enumerate()).map(|(piece, tokens)| {
            let start = if piece == 0 { 0 } else { piece_start(piece) };
            Job::Scan(&text[start..piece_start(piece + 1)], start, tokens)
        });
        let outcomes = Workers::ALL.map(read.into_iter().chain(scans), |job| match job {
            Job::Read(reader, ahead) => {
                ahead.reserve(batch);
                reader.take(batch as u64).read_to_end(ahead).map(drop)
            }
            Job::Scan(text, offset, tokens) => {
                scan(text, offset, tokens);
                Ok(())
            }
        });
        outcomes.into_iter().collect::<std::io::Result<()>>()?;
        if self.ahead.len() < carried + batch {
            self.reader = None;
        }
        self.unread = 0..count;
        Ok(())
    }
}

/// Where to end a batch: between lines if one ends near by, so that comments stay whole.
fn last_break(text: &[u8]) -> Result<usize> {
    let start = text.len().saturating_sub(MAX_WORD);
    let tail = &text[start..];
    let space = memchr::memrchr(b'\n', tail).or_else(|| tail.iter().rposition(|&b| is_space(b)));
    match space {
        Some(space) => Ok(before_crlf(text, start + space)),
        None => refuse!(
            "this is not text: {} KiB pass without a space",
            MAX_WORD >> 10
        ),
    }
}

/// The place of the space at `at`, or of the CR before it.
fn before_crlf(text: &[u8], at: usize) -> usize {
    at - usize::from(text[..at].ends_with(b"\r"))
}
