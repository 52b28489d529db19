//! The content of a file as a stream: decompressed, within its limit, and in UTF-8 if it has a
//! byte-order mark.

use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use mrf_core::memory;

use crate::Format;
use crate::compression::Compression;
use crate::error::{Result, refuse};
use crate::limits::{Allowance, too_expanded};

/// Bytes that are read before the format is chosen.
const HEAD: usize = 64 << 10;

pub(crate) struct Input<'a> {
    /// The beginning of the content.
    pub(crate) head: Vec<u8>,
    /// What follows, unless the head is all.
    pub(crate) rest: Option<Box<dyn Read + Send + 'a>>,
    pub(crate) allowance: Allowance,
    /// The file itself, if it is neither compressed nor a pipe.
    stored: Option<File>,
}

pub(crate) trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

impl<'a> Input<'a> {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let stored = metadata.is_file().then(|| file.try_clone()).transpose()?;
        Self::new(file, metadata.is_file().then_some(metadata.len()), stored)
    }

    pub(crate) fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        Self::new(bytes, Some(bytes.len() as u64), None)
    }

    fn new(
        mut file: impl Read + Send + 'a,
        size: Option<u64>,
        stored: Option<File>,
    ) -> Result<Self> {
        let mut signature = Vec::new();
        file.by_ref().take(8).read_to_end(&mut signature)?;
        let compression = Compression::of_signature(&signature);
        let allowance = Allowance::new(size, compression.is_some());
        let file = Cursor::new(signature).chain(file);
        let content: Box<dyn Read + Send> = match compression {
            Some(compression) => Box::new(Expanding {
                decoder: compression.decoder(BufReader::with_capacity(HEAD, file))?,
                expanded: 0,
                limit: allowance.content(),
            }),
            None => Box::new(file.take(allowance.content())),
        };
        let mut content = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(content);
        let mut head = Vec::with_capacity(allowance.content().min(HEAD as u64) as usize);
        content.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
        let rest = (head.len() == HEAD).then(|| Box::new(content) as _);
        Ok(Self {
            head,
            rest,
            allowance,
            stored: stored.filter(|_| compression.is_none()),
        })
    }

    /// All of a file in the binary `format`. Its signature is checked before more is read.
    pub(crate) fn into_binary(self, format: Format) -> Result<(Vec<u8>, Allowance)> {
        match Format::of_signature(&self.head) {
            Some(found) if found == format => {}
            Some(found) => refuse!("the content is in the format {found}, not {format}"),
            None if self.head.is_empty() => refuse!("the file is empty"),
            None => refuse!("the file does not begin with the signature of the format {format}"),
        }
        let allowance = self.allowance;
        let mut bytes = memory::with_capacity(allowance.size() as usize)?;
        self.into_reader().read_to_end(&mut bytes)?;
        Ok((bytes, allowance))
    }

    /// A file in the binary `format`, which is held in memory only if it cannot be read in place.
    pub(crate) fn into_seekable(mut self, format: Format) -> Result<Box<dyn Seekable>> {
        Ok(match self.stored.take() {
            Some(file) if Format::of_signature(&self.head) == Some(format) => {
                Box::new(BufReader::new(file))
            }
            _ => Box::new(Cursor::new(self.into_binary(format)?.0)),
        })
    }

    pub(crate) fn into_reader(self) -> impl Read + Send + 'a {
        Cursor::new(self.head).chain(self.rest.unwrap_or_else(|| Box::new(io::empty())))
    }
}

/// A decoder that stops at a limit, and tells damage from the system's errors.
struct Expanding<'a> {
    decoder: Box<dyn Read + Send + 'a>,
    expanded: u64,
    limit: u64,
}

impl Read for Expanding<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let invalid = |cause| io::Error::new(ErrorKind::InvalidData, cause);
        let len = self
            .decoder
            .read(buffer)
            .map_err(|error| match error.raw_os_error() {
                Some(_) => error,
                None => invalid(format!(
                    "the compressed data is damaged or cut short ({error})"
                )),
            })?;
        self.expanded += len as u64;
        if self.expanded > self.limit {
            return Err(invalid(too_expanded(self.limit)));
        }
        Ok(len)
    }
}
