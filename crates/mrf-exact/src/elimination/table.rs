//! Tables over a few variables, and adding one to a larger one.
//!
//! Variables go by their rank in the order of elimination. A scope is increasing, and its last
//! variable varies fastest, so all tables agree on the order of their axes.

pub(super) struct Table {
    pub(super) scope: Vec<usize>,
    pub(super) costs: Vec<f64>,
}

/// Adds `part`, a table over some of `scope`, to `sum`, a table over all of it.
#[inline(always)]
pub(super) fn add_broadcast(
    (sum, scope): (&mut [f64], &[usize]),
    (part, part_scope): (&[f64], &[usize]),
    counts: &[usize],
    axes: &mut Vec<Axis>,
) {
    // Fastest first. Neighbouring axes merge where `part` has both or neither.
    axes.clear();
    let (mut own, mut stride) = (part_scope.iter().rev().peekable(), 1);
    for &variable in scope.iter().rev() {
        let (is_own, len) = (own.next_if_eq(&&variable).is_some(), counts[variable]);
        match axes.last_mut() {
            Some(last) if (last.stride > 0) == is_own => last.len *= len,
            _ => axes.push(Axis {
                len,
                stride: if is_own { stride } else { 0 },
                position: 0,
            }),
        }
        stride *= if is_own { len } else { 1 };
    }
    let Some((inner, outer)) = axes.split_first_mut() else {
        return sum[0] += part[0];
    };
    let mut start = 0;
    for run in sum.chunks_exact_mut(inner.len) {
        if inner.stride == 0 {
            run.iter_mut().for_each(|sum| *sum += part[start]);
        } else {
            run.iter_mut()
                .zip(&part[start..])
                .for_each(|(sum, cost)| *sum += cost);
        }
        for axis in outer.iter_mut() {
            (axis.position, start) = (axis.position + 1, start + axis.stride);
            if axis.position < axis.len {
                break;
            }
            (axis.position, start) = (0, start - axis.len * axis.stride);
        }
    }
}

pub(super) struct Axis {
    len: usize,
    /// In the smaller table; 0 if that lacks the axis.
    stride: usize,
    position: usize,
}
