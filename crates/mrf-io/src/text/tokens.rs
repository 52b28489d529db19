//! Reading numbers and words one by one, with errors that say what was expected.

use std::fmt::Display;
use std::ops::Range;

use super::scan::{FILE_END, LINE_END, first_word, word_offset};
use super::stream::Stream;
use crate::error::{Fault, Result, refuse};
use crate::input::Input;
use crate::limits::Allowance;

/// What sets the text formats apart, below their grammar.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Syntax {
    /// A word that begins with one of these starts a comment, to the end of its line.
    pub(crate) comments: &'static [u8],
    /// Whether the end of a line is only a space.
    pub(crate) is_free: bool,
    /// A comment that holds this keyword carries meaning; see [`Tokens::note`].
    pub(crate) keyword: Option<&'static str>,
}

/// In a comment, this gives a constant to a format that has no place for one.
pub(crate) const CONSTANT: &str = "mrfopt-constant";

/// The syntax of the formats that have one record on each line.
pub(crate) const LINES: Syntax = Syntax {
    comments: b"c#%",
    is_free: false,
    keyword: Some(CONSTANT),
};

pub(crate) struct Tokens<'a> {
    stream: Stream<'a>,
    syntax: Syntax,
    /// The line of the next token.
    line: usize,
    /// What followed the syntax's keyword in the last comment that had it.
    pub(crate) note: Option<String>,
    pub(crate) allowance: Allowance,
}

impl<'a> Tokens<'a> {
    /// Runs `parse`, which must take all of `input`. A fault before the end gets its line.
    pub(crate) fn parse<T>(
        input: Input<'a>,
        syntax: Syntax,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut tokens = Self {
            allowance: input.allowance,
            stream: Stream::new(input),
            syntax,
            line: 1,
            note: None,
        };
        let parsed = parse(&mut tokens).and_then(|parsed| match tokens.next_line()? {
            true => Err(tokens.unexpected("the end of the file")),
            false => Ok(parsed),
        });
        parsed.map_err(|fault| fault.at_line(tokens.line))
    }

    pub(crate) fn line(&self) -> usize {
        self.line
    }

    /// The next token that is no comment, and with `across_lines` no end of a line.
    #[inline(always)]
    fn peek(&mut self, across_lines: bool) -> Result<f64> {
        match self.stream.in_hand().first() {
            Some(&token) if !token.is_nan() => Ok(token),
            _ => self.peek_slowly(across_lines),
        }
    }

    fn peek_slowly(&mut self, across_lines: bool) -> Result<f64> {
        self.stream.start_gap();
        loop {
            let token = self.stream.peek()?;
            if across_lines && token.to_bits() == LINE_END {
                self.line += 1;
                self.stream.advance(1);
            } else if (self.stream.text_at(token))
                .is_some_and(|text| self.syntax.comments.iter().any(|&mark| mark == text[0]))
            {
                self.skip_comment(token)?;
            } else {
                return Ok(token);
            }
        }
    }

