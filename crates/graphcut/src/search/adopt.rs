//! Finding new parents for orphans.
//!
//! An orphan takes the shallowest node that can feed it. If that makes it deeper, its children
//! become orphans in turn. If only nodes of the front's next level can feed it, it is set free.

use std::hint::select_unpredictable;

use super::queue::Cursor;
use super::{BLOCK, Network, Parent, Queue, Search, for_each_arc, sign};

/// Orphans between two looks for a region that is cut off.
const BATCH: usize = 64;
/// Above this degree a batch is one orphan, since the queue needs room for all its children.
const HUB_DEGREE: usize = 1 << 10;

impl<N: Network> Search<'_, N> {
    #[inline(never)]
    pub(super) fn adopt_orphans<const SOURCE: bool>(&mut self) {
        let mut orphans = std::mem::take(&mut self.orphans);
        let front_depth = self.front::<SOURCE>().depth;
        // Nodes that are cut off would adopt each other until they are as deep as the front. One
        // orphan is watched for that, and a new one whenever the count of orphans has doubled.
        let (mut watched, mut watched_depth, mut count) = (0, i32::MAX, 0u64);
        let degree = self.network.max_degree();
        let batch = if degree > HUB_DEGREE { 1 } else { BATCH };
        while !orphans.is_empty() {
            let last = orphans.with_room(
                batch * degree,
                #[inline(always)]
                |orphans| {
                    let mut last = 0;
                    for _ in 0..batch {
                        let Some(node) = orphans.pop() else { break };
                        self.network
                            .anticipate(|ahead| orphans.peek(ahead), self.grove.level);
                        self.adopt::<SOURCE>(node, front_depth, orphans);
                        (last, count) = (node, count + 1);
                    }
                    last
                },
            );
            if self.depth::<SOURCE>(watched).saturating_sub(watched_depth) > N::RUNAWAY_DEPTH {
                self.fell_orphans::<SOURCE>(&mut orphans);
            } else if count.is_power_of_two() {
                (watched, watched_depth) = (last, self.depth::<SOURCE>(last));
            }
        }
        self.work += count;
        self.orphans = orphans;
    }

    #[inline(always)]
    fn adopt<const SOURCE: bool>(
        &mut self,
        node: usize,
        front_depth: i32,
        orphans: &mut Cursor<'_>,
    ) {
        let old_depth = self.depth::<SOURCE>(node);
        // A node can be queued twice, and set free the first time.
        if old_depth == 0 {
            return;
        }
        if !N::IS_REGULAR {
            return self.adopt_in_one_pass::<SOURCE>(node, front_depth, orphans);
        }
        let (parent, depth) = self.best_parent::<SOURCE>(node, front_depth);
        self.grove.parent[node] = parent;
        if parent == N::Parent::ROOT {
            self.set_free::<SOURCE>(node);
        } else if depth <= old_depth {
            return;
        } else {
            self.grove.level[node] = depth * sign::<SOURCE>();
            if depth == front_depth {
                self.front::<SOURCE>().next.push(node);
            }
        }
        self.orphan_children(node, orphans);
    }

    /// The same where degrees differ, so that the end of each loop over the arcs is a surprise to the
    /// processor. The children are queued at once, and taken back if `node` keeps its depth.
    #[inline(always)]
    fn adopt_in_one_pass<const SOURCE: bool>(
        &mut self,
        node: usize,
        front_depth: i32,
        orphans: &mut Cursor<'_>,
    ) {
        let (old_depth, mark) = (self.depth::<SOURCE>(node), orphans.mark());
        let (mut parent, mut least) = (N::Parent::ROOT, (front_depth - 1) as u32);
        for_each_arc!(N, self.network, node, |arc, neighbour| {
            let barred = u32::from(self.feeds::<SOURCE>(neighbour, arc ^ 1, node)).wrapping_sub(1);
            let rank = (self.depth::<SOURCE>(neighbour) - 1) as u32 | barred;
            parent = select_unpredictable(rank < least, N::Parent::along(arc, neighbour), parent);
            least = least.min(rank);
            let is_child = self.grove.parent[neighbour] == N::Parent::along(arc ^ 1, node);
            orphans.push_if(neighbour, is_child);
        });
        self.grove.parent[node] = parent;
        if parent == N::Parent::ROOT {
            return self.set_free::<SOURCE>(node);
        }
        let depth = old_depth.max(least as i32 + 2);
        orphans.rewind_unless(mark, depth > old_depth);
        self.grove.level[node] = depth * sign::<SOURCE>();
        if (depth > old_depth) & (depth == front_depth) {
            self.front::<SOURCE>().next.push(node);
        }
    }

    /// Sets free every orphan that would get deeper, and has the forest grow back where it can.
    #[cold]
    fn fell_orphans<const SOURCE: bool>(&mut self, orphans: &mut Queue) {
        let mut felled = Vec::new();
        while let Some(node) = orphans.pop() {
            let (parent, _) = self.best_parent::<SOURCE>(node, self.depth::<SOURCE>(node).max(1));
            self.grove.parent[node] = parent;
            if parent == N::Parent::ROOT {
                self.set_free::<SOURCE>(node);
                orphans.with_room(self.network.max_degree(), |orphans| {
                    self.orphan_children(node, orphans)
                });
                felled.push(node);
            }
        }
        self.work += felled.len() as u64;
        self.reopen::<SOURCE>(&felled);
    }

    /// Puts the nodes that can feed `freed` back in the front.
    pub(super) fn reopen<const SOURCE: bool>(&mut self, freed: &[usize]) {
        for &node in freed {
            for_each_arc!(N, self.network, node, |arc, neighbour| {
                if self.depth::<SOURCE>(neighbour) > 0
                    && self.feeds::<SOURCE>(neighbour, arc ^ 1, node)
                {
                    self.front::<SOURCE>().current.push(neighbour);
                }
            });
        }
    }

    /// The parent that makes `node` shallowest, and that depth; `ROOT` if it is above `max_depth`.
    #[inline(always)]
    fn best_parent<const SOURCE: bool>(&self, node: usize, max_depth: i32) -> (N::Parent, i32) {
        // Less one and unsigned, the depths of nodes outside the forest are the greatest.
        let (mut parent, mut least) = (N::Parent::ROOT, (max_depth - 1) as u32);
        for_each_arc!(N, self.network, node, |arc, neighbour| {
            let rank = (self.depth::<SOURCE>(neighbour) - 1) as u32;
            if rank < least && self.feeds::<SOURCE>(neighbour, arc ^ 1, node) {
                (parent, least) = (N::Parent::along(arc, neighbour), rank);
            }
        });
        (parent, least as i32 + 2)
    }

    #[inline(always)]
    pub(super) fn set_free<const SOURCE: bool>(&mut self, node: usize) {
        self.grove.level[node] = 0;
        if let Some(freed) = &mut self.freed {
            freed.push(node as u32);
        }
        if !SOURCE {
            self.grove.changed[node / BLOCK] = true;
        }
    }

    #[inline(always)]
    pub(super) fn orphan_children(&self, node: usize, orphans: &mut Cursor<'_>) {
        for_each_arc!(N, self.network, node, |arc, neighbour| {
            orphans.push_if(
                neighbour,
                self.grove.parent[neighbour] == N::Parent::along(arc ^ 1, node),
            );
        });
    }
}
