//! The strongest edge that each label's scribbles must cross to reach a cell.
//!
//! This is the level at which the two join in the hierarchy of watershed regions (Cousty, Bertrand,
//! Najman and Couprie, "Watershed cuts", 2009). Unlike a geodesic distance it does not grow along
//! the way, so it carries a scribble to the far end of a limb or of a gap between limbs.

use mrf_core::Workers;

use super::lanes::ln;
use super::paths::{DEAREST_STEP, Graph};
use super::planes::Planes;
use super::seeds::Seeds;

/// Barriers below this one are all alike.
const LOW: f32 = 2.0;

/// For each label and cell, the dearest step of the path on which that step is cheapest.
#[derive(Clone, Debug)]
pub(super) struct Barriers(Planes<u8>);

impl Barriers {
    /// The barriers from the scribbles, or none if a label has no scribble.
    pub(super) fn new(graph: &Graph, seeds: &Seeds, workers: Workers) -> Option<Self> {
        let from = |label: usize| {
            let sources: Vec<_> = seeds.cells_of(label).collect();
            let mut heights = vec![DEAREST_STEP; seeds.scribbled[label].len()];
            graph.overflow(&mut heights, &sources, |_| true);
            (!sources.is_empty()).then_some(heights)
        };
        let planes = workers.map(0..seeds.label_count(), from);
        planes.into_iter().collect::<Option<_>>().map(Self)
    }

    /// Adds the paths from newly scribbled cells, as far as they stay near.
    pub(super) fn add(
        &mut self,
        graph: &Graph,
        label: usize,
        cells: &[usize],
        is_near: impl Fn(usize) -> bool,
    ) {
        graph.overflow(&mut self.0[label], cells, is_near);
    }

    pub(super) fn height(&self, label: usize, cell: usize) -> u8 {
        self.0[label][cell]
    }

    /// -ln p(label) up to a constant from the cell `first` on, where p falls as the inverse of the barrier.
    #[inline(always)]
    pub(super) fn costs(&self, label: usize, first: usize) -> impl Iterator<Item = f32> {
        self.0[label][first..]
            .iter()
            .map(|&height| ln(f32::from(height) + LOW))
    }
}
