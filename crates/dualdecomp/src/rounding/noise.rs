//! The random choices of the local moves. They depend on the seed and on how many were made.

use std::sync::LazyLock;

use mrf_core::scattered;

const QUANTILES: usize = 1 << 10;

/// The quantiles of the Gumbel distribution, negated.
static GUMBEL: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let quantile = |at| (-((at as f64 + 0.5) / QUANTILES as f64).ln()).ln();
    (0..QUANTILES).map(quantile).collect()
});

#[derive(Debug, Clone, Default)]
pub(super) struct Noise {
    pub(super) seed: u64,
    draws: u64,
    /// The scale of [`Self::perturb`].
    pub(super) temperature: f64,
}

impl Noise {
    #[inline(always)]
    pub(super) fn below(&mut self, len: usize) -> usize {
        self.draws += 1;
        let mixed = (self.draws ^ self.seed.rotate_left(40)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        scattered((mixed ^ (mixed >> 29)) as usize, len)
    }

    /// After this, the least of `costs` is a draw from their Gibbs distribution.
    #[inline(always)]
    pub(super) fn perturb(&mut self, costs: &mut [f64]) {
        if self.temperature > 0.0 {
            let gumbel = &**GUMBEL;
            costs
                .iter_mut()
                .for_each(|cost| *cost += self.temperature * gumbel[self.below(QUANTILES)]);
        }
    }
}
