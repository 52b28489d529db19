//! Which class of a labelling is the object.

/// Of classes 1..=`classes`, the one that holds least of the image's border; of equals, the one
/// with the fewest pixels, and then the last. `labels` has the spatial shape `shape`, in C order.
///
/// ```
/// assert_eq!(mrf_vision::innermost_class(&[2, 2, 2, 2, 1, 1, 2, 2, 2], &[3, 3], 2), 1);
/// ```
pub fn innermost_class(labels: &[u8], shape: &[usize], classes: u8) -> u8 {
    let (slices, rows, columns) = match *shape {
        [slices, rows, columns] => (slices, rows, columns),
        [rows, columns] => (1, rows, columns),
        _ => (1, 1, labels.len()),
    };
    let (rows, mut on_border) = (rows.max(1), [0usize; 256]);
    for (index, line) in labels.chunks(columns.max(1)).enumerate() {
        let (slice, row) = (index / rows, index % rows);
        let on_face =
            row == 0 || row == rows - 1 || (slices > 1 && (slice == 0 || slice == slices - 1));
        let ends = [line[0], line[line.len() - 1]];
        for &label in if on_face { line } else { &ends } {
            on_border[usize::from(label)] += 1;
        }
    }
    let least = (1..=classes)
        .map(|class| on_border[usize::from(class)])
        .min();
    let tied: Vec<_> = (1..=classes)
        .rev()
        .filter(|&c| Some(on_border[usize::from(c)]) == least)
        .collect();
    match tied[..] {
        [only] => only,
        _ => tied
            .into_iter()
            .min_by_key(|c| labels.iter().filter(|l| *l == c).count())
            .unwrap_or(0),
    }
}
