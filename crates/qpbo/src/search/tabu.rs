//! Tabu search by single flips (Glover, Kochenberger and Alidaee, 1998), for dense energies.
//!
//! Each move makes the cheapest flip that is not tabu, even uphill. Finding it takes a pass over all
//! variables, which on a dense graph costs no more than updating the neighbours.

use fastrand::Rng;
use mrf_core::vectorized;
use num_traits::{AsPrimitive, Float};

use super::anneal::{LANES, POLL_WORK, Pattern};
use super::couplings::{Coefficients, Couplings, spin};
use crate::Interrupted;

/// Variables whose costs are compared at a time.
const WIDTH: usize = 64;
/// A flip stays tabu for one move for each 200 variables, and up to so many more.
const TENURE_SPREAD: u8 = 10;

/// The share of the values that are flipped between walks.
const SHAKEN: f64 = 0.35;

struct Walk<'a, F> {
    couplings: &'a Couplings,
    coefficients: &'a Coefficients<F>,
    values: Vec<bool>,
    fields: Vec<F>,
    /// NaN where a flip is tabu, and in the padding, so that its cost is never the least.
    spins: Vec<F>,
}

/// The best labellings of one walk of so many `moves` for each lane. Each starts from the best so
/// far, with many values flipped at random (Palubeckis, "Iterated tabu search", 2006).
pub(super) fn search<F: Float + AsPrimitive<f64>>(
    couplings: &Couplings,
    coefficients: &Coefficients<F>,
    moves: u64,
    seed: u64,
    interrupted: Interrupted<'_>,
) -> Vec<Pattern>
where
    f64: AsPrimitive<F>,
{
    let mut random = Rng::with_seed(seed);
    let mut patterns = vec![0; couplings.variable_count()];
    let (mut elite, mut lowest) = (vec![false; patterns.len()], f64::INFINITY);
    for lane in 0..LANES {
        let share = if lane == 0 { 0.5 } else { SHAKEN };
        let start = elite.iter().map(|&value| value != (random.f64() < share));
        let mut walk = Walk::new(couplings, coefficients, start.collect());
        let (best, energy) = vectorized(
            #[inline(always)]
            || walk.walk(moves, &mut random, interrupted),
        );
        if energy <= lowest {
            elite.copy_from_slice(&best);
            lowest = energy;
        }
        // It also stands in for the later lanes, which an interruption leaves out.
        for (pattern, value) in patterns.iter_mut().zip(best) {
            *pattern =
                *pattern & !(Pattern::MAX << lane) | (Pattern::MAX * Pattern::from(value)) << lane;
        }
        if interrupted() {
            break;
        }
    }
    patterns
}

impl<'a, F: Float + AsPrimitive<f64>> Walk<'a, F>
where
    f64: AsPrimitive<F>,
{
    fn new(couplings: &'a Couplings, coefficients: &'a Coefficients<F>, values: Vec<bool>) -> Self {
        let mut spins: Vec<F> = values.iter().map(|&value| spin(value).as_()).collect();
        spins.resize(values.len().next_multiple_of(WIDTH), F::nan());
        let mut fields = coefficients.linear.clone();
        fields.resize(spins.len(), F::zero());
        let mut walk = Self {
            couplings,
            coefficients,
            values,
            fields,
            spins,
        };
        (0..walk.values.len()).for_each(|variable| walk.spread(variable, walk.spins[variable]));
        walk
    }

    /// Brings the neighbours' fields up to date with a `change` of a spin.
    #[inline(always)]
    fn spread(&mut self, variable: usize, change: F) {
        let (neighbours, weights) = self.couplings.row(variable, &self.coefficients.weights);
        let fields = &mut self.fields[..];
        for (&neighbour, &weight) in neighbours.iter().zip(weights) {
            fields[neighbour as usize] = fields[neighbour as usize] + change * weight;
        }
    }

    /// The cheapest flip that is allowed, and its cost.
    #[inline(always)]
    fn cheapest(&self) -> Option<(usize, F)> {
        let rows = || {
            self.fields
                .as_chunks::<WIDTH>()
                .0
                .iter()
                .zip(self.spins.as_chunks::<WIDTH>().0)
        };
        let lower = |cost: F, least: F| if cost < least { cost } else { least };
        let mut columns = [F::infinity(); WIDTH];
        for (fields, spins) in rows() {
            for column in 0..WIDTH {
                columns[column] = lower(fields[column] * spins[column], columns[column]);
            }
        }
        let (mut halved, mut len) = (columns, WIDTH);
        while len > 1 {
            len /= 2;
            for column in 0..len {
                halved[column] = lower(halved[column], halved[column + len]);
            }
        }
        let column = columns.iter().position(|&cost| cost == halved[0])?;
        let row = rows().position(|(fields, spins)| fields[column] * spins[column] == halved[0])?;
        Some((row * WIDTH + column, halved[0]))
    }

    /// The best values on the way, and their energy but for a constant.
    #[inline(always)]
    fn walk(
        &mut self,
        moves: u64,
        random: &mut Rng,
        interrupted: Interrupted<'_>,
    ) -> (Vec<bool>, f64) {
        let count = self.values.len();
        let poll_interval = 1 + 4 * POLL_WORK / count as u64;
        let shares = self
            .coefficients
            .linear
            .iter()
            .zip(&self.fields)
            .zip(&self.spins);
        let mut energy = -0.25
            * shares
                .map(|((&linear, &field), &spin)| (spin * (linear + field)).as_())
                .sum::<f64>();
        let (mut best, mut lowest) = (self.values.clone(), energy);
        // Each tabu variable, with the move that frees it.
        let mut tabu: Vec<(u64, usize)> = Vec::new();
        for number in 1..=moves {
            let Some((variable, cost)) = self.cheapest() else {
                break;
            };
            if number % poll_interval == 0 && interrupted() {
                break;
            }
            self.spread(variable, -(self.spins[variable] + self.spins[variable]));
            (self.values[variable], self.spins[variable]) = (!self.values[variable], F::nan());
            energy += cost.as_();
            if energy < lowest {
                best.copy_from_slice(&self.values);
                lowest = energy;
            }
            let tenure = (count / 200 + random.u8(1..=TENURE_SPREAD) as usize).min(count / 3);
            tabu.push((number + tenure as u64, variable));
            while let Some(place) = tabu.iter().position(|&(end, _)| end == number) {
                let (_, freed) = tabu.swap_remove(place);
                self.spins[freed] = spin(self.values[freed]).as_();
            }
        }
        (best, lowest)
    }
}
