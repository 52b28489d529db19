//! Telling when 0 in a label image is a stroke, and so cannot stand for the unmarked pixels.

/// The index of the class that the others, and 0, seem to be drawn on.
///
/// It has most of the pixels, and it is the only class that an unmarked pixel touches. Taken as
/// marks, it would leave no boundary to find. A trimap differs: its unmarked band touches both sides.
pub(super) fn rival_canvas(shape: &[usize], marks: &[u8], counts: &[usize]) -> Option<usize> {
    let largest = counts.iter().position(|&count| count > marks.len() / 2)?;
    let (mut touches_largest, mut stride) = (false, 1);
    for &len in shape.iter().rev() {
        for run in marks.chunks(stride * len) {
            let pairs = run.iter().zip(&run[stride..]);
            for (a, b) in pairs.filter(|&(&a, &b)| (a == 0) != (b == 0)) {
                if usize::from(a | b) != largest + 1 {
                    return None;
                }
                touches_largest = true;
            }
        }
        stride *= len;
    }
    (touches_largest && counts.len() > 1).then_some(largest)
}
