//! The cues of a picture that are learnt only once, from the marks. They can so outvote what the
//! refits wrongly learn of colour.

use mrf_core::Workers;

use super::CoarseTerms;
use crate::segmentation::cells::hue;
use crate::segmentation::colour::Feature;
use crate::segmentation::grain::grain;
use crate::segmentation::planes::{Planes, subtract_least};

/// The weight of grain beside colour, and its least standard deviation.
const GRAIN: f32 = 0.73;
const GRAIN_BLUR: f32 = 0.03;
/// Its weight among more than two classes, of which some often share their colours.
const MANY_GRAIN: f32 = 1.2;
/// The weight and least deviation of hue, which a shadow shares with the ground that it falls on.
const HUE: f32 = 0.18;
const HUE_BLUR: f32 = 0.04;
/// What any cell of an object costs. Where nothing tells, as in a shadow, background is likelier.
const OBJECT_COST: f32 = 0.45;
/// The weight of how much nearer a label is to a cell than to the cells around it.
const SHARPENING: f32 = 3.0;
/// How many times the distances are averaged with their neighbours' for that.
const SHARPENING_BLURS: usize = 12;

impl CoarseTerms<'_> {
    /// What each label costs in each cell by these cues. `samples` are each label's cells.
    pub(super) fn cues(&self, samples: &[Vec<usize>], workers: Workers) -> Planes<f32> {
        let mut sums = self.sharpening(workers);
        let mut costs = sums.clone();
        let mut add = |features: Vec<Feature>, weight: f32, blur| {
            let components = self.options.components.div_ceil(2);
            self.appearance(&features, samples, components, blur, workers)
                .costs_of(&features, &mut costs, workers);
            for (sums, costs) in sums.iter_mut().zip(&costs) {
                sums.iter_mut()
                    .zip(costs)
                    .for_each(|(sum, cost)| *sum += weight * cost);
            }
        };
        add(
            grain(&self.tiling, self.image, &self.space, workers),
            if self.classes.len() > 2 {
                MANY_GRAIN
            } else {
                GRAIN
            },
            GRAIN_BLUR,
        );
        if self.space.coordinates() > 1 {
            add(self.features.iter().map(hue).collect(), HUE, HUE_BLUR);
        }
        for (label, sums) in sums.iter_mut().enumerate() {
            if label != self.locality.background {
                sums.iter_mut().for_each(|sum| *sum += OBJECT_COST);
            }
        }
        sums
    }

    /// The ratio of two distances jumps at an outline that parts the marks, so the ratio less its
    /// blur draws the boundary there, whichever label is nearer on both sides.
    fn sharpening(&self, workers: Workers) -> Planes<f32> {
        let weight = SHARPENING * self.options.locality;
        let mut planes = workers.map(1..self.classes.len(), |label| {
            let costs = self.locality.costs(label, 0).zip(self.locality.costs(0, 0));
            let margins: Vec<_> = costs.map(|(own, first)| own - first).collect();
            let mut around = margins.clone();
            self.tiling.cells.blur(&mut around, SHARPENING_BLURS);
            let pairs = margins.iter().zip(around);
            pairs.map(|(own, around)| weight * (own - around)).collect()
        });
        planes.insert(0, vec![0.0; self.features.len()]);
        subtract_least(&mut planes, &mut vec![0.0; self.features.len()]);
        planes
    }
}
