//! Probabilities for variables and edges, at a falling temperature.
//!
//! A variable's costs are its own plus a message from each edge, and its probabilities are their
//! Gibbs distribution. An edge gets a share of those costs, less its own message: with its neighbours'
//! plain probabilities instead, a variable would hear its own echo, and regions would freeze early.
//! Passes go up and down the variables, in bands that threads share. The model alone fixes the
//! bands, and a message from one to another arrives after the pass.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use mrf_core::adjacency::{Adjacency, MAX_EDGES};
use mrf_core::{Edge, Interrupt, Label, Model, ModelError, Run, SolveError, memory, sample_places};

use super::extension::{Cost, Extension};
use super::message::{ABSENT, Chunk, FORBIDDEN, Messenger, WIDTH, exp2, load, scaled};
use crate::probabilities::likeliest;

/// A band has at least this many variables, and there are at most so many bands.
const BAND: usize = 1 << 14;
const MOST_BANDS: usize = 16;
/// A probability below this share of the highest is 0, which spares the rounding most labels.
const LEAST_SHARE: f32 = 1e-3;

pub(super) struct Annealing<'a> {
    graph: Graph<'a>,
    extension: Extension<'a>,
    /// For each variable: its unary costs, those of its higher terms if the model has any, and
    /// then the message of each arc.
    records: Vec<Chunk>,
}

struct Graph<'a> {
    model: &'a Model,
    /// A typical term's range, which is the unit of all costs.
    scale: f64,
    /// Without loops and edges of weight 0.
    edges: Vec<Edge>,
    adjacency: Adjacency,
    /// Where each variable's record begins, and the last one's end.
    starts: Vec<usize>,
    /// For each arc, where its message to the neighbour lies.
    inboxes: Vec<usize>,
    /// The entries of a record before its messages.
    head: usize,
}

/// A band's share of the arrays.
struct Band<'a> {
    first: usize,
    records: &'a mut [Chunk],
    shares: &'a mut [f32],
    labels: &'a mut [Label],
}

/// Messages to other bands: where each chunk belongs, and its values.
type Outbox = Vec<(usize, Chunk)>;

impl<'a> Annealing<'a> {
    /// `None` if that was interrupted.
    pub(super) fn new(model: &'a Model, run: &mut Run<'_>) -> Result<Option<Self>, SolveError> {
        let (sets, mut edges, mut loops) = (model.label_sets(), Vec::new(), Vec::new());
        if model.edge_slots() > MAX_EDGES {
            return Err(ModelError::TooLarge {
                what: "the number of edges".into(),
                limit: MAX_EDGES,
            }
            .into());
        }
        model.for_each_edge(|edge| match edge.first == edge.second {
            true => loops.push(edge),
            false => edges.extend((edge.weight != 0.0).then_some(edge)),
        });
        let pairs = Vec::from_iter(
            edges
                .iter()
                .map(|edge| [edge.first as u32, edge.second as u32]),
        );
        let adjacency = Adjacency::new(model.variable_count(), &pairs)?;
        let head = if model.factors().is_empty() && model.label_costs().is_empty() {
            1
        } else {
            2
        };
        let (mut starts, mut inboxes) = (vec![0], memory::zeros(2 * edges.len())?);
        for variable in 0..model.variable_count() {
            let (start, chunks) = (starts[variable], sets.count(variable).div_ceil(WIDTH));
            (head..)
                .zip(adjacency.arcs(variable))
                .for_each(|(entry, (arc, _))| inboxes[arc ^ 1] = start + entry * chunks);
            starts.push(start + (head + adjacency.slots(variable).len()) * chunks);
        }

        let (scale, mut records) = (
            typical_range(model, &edges),
            memory::zeros::<Chunk>(starts[model.variable_count()])?,
        );
        let (mut shares, mut costs) = (memory::zeros(sets.total())?, Vec::new());
        loops.sort_by_key(|edge| std::cmp::Reverse(edge.first));
        for variable in 0..model.variable_count() {
            if variable % 1024 == 1023 && run.is_interrupted() {
                return Ok(None);
            }
            costs.resize(sets.count(variable), 0.0);
            model.unary().read(sets.span(variable).start, &mut costs);
            while let Some(edge) = loops.pop_if(|edge| edge.first == variable) {
                costs
                    .iter_mut()
                    .zip(sets.labels(variable))
                    .for_each(|(cost, label)| *cost += model.edge_cost(edge, label, label));
            }
            let least = costs.iter().copied().fold(f64::MAX, f64::min);
            let unary =
                records[starts[variable]..][..costs.len().div_ceil(WIDTH)].as_flattened_mut();
            unary.fill(ABSENT);
            let count = if model.is_masked(variable) {
                1
            } else {
                costs.len()
            };
            unary
                .iter_mut()
                .zip(&costs[..count])
                .for_each(|(unary, cost)| *unary = scaled(cost - least, scale));
            shares[sets.span(variable)][..count].fill(1.0 / count as f32);
        }
        let graph = Graph {
            model,
            scale,
            edges,
            adjacency,
            starts,
            inboxes,
            head,
        };
        Ok(Some(Self {
            graph,
            extension: Extension::new(model, shares),
            records,
        }))
    }

