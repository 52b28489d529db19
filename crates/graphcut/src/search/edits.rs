//! Bringing the forests back in order after excesses were changed from outside.

use super::{Network, Parent, Search};

impl<N: Network> Search<'_, N> {
    /// Restores the first invariant at `nodes`.
    pub(super) fn notice(&mut self, nodes: &[usize]) {
        self.work += nodes.len() as u64;
        let (mut weakened, mut turned) = ([vec![], vec![]], [vec![], vec![]]);
        for &node in nodes {
            let excess = self.network.excess(node).cmp(&N::Flow::default()) as i32;
            let has_turned = excess != 0 && self.grove.parent[node] == N::Parent::ROOT;
            match self.grove.level[node].signum() {
                0 => self.plant(node),
                side if side == excess => self.grove.parent[node] = N::Parent::ROOT,
                side if has_turned => turned[usize::from(side < 0)].push(node),
                side => weakened[usize::from(side < 0)].push(node),
            }
        }
        self.withdraw::<true>(&turned[0], &weakened[0]);
        self.withdraw::<false>(&turned[1], &weakened[1]);
    }

    /// Moves the roots whose excess has `turned` to the other forest, and settles the `weakened` nodes.
    ///
    /// Those roots leave together: as orphans, a region of them would adopt each other many times.
    fn withdraw<const SOURCE: bool>(&mut self, turned: &[usize], weakened: &[usize]) {
        turned
            .iter()
            .for_each(|&node| self.set_free::<SOURCE>(node));
        let mut orphans = std::mem::take(&mut self.orphans);
        for &node in turned {
            orphans.with_room(self.network.max_degree(), |orphans| {
                self.orphan_children(node, orphans)
            });
        }
        self.orphans = orphans;
        self.settle::<SOURCE>(weakened);
        self.reopen::<SOURCE>(turned);
        for &node in turned {
            if self.grove.level[node] == 0 {
                self.plant(node);
            }
        }
    }
}
