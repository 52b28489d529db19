//! The exact finish: incremental breadth-first search with excesses, after Goldberg, Hed, Kaplan,
//! Kohli, Tarjan and Werneck, "Faster and more dynamic maximum flow" (2015).
//!
//! A node's *excess* is its terminal cost less the flow that leaves it; a negative one is a deficit.
//! An arc is *open* if it has residual capacity. Two forests grow towards each other along open
//! arcs: the source's from the excesses, and the sink's from the deficits. An open arc from the
//! first to the second is a *bridge*, and flow is pushed across it.
//!
//! Between operations:
//!
//! 1. The nodes with an excess are the source forest's roots, and those with a deficit the sink's.
//! 2. A child is deeper than its parent, and their arc is open towards the sink.
//! 3. A node of a forest is in its [`Front`], or *closed*: all that it can feed is in its forest.
//!
//! So once the sink's front is empty, its forest is the set of nodes that can reach a deficit, and
//! no excess lies in it. It is the sink side of the minimum cut that has the smallest sink side.
//!
//! Depths start as distances from the roots, which makes the search fast, but nothing above needs
//! that. To add open arcs, it is therefore enough to put their ends in the fronts.

mod adopt;
mod augment;
mod edits;
mod forest;
mod grow;
mod queue;
mod tiles;

use std::ops::{Add, Neg, Range, Sub};

pub(crate) use forest::{BLOCK, Forest, Fronts, Grove};

use forest::{Front, Parent};
use queue::Queue;

/// A residual network, whose arcs are numbered so that `arc ^ 1` leads back.
pub(crate) trait Network {
    type Flow: Copy
        + Ord
        + Default
        + Add<Output = Self::Flow>
        + Sub<Output = Self::Flow>
        + Neg<Output = Self::Flow>;

    /// Holds the number of any arc, plus 2.
    type Parent: Parent;

    /// Every node has the arcs below [`Self::max_degree`], which is even.
    const IS_REGULAR: bool = true;

    /// A push may exceed what its roots hold by about this factor for each arc of its path.
    /// Arcs far stronger than the excesses make that harmful.
    const OVERDRAFT_PER_ARC: i32 = 16;

    /// The sink's forest grows until it has cost this many times as much as the source's.
    const SINK_BIAS: u64 = 1;

    /// An orphan that sinks by more than this in one adoption is taken to be cut off.
    const RUNAWAY_DEPTH: i32 = 4;

    fn max_degree(&self) -> usize;

    /// Where an arc leads. A network that is not regular may leave that to its [`Self::Parent`].
    fn neighbour(&self, _node: usize, _arc: usize) -> Option<usize> {
        None
    }

    /// The places of a node's arcs, in a network that is not regular.
    fn slots(&self, _node: usize) -> Range<usize> {
        0..0
    }

    /// The arc in such a place, and the neighbour at its end.
    fn slot(&self, _slot: usize) -> (usize, usize) {
        (0, 0)
    }

    /// For networks that are worked out as the search reaches them: prepares a free node, and
    /// tells whether its excess and its arcs are new.
    #[inline(always)]
    fn wake(&mut self, _node: usize) -> bool {
        false
    }

    /// A hint that the search is about to visit the nodes that `upcoming` gives, by how soon.
    #[inline(always)]
    fn anticipate(&self, _upcoming: impl Fn(usize) -> Option<usize>, _levels: &[i32]) {}

    fn is_open(&self, node: usize, arc: usize, neighbour: usize) -> bool;
    fn residual(&mut self, node: usize, arc: usize, neighbour: usize) -> Self::Flow;
    /// Changes the residual capacities of an arc and its reverse, and no excess.
    fn push(&mut self, node: usize, arc: usize, neighbour: usize, amount: Self::Flow);
    fn excess(&mut self, node: usize) -> Self::Flow;
    fn add_excess(&mut self, node: usize, amount: Self::Flow);
}

/// Runs `$body` for each arc of a node. Regular arcs go in pairs, so that each one's parity is a
/// constant.
macro_rules! for_each_arc {
    ($kind:ty, $network:expr, $node:expr, |$arc:ident, $neighbour:ident| $body:block) => {
        if <$kind>::IS_REGULAR {
            for pair in 0..$network.max_degree() / 2 {
                let $arc = 2 * pair;
                if let Some($neighbour) = $network.neighbour($node, $arc) $body
                let $arc = 2 * pair + 1;
                if let Some($neighbour) = $network.neighbour($node, $arc) $body
            }
        } else {
            for slot in $network.slots($node) {
                let ($arc, $neighbour) = $network.slot(slot);
                $body
            }
        }
    };
}
pub(crate) use for_each_arc;

/// How far a search goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    /// Only short paths. In a part of a network, longer ones are often undone by the other parts.
    Nearby,
    /// A maximum flow, and the sink's whole forest.
    SinkSide,
    /// Also the source's whole forest.
    BothSides,
}

/// The depth at which a search for [`Goal::Nearby`] ends.
const NEARBY_DEPTH: i32 = 32;

/// Nodes visited between two looks at the interrupt.
pub(crate) const POLL_INTERVAL: u64 = 1 << 14;

