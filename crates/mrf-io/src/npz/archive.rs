//! Named arrays, out of and into a zip archive.

use std::collections::BTreeMap;
use std::io::{Cursor, SeekFrom, Write};

use bytemuck::{Pod, cast_slice};
use mrf_core::{CostRange, CostSlice, Costs, memory};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::error::{Fault, Result, refuse};
use crate::input::Seekable;
use crate::limits::Allowance;
use crate::npy::{self, Array};

impl From<ZipError> for Fault {
    fn from(error: ZipError) -> Self {
        Self::new(format_args!(
            "the archive is damaged or cut short ({error})"
        ))
    }
}

/// The arrays of a file. Each is read when it is taken.
pub(super) struct Arrays<'a> {
    archive: ZipArchive<&'a mut dyn Seekable>,
    /// The entries that were not taken yet.
    left: BTreeMap<String, usize>,
    pub(super) allowance: Allowance,
}

impl<'a> Arrays<'a> {
    pub(super) fn open(file: &'a mut dyn Seekable, allowance: Allowance) -> Result<Self> {
        /// Deflate expands no further.
        const MAX_RATIO: u64 = 1032;
        let size = file.seek(SeekFrom::End(0))?;
        let mut archive = ZipArchive::new(file)?;
        let (mut left, mut total) = (BTreeMap::new(), 0u64);
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index)?;
            let name = String::from_utf8_lossy(entry.name_raw());
            left.insert(name.strip_suffix(".npy").unwrap_or(&name).into(), index);
            total = total.saturating_add(entry.size());
        }
        if total / MAX_RATIO > size {
            refuse!("the archive is damaged: it claims {total} bytes, more than it can hold");
        }
        allowance.check_expansion(total)?;
        Ok(Self {
            archive,
            left,
            allowance,
        })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.left.keys().map(String::as_str)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.left.contains_key(name)
    }

    /// `convert` of the array `name`, if there is one. A fault names the array.
    pub(super) fn take_as<T>(
        &mut self,
        name: &str,
        convert: impl FnOnce(Array) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(index) = self.left.remove(name) else {
            return Ok(None);
        };
        let mut entry = self.archive.by_index(index)?;
        let size = entry.size();
        let array = Array::read(&mut entry, size).and_then(convert);
        array.map(Some).map_err(|fault| fault.within(name))
    }

    pub(super) fn take(&mut self, name: &str) -> Result<Option<Array>> {
        self.take_as(name, Ok)
    }

    /// A list of whole numbers, or rows of `width` of them.
    pub(super) fn indices(&mut self, name: &str, width: Option<usize>) -> Result<Option<Vec<u32>>> {
        self.list(name, width, Array::indices)
    }

    pub(super) fn numbers(&mut self, name: &str) -> Result<Option<Vec<f64>>> {
        self.list(name, None, |array| array.try_map(Ok))
    }

    fn list<T>(
        &mut self,
        name: &str,
        width: Option<usize>,
        convert: fn(&Array) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut allowance = self.allowance;
        self.take_as(name, |array| {
            check_rows(&array, width)?;
            // Compressed bytes would otherwise widen into many times the limit on content.
            allowance.spend(array.len(), "its list")?;
            convert(&array)
        })
    }

    /// An array of exactly `N` numbers.
    pub(super) fn fixed<const N: usize>(&mut self, name: &str) -> Result<Option<[f64; N]>> {
        self.take_as(name, |array| {
            let shape = &array.shape;
            let numbers = (array.len() == N).then(|| array.try_map(Ok));
            match numbers.transpose()?.and_then(|list| list.try_into().ok()) {
                Some(numbers) => Ok(numbers),
                None => refuse!("the shape is {shape:?}, but the size must be {N}"),
            }
        })
    }
}

/// An empty list passes for rows of any width, since that is what NumPy makes of `[]`.
pub(super) fn check_rows(array: &Array, width: Option<usize>) -> Result<()> {
    match (&array.shape[..], width) {
        ([0], _) | ([_], None) => Ok(()),
        (&[_, found], Some(width)) if found == width => Ok(()),
        (shape, Some(width)) => refuse!("the shape is {shape:?}, but must be [any, {width}]"),
        (shape, None) => refuse!("the shape is {shape:?}, but must have one axis"),
    }
}

/// An uncompressed archive in memory.
pub(super) struct Writer(ZipWriter<Cursor<Vec<u8>>>);

