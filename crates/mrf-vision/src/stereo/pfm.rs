//! Portable float maps of one channel, in which Middlebury keeps disparities.
//!
//! The header is `Pf`, the width, the height, and a number whose sign is the byte order. The rows
//! follow from the bottom up.

use ndarray::{Array2, ArrayView2};

use crate::ReadFault;

/// The bytes of a little-endian file.
pub fn encode_pfm(values: ArrayView2<'_, f32>) -> Vec<u8> {
    let mut bytes = format!("Pf\n{} {}\n-1.0\n", values.ncols(), values.nrows()).into_bytes();
    bytes.reserve(4 * values.len());
    for row in values.outer_iter().rev() {
        row.iter()
            .for_each(|value| bytes.extend(value.to_le_bytes()));
    }
    bytes
}

/// The values of a file, from the top row down. Infinities and NaN are kept.
pub fn decode_pfm(bytes: &[u8]) -> Result<Array2<f32>, ReadFault> {
    let mut rest = bytes;
    let mut word = || {
        let text = rest.trim_ascii_start();
        let (word, after) = text.split_at(text.iter().position(u8::is_ascii_whitespace)?);
        rest = &after[1..];
        str::from_utf8(word).ok()
    };
    if word() != Some("Pf") {
        return Err(ReadFault::Unsupported(
            "it is not a PFM file of one channel".into(),
        ));
    }
    let mut header = || -> Option<(usize, usize, f32)> {
        Some((
            word()?.parse().ok()?,
            word()?.parse().ok()?,
            word()?.parse().ok()?,
        ))
    };
    let damaged = |reason: &str| ReadFault::Damaged(reason.into());
    let (columns, rows, order) = header()
        .filter(|&(columns, rows, _)| columns > 0 && rows > 0)
        .ok_or_else(|| damaged("its header gives no size and byte order"))?;
    let size = rows.saturating_mul(columns).saturating_mul(4);
    let (extra, values) = rest.split_at(rest.len().checked_sub(size).ok_or(ReadFault::Truncated)?);
    // What is left of a line end of two characters.
    if !matches!(extra, [] | [b'\n']) {
        return Err(damaged("it has more values than its header says"));
    }
    let values = values.as_chunks().0;
    let read = if order < 0.0 {
        f32::from_le_bytes
    } else {
        f32::from_be_bytes
    };
    Ok(Array2::from_shape_fn((rows, columns), |(row, column)| {
        read(values[(rows - 1 - row) * columns + column])
    }))
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn rows_run_upwards_in_either_byte_order() {
        let values = array![[1.0], [f32::INFINITY]];
        let little = b"Pf\n1 2\n-1.0\n\0\0\x80\x7f\0\0\x80\x3f";
        assert_eq!(encode_pfm(values.view()), little);
        assert_eq!(decode_pfm(little).unwrap(), values);
        assert_eq!(
            decode_pfm(b"Pf\r\n1 2\r\n1\r\n\x7f\x80\0\0\x3f\x80\0\0").unwrap(),
            values
        );
        for len in 0..little.len() {
            assert!(decode_pfm(&little[..len]).is_err());
        }
        assert!(decode_pfm(b"Pf\n99999999999 99999999999\n-1\n").is_err());
    }
}
