//! What an edge tells a variable: for each of its labels, the soft minimum over the other end's.
//!
//! Costs are counted in temperatures, so that a soft minimum is `-log2 Σ 2^-cost`.

use fearless_simd::{f32x8, i32x8, prelude::*};
use mrf_core::{Edge, Label, Model, Pairwise};

pub(super) const WIDTH: usize = 8;
/// Eight labels of a variable.
pub(super) type Chunk = [f32; WIDTH];

/// The cost of a forbidden choice, in typical ranges of a term. Finite costs are capped far below it.
pub(super) const FORBIDDEN: f32 = 1e5;
/// The cost of the places in a chunk that hold no label.
pub(super) const ABSENT: f32 = 1e20;

/// `cost` in the unit `scale`.
pub(super) fn scaled(cost: f64, scale: f64) -> f32 {
    match cost {
        f64::INFINITY => FORBIDDEN,
        _ => ((cost / scale) as f32).min(FORBIDDEN / 32.0),
    }
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, chunk: &Chunk) -> f32x8<S> {
    f32x8::load_array_ref(simd, chunk)
}

/// `2^x` for `x ≤ 0`, to 1e-4.
#[inline(always)]
pub(super) fn exp2<S: Simd>(x: f32x8<S>) -> f32x8<S> {
    let x = x.max(-100.0);
    let whole = x.floor();
    let part = x - whole;
    let power = part
        .mul_add(0.078_024_52, 0.226_067_16)
        .mul_add(part, 0.695_833_6)
        .mul_add(part, 0.999_925_2);
    let exponent: i32x8<S> = whole.to_int();
    (power.bitcast::<i32x8<S>>() + (exponent << 23)).bitcast()
}

/// `log2 x` for a normal positive `x`, to 1e-3.
#[inline(always)]
fn log2<S: Simd>(x: f32x8<S>) -> f32x8<S> {
    let bits: i32x8<S> = x.bitcast();
    let whole: f32x8<S> = ((bits >> 23) - 127).to_float();
    let part = ((bits & 0x007f_ffff) | 0x3f80_0000).bitcast::<f32x8<S>>() - 1.0;
    part.mul_add(0.165_383_8, -0.589_206_7)
        .mul_add(part, 1.423_822_9)
        .mul_add(part, whole)
}

/// Works out messages, and keeps the last edge's costs for the next.
pub(super) struct Messenger<'a> {
    model: &'a Model,
    scale: f64,
    /// Turns a scaled cost into temperatures.
    coldness: f32,
    /// Under a truncated kind, its cost at each distance below the cap, and then the cap.
    profile: Vec<f64>,
    /// The weight and the direction for which `costs` hold.
    loaded: Option<(f64, bool)>,
    /// Those of the profile; or else a row for each of the sender's labels.
    costs: Vec<f32>,
    /// The sender's costs, between margins as long as the profile.
    input: Vec<f32>,
}

impl<'a> Messenger<'a> {
    pub(super) fn new(model: &'a Model, scale: f64, temperature: f32) -> Self {
        let (kind, labels) = (model.pairwise(), model.label_count());
        let is_truncated = !matches!(kind, Pairwise::Table(_) | Pairwise::PerEdge(_))
            && model.label_sets().is_uniform();
        let distances = (0..labels as Label).take_while(|_| is_truncated);
        let mut profile =
            Vec::from_iter(distances.filter_map(|distance| kind.shared_cost(0, distance)));
        profile.dedup();
        // Where the band is wide, a table takes less work.
        if 2 * profile.len() > labels + 3 || !profile.is_sorted() {
            profile.clear();
        }
        let input = vec![ABSENT; 2 * profile.len() + labels.next_multiple_of(WIDTH)];
        Self {
            model,
            scale,
            coldness: temperature.recip(),
            profile,
            loaded: None,
            costs: Vec::new(),
            input,
        }
    }

    /// Where the sender's scaled costs go, before each [`Self::send`].
    #[inline(always)]
    pub(super) fn input(&mut self, chunks: usize) -> &mut [Chunk] {
        &mut self.input[self.profile.len()..].as_chunks_mut().0[..chunks]
    }

