//! Finding one move on a graph.
//!
//! Each thread first finds the maximum flow among a range of the nodes. Where no edge joins a range's
//! sink side to another range, its cut is final. The other deficits are searched again in the whole.

use std::hint::select_unpredictable as select;
use std::ops::Range;

use mrf_core::memory::{self, OutOfMemory};
use mrf_core::{Run, Workers};

use super::network::{Move, Part, Residuals};
use super::sweep::{self, Link};
use super::unit::Amount;
use crate::adjacency::Adjacency;
use crate::search::{Forest, Fronts, Goal, Search};

/// The fewest suspects that are worth a thread.
pub(super) const MIN_PART: usize = 1 << 11;
/// Where more than one node in this many is a suspect, it is faster to wake them all.
const DENSE_SHARE: usize = 3;

/// Between cuts, no node is awake or in a forest.
pub(super) struct Cutter<F> {
    known: Residuals<F>,
    forest: Forest<u32>,
    links: Vec<Link<F>>,
}

impl<F: Amount> Move<'_, F> {
    /// The nodes that move, given in order all those that may have a deficit under the target's whole
    /// `record`. `None` if interrupted.
    pub(super) fn cut(
        self,
        cutters: &mut [Cutter<F>],
        record: &mut [F],
        suspects: &[u32],
        run: &mut Run<'_>,
    ) -> Result<Option<Vec<u32>>, OutOfMemory> {
        let count = self.state.nodes.len();
        let (mut movers, mut deficits) = (Vec::new(), Vec::new());
        let threads = cutters.len().min(suspects.len() / MIN_PART);
        if threads > 1 {
            let shares: Vec<_> = suspects.chunks(suspects.len().div_ceil(threads)).collect();
            let starts = shares.iter().skip(1).map(|share| share[0] as usize);
            let ranges = [0]
                .into_iter()
                .chain(starts.clone())
                .zip(starts.chain([count]));
            let tasks = cutters.iter_mut().zip(ranges.zip(&shares));
            let parts = run.map(tasks, |(cutter, ((start, end), share)), interrupt| {
                let sinks = cutter.search(self, start..end, record, share, &mut || {
                    interrupt.is_raised()
                })?;
                Ok(cutter.part_sinks(self, start..end, sinks))
            });
            cutters
                .iter_mut()
                .for_each(|cutter| cutter.keep_flow(&mut record[count..]));
            for part in parts {
                let [sure, unsure] = part?;
                movers.extend(sure);
                deficits.extend(unsure);
            }
        }
        let suspects = if threads > 1 { &deficits } else { suspects };
        let cutter = &mut cutters[0];
        movers.extend(cutter.search(self, 0..count, record, suspects, &mut || {
            run.is_interrupted()
        })?);
        cutter.keep_flow(&mut record[count..]);
        Ok((!run.is_interrupted()).then_some(movers))
    }
}

impl<F: Amount> Cutter<F> {
    pub(super) fn new(nodes: usize, edges: usize) -> Result<Self, OutOfMemory> {
        let known = Residuals {
            is_awake: memory::zeros(nodes)?,
            excess: memory::zeros(nodes)?,
            edges: memory::zeros(edges)?,
            woken: memory::with_capacity(nodes)?,
            opened: memory::with_capacity(edges)?,
        };
        Ok(Self {
            known,
            links: memory::with_capacity(edges)?,
            forest: Forest::new(nodes, Workers::ONE)?,
        })
    }