    pub(super) fn into_extension(mut self) -> Extension<'a> {
        self.extension.recount();
        self.extension
    }

    /// A pass up and one down. `labels` become the likeliest ones.
    pub(super) fn iterate(&mut self, temperature: f32, labels: &mut [Label], run: &mut Run<'_>) {
        let len = labels.len().div_ceil(MOST_BANDS).max(BAND);
        for is_up in [true, false] {
            if self.graph.head > 1 {
                self.weigh_higher_terms(run);
            }
            let (graph, sets) = (&self.graph, self.graph.model.label_sets());
            let (mut records, mut shares) = (&mut self.records[..], &mut self.extension.shares[..]);
            let bands = labels.chunks_mut(len).enumerate().map(|(band, labels)| {
                let (first, end) = (band * len, band * len + labels.len());
                Band {
                    first,
                    records: records
                        .split_off_mut(..graph.starts[end] - graph.starts[first])
                        .unwrap_or_default(),
                    shares: shares
                        .split_off_mut(..sets.span(end - 1).end - sets.span(first).start)
                        .unwrap_or_default(),
                    labels,
                }
            });
            let outboxes = run.map(bands, |band, interrupt| {
                dispatch!(Level::new(), simd => graph.pass(simd, band, temperature, is_up, interrupt))
            });
            outboxes
                .iter()
                .flatten()
                .for_each(|&(at, chunk)| self.records[at] = chunk);
        }
    }

    /// Moves each variable's expected factors and label costs halfway to their present value, since
    /// all variables then respond at once.
    fn weigh_higher_terms(&mut self, run: &mut Run<'_>) {
        let (graph, sets) = (&self.graph, self.graph.model.label_sets());
        self.extension.recount();
        for variable in (0..graph.model.variable_count()).take_while(|_| !run.is_interrupted()) {
            let labels = Vec::from_iter(sets.labels(variable));
            let mut costs = vec![Cost::default(); labels.len()];
            self.extension
                .add_higher_terms(variable, &labels, &mut costs);
            let least = costs
                .iter()
                .map(|cost| cost.finite)
                .fold(f64::MAX, f64::min);
            let record = self.records[graph.starts[variable] + labels.len().div_ceil(WIDTH)..]
                .as_flattened_mut();
            for (old, cost) in record.iter_mut().zip(costs) {
                let penalty = (4.0 * cost.forbidden as f32).min(FORBIDDEN);
                *old = f32::midpoint(*old, scaled(cost.finite - least, graph.scale) + penalty);
            }
        }
    }
}

impl Graph<'_> {
    #[inline(always)]
    fn pass<S: Simd>(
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
            if done % 64 == 63 && interrupt.is_raised() {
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
fn typical_range(model: &Model, edges: &[Edge]) -> f64 {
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
