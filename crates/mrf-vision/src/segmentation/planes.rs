//! A value for each label and cell. Each label's values lie together, so that loops over the cells
//! are SIMD however many labels there are.

use super::lanes::min;

/// Indexed by label, and then by cell.
pub(super) type Planes<T> = Vec<Vec<T>>;

/// Lowers the costs at each place alike, until the least is 0.
#[inline(always)]
pub(super) fn subtract_least(planes: &mut [impl AsMut<[f32]>], least: &mut [f32]) {
    least.fill(f32::MAX);
    for plane in planes.iter_mut() {
        for (least, cost) in least.iter_mut().zip(plane.as_mut()) {
            *least = min(*least, *cost);
        }
    }
    for plane in planes {
        for (cost, least) in plane.as_mut().iter_mut().zip(&*least) {
            *cost -= least;
        }
    }
}

/// For each cell, the value of its own label.
#[inline(always)]
pub(super) fn own_values<T: Copy>(planes: &Planes<T>, labels: &[u8]) -> Vec<T> {
    let mut values = planes[0].clone();
    for (label, plane) in (0..u8::MAX).zip(planes).skip(1) {
        for ((out, &value), &own) in values.iter_mut().zip(plane).zip(labels) {
            *out = if own == label { value } else { *out };
        }
    }
    values
}

/// For each cell, the least value among the labels other than its own, or `most` if that is less.
#[inline(always)]
pub(super) fn least_of_others<T: Copy + Ord>(planes: &Planes<T>, labels: &[u8], most: T) -> Vec<T> {
    let mut least = vec![most; labels.len()];
    for (label, plane) in (0..u8::MAX).zip(planes) {
        for ((least, &value), &own) in least.iter_mut().zip(plane).zip(labels) {
            *least = (*least).min(if own == label { most } else { value });
        }
    }
    least
}

/// The weights of a label's cells, and 0 for the others.
pub(super) fn weights_of(label: usize, labels: &[u8], weights: &[f32]) -> Vec<f32> {
    let weight = |(&own, weight)| f32::from(usize::from(own) == label) * weight;
    labels.iter().zip(weights).map(weight).collect()
}