    /// The sink's side among `nodes`, if moving it lowers the energy.
    fn search(
        &mut self,
        step: Move<'_, F>,
        nodes: Range<usize>,
        record: &[F],
        suspects: &[u32],
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<u32>, OutOfMemory> {
        let (state, zero) = (step.state, F::default());
        let (unary, duals) = record.split_at(state.nodes.len());
        let (ends, adjacency);
        let mut part = Part {
            step,
            nodes,
            unary,
            duals,
            ends: &state.layout.ends,
            adjacency: &state.layout.adjacency,
            known: &mut self.known,
        };
        let is_dense = suspects.len() * DENSE_SHARE > part.nodes.len();
        if is_dense {
            part.load_all();
        } else {
            for node in suspects.iter().map(|&node| node as usize) {
                if step.frees(state.nodes[node], unary[node]) {
                    part.load(node);
                }
            }
        }
        let mut fronts = part.diffuse(&mut self.links, interrupted);
        // Otherwise an edge to a sleeping node or a gate may feed a deficit that is not in the front.
        let is_dense = is_dense && state.global.is_empty();
        let mut least_gain = 0;
        if !state.global.is_empty() && !part.known.woken.is_empty() {
            (ends, least_gain) = state.global.add_gates(state, step.target, part.known);
            let nodes = part.known.excess.len();
            adjacency = Adjacency::new(nodes, &ends)?;
            (part.ends, part.adjacency) = (&ends, &adjacency);
            if self.forest.level.len() < nodes {
                self.forest = Forest::new(nodes + nodes / 4, Workers::ONE)?;
            }
        }

        let mut grove = self.forest.whole();
        for node in part.known.woken.iter().map(|&node| node as usize) {
            let side = part.known.excess[node].cmp(&zero) as i32;
            grove.replant(node, side);
            if !is_dense {
                fronts.activate(node, side.min(0));
            }
        }
        Search::new(&mut part, grove, &mut fronts).resume(&[], Goal::SinkSide, interrupted);

        let (mut grove, mut gain, mut sinks) = (self.forest.whole(), 0, Vec::new());
        let known = &mut self.known;
        for node in known.woken.drain(..).map(|node| node as usize) {
            if grove.level[node] < 0 {
                gain -= known.excess[node].into();
                sinks.extend((node < unary.len()).then_some(node as u32));
            }
            grove.replant(node, 0);
            known.is_awake[node] = false;
        }
        known.is_awake.truncate(unary.len());
        known.excess.truncate(unary.len());
        known.edges.truncate(duals.len());
        Ok(if gain > least_gain { sinks } else { Vec::new() })
    }

    /// Of the last search's `sinks`, those that no path of sinks joins to an edge that leaves `nodes`,
    /// and the deficits among the others.
    fn part_sinks(
        &mut self,
        step: Move<'_, F>,
        nodes: Range<usize>,
        mut sinks: Vec<u32>,
    ) -> [Vec<u32>; 2] {
        let neighbours = |node: u32| {
            step.state
                .layout
                .adjacency
                .arcs(node as usize)
                .map(|(_, other)| other)
        };
        let is_sure = &mut self.known.is_awake;
        let mut unsure = Vec::new();
        for &node in &sinks {
            is_sure[node as usize] = neighbours(node).all(|other| nodes.contains(&other));
            unsure.extend((!is_sure[node as usize]).then_some(node));
        }
        let mut done = 0;
        while let Some(&node) = unsure.get(done) {
            unsure.extend(
                neighbours(node)
                    .filter(|&other| std::mem::take(&mut is_sure[other]))
                    .map(|other| other as u32),
            );
            done += 1;
        }
        sinks.retain(|&node| std::mem::take(&mut is_sure[node as usize]));
        unsure.retain(|&node| self.known.excess[node as usize] < F::default());
        unsure.sort_unstable();
        [sinks, unsure]
    }

    fn keep_flow(&mut self, duals: &mut [F]) {
        for edge in self.known.opened.drain(..).map(|edge| edge as usize) {
            let flow = self.known.edges[edge];
            duals[edge] = flow.saturated_dual.wrapping_sub(flow.residuals[0]);
        }
    }
}

impl<F: Amount> Part<'_, F> {
    /// Sweeps the edges between woken nodes, and returns as the sink's front the deficits that those can
    /// still feed.
    #[inline(never)]
    fn diffuse(
        &mut self,
        links: &mut Vec<Link<F>>,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Fronts {
        let Residuals {
            is_awake,
            excess,
            edges,
            opened,
            ..
        } = &mut *self.known;
        let (is_awake, excess, edges, ends) =
            (&is_awake[..], &mut excess[..], &mut edges[..], self.ends);
        links.resize(links.len().max(opened.len()), Link::default());
        let (links, opened, mut len) = (&mut links[..], &mut opened[..], 0);
        for place in 0..opened.len() {
            let edge = opened[place] as usize;
            links[len] = Link {
                ends: ends[edge],
                residuals: edges[edge].residuals,
            };
            opened.swap(place, len);
            len += usize::from(is_awake[ends[edge][0] as usize] & is_awake[ends[edge][1] as usize]);
        }
        sweep::diffuse(&mut links[..len], excess, interrupted);
        let mut fronts = Fronts::default();
        for (link, &edge) in links[..len].iter().zip(&*opened) {
            edges[edge as usize].residuals = link.residuals;
            if link.is_unsettled(excess) {
                let [tail, head] = link.ends.map(|end| end as usize);
                fronts.activate(select(excess[tail] < F::default(), tail, head), -1);
            }
        }
        fronts
    }
}
