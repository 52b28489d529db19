//! Moves on any model, in time that follows what can change.
//!
//! After a move to a label, no node has a deficit under that label's duals. That stays so until the
//! node or a neighbour moves, so the label's next move starts from those nodes alone, and the rest of
//! its network is worked out only as far as the search goes. A warm start leaves few deficits at all.

mod cut;
mod deficits;
mod explicit;
mod gates;
mod labelling;
mod layout;
mod load;
mod network;
mod offers;
mod unit;
mod warm;

use std::collections::BTreeMap;

use mrf_core::memory::OutOfMemory;
use mrf_core::{EnergyTracker, Label, Model, Run, SolveError, Workers};

use super::Kind;
use super::cycle::{Cycles, Engine, Labelled, Turns};
use crate::adjacency::MAX_EDGES;
use cut::{Cutter, MIN_PART};
use deficits::Scanner;
use labelling::Labelling;
use layout::Layout;
use network::Move;
use offers::Offers;
use unit::Amount;
pub(super) use unit::Unit;
use warm::Warm;

pub(super) fn is_too_large(model: &Model) -> bool {
    let members: usize = model
        .factors()
        .iter()
        .map(|factor| factor.scope().len())
        .sum();
    model.edge_slots() + members > MAX_EDGES / 2
}

/// An estimate of the bytes that moves take.
pub(super) fn memory(model: &Model) -> usize {
    let (nodes, edges) = (model.variable_count(), model.edge_slots());
    let amount = if model.is_integer() { 4 } else { 8 };
    let offers = model.label_sets().total() as f64 * (1.0 + edges as f64 / nodes.max(1) as f64);
    let records = amount * offers as usize;
    let rest = nodes * (36 + 4 * amount) + edges * (40 + 10 * amount);
    records + rest + warm::memory(model, records)
}

/// `start` may give way to a labelling whose energy is at most `to_beat`. `None` if interrupted.
pub(super) fn set_up<'a>(
    kind: Kind,
    model: &'a Model,
    unit: Unit,
    (start, to_beat): (&[Label], Option<f64>),
    run: &mut Run<'_>,
) -> Result<Option<Box<dyn Cycles + 'a>>, SolveError> {
    let Some(layout) = Layout::new(model, unit, &mut || run.is_interrupted())? else {
        return Ok(None);
    };
    match unit.is_narrow {
        true => GraphEngine::<i32>::cycles(kind, layout, start, to_beat, run),
        false => GraphEngine::<i64>::cycles(kind, layout, start, to_beat, run),
    }
}

struct GraphEngine<'a, F> {
    kind: Kind,
    state: Labelling<'a, F>,
    offers: Offers,
    /// A record that lists its nodes, spread out over all.
    spread: Vec<F>,
    /// One for each thread.
    cutters: Vec<Cutter<F>>,
    /// For each label, the time at which it was last offered.
    offered_at: Vec<u32>,
    /// Present after a warm start, when most suspects have no deficit.
    scanner: Option<Scanner<F>>,
}

