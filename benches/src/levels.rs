//! The random level graphs of the first DIMACS challenge, in which flow passes every level.

use fastrand::Rng;

use crate::{Cost, Network};

const DEGREE: usize = 3;
const HIGHEST: usize = 10_000;

/// Each node has arcs to random nodes of the next level. The terminals hold the first and the last.
pub(crate) fn levels<T: Cost>([levels, width]: [usize; 2], random: &mut Rng) -> Network<T> {
    let ample = (DEGREE * HIGHEST) as f64;
    let mut costs = vec![[0.0; 2]; levels * width];
    costs[..width].fill([0.0, ample]);
    costs[(levels - 1) * width..].fill([ample, 0.0]);
    let arcs = (0..(levels - 1) * width * DEGREE).map(|arc| {
        let from = arc / DEGREE;
        let to = (from / width + 1) * width + random.usize(..width);
        ([from, to], [random.usize(1..=HIGHEST) as f64, 0.0])
    });
    Network::new(&costs, &Vec::from_iter(arcs))
}
