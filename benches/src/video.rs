//! Segmenting a video, in which each pixel is tied to the one that it moves to.

use fastrand::Rng;

use crate::classes::{distances, photo, squared_distance};
use crate::grids::within;
use crate::{Cost, Network};

/// From one frame to the next, in radians.
const TURN: f64 = 0.04;
const NOISE: f64 = 25.0;

/// Two classes of colour in noisy frames of the sample photo, which turns about its centre.
pub(crate) fn video<T: Cost>(
    pixels: usize,
    frames: usize,
    random: &mut Rng,
) -> anyhow::Result<Network<T>> {
    let (_, scene) = photo(pixels)?;
    let (rows, columns) = scene.dim();
    let turned = |[row, column]: [usize; 2], angle: f64| {
        let [y, x] = [(row, rows), (column, columns)].map(|(at, len)| at as f64 - len as f64 / 2.0);
        let (sin, cos) = angle.sin_cos();
        [(y * cos - x * sin, rows), (y * sin + x * cos, columns)]
            .map(|(at, len)| ((at + len as f64 / 2.0).round() as usize).min(len - 1))
    };
    let node = |frame: usize, [row, column]: [usize; 2]| (frame * rows + row) * columns + column;

    let (mut colours, mut pairs) = (Vec::new(), Vec::new());
    for frame in 0..frames {
        for ((row, column), _) in scene.indexed_iter() {
            let seen = scene[turned([row, column], frame as f64 * TURN)];
            colours.push(seen.map(|channel| channel + within(NOISE, random)));
            let others = [
                (column + 1 < columns).then(|| node(frame, [row, column + 1])),
                (row + 1 < rows).then(|| node(frame, [row + 1, column])),
                (frame + 1 < frames).then(|| node(frame + 1, turned([row, column], -TURN))),
            ];
            let own = node(frame, [row, column]);
            pairs.extend(others.into_iter().flatten().map(|other| [own, other]));
        }
    }

    let contrast = |&[a, b]: &[usize; 2]| squared_distance(&colours[a], &colours[b]);
    let usual = pairs.iter().map(contrast).sum::<f64>() / pairs.len() as f64;
    let weight = |ends| 1.0 + 100.0 * (-contrast(ends) / (2.0 * usual)).exp();
    let arcs = Vec::from_iter(pairs.iter().map(|ends| (*ends, [weight(ends); 2])));
    let costs = distances(&colours, 2, random);
    let costs = Vec::from_iter(costs.outer_iter().map(|costs| [costs[0], costs[1]]));
    Ok(Network::new(&costs, &arcs))
}
