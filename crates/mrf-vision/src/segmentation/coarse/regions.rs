//! The labels of the cells: where a solver starts, and what is kept of its answer.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mrf_core::{Label, vectorized};

use super::CoarseTerms;
use crate::segmentation::lanes::positions;
use crate::segmentation::paths::flood;

/// No label has this number, since class 255 is at most label 254.
const NO_LABEL: u8 = u8::MAX;

impl CoarseTerms<'_> {
    /// The accepted labels, changed where the marks forbid them.
    pub fn start(&self) -> Vec<Label> {
        let mut labels: Vec<_> = self.labels.iter().map(|&label| label.into()).collect();
        for label in 0..self.classes.len() {
            let bonds = self.seeds.bonds(0, label, self.locality.background);
            for (out, (is_bound, is_own)) in labels.iter_mut().zip(bonds) {
                *out = if is_bound & is_own {
                    label as Label
                } else {
                    *out
                };
            }
        }
        labels
    }

    /// Takes a labelling of the model, less the parts of objects that touch no scribble if the
    /// options ask for that. Returns how many cells have changed, as a share of the second largest
    /// region.
    pub fn accept(&mut self, labels: &[Label]) -> f32 {
        let last = self.classes.len() as Label - 1;
        let mut accepted: Vec<_> = labels.iter().map(|&label| label.min(last) as u8).collect();
        accepted.resize(self.labels.len(), self.locality.background as u8);
        if self.options.connected {
            self.drop_islands(&mut accepted);
        }
        let share = vectorized(
            #[inline(always)]
            || {
                let pairs = accepted.iter().zip(&self.labels);
                let changed: u32 = pairs.map(|(new, old)| u32::from(new != old)).sum();
                let (mut largest, mut second) = (1, 1);
                for label in 0..=last as u8 {
                    let size: u32 = accepted.iter().map(|&own| u32::from(own == label)).sum();
                    (largest, second) = (size.max(largest), size.min(largest).max(second));
                }
                changed as f32 / second as f32
            },
        );
        self.labels = accepted;
        share
    }

    /// Gives the parts of objects that touch none of their scribbles to the regions around them.
    fn drop_islands(&self, labels: &mut [u8]) {
        let mut islands = labels.to_vec();
        for label in 0..self.classes.len() as u8 {
            let scribbled: Vec<_> = self.seeds.cells_of(label.into()).collect();
            if usize::from(label) == self.locality.background || scribbled.is_empty() {
                islands
                    .iter_mut()
                    .for_each(|own| *own = if *own == label { NO_LABEL } else { *own });
            } else {
                flood(
                    &self.tiling.cells,
                    &mut islands,
                    scribbled,
                    [label, NO_LABEL],
                );
            }
        }
        let cells: Vec<_> = positions(&islands, |label| label != NO_LABEL).collect();
        if self.classes.len() == 2 {
            cells
                .into_iter()
                .for_each(|cell| labels[cell] = self.locality.background as u8);
            return;
        }

        // The regions around grow into the islands, across the weakest edges first.
        let graph = &self.locality.graph;
        let mut fronts = BinaryHeap::new();
        for cell in cells {
            let shore = graph
                .neighbours(cell)
                .filter(|&(other, _)| islands[other] == NO_LABEL);
            fronts.extend(shore.map(|(other, cost)| Reverse((cost, cell, labels[other]))));
        }
        while let Some(Reverse((_, cell, label))) = fronts.pop() {
            if std::mem::replace(&mut islands[cell], NO_LABEL) != NO_LABEL {
                labels[cell] = label;
                let inland = graph
                    .neighbours(cell)
                    .filter(|&(other, _)| islands[other] != NO_LABEL);
                fronts.extend(inland.map(|(other, cost)| Reverse((cost, other, label))));
            }
        }
    }
}
