//! The strongest edge that each label's scribbles must cross to reach a cell.
//!
//! This is the level at which the two join in the hierarchy of watershed regions (Cousty, Bertrand,
//! Najman and Couprie, "Watershed cuts", 2009). Unlike a geodesic distance it does not grow along
//! the way, so it carries a scribble to the far end of a limb or of a gap between limbs.

use std::array::from_fn;
use std::ops::Range;

use super::lanes::ln;
use super::marks::CLASSES;
use super::paths::{DEAREST_STEP, Graph};
use super::seeds::Seeds;

/// Barriers below this one are all alike.
const LOW: f32 = 2.0;

/// For each label and cell, the dearest step of the path on which that step is cheapest.
#[derive(Clone, Debug)]
pub(super) struct Barriers([Vec<u8>; CLASSES]);

impl Barriers {
    /// The barriers from the scribbles, or none if a label has no scribble.
    pub(super) fn new(graph: &Graph, seeds: &Seeds) -> Option<Self> {
        let from = |label: usize| {
            let sources: Vec<_> = seeds.cells_of(label).collect();
            let mut heights = vec![DEAREST_STEP; seeds.scribbled().len()];
            graph.overflow(&mut heights, &sources, |_| true);
            (!sources.is_empty()).then_some(heights)
        };
        Some(Self([from(0)?, from(1)?]))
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

    /// -ln p(label) up to a constant, where p falls as the inverse of the barrier.
    #[inline(always)]
    pub(super) fn costs(&self, cells: Range<usize>) -> impl Iterator<Item = [f32; CLASSES]> {
        let heights = self.0.each_ref().map(|own| &own[cells.clone()]);
        (0..cells.len()).map(move |i| from_fn(|label| ln(f32::from(heights[label][i]) + LOW)))
    }
}
