//! Random models on grids.

use ndarray::{ArrayD, Dimension, IxDyn};

use super::sample::times;
use super::{Draw, Pair, Sample};
use crate::{Model, stencil};

pub(super) fn draw(
    variables: usize,
    label_count: usize,
    submodular: bool,
    draw: &mut Draw,
) -> Sample {
    let shape = draw_shape(variables, draw);
    let periodic: Vec<usize> = (0..shape.len()).filter(|_| draw.chance(0.15)).collect();
    let masked_share = draw.pick(&[0.0, 0.0, 0.0, 0.2]);
    let mask = ArrayD::from_shape_simple_fn(IxDyn(&shape), || !draw.chance(masked_share));
    let inside: Vec<bool> = mask.iter().copied().collect();

    // Cells without a data term are what makes flow travel far.
    let silent_share = draw.pick(&[0.0, 0.0, 0.5, 0.98]);
    let unary: Vec<Vec<f64>> = inside
        .iter()
        .map(|&inside| match inside && !draw.chance(silent_share) {
            true => (0..label_count).map(|_| draw.signed_cost()).collect(),
            false => vec![0.0; label_count],
        })
        .collect();
    let given = unary
        .iter()
        .zip(&inside)
        .flat_map(|(costs, &inside)| costs.iter().map(move |&cost| or_nan(inside, cost)));
    let unary_array = array([shape.as_slice(), &[label_count]].concat(), given.collect());

    let (kind, shared) = draw.shared_kind(label_count, submodular);
    let (has_tables, are_multiples) = (draw.chance(0.2), draw.chance(0.3));
    let (mut pairs, mut arrays) = (Vec::new(), Vec::new());
    for offset in draw_offsets(shape.len(), draw) {
        let uniform = (!has_tables && draw.chance(0.2)).then(|| draw.weight(submodular));
        let (mut array_shape, ends) = list_pairs(&shape, &periodic, &offset);
        let mut values = Vec::new();
        for ends in ends {
            let weight = uniform.unwrap_or_else(|| draw.weight(submodular));
            let table = if has_tables && !are_multiples {
                draw.table([label_count; 2], submodular, Draw::signed_cost)
            } else {
                times(weight, &shared)
            };
            let is_edge = inside[ends[0]] && inside[ends[1]];
            let given = if has_tables {
                table.as_slice()
            } else {
                &[weight]
            };
            values.extend(given.iter().map(|&value| or_nan(is_edge, value)));
            pairs.extend(is_edge.then_some(Pair { ends, table }));
        }
        array_shape.extend(if has_tables {
            vec![label_count; 2]
        } else {
            Vec::new()
        });
        arrays.push((offset, uniform, array(array_shape, values)));
    }

    let mut builder = Model::grid(&unary_array, kind).periodic(&periodic);
    if masked_share > 0.0 {
        builder = builder.mask(&mask);
    }
    for (offset, uniform, array) in &arrays {
        builder = match uniform {
            Some(weight) => builder.stencil([offset], *weight),
            None if has_tables => builder.offset_tables(offset, array),
            None => builder.offset_weights(offset, array),
        };
    }
    Sample::pairwise(builder.build().expect("the terms are valid"), unary, pairs)
}

/// What is masked must be ignored, so it is given as NaN.
fn or_nan(inside: bool, value: f64) -> f64 {
    if inside { value } else { f64::NAN }
}

fn array(shape: Vec<usize>, values: Vec<f64>) -> ArrayD<f64> {
    ArrayD::from_shape_vec(shape, values).expect("there is a value for each index")
}

fn draw_shape(variables: usize, draw: &mut Draw) -> Vec<usize> {
    let mut shape = Vec::new();
    let mut rest = variables;
    for axes_left in (2..=draw.pick(&[1, 2, 2, 2, 3, 3, 4])).rev() {
        let even = (rest as f64).powf(1.0 / f64::from(axes_left));
        let len = draw.among(1..=((2.0 * even) as usize).clamp(1, rest.max(1)));
        shape.push(len);
        rest /= len;
    }
    shape.push(rest);
    shape
}

fn draw_offsets(dimensions: usize, draw: &mut Draw) -> Vec<Vec<isize>> {
    let mut offsets = match draw.among(0..=3) {
        0 if dimensions < 4 => stencil::touching(dimensions),
        1 => (0..draw.among(1..=4))
            .map(|_| {
                let mut offset: Vec<isize> = (0..dimensions)
                    .map(|_| draw.pick(&[-2, -1, 0, 0, 1, 2]))
                    .collect();
                offset[draw.among(0..=dimensions - 1)] = draw.pick(&[-3, -1, 1, 2]);
                offset
            })
            .collect(),
        _ => stencil::axes(dimensions),
    };
    if draw.chance(0.25) {
        let opposites: Vec<Vec<isize>> = offsets
            .iter()
            .map(|offset| offset.iter().map(|step| -step).collect())
            .collect();
        offsets.extend(opposites);
    }
    offsets
}

/// The shape of an array over the pairs, and the pairs in its order.
fn list_pairs(
    shape: &[usize],
    periodic: &[usize],
    offset: &[isize],
) -> (Vec<usize>, Vec<[usize; 2]>) {
    let mut pairs = Vec::new();
    for (first, position) in ndarray::indices(shape).into_iter().enumerate() {
        let second = position
            .slice()
            .iter()
            .enumerate()
            .try_fold(0, |index, (axis, &at)| {
                let (len, to) = (shape[axis] as isize, at as isize + offset[axis]);
                (periodic.contains(&axis) || (0..len).contains(&to))
                    .then(|| index * len + to.rem_euclid(len))
            });
        pairs.extend(second.map(|second| [first, second as usize]));
    }
    let shortened = |axis: usize| match periodic.contains(&axis) {
        true => shape[axis],
        false => shape[axis].saturating_sub(offset[axis].unsigned_abs()),
    };
    ((0..shape.len()).map(shortened).collect(), pairs)
}
