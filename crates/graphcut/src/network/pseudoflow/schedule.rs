//! The two orders in which strong trees advance.

use mrf_core::memory::prefetch;
use mrf_core::sample_places;

use super::{Amount, DEAD, FIRST_CHILD, NEXT, NONE, Network, Pseudoflow, SINGLE, STEP, Start};

/// Work between two looks at the interrupt.
const POLL_INTERVAL: u64 = 1 << 17;
/// Nodes between asking for a node's memory and visiting it.
const AHEAD: usize = 8;

/// The nodes of one label.
#[derive(Clone, Copy)]
struct Level {
    count: u32,
    /// The ends of the queue of its strong roots.
    first: u32,
    last: u32,
}

const EMPTY: Level = Level {
    count: 0,
    first: NONE,
    last: NONE,
};

impl<A: Amount> Pseudoflow<'_, A> {
    /// Cancels the excesses and deficits that lie close together. Each pass takes the strong trees
    /// up one label, in the order of memory.
    pub(crate) fn cancel_nearby(&mut self, passes: u32, interrupted: &mut dyn FnMut() -> bool) {
        self.label_by_sign();
        let (mut strong, mut next_poll) = (Vec::new(), POLL_INTERVAL);
        let nodes = self.labels.len();
        for ceiling in 1..=passes {
            for node in 0..nodes {
                if node + AHEAD < nodes {
                    for (arc, neighbour) in self.network.adjacency.arcs(node + AHEAD) {
                        prefetch(self.network.residual, arc);
                        prefetch(self.links, neighbour);
                    }
                }
                if self.network.excess[node] > A::ZERO {
                    strong.push(node as u32);
                }
                while let Some(root) = strong.pop().map(|root| root as usize) {
                    if self.labels[root] <= ceiling {
                        self.labels[root] = self.labels[root].max(1);
                        self.advance(root, &mut strong);
                    }
                    if self.is_due(&mut next_poll) && interrupted() {
                        return;
                    }
                }
            }
        }
    }

    /// Finds a maximum flow, always advancing a tree of the highest label. False if interrupted.
    pub(crate) fn maximize(&mut self, start: Start, interrupted: &mut dyn FnMut() -> bool) -> bool {
        let size = STEP * self.labels.len() as u64 + self.network.residual.len() as u64;
        let (mut strong, mut next_poll) = (Vec::new(), POLL_INTERVAL);
        loop {
            let (levels, end) = match start {
                Start::Distances(interval) => {
                    (self.label_exactly(interrupted), self.work + interval * size)
                }
                Start::Signs | Start::Newest => (Some(self.queue_by_sign(None)), u64::MAX),
                Start::Smallest(share) => {
                    (Some(self.queue_by_sign(self.quantile(share))), u64::MAX)
                }
            };
            let Some(mut levels) = levels else {
                return false;
            };
            let mut top = levels.len() - 1;
            while self.work <= end {
                while levels[top].first == NONE {
                    if top == 0 {
                        return true;
                    }
                    top -= 1;
                }
                let root = levels[top].first as usize;
                levels[top].first = self.links[root][NEXT];
                self.expect(levels[top].first);
                if top + 1 == levels.len() {
                    levels.push(EMPTY);
                }
                let raised = if top == 0 {
                    self.labels[root] = 1;
                    strong.push(root as u32);
                    1
                } else if levels[top - 1].count == 0 {
                    self.bury(root, &mut levels);
                    0
                } else {
                    self.advance(root, &mut strong)
                };
                levels[top].count -= raised;
                levels[top + 1].count += raised;
                for root in strong.drain(..) {
                    top = top.max(match start {
                        Start::Newest => self.push_front(root, &mut levels),
                        _ => self.enqueue(root, &mut levels),
                    });
                }
                if self.is_due(&mut next_poll) && interrupted() {
                    return false;
                }
            }
            self.links.fill(SINGLE);
        }
    }

    #[inline(always)]
    fn is_due(&self, next_poll: &mut u64) -> bool {
        self.work >= *next_poll && {
            *next_poll = self.work + POLL_INTERVAL;
            true
        }
    }

    /// Returns the root's label.
    #[inline(always)]
    fn enqueue(&mut self, root: u32, levels: &mut [Level]) -> usize {
        let label = self.labels[root as usize] as usize;
        let level = &mut levels[label];
        match level.first {
            NONE => level.first = root,
            _ => self.links[level.last as usize][NEXT] = root,
        }
        (level.last, self.links[root as usize][NEXT]) = (root, NONE);
        label
    }

    /// Returns the root's label. The queue's last is not kept.
    #[inline(always)]
    fn push_front(&mut self, root: u32, levels: &mut [Level]) -> usize {
        let label = self.labels[root as usize] as usize;
        self.links[root as usize][NEXT] = std::mem::replace(&mut levels[label].first, root);
        label
    }

    /// Sets a tree aside for good.
    fn bury(&mut self, root: usize, levels: &mut [Level]) {
        let mut node = root;
        loop {
            let child = self.links[node][FIRST_CHILD];
            if child != NONE {
                self.links[node][FIRST_CHILD] = self.links[child as usize][NEXT];
                node = child as usize;
                continue;
            }
            levels[std::mem::replace(&mut self.labels[node], DEAD) as usize].count -= 1;
            self.work += STEP;
            if node == root {
                return;
            }
            node = self.links[node][super::PARENT] as usize;
        }
    }

    fn label_by_sign(&mut self) {
        for (label, &excess) in self.labels.iter_mut().zip(&*self.network.excess) {
            *label = u32::from(excess > A::ZERO);
        }
    }

    /// About `share` of the excesses are smaller.
    fn quantile(&self, share: f64) -> Option<A> {
        let sample = sample_places(self.labels.len(), 1024).map(|node| self.network.excess[node]);
        let mut sample = Vec::from_iter(sample.filter(|&excess| excess > A::ZERO));
        sample.sort_unstable();
        sample.get((share * sample.len() as f64) as usize).copied()
    }

    /// Leaves out the nodes with an excess of `limit` or more.
    fn queue_by_sign(&mut self, limit: Option<A>) -> Vec<Level> {
        self.label_by_sign();
        let mut levels = vec![EMPTY; 2];
        for node in 0..self.labels.len() {
            if limit.is_some_and(|limit| self.network.excess[node] >= limit) {
                self.labels[node] = DEAD;
                continue;
            }
            levels[self.labels[node] as usize].count += 1;
            if self.labels[node] > 0 {
                self.enqueue(node as u32, &mut levels);
            }
        }
        levels
    }

    /// Labels nodes that are all roots by their distance to a deficit. `None` if interrupted.
    fn label_exactly(&mut self, interrupted: &mut dyn FnMut() -> bool) -> Option<Vec<Level>> {
        // New labels outdate what was scanned, so that memory serves as the queue.
        let (reached, mut len) = (std::mem::take(&mut self.scanned), 0);
        for (node, label) in self.labels.iter_mut().enumerate() {
            *label = DEAD;
            if self.network.excess[node] < A::ZERO {
                *label = 0;
                reached[len] = node as u32;
                len += 1;
            }
        }
        let (mut levels, mut next) = (vec![EMPTY], 0);
        while let Some(&node) = reached[..len].get(next) {
            next += 1;
            if next % (1 << 14) == 0 && interrupted() {
                return None;
            }
            let upcoming =
                |ahead: usize| reached[..len].get(next + ahead).map(|&node| node as usize);
            self.network
                .anticipate(upcoming, bytemuck::cast_slice(self.labels));
            let label = self.labels[node as usize];
            levels.resize(label as usize + 1, EMPTY);
            levels[label as usize].count += 1;
            if self.network.excess[node as usize] > A::ZERO {
                self.enqueue(node, &mut levels);
            }
            for (arc, neighbour) in self.network.adjacency.arcs(node as usize) {
                if self.labels[neighbour] == DEAD && self.network.residual[arc ^ 1] > A::ZERO {
                    self.labels[neighbour] = label + 1;
                    reached[len] = neighbour as u32;
                    len += 1;
                }
            }
        }
        reached.fill(0);
        self.scanned = reached;
        Some(levels)
    }
}
