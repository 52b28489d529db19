//! Which cells the colour models learn from.

use mrf_core::Workers;

use super::CoarseTerms;
use crate::segmentation::appearance::{Appearance, draw};
use crate::segmentation::colour::Feature;
use crate::segmentation::lanes::{exp, max};
use crate::segmentation::planes::{own_values, weights_of};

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
    pub fn refit(&mut self, workers: Workers) {
        // Cells that the cut took against the distances are its likeliest errors.
        let mut trust = self.rim_trust();
        for (trust, lead) in trust.iter_mut().zip(self.locality.leads(&self.labels)) {
            *trust *= max(TRUST_AT_A_TIE + lead, LEAST_TRUST);
        }
        self.fit(&self.samples(&trust), workers);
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
        self.claim_border(workers);
        self.labels = self.locality.nearest();
        let mut trust = self.locality.leads(&self.labels);
        let colours = own_values(&self.colour_costs, &self.labels);
        for ((trust, colour), &label) in trust.iter_mut().zip(colours).zip(&self.labels) {
            // What an object wrongly learns now, the refits will confirm, so it is more careful.
            let careful = (*trust * *trust) * (*trust * *trust) * exp(-0.5 * colour);
            let is_background = usize::from(label) == self.locality.background;
            *trust = if is_background { *trust } else { careful };
        }
        let samples = self.samples(&trust);
        if self.has_cues {
            self.cue_costs = self.cues(&samples, workers);
        }
        self.fit(&samples, workers);
    }

    /// Takes the border for background, except where distance and the scribbles' colours together
    /// speak for an object.
    fn claim_border(&mut self, workers: Workers) {
        let samples = (0..self.classes.len()).map(|label| self.scribble_samples(label));
        self.fit(&samples.collect::<Vec<_>>(), workers);
        self.edits();
        let costs = &self.unary[self.locality.background];
        let border = self.locality.border.iter().copied();
        self.claimed = border.filter(|&cell| costs[cell] == 0.0).collect();
        self.locality.claim(&self.claimed);
    }

    fn scribble_samples(&self, label: usize) -> Vec<usize> {
        resample(self.seeds.cells_of(label), SCRIBBLE_SAMPLES)
    }

    /// For each label: cells from its scribbles, and from its region as far as they are trusted.
    fn samples(&self, trust: &[f32]) -> Vec<Vec<usize>> {
        let samples = |label| {
            let mut cells = draw(&weights_of(label, &self.labels, trust), REGION_SAMPLES);
            cells.extend(self.scribble_samples(label));
            if label == self.locality.background {
                let border = self.locality.border.iter().copied();
                let own = border.filter(|&cell| usize::from(self.labels[cell]) == label);
                cells.extend(resample(own, BORDER_SAMPLES));
            }
            cells
        };
        (0..self.classes.len()).map(samples).collect()
    }

    fn fit(&mut self, samples: &[Vec<usize>], workers: Workers) {
        let components = self.options.components;
        self.appearance(&self.features, samples, components, CELL_BLUR, workers)
            .costs_of(&self.features, &mut self.colour_costs, workers);
        self.stale = 0..self.features.len();
        for (costs, cues) in self.colour_costs.iter_mut().zip(&self.cue_costs) {
            costs
                .iter_mut()
                .zip(cues)
                .for_each(|(cost, cue)| *cost += cue);
        }
        self.overruled
            .iter_mut()
            .for_each(|plane| plane.fill(false));
    }

    /// Models of one kind of feature, from each label's cells.
    pub(super) fn appearance(
        &self,
        features: &[Feature],
        samples: &[Vec<usize>],
        components: usize,
        blur: f32,
        workers: Workers,
    ) -> Appearance {
        let feature = |cell: usize| features[cell];
        let samples = samples
            .iter()
            .map(|cells| cells.iter().copied().map(feature).collect());
        let all = mrf_core::sample_places(features.len(), 512)
            .map(feature)
            .collect();
        let background = self.locality.background;
        Appearance::fit(
            samples.collect(),
            all,
            background,
            components,
            blur,
            workers,
        )
    }
}

/// Exactly `count` of the cells, evenly spread and repeated as needed; or none of none.
pub(super) fn resample(cells: impl Iterator<Item = usize>, count: usize) -> Vec<usize> {
    let cells: Vec<_> = cells.collect();
    let pick = |i| cells.get(i * cells.len() / count).copied();
    (0..count).filter_map(pick).collect()
}
