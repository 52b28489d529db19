//! The cues of a picture that are learnt only once, from the marks. They can so outvote what the
//! refits wrongly learn of colour.

use mrf_core::Workers;

use super::CoarseTerms;
use crate::segmentation::CLASSES;
use crate::segmentation::cells::hue;
use crate::segmentation::colour::Feature;
use crate::segmentation::grain::grain;
use crate::segmentation::lanes::max;

/// The weight of grain beside colour, and its least standard deviation.
const GRAIN: f32 = 0.73;
const GRAIN_BLUR: f32 = 0.03;
/// The same for hue, which a shadow shares with the ground that it falls on.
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
    pub(super) fn cues(
        &self,
        samples: &[Vec<usize>; CLASSES],
        workers: Workers,
    ) -> Vec<[f32; CLASSES]> {
        let mut sums = self.sharpening();
        let mut costs = vec![[0.0; CLASSES]; sums.len()];
        let mut add = |features: Vec<Feature>, weight: f32, blur| {
            let components = self.options.components.div_ceil(2);
            self.appearance(&features, samples, components, blur)
                .costs_of(&features, &mut costs);
            for (sum, cost) in sums.as_flattened_mut().iter_mut().zip(costs.as_flattened()) {
                *sum += weight * cost;
            }
        };
        add(
            grain(&self.tiling, self.image, &self.space, workers),
            GRAIN,
            GRAIN_BLUR,
        );
        if self.space.coordinates() > 1 {
            add(self.features.iter().map(hue).collect(), HUE, HUE_BLUR);
        }
        for sum in &mut sums {
            (0..CLASSES)
                .filter(|&label| label != self.locality.background)
                .for_each(|label| sum[label] += OBJECT_COST);
        }
        sums
    }

    /// The ratio of the distances jumps at an outline that parts the marks, so the ratio less its
    /// blur draws the boundary there, whichever label is nearer on both sides.
    fn sharpening(&self) -> Vec<[f32; CLASSES]> {
        let costs = self.locality.costs(0..self.features.len());
        let margins: Vec<_> = costs.map(|[first, second]| second - first).collect();
        let mut around = margins.clone();
        self.tiling.cells.blur(&mut around, SHARPENING_BLURS);
        let weight = SHARPENING * self.options.locality;
        let excess = margins
            .iter()
            .zip(around)
            .map(|(own, around)| weight * (own - around));
        excess
            .map(|excess| [max(-excess, 0.0), max(excess, 0.0)])
            .collect()
    }
}