/// Passes on costs, a part at a time.
pub(super) type Sink<'a> = dyn FnMut(&[f64]) + 'a;

impl Writer {
    pub(super) fn new(capacity: usize) -> Result<Self> {
        let bytes = memory::with_capacity(capacity)?;
        Ok(Self(ZipWriter::new(Cursor::new(bytes))))
    }

    fn begin(&mut self, name: &str, dtype: &str, shape: &[usize]) -> Result<()> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .large_file(shape.iter().product::<usize>() >= 1 << 28);
        self.0.start_file(format!("{name}.npy"), options)?;
        Ok(npy::write_header(&mut self.0, dtype, shape)?)
    }

    /// `values` must be of the NumPy type `dtype`.
    pub(super) fn raw(
        &mut self,
        name: &str,
        dtype: &str,
        shape: &[usize],
        values: &[impl Pod],
    ) -> Result<()> {
        self.begin(name, dtype, shape)?;
        Ok(self.0.write_all(cast_slice(values))?)
    }

    pub(super) fn indices(&mut self, name: &str, values: &[u32]) -> Result<()> {
        self.raw(name, "u4", &[values.len()], values)
    }

    pub(super) fn numbers(&mut self, name: &str, values: &[f64]) -> Result<()> {
        self.raw(name, "f8", &[values.len()], values)
    }

    pub(super) fn scalar(&mut self, name: &str, value: f64) -> Result<()> {
        self.raw(name, "f8", &[], &[value])
    }

    pub(super) fn costs(&mut self, name: &str, shape: &[usize], costs: &Costs) -> Result<()> {
        self.produce(name, shape, Dtype::of(costs), |sink| {
            pour(costs, 0..costs.len(), sink)
        })
    }

    /// Writes the costs that `produce` gives to its sink, all of which `dtype` must hold.
    pub(super) fn produce(
        &mut self,
        name: &str,
        shape: &[usize],
        dtype: Dtype,
        produce: impl FnOnce(&mut Sink<'_>),
    ) -> Result<()> {
        macro_rules! convert {
            ($dtype:literal, $convert:expr) => {{
                self.begin(name, $dtype, shape)?;
                let (mut block, mut outcome) = (Vec::new(), Ok(()));
                produce(&mut |costs| {
                    block.extend(costs.iter().map($convert));
                    if block.len() >= 1 << 14 && outcome.is_ok() {
                        outcome = self.0.write_all(cast_slice(&block));
                        block.clear();
                    }
                });
                outcome.and_then(|()| self.0.write_all(cast_slice(&block)))?
            }};
        }
        // Adding 1.5 · 2^52 leaves an integer in the low bits. Unlike `as`, this vectorises.
        let low_bits = |cost: f64| (cost + (3u64 << 51) as f64).to_bits();
        match dtype {
            Dtype::I16 => convert!("i2", |&cost| low_bits(cost) as i16),
            Dtype::I32 => convert!("i4", |&cost| low_bits(cost) as i32),
            Dtype::F32 => convert!("f4", |&cost| cost as f32),
            Dtype::F64 => convert!("f8", |&cost| cost),
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Vec<u8>> {
        Ok(self.0.finish()?.into_inner())
    }
}

#[derive(Clone, Copy)]
pub(super) enum Dtype {
    I16,
    I32,
    F32,
    F64,
}

impl Dtype {
    pub(super) fn of(costs: &Costs) -> Self {
        match (Self::of_range(costs.range()), costs.as_slice()) {
            (Self::F64, CostSlice::F32(_)) => Self::F32,
            (dtype, _) => dtype,
        }
    }

    pub(super) fn of_range(range: CostRange) -> Self {
        let below = |bits: u32| range.integer && range.magnitude() < f64::from(1u32 << bits);
        match range.forbids {
            false if below(15) => Self::I16,
            false if below(31) => Self::I32,
            true if below(24) => Self::F32,
            _ => Self::F64,
        }
    }
}

/// Gives `span` of `costs` to `sink`.
pub(super) fn pour(costs: &Costs, span: std::ops::Range<usize>, sink: &mut Sink<'_>) {
    let mut scratch = [0.0; 256];
    for start in span.clone().step_by(scratch.len()) {
        let len = scratch.len().min(span.end - start);
        sink(costs.view(start, &mut scratch[..len]));
    }
}
