//! Printing numbers quickly, and so that they read back the same.

use std::io::{self, Write};

/// Bytes that are collected before they are passed on.
const CHUNK: usize = 256 << 10;

/// Prints items with a space between them.
pub(crate) struct Printer<'a> {
    output: &'a mut dyn Write,
    /// Each item in it is followed by a space or the end of its line.
    text: Vec<u8>,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(output: &'a mut dyn Write) -> Self {
        let text = Vec::new();
        Self { output, text }
    }

    #[inline]
    pub(crate) fn word(&mut self, word: &str) -> &mut Self {
        self.text.extend_from_slice(word.as_bytes());
        self.text.push(b' ');
        self
    }

    #[inline]
    pub(crate) fn integer(&mut self, integer: impl itoa::Integer) -> &mut Self {
        self.word(itoa::Buffer::new().format(integer))
    }

    #[inline]
    pub(crate) fn integers(&mut self, integers: &[impl itoa::Integer]) -> &mut Self {
        integers
            .iter()
            .fold(self, |printer, &integer| printer.integer(integer))
    }

    /// Whole numbers get no point or exponent, which other programs' integer readers would refuse.
    #[inline]
    pub(crate) fn number(&mut self, number: f64) -> &mut Self {
        let whole = number as i64;
        match whole as f64 == number && whole != i64::MAX {
            true => self.integer(whole),
            false => self.word(zmij::Buffer::new().format(number)),
        }
    }

    #[inline]
    pub(crate) fn end_line(&mut self) -> io::Result<()> {
        self.text.pop_if(|last| *last == b' ');
        self.text.push(b'\n');
        if self.text.len() >= CHUNK {
            self.flush()?;
        }
        Ok(())
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        self.output.write_all(&self.text)?;
        self.text.clear();
        Ok(())
    }
}
