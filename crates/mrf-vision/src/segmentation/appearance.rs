//! The colour models of all classes, and the data terms that they give.

use mrf_core::vectorized;

use super::colour::Feature;
use super::lanes::{LANES, ln, max, min};
use super::marks::CLASSES;
use super::mixture::{Block, Mixture};

/// The least standard deviation of the one Gaussian that stands for the whole image.
const WIDE_BLUR: f32 = 0.03;
/// The share of the background that has colours unlike any of its samples.
const UNSEEN_BACKGROUND: f32 = 0.017;
/// The same for an object. It is larger because the image's border shows more of the background.
const UNSEEN_OBJECT: f32 = 0.11;
/// The most that colour alone can say against a class, in nats.
pub(super) const MOST_EVIDENCE: f32 = 6.0;

/// For each label: a mixture, plus a wide Gaussian for the colours that its samples missed.
#[derive(Clone, Debug)]
pub(super) struct Appearance {
    classes: [Mixture; CLASSES],
    anything: Mixture,
    unseen: [f32; CLASSES],
}

impl Appearance {
    /// Fits the models to samples of each label and of the whole image. `blur` is the least
    /// standard deviation of a Gaussian, as a share of the image's typical range.
    pub(super) fn fit(
        samples: [Vec<Feature>; CLASSES],
        mut image: Vec<Feature>,
        background: usize,
        components: usize,
        blur: f32,
    ) -> Self {
        Self {
            classes: samples.map(|mut own| Mixture::fit(&mut own, components, blur)),
            anything: Mixture::fit(&mut image, 1, WIDE_BLUR),
            unseen: std::array::from_fn(|label| {
                if label == background {
                    UNSEEN_BACKGROUND
                } else {
                    UNSEEN_OBJECT
                }
            }),
        }
    }

    /// [`costs`](Self::costs) for a list of features.
    pub(super) fn costs_of(&self, features: &[Feature], out: &mut [[f32; CLASSES]]) {
        vectorized(
            #[inline(always)]
            || {
                for (features, out) in features.chunks(LANES).zip(out.chunks_mut(LANES)) {
                    let mut block = [[0.0; LANES]; 4];
                    for (lane, feature) in features.iter().enumerate() {
                        (0..4).for_each(|i| block[i][lane] = feature[i]);
                    }
                    let costs = self.costs(&block);
                    for (lane, out) in out.iter_mut().enumerate() {
                        *out = std::array::from_fn(|label| costs[label][lane]);
                    }
                }
            },
        );
    }

    /// -ln p(feature | label) for each label, less that of the likeliest, up to `MOST_EVIDENCE`.
    #[inline(always)]
    pub(super) fn costs(&self, block: &Block) -> [[f32; LANES]; CLASSES] {
        let anything = self.anything.density(block);
        let mut costs = [[0.0; LANES]; CLASSES];
        let mut best = [f32::MIN; LANES];
        for ((mixture, unseen), own) in self.classes.iter().zip(self.unseen).zip(&mut costs) {
            let density = mixture.density(block);
            for lane in 0..LANES {
                own[lane] = ln(density[lane] + unseen * anything[lane]);
                best[lane] = max(best[lane], own[lane]);
            }
        }
        for own in &mut costs {
            for (cost, best) in own.iter_mut().zip(best) {
                *cost = min(best - *cost, MOST_EVIDENCE);
            }
        }
        costs
    }
}

/// Draws `count` indices, each as often as its weight deserves, evenly and without randomness.
pub(super) fn draw(weights: &[f32], count: usize) -> Vec<usize> {
    // Most groups give no draw, and their sums pass them over in one step.
    let sum = |group: &[f32]| f64::from(group.iter().sum::<f32>());
    let sums: Vec<_> = weights.chunks(8).map(sum).collect();
    let gap = sums.iter().sum::<f64>() / count as f64;
    let (mut drawn, mut due) = (Vec::with_capacity(count), gap / 2.0);
    for ((start, group), sum) in (0..).step_by(8).zip(weights.chunks(8)).zip(sums) {
        if due >= sum {
            due -= sum;
            continue;
        }
        for (index, &weight) in (start..).zip(group) {
            due -= f64::from(weight);
            while due < 0.0 {
                drawn.push(index);
                due += gap;
            }
        }
    }
    drawn
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_follow_the_weights() {
        assert_eq!(draw(&[1.0, 0.0, 3.0], 4), [0, 2, 2, 2]);
        assert!(draw(&[0.0, 0.0], 4).is_empty());
        assert!(draw(&[1.0, 1.0], 0).is_empty());
    }
}
