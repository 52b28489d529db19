//! Hochbaum's pseudoflow algorithm, after Chandran and Hochbaum, "A computational study of the
//! pseudoflow and push-relabel algorithms for the maximum flow problem" (2009).
//!
//! The nodes form trees, and only roots have an excess or a deficit. A tree whose root has an
//! excess is *strong*. It looks for an open arc to a node of the next lower label, hangs itself from
//! that node, and pushes its excess on to the new root. Between operations:
//!
//! 1. No open arc descends by more than one label, and deficits have label 0.
//! 2. A child's label is at least its parent's. A node of label 0 is a root.
//!
//! So no node above a label that nobody has can reach a deficit.

mod schedule;

use mrf_core::Workers;
use mrf_core::memory::{Buffer, OutOfMemory, prefetch};

use super::amount::Amount;
use super::residual::View;
use crate::adjacency::Adjacency;
use crate::search::Network;

const NONE: u32 = u32::MAX;
/// The label of a node that can reach no deficit.
const DEAD: u32 = u32::MAX;
/// The work of a visit or a push, in arcs looked at.
const STEP: u64 = 4;
/// Children that are passed over again and again, before they move to the end of their list.
const MAX_SKIPPED: usize = 8;
/// Up to this degree, looking at a node's arcs again is as cheap as remembering where it stopped,
/// unless flow travels far.
const LOW_DEGREE: usize = 32;

/// Where a node's links are in its record.
const PARENT: usize = 0;
/// The arc to the parent.
const ARC: usize = 1;
const FIRST_CHILD: usize = 2;
/// The next sibling; or for a root, the next in its queue.
const NEXT: usize = 3;
/// The sibling before; for the first, the last.
const PREVIOUS: usize = 4;
const SINGLE: [u32; 5] = [NONE; 5];

/// The first labels.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Start {
    /// Exact ones. They pay only if flow must travel far, and are renewed whenever the work of that
    /// has been spent so many times over.
    Distances(u64),
    /// 1 for an excess, and else 0. The trees then carry flow further for each label.
    Signs,
    /// The same, but of the trees of one label the newest goes first, which suits stiff networks.
    Newest,
    /// As `Signs`, but only this share of the excesses takes part, so the flow need not be maximal.
    Smallest(f64),
}

/// The memory of the trees: the links of all nodes, their labels, and what they have scanned.
/// Several buffers would each be rounded up to whole pages.
pub(crate) struct Trees(Buffer<u32>);

impl Trees {
    pub(crate) fn new(adjacency: &Adjacency, start: Start) -> Result<Self, OutOfMemory> {
        let nodes = adjacency.node_count();
        let remembers = adjacency.max_degree() > LOW_DEGREE || matches!(start, Start::Distances(_));
        let words = SINGLE.len() + 1 + usize::from(remembers);
        let fill = |start: usize, part: &mut [u32]| {
            let links = (SINGLE.len() * nodes).saturating_sub(start).min(part.len());
            part[..links].fill(NONE);
        };
        Ok(Self(
            Buffer::build(nodes * words, 1 << 14, Workers::ONE, fill)?.0,
        ))
    }

    pub(crate) fn over<'a, A>(&'a mut self, network: View<'a, A>) -> Pseudoflow<'a, A> {
        let nodes = network.excess.len();
        let (links, rest) = self.0.split_at_mut(SINGLE.len() * nodes);
        let (labels, scanned) = rest.split_at_mut(nodes);
        Pseudoflow {
            network,
            links: links.as_chunks_mut().0,
            labels,
            scanned,
            work: 0,
        }
    }
}

pub(crate) struct Pseudoflow<'a, A> {
    network: View<'a, A>,
    links: &'a mut [[u32; 5]],
    labels: &'a mut [u32],
    /// So many of a node's first arcs lead to no merger at its label. May be empty.
    scanned: &'a mut [u32],
    work: u64,
}

