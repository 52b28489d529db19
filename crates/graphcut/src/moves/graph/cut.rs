//! Finding one move on a graph.
//!
//! Each thread first finds the maximum flow among a range of the nodes. Where no edge joins a range's
//! sink side to another range, its cut is final. The other deficits are searched again in the whole.

use std::ops::Range;

use mrf_core::memory::{self, OutOfMemory};
use mrf_core::{Run, Workers};

use super::network::{Move, Part, Residuals};
use super::unit::Amount;
use crate::network::diffuse_fully;
use crate::search::{Forest, Fronts, Goal, Search};

/// The fewest suspects that are worth a thread.
pub(super) const MIN_PART: usize = 1 << 9;
/// Two parts have only one seam, so they pay sooner.
const MIN_HALVED: usize = 1 << 8;
/// Where more than one node in this many is a suspect, it is faster to wake them all.
const DENSE_SHARE: usize = 3;

/// Between cuts, no node is awake or in a forest.
pub(super) struct Cutter<F> {
    known: Residuals<F>,
    forest: Forest<u32>,
    links: Links<F>,
    places: Vec<u32>,
}

/// Room for the edges between woken nodes.
struct Links<F> {
    ends: Vec<[u32; 2]>,
    arcs: Vec<[F; 2]>,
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
        let threads = match suspects.len() {
            ..MIN_HALVED => 1,
            len => cutters.len().min((len / MIN_PART).max(2)),
        };
        if threads > 1 {
            let shares = divide(suspects, threads);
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

/// Shares of about equal size, which part where the suspects are sparse.
fn divide(suspects: &[u32], count: usize) -> Vec<&[u32]> {
    let size = suspects.len() / count;
    let (leeway, around) = (size / 4, size / 16);
    let border = |share: usize| match share {
        0 => 0,
        _ if share == count => suspects.len(),
        _ => (share * size - leeway..=share * size + leeway)
            .max_by_key(|&place| suspects[place + around] - suspects[place - around])
            .unwrap_or_default(),
    };
    let borders = Vec::from_iter((0..=count).map(border));
    Vec::from_iter(borders.windows(2).map(|ends| &suspects[ends[0]..ends[1]]))
}

impl<F: Amount> Cutter<F> {
    pub(super) fn new(nodes: usize, edges: usize) -> Result<Self, OutOfMemory> {
        let known = Residuals {
            is_awake: memory::zeros(nodes)?,
            excess: memory::zeros(nodes)?,
            arcs: memory::zeros(edges)?,
            edges: memory::zeros(edges)?,
            woken: memory::with_capacity(nodes)?,
            opened: memory::with_capacity(edges)?,
        };
        Ok(Self {
            known,
            places: memory::zeros(nodes)?,
            links: Links {
                ends: memory::zeros(edges)?,
                arcs: memory::zeros(edges)?,
            },
            forest: Forest::new(nodes, Workers::ONE)?,
        })
    }

    /// An amount for each node, which is free between cuts.
    pub(super) fn scratch(&mut self) -> &mut [F] {
        &mut self.known.excess
    }

    /// The nodes among `nodes` that move.
    fn search(
        &mut self,
        step: Move<'_, F>,
        nodes: Range<usize>,
        record: &[F],
        suspects: &[u32],
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<u32>, OutOfMemory> {
        let (state, zero) = (step.state, F::ZERO);
        let (unary, duals) = record.split_at(state.nodes.len());
        let mut part = Part {
            step,
            nodes,
            unary,
            duals,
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
        let (inner, mut fronts) = part.diffuse(&mut self.links, interrupted);
        if state.is_explicit {
            let movers = part.cut_explicitly(inner, &mut self.places, interrupted)?;
            (self.known.woken.drain(..))
                .for_each(|node| self.known.is_awake[node as usize] = false);
            return Ok(movers);
        }

        let mut grove = self.forest.whole();
        for node in part.known.woken.iter().map(|&node| node as usize) {
            let side = part.known.excess[node].cmp(&zero) as i32;
            grove.replant(node, side);
            // A sleeping node may feed a deficit that no woken one can.
            if !is_dense {
                fronts.activate(node, side.min(0));
            }
        }
        Search::new(&mut part, grove, &mut fronts).resume(&[], Goal::SinkSide, interrupted);

        let (mut grove, mut sinks) = (self.forest.whole(), Vec::new());
        for node in self.known.woken.drain(..) {
            sinks.extend((grove.level[node as usize] < 0).then_some(node));
            grove.replant(node as usize, 0);
            self.known.is_awake[node as usize] = false;
        }
        Ok(sinks)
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
        unsure.retain(|&node| self.known.excess[node as usize] < F::ZERO);
        unsure.sort_unstable();
        [sinks, unsure]
    }

    fn keep_flow(&mut self, duals: &mut [F]) {
        for edge in self.known.opened.drain(..).map(|edge| edge as usize) {
            let saturated = self.known.edges[edge].saturated_dual;
            duals[edge] = saturated.wrapping_sub(&self.known.arcs[edge][0]);
        }
    }
}

impl<F: Amount> Part<'_, F> {
    /// Sweeps the edges between woken nodes, which become the first of the opened ones. Returns their
    /// number, and as the sink's front the deficits that they can still feed.
    #[inline(never)]
    fn diffuse(
        &mut self,
        links: &mut Links<F>,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> (usize, Fronts) {
        let Residuals {
            is_awake,
            excess,
            arcs,
            opened,
            ..
        } = &mut *self.known;
        let (is_awake, excess, arcs, ends) = (
            &is_awake[..],
            &mut excess[..],
            &mut arcs[..],
            &self.step.state.layout.ends[..],
        );
        let (pairs, residuals) = (&mut links.ends[..], &mut links.arcs[..]);
        let (opened, mut len) = (&mut opened[..], 0);
        for place in 0..opened.len() {
            let edge = opened[place] as usize;
            (pairs[len], residuals[len]) = (ends[edge], arcs[edge]);
            opened.swap(place, len);
            len += usize::from(is_awake[ends[edge][0] as usize] & is_awake[ends[edge][1] as usize]);
        }
        diffuse_fully(excess, &pairs[..len], &mut residuals[..len], interrupted);
        let mut fronts = Fronts::default();
        for ((pair, &residuals), &edge) in pairs[..len].iter().zip(&*residuals).zip(&*opened) {
            arcs[edge as usize] = residuals;
            let [tail_lacks, head_lacks] = pair.map(|end| excess[end as usize] < F::ZERO);
            if (tail_lacks != head_lacks) & (residuals[usize::from(tail_lacks)] > F::ZERO) {
                fronts.activate(pair[usize::from(head_lacks)] as usize, -1);
            }
        }
        (len, fronts)
    }
}
