//! The arcs at each node of a graph that is given as a list of edges.

use std::ops::Range;

use mrf_core::Workers;
use mrf_core::memory::{Buffer, OutOfMemory};

/// The most edges: the number of an arc, plus 2, must fit in 32 bits.
pub(crate) const MAX_EDGES: usize = (u32::MAX as usize - 2) / 2;

/// Edge `e` has the arc `2e` from its first end to its second, and the arc `2e + 1` back.
#[derive(Debug, Clone, Default)]
pub(crate) struct Adjacency {
    /// Where each node's slots begin, and the last one's end.
    starts: Buffer<u32>,
    /// An arc and the node that it leads to, in the order of the edges.
    slots: Buffer<[u32; 2]>,
    max_degree: usize,
}

impl Adjacency {
    /// There are at most [`MAX_EDGES`] edges, and their ends are below `nodes`.
    pub(crate) fn new(nodes: usize, edges: &[[u32; 2]]) -> Result<Self, OutOfMemory> {
        let mut starts = Buffer::<u32>::zeros(nodes + 1, Workers::ONE)?;
        let mut slots = Buffer::zeros(2 * edges.len(), Workers::ONE)?;
        for &end in edges.as_flattened() {
            starts[end as usize] += 1;
        }
        let (mut total, mut max_degree) = (0, 0);
        for start in starts.iter_mut() {
            max_degree = max_degree.max(*start as usize);
            total += *start;
            *start = total;
        }
        for (edge, &[first, second]) in edges.iter().enumerate().rev() {
            for (way, from, to) in [(1, second, first), (0, first, second)] {
                starts[from as usize] -= 1;
                slots[starts[from as usize] as usize] = [2 * edge as u32 + way, to];
            }
        }
        Ok(Self {
            starts,
            slots,
            max_degree,
        })
    }

    pub(crate) fn max_degree(&self) -> usize {
        self.max_degree
    }

    #[inline(always)]
    pub(crate) fn slots(&self, node: usize) -> Range<usize> {
        self.starts[node] as usize..self.starts[node + 1] as usize
    }

    /// The arc in a slot, and the node that it leads to.
    #[inline(always)]
    pub(crate) fn slot(&self, slot: usize) -> (usize, usize) {
        let [arc, neighbour] = self.slots[slot];
        (arc as usize, neighbour as usize)
    }

    /// The arcs that leave `node`, each with the node that it leads to.
    #[inline(always)]
    pub(crate) fn arcs(&self, node: usize) -> impl Iterator<Item = (usize, usize)> {
        let slots = self.slots[self.slots(node)].iter();
        slots.map(|&[arc, neighbour]| (arc as usize, neighbour as usize))
    }
}
