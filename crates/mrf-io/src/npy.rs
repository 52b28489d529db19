//! NumPy's `.npy` arrays, of any real type, byte order and memory order.

use std::io::{self, Read, Write};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use mrf_core::ndarray::{ArrayViewD, IxDyn, ShapeBuilder};
use mrf_core::{CostArray, memory};

use crate::error::{Fault, Result, refuse};
use crate::limits::{MAX_EXACT, table_size};

pub(crate) const SIGNATURE: &[u8] = b"\x93NUMPY";
/// As in NumPy.
const MAX_AXES: usize = 64;
const MAX_HEADER: usize = 1 << 16;

pub(crate) struct Array {
    pub(crate) shape: Vec<usize>,
    is_fortran: bool,
    /// `b'u'`, `b'i'` or `b'f'`, and the bytes of a value. Halves are widened on reading.
    dtype: (u8, usize),
    /// The values in native byte order, aligned for any type.
    data: Vec<u64>,
}

/// Evaluates an expression with a view of an [`Array`] in its own type.
macro_rules! with_view {
    ($array:expr, $view:ident => $body:expr) => {
        with_view!($array, $view => $body; (b'u', 1) u8, (b'u', 2) u16, (b'u', 4) u32, (b'u', 8) u64,
            (b'i', 1) i8, (b'i', 2) i16, (b'i', 4) i32, (b'i', 8) i64, (b'f', 4) f32, (_, _) f64)
    };
    ($array:expr, $view:ident => $body:expr; $($dtype:tt $value:ty),*) => {
        match $array.dtype {
            $($dtype => {
                let $view = $array.view::<$value>();
                $body
            })*
        }
    };
}

impl Array {
    /// Reads an array from a source of at most `limit` bytes.
    pub(crate) fn read(source: &mut dyn Read, limit: u64) -> Result<Self> {
        let header = read_header(source)?;
        let (Some(descr), Some(order), Some(shape)) = (
            field(&header, "descr"),
            field(&header, "fortran_order"),
            field(&header, "shape").and_then(parse_shape),
        ) else {
            refuse!("the array's header is damaged");
        };
        let descr = descr.split(['\'', '"']).nth(1).unwrap_or(descr);
        let (is_swapped, dtype) = match *descr.as_bytes() {
            [_, b'b', b'1'] => (false, (b'u', 1)),
            [
                order,
                kind @ (b'u' | b'i' | b'f'),
                size @ (b'2' | b'4' | b'8'),
            ]
            | [order, kind @ (b'u' | b'i'), size @ b'1'] => {
                let foreign = if cfg!(target_endian = "little") {
                    b'>'
                } else {
                    b'<'
                };
                (order == foreign, (kind, usize::from(size - b'0')))
            }
            _ => refuse!(
                "the array has the type {descr:.20}, but must hold booleans, integers, \
                 or floats of at most 64 bits"
            ),
        };
        // An empty array's other axes must be small too: loops run over them.
        let room = table_size(shape.iter().map(|&len| len.max(1))).saturating_mul(dtype.1);
        let bytes = if shape.contains(&0) { 0 } else { room };
        if bytes as u64 > limit || room > isize::MAX as usize / 8 {
            refuse!("an array of shape {shape:?} needs more data than there is");
        }

        let mut data = memory::zeros::<u64>(bytes.div_ceil(8))?;
        let raw = &mut cast_slice_mut::<_, u8>(&mut data)[..bytes];
        source.read_exact(raw).map_err(cut_short)?;
        // Reading to the end also makes an archive verify its checksum.
        if source.read(&mut [0]).map_err(cut_short)? > 0 {
            refuse!("there is more data than an array of shape {shape:?} holds");
        }
        if is_swapped {
            raw.chunks_exact_mut(dtype.1).for_each(<[u8]>::reverse);
        }
        let mut array = Self {
            shape,
            is_fortran: order.starts_with("True"),
            dtype,
            data,
        };
        if dtype == (b'f', 2) {
            let mut singles = memory::zeros::<u64>(2 * array.data.len())?;
            let halves: &[half::f16] = cast_slice(&array.data);
            half::slice::HalfFloatSliceExt::convert_to_f32_slice(
                halves,
                cast_slice_mut(&mut singles),
            );
            (array.dtype, array.data) = ((b'f', 4), singles);
        }
        Ok(array)
    }