    fn load_costs(&mut self, edge: Edge, is_first: bool, has_band: bool) {
        let (model, sets) = (self.model, self.model.label_sets());
        let is_shared = sets.is_uniform() && !matches!(model.pairwise(), Pairwise::PerEdge(_));
        self.loaded = is_shared.then_some((edge.weight, is_first || has_band));
        self.costs.clear();
        if has_band {
            let cost =
                |&cost| scaled(mrf_core::weighted(edge.weight, cost), self.scale) * self.coldness;
            return self.costs.extend(self.profile.iter().map(cost));
        }
        let [sender, receiver] = if is_first {
            [edge.first, edge.second]
        } else {
            [edge.second, edge.first]
        };
        let cost = |own, other| {
            if is_first {
                model.edge_cost(edge, own, other)
            } else {
                model.edge_cost(edge, other, own)
            }
        };
        let table = Vec::from_iter(
            sets.labels(sender)
                .flat_map(|own| sets.labels(receiver).map(move |other| cost(own, other))),
        );
        let least = table.iter().copied().fold(f64::MAX, f64::min);
        for row in table.chunks(sets.count(receiver)) {
            self.costs.extend(
                row.iter()
                    .map(|cost| scaled(cost - least, self.scale) * self.coldness),
            );
            self.costs
                .resize(self.costs.len().next_multiple_of(WIDTH), 0.0);
        }
    }

    /// Fills `out` with the message along `edge`, from its first end or else its second. The input
    /// has `chunks`.
    #[inline(always)]
    pub(super) fn send<S: Simd>(
        &mut self,
        simd: S,
        edge: Edge,
        is_first: bool,
        chunks: usize,
        out: &mut [Chunk],
    ) {
        let has_band = !self.profile.is_empty() && edge.weight > 0.0;
        if self.loaded != Some((edge.weight, is_first || has_band)) {
            self.load_costs(edge, is_first, has_band);
        }
        let (coldness, margin) = (self.coldness, self.profile.len());
        let (temperature, zero) = (coldness.recip(), f32x8::splat(simd, 0.0));
        let (mut least, mut total) = (f32x8::splat(simd, f32::MAX), zero);
        for chunk in self.input(chunks) {
            least = least.min(load(simd, chunk));
        }
        let least = least.reduce_min();
        for chunk in self.input(chunks) {
            let cost = (load(simd, chunk) - least) * coldness;
            total += exp2(-cost);
            cost.store_array(chunk);
        }
        if has_band {
            // Every label can be reached at the cap. Counting the near ones twice changes a cost by
            // less than a temperature.
            let (near, cap) = (margin as isize - 2, self.costs[margin - 1]);
            let far = f32x8::splat(simd, cap) - log2(f32x8::splat(simd, total.reduce_sum()));
            for (number, out) in out.iter_mut().enumerate() {
                let (start, mut lowest) = ((margin + number * WIDTH) as isize, far);
                for step in -near..=near {
                    let cost =
                        f32x8::from_slice(simd, &self.input[(start + step) as usize..][..WIDTH]);
                    lowest = lowest.min(cost + self.costs[step.unsigned_abs()]);
                }
                let mut sum = exp2(lowest - far);
                for step in -near..=near {
                    let cost =
                        f32x8::from_slice(simd, &self.input[(start + step) as usize..][..WIDTH]);
                    sum += exp2(lowest - (cost + self.costs[step.unsigned_abs()]));
                }
                ((lowest - log2(sum)) * temperature).store_array(out);
            }
            return;
        }
        let (rows, len) = (self.costs.as_chunks::<WIDTH>().0, out.len());
        for (number, out) in out.iter_mut().enumerate() {
            let (mut lowest, mut sum) = (f32x8::splat(simd, f32::MAX), zero);
            for (row, &cost) in rows.chunks_exact(len).zip(&self.input[margin..]) {
                lowest = lowest.min(load(simd, &row[number]) + cost);
            }
            for (row, &cost) in rows.chunks_exact(len).zip(&self.input[margin..]) {
                sum += exp2(lowest - (load(simd, &row[number]) + cost));
            }
            ((lowest - log2(sum)) * temperature).store_array(out);
        }
    }
}
