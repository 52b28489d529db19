//! Segmenting the sample photo into classes of colour, by pixels or by superpixels.

use std::collections::BTreeMap;

use fastrand::Rng;
use mrfopt::ndarray::{Array1, Array2, Array3, Axis};
use mrfopt::stencil;

use crate::contrast::with_contrast;
use crate::photo::{read_colours, resized};
use crate::problem::potts;
use crate::{Cost, Edges, PhotoFiles, Problem};

type Colour = [f64; 3];

pub(crate) fn squared_distance(a: &Colour, b: &Colour) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

pub(crate) fn photo(pixels: usize) -> anyhow::Result<(Array3<u8>, Array2<Colour>)> {
    let bytes = resized(&read_colours(&PhotoFiles::bundled().image)?, pixels);
    let colours = bytes.map_axis(Axis(2), |pixel| {
        [0, 1, 2].map(|channel| pixel[channel].into())
    });
    Ok((bytes, colours))
}

/// The mean colour and the size of each of `count` groups.
fn means<'a>(
    count: usize,
    members: impl Iterator<Item = (usize, &'a Colour)>,
) -> Vec<(Colour, f64)> {
    let mut groups = vec![([0.0; 3], 0.0); count];
    for (group, colour) in members {
        let (mean, size) = &mut groups[group];
        *size += 1.0;
        (0..3).for_each(|channel| mean[channel] += (colour[channel] - mean[channel]) / *size);
    }
    groups
}

/// For each colour, its distance from the centre of each class. The classes are from k-means.
pub(crate) fn distances(colours: &[Colour], classes: usize, random: &mut Rng) -> Array2<f64> {
    let sample =
        Vec::from_iter((0..1000.max(classes)).map(|_| colours[random.usize(..colours.len())]));
    let mut centres = sample[..classes].to_vec();
    for _ in 0..10 {
        let nearest = |colour| {
            let distance = |class: usize| squared_distance(&centres[class], colour);
            let class = (0..classes).min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            (class.unwrap_or(0), colour)
        };
        let moved = means(classes, sample.iter().map(nearest));
        centres = moved.into_iter().map(|(mean, _)| mean).collect();
    }
    Array2::from_shape_fn((colours.len(), classes), |(at, class)| {
        squared_distance(&colours[at], &centres[class]).sqrt()
    })
}

/// Eight neighbours, and Potts terms that follow the contrast.
pub(crate) fn of_pixels<T: Cost>(
    pixels: usize,
    labels: usize,
    random: &mut Rng,
) -> anyhow::Result<Problem<T>> {
    let (bytes, colours) = photo(pixels)?;
    let unary =
        distances(&Vec::from_iter(colours.iter().copied()), labels, random).mapv(T::nearest);
    let unary = unary.into_shape_with_order((colours.nrows(), colours.ncols(), labels))?;
    let image = bytes.view().insert_axis(Axis(0));
    Ok(Problem {
        pairwise: potts(labels),
        ..with_contrast(unary.into_dyn(), image, stencil::touching(2), 100.0)
    })
}

/// Each pixel joins the nearest, in place and colour, of sites that are jittered from a lattice.
fn superpixels(colours: &Array2<Colour>, side: usize, random: &mut Rng) -> Array2<usize> {
    let (rows, columns) = colours.dim();
    let lattice = [rows.div_ceil(side), columns.div_ceil(side)];
    let sites = Array2::from_shape_fn(lattice, |(row, column)| {
        [(row, rows), (column, columns)]
            .map(|(at, len)| (at * side + random.usize(..side)).min(len - 1))
    });
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        let around = |at: usize, len: usize| (at / side).saturating_sub(1)..len.min(at / side + 2);
        let cells =
            around(row, lattice[0]).flat_map(|y| around(column, lattice[1]).map(move |x| [y, x]));
        let distances = cells.map(|cell| {
            let [y, x] = sites[cell];
            let in_place = y.abs_diff(row).pow(2) + x.abs_diff(column).pow(2);
            let in_colour = squared_distance(&colours[[y, x]], &colours[[row, column]]);
            (
                in_place as f64 + in_colour / 25.0,
                cell[0] * lattice[1] + cell[1],
            )
        });
        distances
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0, |nearest| nearest.1)
    })
}

/// Costs grow with a superpixel's area, and weights with the length of the shared border.
pub(crate) fn of_superpixels<T: Cost>(
    variables: usize,
    labels: usize,
    random: &mut Rng,
) -> anyhow::Result<Problem<T>> {
    const SIDE: usize = 3;
    let area = SIDE * SIDE;
    let (_, colours) = photo(variables * area)?;
    let owners = superpixels(&colours, SIDE, random);
    let count = owners.fold(0, |count, &owner| count.max(owner + 1));
    let (means, sizes): (Vec<_>, Vec<_>) = means(count, owners.iter().copied().zip(&colours))
        .into_iter()
        .unzip();

    let mut borders = BTreeMap::new();
    for pair in owners
        .windows((1, 2))
        .into_iter()
        .chain(owners.windows((2, 1)))
    {
        let [a, b] = [pair[[0, 0]], pair[[pair.nrows() - 1, pair.ncols() - 1]]];
        if a != b {
            *borders.entry([a.min(b), a.max(b)]).or_insert(0.0) += 1.0;
        }
    }
    let contrast = |&[a, b]: &[usize; 2]| squared_distance(&means[a], &means[b]);
    let usual = (borders.keys().map(contrast).sum::<f64>() / borders.len() as f64).max(1.0);
    let weight = |(ends, length): (_, &f64)| {
        T::nearest(length * (1.0 + 200.0 * (-contrast(ends) / (2.0 * usual)).exp()))
    };
    let ends = Vec::from_iter(borders.keys().map(|ends| ends.map(|end| end as u32)));
    let shares = Array1::from(sizes).insert_axis(Axis(1)) / area as f64;
    Ok(Problem {
        unary: (distances(&means, labels, random) * shares)
            .mapv(T::nearest)
            .into_dyn(),
        pairwise: potts(labels),
        edges: Edges::Graph(ends.into(), borders.iter().map(weight).collect()),
    })
}
