//! The temperatures and the precision that suit an energy, and one run of annealing with them.

use mrf_core::memory::OutOfMemory;
use mrf_core::sample_places;
use num_traits::{AsPrimitive, Float};

use super::anneal::{LANES, POLL_WORK, Pattern, Replicas};
use super::blocks::Blocks;
use super::couplings::{Coefficients, Couplings};
use super::tabu;
use crate::Interrupted;

/// Sweeps without noise that end a run.
const QUENCH: usize = 4;
/// The shares of the flips from a local minimum that the first and the last temperature accept.
const ACCEPTANCE: [f64; 2] = [0.15, 0.002];
/// Runs stop growing at so many sweeps for each variable. Many short ones then do better.
pub(super) const SWEEPS_PER_VARIABLE: u64 = 8;
/// A graph is dense if about one pair in so many is an edge.
const DENSE: u64 = 16;
/// Crossing the replicas is search enough among so many blocks.
const FEW_BLOCKS: usize = 4;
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
    /// Every other run is of another kind. On a dense graph that is tabu search. Elsewhere the
    /// temperature falls by equal factors and not steps, which suits weights of many sizes.
    pub(super) is_alternate: bool,
}

impl Annealer {
    /// The temperatures follow from what flips cost at some local minima. The weights alone would
    /// mislead wherever large ones are constraints, which good labellings never touch.
    pub(super) fn new(
        couplings: Couplings,
        interrupted: Interrupted<'_>,
    ) -> Result<Self, OutOfMemory> {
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

    /// Anneals the replicas, and recombines them.
    pub(super) fn run(
        &self,
        job: Job,
        interrupted: Interrupted<'_>,
    ) -> Result<Vec<bool>, OutOfMemory> {
        let patterns = match &self.single {
            Some(single) => self.anneal(single, job, interrupted),
            None => self.anneal(&self.couplings.exact, job, interrupted),
        }?;
        self.recombine(&patterns, job, interrupted)
    }

    /// A labelling that, but for rounding, is no worse than any of those in `patterns`. It takes
    /// about a third of the work of `job`.
    pub(super) fn recombine(
        &self,
        patterns: &[Pattern],
        job: Job,
        interrupted: Interrupted<'_>,
    ) -> Result<Vec<bool>, OutOfMemory> {
        let work = self.couplings.sweep_work();
        let mut must_hurry = || work > 8 * POLL_WORK && interrupted();
        if must_hurry() {
            return Ok(patterns.iter().map(|pattern| pattern & 1 == 1).collect());
        }
        let (blocks, merged) = Blocks::new(&self.couplings, patterns);
        let mut values = vec![false; merged.variable_count()];
        for replica in blocks.replicas().take_while(|_| !must_hurry()) {
            merged.cross(&mut values, &replica);
        }
        let shrinks = 4 * merged.sweep_work() < 3 * work;
        if values.len() > FEW_BLOCKS && shrinks && !interrupted() {
            let sweeps = (job.sweeps / 4).saturating_mul(work) / merged.sweep_work();
            let job = Job {
                sweeps: sweeps.min(SWEEPS_PER_VARIABLE * values.len() as u64),
                seed: job.seed.wrapping_add(1),
                ..job
            };
            let next = Self::new(merged, interrupted)?;
            next.couplings
                .cross(&mut values, &next.run(job, interrupted)?);
        }
        Ok(blocks.lift(&values))
    }

    fn anneal<F: Float + AsPrimitive<f64>>(
        &self,
        coefficients: &Coefficients<F>,
        job: Job,
        interrupted: Interrupted<'_>,
    ) -> Result<Vec<Pattern>, OutOfMemory>
    where
        f64: AsPrimitive<F>,
    {
        let variables = self.couplings.variable_count() as u64;
        if job.is_alternate && DENSE * self.couplings.sweep_work() > variables * variables {
            let moves = job.sweeps.max(LANES as u64) * variables / LANES as u64;
            return Ok(tabu::search(
                &self.couplings,
                coefficients,
                moves,
                job.seed,
                interrupted,
            ));
        }
        let temperatures = (0..job.sweeps).map(|sweep| {
            let share = sweep as f64 / job.sweeps as f64;
            match job.is_alternate {
                true => self.hot * (self.cold / self.hot).powf(share),
                false => self.hot + (self.cold - self.hot) * share,
            }
        });
        let mut replicas = Replicas::new(&self.couplings, coefficients, job.seed)?;
        if !replicas.anneal(temperatures.chain([0.0; QUENCH]), interrupted) {
            replicas.anneal([0.0; QUENCH].into_iter(), interrupted);
        }
        Ok(replicas.patterns())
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