/// Methods with a `SOURCE` parameter work on one forest, and see the sink's as if it were the
/// source's: with arcs reversed, and signs of levels and excesses flipped.
pub(crate) struct Search<'a, N: Network> {
    network: N,
    grove: Grove<'a, N::Parent>,
    fronts: &'a mut Fronts,
    /// Nodes that have lost their parent, or their excess as a root.
    orphans: Queue,
    /// Nodes left with an excess of the wrong sign for their forest.
    debtors: Vec<u32>,
    /// The nodes that were set free, during the search of a tile.
    freed: Option<Vec<u32>>,
    /// Passes that may still push more than a path can carry. Without that, the search must end.
    bold_passes: usize,
    /// Nodes visited.
    work: u64,
}

#[inline(always)]
const fn sign<const SOURCE: bool>() -> i32 {
    if SOURCE { 1 } else { -1 }
}

impl<'a, N: Network> Search<'a, N> {
    pub(crate) fn new(network: N, grove: Grove<'a, N::Parent>, fronts: &'a mut Fronts) -> Self {
        let bold_passes = (2 * grove.level.len()).min(1 << 28);
        Self {
            network,
            grove,
            fronts,
            orphans: Queue::default(),
            debtors: Vec::new(),
            freed: None,
            bold_passes,
            work: 0,
        }
    }

    /// Searches until `goal` is reached. False if `interrupted` said to stop before.
    ///
    /// `edited` are the nodes whose excess has changed since the forests were last in order.
    pub(crate) fn resume(
        mut self,
        edited: &[usize],
        goal: Goal,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> bool {
        self.grow(goal, edited, interrupted)
    }

    fn grow(
        &mut self,
        goal: Goal,
        edited: &[usize],
        interrupted: &mut dyn FnMut() -> bool,
    ) -> bool {
        let mut next_poll = self.work + POLL_INTERVAL;
        // One look for each interval, however long a step was, so that callers can count them as work.
        let mut should_stop = |work: u64| {
            while work >= next_poll {
                next_poll += POLL_INTERVAL;
                if interrupted() {
                    return true;
                }
            }
            false
        };
        for nodes in edited.chunks(POLL_INTERVAL as usize) {
            if should_stop(self.work) {
                return false;
            }
            self.notice(nodes);
        }

        // Whichever forest has cost less grows next.
        let (mut source_work, mut sink_work) = (0, 0);

        loop {
            let [source_grows, sink_grows] =
                [&self.fronts.source, &self.fronts.sink].map(|front| {
                    !front.is_empty() && (goal != Goal::Nearby || front.depth <= NEARBY_DEPTH)
                });
            if !sink_grows && (!source_grows || goal == Goal::SinkSide) {
                return true;
            }
            let before = self.work;
            let (completed, spent) =
                if source_grows && (source_work * N::SINK_BIAS < sink_work || !sink_grows) {
                    (
                        self.grow_one_level::<true>(&mut should_stop),
                        &mut source_work,
                    )
                } else {
                    (
                        self.grow_one_level::<false>(&mut should_stop),
                        &mut sink_work,
                    )
                };
            if !completed {
                return false;
            }
            *spent += 1 + self.work - before;
            self.bold_passes = self.bold_passes.saturating_sub(1);
        }
    }

    /// Moves `amount` of excess along one arc.
    #[inline(always)]
    fn send(&mut self, from: usize, arc: usize, to: usize, amount: N::Flow) {
        self.network.push(from, arc, to, amount);
        self.network.add_excess(from, -amount);
        self.network.add_excess(to, amount);
    }

    /// Makes a free node a root, if it has an excess or a deficit.
    fn plant(&mut self, node: usize) {
        let side = self.network.excess(node).cmp(&N::Flow::default()) as i32;
        if side != 0 {
            let front = if side > 0 {
                &mut self.fronts.source
            } else {
                &mut self.fronts.sink
            };
            front.next.push(node);
            self.grove.replant(node, side * front.depth);
            self.grove.changed[node / BLOCK] = true;
        }
    }

    #[inline(always)]
    fn front<const SOURCE: bool>(&mut self) -> &mut Front {
        if SOURCE {
            &mut self.fronts.source
        } else {
            &mut self.fronts.sink
        }
    }

    /// Positive in this forest, zero for a free node, negative in the other forest.
    #[inline(always)]
    fn depth<const SOURCE: bool>(&self, node: usize) -> i32 {
        self.grove.level[node] * sign::<SOURCE>()
    }

    /// Whether `child`, at the end of `arc`, could hang from `parent`.
    #[inline(always)]
    fn feeds<const SOURCE: bool>(&self, parent: usize, arc: usize, child: usize) -> bool {
        if SOURCE {
            self.network.is_open(parent, arc, child)
        } else {
            self.network.is_open(child, arc ^ 1, parent)
        }
    }

    /// The arc to the parent of `node`, and that parent.
    #[inline(always)]
    fn parent(&self, node: usize) -> Option<(usize, usize)> {
        let parent = self.grove.parent[node];
        let arc = parent.arc()?;
        Some((
            arc,
            parent
                .node()
                .or_else(|| self.network.neighbour(node, arc))?,
        ))
    }
}