    fn view<T: Pod>(&self) -> ArrayViewD<'_, T> {
        let values = &cast_slice(&self.data)[..self.len()];
        ArrayViewD::from_shape(IxDyn(&self.shape).set_f(self.is_fortran), values)
            .expect("reading checked the shape")
    }

    pub(crate) fn costs(&self) -> CostArray<'_> {
        with_view!(self, view => view.into())
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The value of an array without axes.
    pub(crate) fn scalar(&self) -> Result<Option<f64>> {
        let values = self.shape.is_empty().then(|| self.try_map(Ok));
        Ok(values.transpose()?.map(|values| values[0]))
    }

    /// `convert` of each value, in C order.
    pub(crate) fn try_map<T>(&self, convert: impl Fn(f64) -> Result<T>) -> Result<Vec<T>> {
        let mut values = memory::with_capacity(self.len())?;
        self.try_for_each(&mut |number| {
            values.push(convert(number)?);
            Ok(())
        })?;
        Ok(values)
    }

    /// Not generic, so that it is compiled once for each type of array.
    fn try_for_each(&self, visit: &mut dyn FnMut(f64) -> Result<()>) -> Result<()> {
        with_view!(self, view => for &value in &view {
            #[allow(clippy::unnecessary_cast, reason = "one of the types is f64")]
            let number = value as f64;
            if self.dtype.0 != b'f' && number.abs() >= MAX_EXACT && number as i128 != value as i128 {
                refuse!("{value} is not exact as a 64-bit float (+inf forbids a choice)");
            }
            visit(number)?;
        });
        Ok(())
    }

    /// The values in C order, which must be whole numbers from 0 to 2^32 - 1.
    pub(crate) fn indices(&self) -> Result<Vec<u32>> {
        self.try_map(|value| match f64::from(value as u32) == value {
            true => Ok(value as u32),
            false => refuse!(
                "expected whole numbers from 0 to {}, but found {value}",
                u32::MAX
            ),
        })
    }
}

fn cut_short(error: io::Error) -> Fault {
    match error.raw_os_error() {
        Some(_) => error.into(),
        None => Fault::new(format_args!("the array is damaged or cut short ({error})")),
    }
}

fn read_header(source: &mut dyn Read) -> Result<String> {
    let mut start = [0; 8];
    source.read_exact(&mut start).map_err(cut_short)?;
    let width = match start.strip_prefix(SIGNATURE) {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        _ => refuse!("this is not a NumPy array of format version 1 to 3"),
    };
    let mut len = [0; 4];
    source.read_exact(&mut len[..width]).map_err(cut_short)?;
    let mut header = match u32::from_le_bytes(len) as usize {
        len @ ..=MAX_HEADER => vec![0; len],
        len => refuse!("the array's header has {len} bytes, beyond the limit of {MAX_HEADER}"),
    };
    source.read_exact(&mut header).map_err(cut_short)?;
    Ok(String::from_utf8_lossy(&header).into())
}

/// The text from the value of `key` on, in the header's Python dictionary.
fn field<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    Some(header.split_once(key)?.1.split_once(':')?.1.trim_start())
}

fn parse_shape(text: &str) -> Option<Vec<usize>> {
    let axes = text.strip_prefix('(')?.split_once(')')?.0.split(',');
    // Python 2 wrote long integers with an L.
    let axes = axes.map(|len| len.trim().trim_end_matches('L'));
    let shape = axes
        .filter(|len| !len.is_empty())
        .map(|len| len.parse().ok());
    (shape.collect::<Option<Vec<_>>>()).filter(|shape| shape.len() <= MAX_AXES)
}

/// Begins an array in C order. Its values, of `dtype` such as `i4`, follow in native byte order.
pub(crate) fn write_header(output: &mut dyn Write, dtype: &str, shape: &[usize]) -> io::Result<()> {
    let order = if cfg!(target_endian = "little") {
        '<'
    } else {
        '>'
    };
    let axes: String = shape.iter().map(|len| format!("{len},")).collect();
    let header =
        format!("{{'descr': '{order}{dtype}', 'fortran_order': False, 'shape': ({axes})}}");
    // The values begin at a multiple of 64.
    let len = (header.len() + 11).next_multiple_of(64) - 10;
    let text = format!("{header:0$}\n", len - 1);
    output.write_all(
        &[
            SIGNATURE,
            &[1, 0],
            &(len as u16).to_le_bytes(),
            text.as_bytes(),
        ]
        .concat(),
    )
}
