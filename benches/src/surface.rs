//! Finding a surface in a volume as a minimum closed set (Li, Wu, Chen and Sonka).

use std::f64::consts::TAU;

use fastrand::Rng;

use crate::grids::within;
use crate::{Cost, Network};

/// The most that the heights of neighbouring columns may differ.
const STEP: usize = 2;

/// A faint, wavy sheet and a fainter one above it, in noise. The last axis is the height.
///
/// A node on the source's side is at or under the surface. The lowest layer always is, and has no nodes.
pub(crate) fn surface<T: Cost>(shape: [usize; 3], random: &mut Rng) -> Network<T> {
    let [rows, columns, layers] = shape;
    let waves = [(); 4].map(|()| [within(2.0, random), within(2.0, random), random.f64()]);
    let node = |row: usize, column: usize, layer: usize| (row * columns + column) * layers + layer;
    let (mut costs, mut arcs) = (Vec::new(), Vec::new());
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let [y, x] = [row as f64 / rows as f64, column as f64 / columns as f64];
        let swell =
            waves.map(|[down, across, phase]| (TAU * (down * y + across * x + phase)).sin());
        let height = layers as f64 * (0.4 + 0.06 * swell.iter().sum::<f64>());
        let mut cost = |layer: usize| {
            let sheet = |height: f64| (-((layer as f64 - height) / 2.0).powi(2)).exp();
            let sheets = 40.0 * sheet(height) + 30.0 * sheet(height + 0.25 * layers as f64);
            (100.0 * random.f64() - sheets).round()
        };
        let mut under = cost(0);
        for layer in 0..layers {
            let own = cost(layer + 1);
            costs.push([own, under]);
            under = own;
            let beside = [(-1, 0), (0, -1), (0, 1), (1, 0)].map(|(down, across)| {
                let row = row.checked_add_signed(down).filter(|&row| row < rows)?;
                let column = column
                    .checked_add_signed(across)
                    .filter(|&at| at < columns)?;
                Some(node(row, column, layer.checked_sub(STEP)?))
            });
            let below = layer.checked_sub(1).map(|layer| node(row, column, layer));
            let implied = [below].into_iter().chain(beside).flatten();
            arcs.extend(implied.map(|to| ([node(row, column, layer), to], [f64::INFINITY, 0.0])));
        }
    }
    Network::new(&costs, &arcs)
}
