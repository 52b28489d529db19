//! A first, smooth guess for the holes: the pull and push of Gortler, Grzeszczuk, Szeliski and
//! Cohen (1996).

use super::Frame;

/// Overwrites the holes of a framed plane with whole levels.
pub(super) fn fill_holes(levels: &mut [f32], frame: &Frame) {
    if frame.has_holes {
        let levels = frame.inside_mut(levels);
        fill(levels, frame.inside(&frame.known), frame.columns);
        levels
            .iter_mut()
            .for_each(|level| *level = level.round_ties_even());
    }
}

/// Fills the holes from a picture of half the size, whose own holes are filled in the same way.
pub(super) fn fill(values: &mut [f32], known: &[u8], columns: usize) {
    if !known.contains(&0) || known.iter().all(|&known| known == 0) {
        return;
    }
    let (half_rows, half_columns) = ((values.len() / columns).div_ceil(2), columns.div_ceil(2));
    let (mut half, mut counts) = (
        vec![0.0; half_rows * half_columns],
        vec![0; half_rows * half_columns],
    );
    for (row, (values, known)) in values
        .chunks(columns)
        .zip(known.chunks(columns))
        .enumerate()
    {
        for (column, (value, &known)) in values.iter().zip(known).enumerate() {
            let cell = row / 2 * half_columns + column / 2;
            half[cell] += if known > 0 { *value } else { 0.0 };
            counts[cell] += u8::from(known > 0);
        }
    }
    half.iter_mut()
        .zip(&counts)
        .for_each(|(sum, &count)| *sum /= f32::from(count.max(1)));
    fill(&mut half, &counts, half_columns);

    // The cell that holds a pixel, and the next nearest, with their shares.
    let around = |at: usize, len: usize| {
        let other = if at.is_multiple_of(2) {
            (at / 2).saturating_sub(1)
        } else {
            (at / 2 + 1).min(len - 1)
        };
        [(at / 2, 0.75), (other, 0.25)]
    };
    for (pixel, value) in values
        .iter_mut()
        .enumerate()
        .filter(|&(pixel, _)| known[pixel] == 0)
    {
        let along = |row: usize| {
            let cells = around(pixel % columns, half_columns).into_iter();
            cells
                .map(|(column, share)| share * half[row * half_columns + column])
                .sum::<f32>()
        };
        *value = around(pixel / columns, half_rows)
            .into_iter()
            .map(|(row, share)| share * along(row))
            .sum();
    }
}
