//! The temperatures and the precision that suit an energy, and one run of annealing with them.

use mrf_core::memory::OutOfMemory;
use mrf_core::sample_places;
use num_traits::{AsPrimitive, Float};

use super::anneal::Replicas;
use super::couplings::{Coefficients, Couplings};
use crate::Interrupted;
use crate::energy::Wide;

/// Sweeps without noise that end a run.
const QUENCH: usize = 4;
/// The shares of the flips from a local minimum that the first and the last temperature accept.
const ACCEPTANCE: [f64; 2] = [0.15, 0.0005];
/// Single floats do while the coldest temperature is at most so many times below the strongest variable.
const SINGLE_RANGE: f64 = (1 << 20) as f64;

pub(super) struct Annealer {
    pub(super) couplings: Couplings,
    /// Present if single floats are precise enough.
    single: Option<Coefficients<f32>>,
    hot: f64,
    cold: f64,
}

/// One run.
#[derive(Debug, Clone, Copy)]
pub(super) struct Job {
    pub(super) sweeps: u64,
    pub(super) seed: u64,
    /// Whether the temperature falls by equal factors, which suits weights of many sizes, or by equal steps.
    pub(super) is_geometric: bool,
}

impl Annealer {
    /// The temperatures follow from what flips cost at some local minima. The weights alone would
    /// mislead wherever large ones are constraints, which good labellings never touch.
    pub(super) fn new(energy: &Wide, interrupted: Interrupted<'_>) -> Result<Self, OutOfMemory> {
        let couplings = Couplings::new(energy)?;
        let mut minima = Replicas::new(&couplings, &couplings.exact, 0)?;
        minima.anneal([0.0; QUENCH].into_iter(), interrupted);
        let sample = sample_places(couplings.variable_count(), 128);
        let costs = sample.flat_map(|variable| minima.costs(variable));
        let costs = Vec::from_iter(costs.filter(|&cost| cost > 0.0));
        let [hot, cold] = ACCEPTANCE.map(|rate| temperature_for(rate, &costs));
        let is_narrow = couplings.strongest < SINGLE_RANGE * cold;
        Ok(Self {
            single: is_narrow.then(|| couplings.exact.rounded()),
            couplings,
            hot,
            cold,
        })
    }

    pub(super) fn run(
        &self,
        job: Job,
        interrupted: Interrupted<'_>,
    ) -> Result<Vec<bool>, OutOfMemory> {
        match &self.single {
            Some(single) => self.run_in(single, job, interrupted),
            None => self.run_in(&self.couplings.exact, job, interrupted),
        }
    }

    fn run_in<F: Float + AsPrimitive<f64>>(
        &self,
        coefficients: &Coefficients<F>,
        job: Job,
        interrupted: Interrupted<'_>,
    ) -> Result<Vec<bool>, OutOfMemory>
    where
        f64: AsPrimitive<F>,
    {
        let temperatures = (0..job.sweeps).map(|sweep| {
            let share = sweep as f64 / job.sweeps as f64;
            match job.is_geometric {
                true => self.hot * (self.cold / self.hot).powf(share),
                false => self.hot + (self.cold - self.hot) * share,
            }
        });
        let mut replicas = Replicas::new(&self.couplings, coefficients, job.seed)?;
        if !replicas.anneal(temperatures.chain([0.0; QUENCH]), interrupted) {
            replicas.anneal([0.0; QUENCH].into_iter(), interrupted);
        }
        Ok(replicas.crossed(interrupted))
    }
}

/// The temperature at which this share of flips with these positive `costs` is accepted.
fn temperature_for(rate: f64, costs: &[f64]) -> f64 {
    // Costs are whole units below 2^127, so this range of exponents holds it.
    let (mut low, mut high) = (-8.0, 136.0);
    for _ in 0..12 {
        let middle = f64::midpoint(low, high);
        let inverse = f64::exp2(-middle);
        let accepted: f64 = costs
            .iter()
            .map(|cost| (-cost * inverse).max(-40.0).exp())
            .sum();
        *(if accepted < rate * costs.len() as f64 {
            &mut low
        } else {
            &mut high
        }) = middle;
    }
    high.exp2()
}
