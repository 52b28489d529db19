//! Growing a forest by one level.

use super::{BLOCK, Network, Parent, Search, for_each_arc, sign};

impl<N: Network> Search<'_, N> {
    /// Closes the current nodes of the front, which is then the next ones. False if stopped.
    pub(super) fn grow_one_level<const SOURCE: bool>(
        &mut self,
        should_stop: &mut impl FnMut(u64) -> bool,
    ) -> bool {
        while !should_stop(self.work) {
            let front = self.front::<SOURCE>();
            let Some(node) = front.current.pop() else {
                std::mem::swap(&mut front.current, &mut front.next);
                front.depth += 1;
                return true;
            };
            let front = if SOURCE {
                &self.fronts.source
            } else {
                &self.fronts.sink
            };
            self.network
                .anticipate(|ahead| front.current.peek(ahead), self.grove.level);
            if !self.close::<SOURCE>(node, should_stop) {
                self.front::<SOURCE>().current.push(node);
                break;
            }
        }
        false
    }

    /// Closes `node`, unless it has left the forest or waits among the next nodes. False if stopped:
    /// one bridge can take a long path's flow from very many roots.
    #[inline(always)]
    fn close<const SOURCE: bool>(
        &mut self,
        node: usize,
        should_stop: &mut impl FnMut(u64) -> bool,
    ) -> bool {
        while (1..self.front::<SOURCE>().depth).contains(&self.depth::<SOURCE>(node)) {
            let Some((arc, neighbour)) = self.claim_free_neighbours::<SOURCE>(node) else {
                break;
            };
            if SOURCE {
                self.augment(node, arc, neighbour);
            } else {
                self.augment(neighbour, arc ^ 1, node);
            }
            if should_stop(self.work) {
                return false;
            }
        }
        true
    }

    /// Returns the arc and the far end of a bridge at `node`, if there is one.
    #[inline(always)]
    fn claim_free_neighbours<const SOURCE: bool>(&mut self, node: usize) -> Option<(usize, usize)> {
        self.work += 1;
        if !SOURCE {
            // Every node that joins comes here, unless it leaves first.
            self.grove.changed[node / BLOCK] = true;
        }
        let child_level = self.front::<SOURCE>().depth * sign::<SOURCE>();
        let mut bridge = None;
        for_each_arc!(N, self.network, node, |arc, neighbour| {
            let mut depth = self.depth::<SOURCE>(neighbour);
            if depth <= 0 && self.feeds::<SOURCE>(node, arc, neighbour) {
                if depth == 0 && self.network.wake(neighbour) {
                    let side = self.network.excess(neighbour).cmp(&N::Flow::default()) as i32;
                    self.grove.replant(neighbour, side);
                    // Only the sink's forest must be closed in the end.
                    self.fronts.activate(neighbour, side.min(0));
                    depth = self.depth::<SOURCE>(neighbour);
                }
                if depth == 0 {
                    self.grove.level[neighbour] = child_level;
                    self.grove.parent[neighbour] = N::Parent::along(arc ^ 1, node);
                    self.front::<SOURCE>().next.push(neighbour);
                } else if depth < 0 {
                    bridge = Some((arc, neighbour));
                }
            }
        });
        bridge
    }
}
