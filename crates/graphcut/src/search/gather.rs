//! Merging many tiny excesses before the search sees them.

use std::cmp::Ordering;

use super::{Network, ROOT, Search};

impl<N: Network> Search<'_, N> {
    /// Hands the excesses and deficits of `nodes` up their trees, deepest first, so that they
    /// cancel and share their way. Returns the nodes at which they end or stick.
    pub(crate) fn gather(&mut self, nodes: &[usize]) -> Vec<usize> {
        let (mut rest, mut waiting) = (Vec::new(), Vec::new());
        for &node in nodes {
            match self.grove.parent[node] {
                ROOT => rest.push(node),
                _ => waiting.push((self.grove.level[node].unsigned_abs(), node as u32)),
            }
        }
        waiting.sort_by_key(|&(depth, _)| depth);

        let (mut level, mut parents, mut depth) = (Vec::new(), Vec::new(), 0);
        while !level.is_empty() || !waiting.is_empty() {
            if level.is_empty() {
                depth = waiting[waiting.len() - 1].0;
            }
            while let Some((_, node)) = waiting.pop_if(|&mut (own, _)| own >= depth) {
                level.push(node as usize);
            }
            for node in level.drain(..) {
                if !self.hand_up(node, &mut parents) {
                    rest.push(node);
                }
            }
            std::mem::swap(&mut level, &mut parents);
            depth = depth.saturating_sub(1);
        }
        rest
    }

    /// False if `node` is a root, or if its arc is too thin. Lists a parent that now needs a look.
    #[inline(always)]
    fn hand_up(&mut self, node: usize, parents: &mut Vec<usize>) -> bool {
        let Some((arc, parent)) = self.parent(node) else {
            return false;
        };
        let (excess, zero) = (self.network.excess(node), N::Flow::default());
        let (from, arc, to, amount) = match excess.cmp(&zero) {
            Ordering::Equal => return true,
            Ordering::Greater => (node, arc, parent, excess),
            Ordering::Less => (parent, arc ^ 1, node, -excess),
        };
        if amount >= self.network.residual(from, arc, to) {
            return false;
        }
        // Any other parent with an excess is listed already.
        if self.grove.parent[parent] == ROOT || self.network.excess(parent) == zero {
            parents.push(parent);
        }
        self.send(from, arc, to, amount);
        true
    }
}