    #[inline(never)]
    fn skip_comment(&mut self, token: f64) -> Result<()> {
        if let (Some(keyword), Some(text)) = (self.syntax.keyword, self.stream.text_at(token)) {
            let line = &text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())];
            if let Some((_, note)) = String::from_utf8_lossy(line).split_once(keyword) {
                self.note = Some(note.trim().into());
            }
        }
        while !matches!(self.stream.peek()?.to_bits(), LINE_END | FILE_END) {
            self.stream.advance(1);
        }
        Ok(())
    }

    /// Skips blank lines and comments. False at the end of the file.
    #[inline(always)]
    pub(crate) fn next_line(&mut self) -> Result<bool> {
        Ok(self.peek(true)?.to_bits() != FILE_END)
    }

    /// Whether the line holds nothing more.
    #[inline(always)]
    pub(crate) fn is_line_over(&mut self) -> Result<bool> {
        Ok(matches!(self.peek(false)?.to_bits(), LINE_END | FILE_END))
    }

    #[inline(always)]
    pub(crate) fn end_line(&mut self) -> Result<()> {
        match self.is_line_over()? {
            true => Ok(()),
            false => Err(self.unexpected("the end of the line")),
        }
    }

    /// Takes the next token if it is `word`, in any case.
    #[inline(always)]
    pub(crate) fn accept(&mut self, word: &str) -> Result<bool> {
        let token = self.peek(self.syntax.is_free)?;
        let is_next = (self.stream.text_at(token))
            .is_some_and(|text| first_word(text).eq_ignore_ascii_case(word.as_bytes()));
        self.stream.advance(usize::from(is_next));
        Ok(is_next)
    }

    /// Takes the next token on this line if it is a word.
    pub(crate) fn skip_word(&mut self) -> Result<()> {
        let is_word = word_offset(self.peek(false)?).is_some();
        self.stream.advance(usize::from(is_word));
        Ok(())
    }

    /// Takes the next token if it is a negative whole number, and returns its magnitude.
    #[inline]
    pub(crate) fn accept_negative(&mut self) -> Result<Option<usize>> {
        let token = self.peek(self.syntax.is_free)?;
        let is_next = token < 0.0 && token.fract() == 0.0;
        self.stream.advance(usize::from(is_next));
        Ok(is_next.then_some(-token as usize))
    }

    /// The constant that a comment has given under [`LINES`], or 0.
    pub(crate) fn constant(&self) -> Result<f64> {
        let note = self.note.as_deref().unwrap_or("0");
        match note.parse() {
            Ok(constant) => Ok(constant),
            Err(_) => refuse!("the comment `{CONSTANT}` must give a number, but has {note:.40}"),
        }
    }

    /// Takes the next token, whatever it is, and describes it.
    pub(crate) fn any(&mut self) -> Result<String> {
        let token = self.peek(self.syntax.is_free)?;
        if matches!(token.to_bits(), LINE_END | FILE_END) {
            return Err(self.unexpected("a name"));
        }
        let found = self.describe(token);
        self.stream.advance(1);
        Ok(found)
    }

    /// Takes a number for which `is_valid` holds. It must not hold for NaN.
    #[inline(always)]
    pub(crate) fn number(
        &mut self,
        what: impl Display,
        is_valid: impl Fn(f64) -> bool,
    ) -> Result<f64> {
        let token = self.peek(self.syntax.is_free)?;
        if !is_valid(token) {
            return Err(self.unexpected(what));
        }
        self.stream.advance(1);
        Ok(token)
    }

    /// Takes a whole number in `range`.
    #[inline(always)]
    pub(crate) fn index(&mut self, what: impl Display, range: Range<usize>) -> Result<usize> {
        let token = self.peek(self.syntax.is_free)?;
        let index = token as i64;
        if index as f64 != token || index < 0 || !range.contains(&(index as usize)) {
            return Err(self.not_in_range(&what, range));
        }
        self.stream.advance(1);
        Ok(index as usize)
    }

    #[cold]
    fn not_in_range(&mut self, what: &dyn Display, range: Range<usize>) -> Fault {
        match range.len() {
            0 => Fault::new(format_args!("{what} is needed here, but there are none")),
            1 => self.unexpected(format_args!("{what} ({})", range.start)),
            _ => self.unexpected(format_args!(
                "{what} ({} to {})",
                range.start,
                range.end - 1
            )),
        }
    }

    /// Appends `count` numbers, as [`Self::number`] would one by one.
    #[inline(always)]
    pub(crate) fn extend(
        &mut self,
        numbers: &mut Vec<f64>,
        mut count: usize,
        what: impl Display,
        is_valid: impl Fn(f64) -> bool,
    ) -> Result<()> {
        while count > 0 {
            numbers.push(self.number(&what, &is_valid)?);
            let rest = self.stream.in_hand();
            let run = rest.iter().take(count - 1).take_while(|&&n| is_valid(n));
            let len = run.count();
            numbers.extend_from_slice(&rest[..len]);
            self.stream.advance(len);
            count -= 1 + len;
        }
        Ok(())
    }

    /// Refuses a file that is too small for `count` more numbers.
    pub(crate) fn check_room(&self, count: usize, what: impl Display) -> Result<()> {
        if count as u64 > self.allowance.content() {
            refuse!(
                "{what} need {count} numbers, more than a file of {} bytes may hold; is it cut short?",
                self.allowance.size()
            );
        }
        Ok(())
    }

    /// The fault that the next token is not `expected`.
    #[cold]
    pub(crate) fn unexpected(&mut self, expected: impl Display) -> Fault {
        match self.stream.peek() {
            Ok(token) => {
                let found = self.describe(token);
                Fault::new(format_args!("expected {expected}, but found {found}"))
            }
            Err(fault) => fault,
        }
    }

    fn describe(&self, token: f64) -> String {
        let Some(word) = self.stream.text_at(token).map(first_word) else {
            return match token.to_bits() {
                LINE_END => "the end of the line".into(),
                FILE_END => "the end of the file".into(),
                _ if token.fract() == 0.0 && token.abs() < crate::limits::MAX_EXACT => {
                    token.to_string()
                }
                _ => format!("{token:?}"),
            };
        };
        let remark = match fast_float2::parse::<f64, _>(word) {
            Ok(number) if !number.is_nan() => ", which is beyond the range of 64-bit floats",
            _ => "",
        };
        let shown = String::from_utf8_lossy(&word[..word.len().min(40)]);
        format!("{shown:?}{remark}")
    }
}
