//! Searching one small part of a large network after another, so that its memory stays in the cache.
//!
//! Each tile has fronts of its own, which start at depth 2 and may grow beyond it. The forests of
//! earlier tiles can be deeper, which breaks the third invariant in one way: an orphan is set free
//! although a closed node can feed it. Such nodes are put back in the fronts afterwards.

use super::{Fronts, Goal, Network, Search, for_each_arc};

impl<N: Network> Search<'_, N> {
    /// Searches for [`Goal::Nearby`] from the nodes of each tile in turn. Those must be all that
    /// are not closed, and the fronts must be empty. What is left to do is in the fronts.
    pub(crate) fn search_tiles(
        mut self,
        tiles: &[Vec<u32>],
        interrupted: &mut dyn FnMut() -> bool,
    ) {
        let (mut left, mut freed) = (Fronts::default(), Vec::new());
        for tile in tiles {
            for node in tile.iter().map(|&node| node as usize) {
                match self.grove.level[node] {
                    level @ -1..=1 => self.fronts.activate(node, level),
                    level => left.activate(node, level),
                }
            }
            self.freed = Some(freed);
            let is_complete = self.grow(Goal::Nearby, &[], interrupted);
            freed = self.freed.take().unwrap_or_default();
            for node in freed.drain(..) {
                self.reopen_feeders(node as usize, &mut left);
            }
            left.absorb(std::mem::take(self.fronts), 0);
            if !is_complete || interrupted() {
                break;
            }
        }
        *self.fronts = left;
    }

    fn reopen_feeders(&self, node: usize, fronts: &mut Fronts) {
        if self.grove.level[node] != 0 {
            return;
        }
        for_each_arc!(N, self.network, node, |arc, neighbour| {
            let level = self.grove.level[neighbour];
            if level > 0 && self.feeds::<true>(neighbour, arc ^ 1, node)
                || level < 0 && self.feeds::<false>(neighbour, arc ^ 1, node)
            {
                fronts.activate(neighbour, level);
            }
        });
    }
}