impl<A: Amount> Pseudoflow<'_, A> {
    /// Looks for a merger from the nodes of a strong tree that have its root's label, which is not
    /// 0. Those that have none move up a label. Returns how many did, and adds the roots that now
    /// have an excess to `strong`.
    #[inline(always)]
    fn advance(&mut self, root: usize, strong: &mut Vec<u32>) -> u32 {
        let (label, mut node, mut raised) = (self.labels[root], root, 0);
        loop {
            let mut child = self.links[node][FIRST_CHILD];
            self.expect(child);
            if let Some((arc, neighbour)) = self.find_merger(node, label - 1) {
                self.hang(node, arc, neighbour);
                self.push_excess(root, strong);
                return raised;
            }
            let mut skipped = 0;
            loop {
                while child != NONE && self.labels[child as usize] != label {
                    (child, skipped) = (self.links[child as usize][NEXT], skipped + 1);
                }
                if child != NONE {
                    if skipped > MAX_SKIPPED {
                        self.begin_children_at(node, child);
                    }
                    break;
                }
                self.labels[node] = label + 1;
                self.note_scanned(node, 0);
                (raised, skipped) = (raised + 1, 0);
                if node == root {
                    strong.push(root as u32);
                    return raised;
                }
                (child, node) = (self.links[node][NEXT], self.links[node][PARENT] as usize);
            }
            node = child as usize;
            self.expect(self.links[node][NEXT]);
        }
    }

    /// Moves the siblings before `child` to the end. Else a hub would pass over them in every visit.
    #[cold]
    fn begin_children_at(&mut self, parent: usize, child: u32) {
        let first = std::mem::replace(&mut self.links[parent][FIRST_CHILD], child);
        let [last, new_last] =
            [first, child].map(|node| self.links[node as usize][PREVIOUS] as usize);
        (self.links[last][NEXT], self.links[new_last][NEXT]) = (first, NONE);
    }

    /// Asks for the memory of a node that may be visited soon.
    #[inline(always)]
    fn expect(&self, node: u32) {
        if node != NONE {
            prefetch(self.links, node as usize);
            self.network
                .adjacency
                .prefetch(self.network.slots(node as usize).start);
        }
    }

    /// An open arc from `node` to one of the label `wanted`.
    #[inline(always)]
    fn find_merger(&mut self, node: usize, wanted: u32) -> Option<(usize, usize)> {
        let slots = self.network.slots(node);
        let first = slots.start + self.scanned.get(node).map_or(0, |&arcs| arcs as usize);
        let found = (first..slots.end).find(|&slot| {
            let (arc, neighbour) = self.network.slot(slot);
            self.labels[neighbour] == wanted && self.network.residual[arc] > A::ZERO
        });
        let reached = found.unwrap_or(slots.end);
        self.note_scanned(node, reached - slots.start);
        self.work += STEP + (reached - first) as u64;
        found.map(|slot| self.network.slot(slot))
    }

    #[inline(always)]
    fn note_scanned(&mut self, node: usize, arcs: usize) {
        if let Some(scanned) = self.scanned.get_mut(node) {
            *scanned = arcs as u32;
        }
    }

    /// Makes `node` the root of its tree, and then a child of `parent`.
    #[inline(always)]
    fn hang(&mut self, mut node: usize, mut arc: usize, mut parent: usize) {
        loop {
            let (old_parent, old_arc) = (self.links[node][PARENT], self.links[node][ARC]);
            if old_parent != NONE {
                self.detach(node);
            }
            let sibling = std::mem::replace(&mut self.links[parent][FIRST_CHILD], node as u32);
            let last = match sibling {
                NONE => node as u32,
                _ => std::mem::replace(&mut self.links[sibling as usize][PREVIOUS], node as u32),
            };
            let links = &mut self.links[node];
            (links[PARENT], links[ARC]) = (parent as u32, arc as u32);
            (links[NEXT], links[PREVIOUS]) = (sibling, last);
            if old_parent == NONE {
                return;
            }
            (parent, node, arc) = (node, old_parent as usize, old_arc as usize ^ 1);
        }
    }

    #[inline(always)]
    fn detach(&mut self, node: usize) {
        let links = self.links[node];
        let first = self.links[links[PARENT] as usize][FIRST_CHILD];
        if first == node as u32 {
            self.links[links[PARENT] as usize][FIRST_CHILD] = links[NEXT];
        } else {
            self.links[links[PREVIOUS] as usize][NEXT] = links[NEXT];
        }
        let after = if links[NEXT] == NONE {
            first
        } else {
            links[NEXT]
        };
        self.links[after as usize][PREVIOUS] = links[PREVIOUS];
        self.links[node][PARENT] = NONE;
    }

    /// Pushes the excess of `node` to its root. The tree splits where an arc cannot take it all.
    #[inline(always)]
    fn push_excess(&mut self, mut node: usize, strong: &mut Vec<u32>) {
        let mut moving = std::mem::take(&mut self.network.excess[node]);
        while self.links[node][PARENT] != NONE {
            let [parent, arc] = [PARENT, ARC].map(|link| self.links[node][link] as usize);
            let residual = self.network.residual[arc];
            if residual < moving {
                self.network.excess[node] = moving - residual;
                self.detach(node);
                strong.push(node as u32);
                moving = residual;
                if moving == A::ZERO {
                    return;
                }
            }
            self.network.push(node, arc, parent, moving);
            self.work += STEP;
            node = parent;
        }
        let before = self.network.excess[node];
        self.network.excess[node] += moving;
        if before <= A::ZERO && before + moving > A::ZERO {
            strong.push(node as u32);
        }
    }
}
