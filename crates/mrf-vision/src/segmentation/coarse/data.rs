//! The data terms of the cells: colour and cues, distance, barriers and marks together.

use mrf_core::vectorized;

use super::CoarseTerms;
use crate::segmentation::lanes::{positions, whole_cost};
use crate::segmentation::planes::subtract_least;

/// The power of the geodesic distance by which a class's probability falls in a picture.
const LOCALITY: f32 = 1.55;
/// The same with a box.
const BOX_LOCALITY: f32 = 1.25;
/// The same in a volume, where far more of the image lies within twice a distance.
const VOLUME_LOCALITY: f32 = 3.0;
/// The power of the barrier by which a class's probability falls in a picture.
const BARRIER: f32 = 11.8;
/// A data term is left alone until its margin is off by this share. Each edit costs the cut work.
const SLACK: f32 = 0.2;
/// How many cells are worked on at once.
const RUN: usize = 256;

impl CoarseTerms<'_> {
    /// Takes refits and strokes into the data terms. Returns the cells whose terms have changed.
    pub fn edits(&mut self) -> Vec<usize> {
        let stale = std::mem::take(&mut self.stale);
        let mut changed = vec![false; stale.len()];
        let mut fresh = vec![[0.0; RUN]; self.classes.len()];
        vectorized(
            #[inline(always)]
            || {
                for (first, changed) in (stale.start..).step_by(RUN).zip(changed.chunks_mut(RUN)) {
                    self.fresh_costs(first, &mut fresh);
                    for (old, new) in self.unary.iter().zip(&fresh) {
                        for ((changed, old), &new) in changed.iter_mut().zip(&old[first..]).zip(new)
                        {
                            *changed |= (new < (1.0 - SLACK) * old) | (new > (1.0 + SLACK) * old);
                        }
                    }
                    for (old, new) in self.unary.iter_mut().zip(&fresh) {
                        for ((&changed, old), &new) in
                            changed.iter().zip(&mut old[first..]).zip(new)
                        {
                            *old = if changed { new } else { *old };
                        }
                    }
                }
            },
        );
        positions(&changed, |changed| changed)
            .map(|place| stale.start + place)
            .collect()
    }

    /// What a label costs in a cell, as of the last call of [`edits`](Self::edits).
    pub fn cost(&self, cell: usize, label: usize) -> f64 {
        self.unary[label][cell].into()
    }

    /// The same for all cells, in nats.
    #[inline(always)]
    pub(in super::super) fn nats(&self, label: usize) -> impl Iterator<Item = f32> {
        let resolution = self.boundary.resolution;
        self.unary[label].iter().map(move |cost| cost / resolution)
    }

    /// Writes each label's costs for the cells from `first` on.
    #[inline(always)]
    fn fresh_costs(&self, first: usize, out: &mut [[f32; RUN]]) {
        let power = match (self.has_cues, self.tiling.cells.is_volume()) {
            (true, _) => LOCALITY,
            (_, true) => VOLUME_LOCALITY,
            _ => BOX_LOCALITY,
        };
        let (locality, resolution) = (self.options.locality, self.boundary.resolution);
        for (label, out) in out.iter_mut().enumerate() {
            let terms = self
                .locality
                .costs(label, first)
                .zip(&self.colour_costs[label][first..]);
            for (out, (place, colour)) in out.iter_mut().zip(terms) {
                *out = colour + power * locality * place;
            }
            if let Some(barriers) = &self.barriers {
                for (out, barrier) in out.iter_mut().zip(barriers.costs(label, first)) {
                    *out += BARRIER * locality * barrier;
                }
            }
        }
        subtract_least(out, &mut [0.0; RUN]);
        for (label, out) in out.iter_mut().enumerate() {
            let bonds = self.seeds.bonds(first, label, self.locality.background);
            for (out, (is_bound, is_own)) in out.iter_mut().zip(bonds) {
                let bound = if is_own { 0.0 } else { f32::INFINITY };
                *out = if is_bound {
                    bound
                } else {
                    whole_cost(*out, resolution)
                };
            }
        }
    }
}