impl<'a, F: Amount> GraphEngine<'a, F> {
    fn cycles(
        kind: Kind,
        layout: Layout<'a>,
        start: &[Label],
        to_beat: Option<f64>,
        run: &mut Run<'_>,
    ) -> Result<Option<Box<dyn Cycles + 'a>>, SolveError> {
        let (mut warm, mut room) = (None, None);
        if let Some(energy) = to_beat
            && warm::pays(&layout)
            && let Some(found) = Warm::new(&layout, start, run)?
            && EnergyTracker::default().energy(layout.model, &found.0.labels, run.workers())?
                <= energy
        {
            (warm, room) = Some(found).unzip();
        }
        let Some((offers, mut records)) = Offers::new(&layout, room, run)? else {
            return Ok(None);
        };
        let state = Labelling::new(layout, warm.as_ref().map_or(start, |warm| &warm.labels))?;
        let scanner = warm.map(|warm| {
            warm.write_duals(&state, &mut records, run);
            Scanner::new(&state.layout)
        });
        let scanner = scanner.transpose()?;
        let (nodes, edges) = (state.nodes.len(), state.edges.len());
        let threads = match nodes / MIN_PART {
            most @ 2.. if !state.is_explicit && state.layout.is_local() => {
                run.workers().count().min(most)
            }
            _ => 1,
        };
        let cutters = (0..threads).map(|_| Cutter::new(nodes, edges));
        let engine = Self {
            kind,
            spread: offers.blank(nodes, edges)?,
            cutters: cutters.collect::<Result<_, _>>()?,
            offered_at: vec![0; state.layout.model.label_count()],
            scanner,
            offers,
            state,
        };
        Ok(Some(Box::new(Turns::new(kind, engine, records))))
    }

    /// The suspects of each move to `target`: all at once, or in a swap by their label.
    fn groups(
        &mut self,
        target: Label,
        record: &[F],
        workers: Workers,
    ) -> BTreeMap<Option<Label>, Vec<u32>> {
        let mut suspects = self.suspects(target);
        if let Some(scanner) = &self.scanner {
            let step = Move {
                state: &self.state,
                target,
                origin: None,
            };
            let scratches = self.cutters.iter_mut().map(Cutter::scratch);
            suspects = scanner.sift(step, record, &suspects, scratches, workers);
        }
        if self.kind == Kind::Expansion {
            return BTreeMap::from([(None, suspects)]);
        }
        let label_of = |&node: &u32| self.state.nodes[node as usize].label;
        suspects.retain(|node| label_of(node) != target);
        suspects.sort_by_key(label_of);
        let groups = suspects.chunk_by(|a, b| label_of(a) == label_of(b));
        groups
            .map(|group| (Some(label_of(&group[0])), group.to_vec()))
            .collect()
    }

    /// The nodes that may have a deficit in a move to `target`, in order.
    fn suspects(&self, target: Label) -> Vec<u32> {
        const BLOCK: usize = 32;
        let disturbed_at = &self.state.disturbed_at;
        let time = if !self.state.is_explicit {
            self.offered_at[target as usize]
        } else {
            0
        };
        if let Some(nodes) = self.offers.listed_nodes(target) {
            return nodes
                .iter()
                .copied()
                .filter(|&node| disturbed_at[node as usize] > time)
                .collect();
        }
        let mut suspects = Vec::new();
        for (first, times) in (0..).step_by(BLOCK).zip(disturbed_at.chunks(BLOCK)) {
            if times.iter().fold(false, |any, &at| any | (at > time)) {
                let (mut found, mut count) = ([0; BLOCK + 1], 0);
                for (node, &at) in (first..).zip(times) {
                    found[count] = node;
                    count += usize::from(at > time);
                }
                suspects.extend_from_slice(&found[..count]);
            }
        }
        suspects
    }
}

impl<F: Amount> Engine for GraphEngine<'_, F> {
    type Value = F;

    fn offer(
        &mut self,
        target: Label,
        record: &mut [F],
        run: &mut Run<'_>,
    ) -> Result<Option<bool>, OutOfMemory> {
        let mut groups = self.groups(target, record, run.workers());
        let Self {
            state,
            offers,
            spread,
            cutters,
            ..
        } = self;
        let start = state.time;
        state.time += 1;
        let outcome = offers.with_spread(target, state.nodes.len(), record, spread, |record| {
            let mut has_changed = false;
            while let Some((origin, mut suspects)) = groups.pop_first() {
                suspects.sort();
                suspects.dedup();
                let step = Move {
                    state,
                    target,
                    origin,
                };
                let Some(movers) = step.cut(cutters, record, &suspects, run)? else {
                    return Ok(None);
                };
                state.relabel(target, &movers, record);
                has_changed |= !movers.is_empty();
                // A cut that missed some deficits would depend on the flow, and so on the threads.
                if !groups.is_empty() {
                    let arcs = movers
                        .iter()
                        .flat_map(|&node| state.layout.adjacency.arcs(node as usize));
                    for (_, neighbour) in arcs {
                        if let Some(suspects) = groups.get_mut(&Some(state.nodes[neighbour].label))
                        {
                            suspects.push(neighbour as u32);
                        }
                    }
                }
            }
            Ok(Some(has_changed))
        })?;
        if outcome.is_some() {
            self.offered_at[target as usize] = start;
        }
        Ok(outcome)
    }

    fn turn_to_swaps(&mut self) -> bool {
        self.offered_at.fill(0);
        std::mem::replace(&mut self.kind, Kind::Swap) != Kind::Swap
    }
}

impl<F> Labelled for GraphEngine<'_, F> {
    fn read_labels(&self, labels: &mut [Label]) {
        for (node, &variable) in self.state.nodes.iter().zip(&self.state.layout.variables) {
            labels[variable as usize] = node.label;
        }
    }
}

/// Lets a closure that is given a name have an attribute.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}
