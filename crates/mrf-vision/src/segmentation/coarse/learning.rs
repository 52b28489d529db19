//! Which cells the colour models learn from.

use std::array::from_fn;

use mrf_core::Workers;

use super::CoarseTerms;
use crate::segmentation::CLASSES;
use crate::segmentation::appearance::{Appearance, draw};
use crate::segmentation::colour::Feature;
use crate::segmentation::lanes::exp;

/// How many samples a colour model takes from its scribbles.
const SCRIBBLE_SAMPLES: usize = 200;
/// How many it takes from its region.
const REGION_SAMPLES: usize = 200;
/// How many more the background takes from its part of the image's border.
const BORDER_SAMPLES: usize = 250;
/// The least standard deviation of the features of cells.
const CELL_BLUR: f32 = 0.006;
/// A refit trusts a cell by this much plus its label's lead in distance.
const TRUST_AT_A_TIE: f32 = 0.4;
/// It trusts no cell less than this.
const LEAST_TRUST: f32 = 0.02;
/// It trusts an object's outline this much, or the object would learn to grow by a ring each time.
const RIM_TRUST: f32 = 0.25;

impl CoarseTerms<'_> {
    /// Fits the colour models to the accepted labels. [`edits`](Self::edits) gives the outcome.
    pub fn refit(&mut self) {
        // Cells that the cut took against the distances are its likeliest errors.
        let rim = self.rim_trust();
        let trust = |cell: usize, label| {
            rim[cell] * (TRUST_AT_A_TIE + self.locality.lead(cell, label)).max(LEAST_TRUST)
        };
        self.fit(from_fn(|label| {
            self.samples(label, |cell| trust(cell, label))
        }));
    }

    /// `RIM_TRUST` for the cells at an object's outline, and 1 for the rest.
    fn rim_trust(&self) -> Vec<f32> {
        let (cells, background) = (&self.tiling.cells, self.locality.background as u8);
        let mut trust = vec![1.0; cells.len()];
        for step in cells.steps(false).iter().filter(|_| self.has_cues) {
            cells.for_each_run(step, |run| {
                for ends in [[0, step.stride], [step.stride, 0]] {
                    let [here, there] = ends.map(|shift| run.start + shift..run.end + shift);
                    let pairs = self.labels[here.clone()].iter().zip(&self.labels[there]);
                    for (trust, (&own, &other)) in trust[here].iter_mut().zip(pairs) {
                        let is_rim = (own != other) & (own != background);
                        *trust = if is_rim { RIM_TRUST } else { *trust };
                    }
                }
            });
        }
        trust
    }

    /// The first fit, to the cells that are clearly nearest to each label's marks.
    pub(super) fn learn_from_marks(&mut self, workers: Workers) {
        self.claim_border();
        let cells = 0..self.features.len();
        self.labels = cells.map(|cell| self.locality.nearest(cell)).collect();
        let trust = |cell: usize, label: usize| {
            let lead = self.locality.lead(cell, label);
            if label == self.locality.background {
                return lead;
            }
            // What an object wrongly learns now, the refits will confirm, so it is more careful.
            (lead * lead) * (lead * lead) * exp(-0.5 * self.colour_costs[cell][label])
        };
        let samples = from_fn(|label| self.samples(label, |cell| trust(cell, label)));
        if self.has_cues {
            self.cue_costs = self.cues(&samples, workers);
        }
        self.fit(samples);
    }

    /// Takes the border for background, except where distance and the scribbles' colours together
    /// speak for an object.
    fn claim_border(&mut self) {
        self.fit(from_fn(|label| self.scribble_samples(label)));
        self.update_unary(|_| {});
        let Self {
            locality, unary, ..
        } = self;
        let is_background = |&cell: &usize| unary[cell][locality.background] == 0.0;
        let border = locality.border.iter().copied();
        self.claimed = border.filter(is_background).collect();
        self.locality.claim(&self.claimed);
    }

    fn scribble_samples(&self, label: usize) -> Vec<usize> {
        resample(self.seeds.cells_of(label), SCRIBBLE_SAMPLES)
    }

    /// Cells from a label's scribbles, and from its region as far as they are trusted.
    fn samples(&self, label: usize, trust: impl Fn(usize) -> f32) -> Vec<usize> {
        let weight = |(cell, &own)| f32::from(usize::from(own) == label) * trust(cell);
        let weights: Vec<_> = self.labels.iter().enumerate().map(weight).collect();
        let mut cells = draw(&weights, REGION_SAMPLES);
        cells.extend(self.scribble_samples(label));
        if label == self.locality.background {
            let border = self.locality.border.iter().copied();
            let own = border.filter(|&cell| usize::from(self.labels[cell]) == label);
            cells.extend(resample(own, BORDER_SAMPLES));
        }
        cells
    }

    fn fit(&mut self, samples: [Vec<usize>; CLASSES]) {
        let appearance =
            self.appearance(&self.features, &samples, self.options.components, CELL_BLUR);
        appearance.costs_of(&self.features, &mut self.colour_costs);
        let costs = self.colour_costs.as_flattened_mut().iter_mut();
        for (cost, cue) in costs.zip(self.cue_costs.as_flattened()) {
            *cost += cue;
        }
        self.overruled.fill(0);
    }

    /// Models of one kind of feature, from each label's cells.
    pub(super) fn appearance(
        &self,
        features: &[Feature],
        samples: &[Vec<usize>; CLASSES],
        components: usize,
        blur: f32,
    ) -> Appearance {
        let feature = |cell: usize| features[cell];
        let samples = samples
            .each_ref()
            .map(|cells| cells.iter().copied().map(feature).collect());
        let all = mrf_core::sample_places(features.len(), 512)
            .map(feature)
            .collect();
        Appearance::fit(samples, all, self.locality.background, components, blur)
    }
}

/// Exactly `count` of the cells, evenly spread and repeated as needed; or none of none.
pub(super) fn resample(cells: impl Iterator<Item = usize>, count: usize) -> Vec<usize> {
    let cells: Vec<_> = cells.collect();
    let pick = |i| cells.get(i * cells.len() / count).copied();
    (0..count).filter_map(pick).collect()
}
