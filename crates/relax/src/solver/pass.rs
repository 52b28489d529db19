//! One pass of the annealing over a band of variables.

use fearless_simd::{f32x8, prelude::*};
use mrf_core::adjacency::Adjacency;
use mrf_core::{Edge, Interrupt, Label, Model, sample_places};

use super::message::{Chunk, Messenger, WIDTH, exp2, load};
use crate::probabilities::likeliest;

/// A probability below this share of the highest is 0, which spares the rounding most labels.
const LEAST_SHARE: f32 = 1e-3;

pub(super) struct Graph<'a> {
    pub(super) model: &'a Model,
    /// A typical term's range, which is the unit of all costs.
    pub(super) scale: f64,
    /// Without loops and edges of weight 0.
    pub(super) edges: Vec<Edge>,
    pub(super) adjacency: Adjacency,
    /// Where each variable's record begins, and the last one's end.
    pub(super) starts: Vec<usize>,
    /// For each arc, where its message to the neighbour lies.
    pub(super) inboxes: Vec<usize>,
    /// The entries of a record before its messages.
    pub(super) head: usize,
}

/// A band's share of the arrays.
pub(super) struct Band<'a> {
    pub(super) first: usize,
    pub(super) records: &'a mut [Chunk],
    pub(super) shares: &'a mut [f32],
    pub(super) labels: &'a mut [Label],
}

/// Messages to other bands: where each chunk belongs, and its values.
pub(super) type Outbox = Vec<(usize, Chunk)>;

impl Graph<'_> {
    #[inline(always)]
    pub(super) fn pass<S: Simd>(
        &self,
        simd: S,
        band: Band<'_>,
        temperature: f32,
        is_up: bool,
        interrupt: &mut Interrupt<'_>,
    ) -> Outbox {
        let (sets, count, base) = (
            self.model.label_sets(),
            band.labels.len(),
            self.starts[band.first],
        );
        let mut messenger = Messenger::new(self.model, self.scale, temperature);
        let most = self.model.label_count().div_ceil(WIDTH);
        let (mut own, mut spare, mut outbox) = (
            vec![[0.0; WIDTH]; most],
            vec![[0.0; WIDTH]; most],
            Outbox::new(),
        );
        for done in 0..count {
            if (done % 64 == 63 || most > 32) && interrupt.is_raised() {
                break;
            }
            let variable = band.first + if is_up { done } else { count - 1 - done };
            let (start, chunks) = (
                self.starts[variable] - base,
                sets.count(variable).div_ceil(WIDTH),
            );
            let (own, degree) = (&mut own[..chunks], self.adjacency.slots(variable).len());
            let later = self
                .adjacency
                .arcs(variable)
                .filter(|&(_, neighbour)| neighbour > variable)
                .count();
            // So many chains can pass through the variable, and each gets an equal share.
            let share = (later.max(degree - later).max(1) as f32).recip();
            let mut least = f32x8::splat(simd, f32::MAX);
            for (number, own) in own.iter_mut().enumerate() {
                let mut sum = load(simd, &band.records[start + number]);
                for entry in 1..self.head + degree {
                    sum += load(simd, &band.records[start + entry * chunks + number]);
                }
                (sum * share).store_array(own);
                least = least.min(sum * share);
            }
            if !is_up || self.head > 1 {
                let shares = &mut band.shares
                    [sets.span(variable).start - sets.span(band.first).start..]
                    [..sets.count(variable)];
                gibbs(
                    simd,
                    own,
                    least.reduce_min(),
                    temperature,
                    &mut spare,
                    shares,
                );
                band.labels[variable - band.first] = sets.label(variable, likeliest(shares));
            }
            for (entry, (arc, neighbour)) in (self.head..).zip(self.adjacency.arcs(variable)) {
                if (neighbour > variable) != is_up {
                    continue;
                }
                let echo = &band.records[start + entry * chunks..];
                for ((input, own), echo) in messenger.input(chunks).iter_mut().zip(&*own).zip(echo)
                {
                    (load(simd, own) - load(simd, echo)).store_array(input);
                }
                let (inbox, len) = (self.inboxes[arc], sets.count(neighbour).div_ceil(WIDTH));
                let is_inside = (band.first..band.first + count).contains(&neighbour);
                let out = if is_inside {
                    &mut band.records[inbox - base..][..len]
                } else {
                    &mut spare[..len]
                };
                messenger.send(simd, self.edges[arc / 2], arc % 2 == 0, chunks, out);
                if !is_inside {
                    outbox.extend((inbox..).zip(out.iter().copied()));
                }
            }
        }
        outbox
    }
}

/// Fills `shares` with the probabilities of `costs`, whose least is given.
#[inline(always)]
fn gibbs<S: Simd>(
    simd: S,
    costs: &[Chunk],
    least: f32,
    temperature: f32,
    spare: &mut [Chunk],
    shares: &mut [f32],
) {
    let zero = f32x8::splat(simd, 0.0);
    let mut total = zero;
    for (cost, spare) in costs.iter().zip(&mut *spare) {
        let weight = exp2((load(simd, cost) - least) * -temperature.recip());
        let weight = weight.simd_gt(LEAST_SHARE).select(weight, zero);
        weight.store_array(spare);
        total += weight;
    }
    let scale = total.reduce_sum().recip();
    for (share, weight) in shares.iter_mut().zip(spare.as_flattened()) {
        *share = weight * scale;
    }
}

/// The median range of the finite costs of some edges and factors; or else of the unary costs.
pub(super) fn typical_range(model: &Model, edges: &[Edge]) -> f64 {
    let sets = model.label_sets();
    let of_edge = |at: usize| {
        let edge = edges[at];
        // Some rows are enough, and the first holds the whole range of a truncated kind.
        let rows = sets.labels(edge.first).take(8);
        mrf_core::CostRange::of(rows.flat_map(|a| {
            sets.labels(edge.second)
                .map(move |b| model.edge_cost(edge, a, b))
        }))
    };
    let of_factor = |at: usize| model.factors()[at].range();
    let ranges = sample_places(edges.len(), 255)
        .map(of_edge)
        .chain(sample_places(model.factors().len(), 255).map(of_factor));
    let width = |range: mrf_core::CostRange| {
        Some(range.max - range.min).filter(|width| width.is_normal() && *width > 0.0)
    };
    let mut widths = Vec::from_iter(ranges.filter_map(width));
    widths.sort_by(f64::total_cmp);
    widths
        .get(widths.len() / 2)
        .copied()
        .or(width(model.unary().range()))
        .unwrap_or(1.0)
}
