//! The state of the search, which outlives a solve.

use std::ops::Range;

use bytemuck::Pod;
use mrf_core::memory::{Buffer, OutOfMemory};
use mrf_core::{Workers, vectorized};

use super::Queue;

/// Changes of side are noted for blocks of this many nodes.
pub(crate) const BLOCK: usize = 256;

/// How a node's parent is stored: as the arc that leads to it.
pub(crate) trait Parent: Pod + Eq + Send {
    /// The parent of a root or a free node.
    const ROOT: Self;
    /// The parent of a node that waits for adoption.
    const ORPHAN: Self;

    /// `arc` leads to `parent`.
    fn along(arc: usize, parent: usize) -> Self;
    fn arc(self) -> Option<usize>;

    /// The parent itself, if that is stored too.
    #[inline(always)]
    fn node(self) -> Option<usize> {
        None
    }
}

macro_rules! parents {
    ($($code:ty),*) => {$(
        impl Parent for $code {
            const ROOT: Self = 0;
            const ORPHAN: Self = 1;

            #[inline(always)]
            fn along(arc: usize, _: usize) -> Self {
                arc as Self + 2
            }

            #[inline(always)]
            fn arc(self) -> Option<usize> {
                self.checked_sub(2).map(|arc| arc as usize)
            }
        }
    )*};
}

parents!(u16, u32);

/// For a network that cannot tell where an arc leads from its number.
impl Parent for u64 {
    const ROOT: Self = 0;
    const ORPHAN: Self = 1;

    #[inline(always)]
    fn along(arc: usize, parent: usize) -> Self {
        Self::from(u32::along(arc, parent)) | (parent as Self) << 32
    }

    #[inline(always)]
    fn arc(self) -> Option<usize> {
        (self as u32).arc()
    }

    #[inline(always)]
    fn node(self) -> Option<usize> {
        Some((self >> 32) as usize)
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Forest<P: Parent = u16> {
    /// A node's depth in the source's forest; minus its depth in the sink's; or 0 if it is free.
    pub(crate) level: Buffer<i32>,
    parent: Buffer<P>,
    /// For each block, whether a node may have joined or left the sink's forest.
    pub(crate) changed: Vec<bool>,
}

/// A range of a forest's nodes, counted from its start.
pub(crate) struct Grove<'a, P = u16> {
    pub(crate) level: &'a mut [i32],
    pub(super) parent: &'a mut [P],
    pub(super) changed: &'a mut [bool],
}

impl<P: Parent> Forest<P> {
    pub(crate) fn new(nodes: usize, workers: Workers) -> Result<Self, OutOfMemory> {
        Ok(Self {
            level: Buffer::zeros(nodes, workers)?,
            parent: Buffer::zeros(nodes, workers)?,
            changed: vec![true; nodes.div_ceil(BLOCK)],
        })
    }

    /// The arc from `node` to its parent.
    #[inline(always)]
    pub(crate) fn parent_arc(&self, node: usize) -> Option<usize> {
        self.parent[node].arc()
    }

    pub(crate) fn whole(&mut self) -> Grove<'_, P> {
        Grove {
            level: &mut self.level,
            parent: &mut self.parent,
            changed: &mut self.changed,
        }
    }

    /// Splits the nodes into consecutive `ranges`, each beginning with a block.
    pub(crate) fn groves(&mut self, ranges: &[Range<usize>]) -> Vec<Grove<'_, P>> {
        let Grove {
            mut level,
            mut parent,
            mut changed,
        } = self.whole();
        let split = |range: &Range<usize>| Grove {
            level: level.split_off_mut(..range.len()).unwrap_or_default(),
            parent: parent.split_off_mut(..range.len()).unwrap_or_default(),
            changed: changed
                .split_off_mut(..range.len().div_ceil(BLOCK))
                .unwrap_or_default(),
        };
        ranges.iter().map(split).collect()
    }
}

impl<P: Parent> Grove<'_, P> {
    /// Makes one node a root of the side whose sign is given, or free.
    #[inline(always)]
    pub(crate) fn replant(&mut self, node: usize, side: i32) {
        (self.level[node], self.parent[node]) = (side, P::ROOT);
    }

    /// Starts afresh from `start` on: each node is a root of the side of its excess, or free.
    pub(crate) fn plant<E: Copy + Into<i32>>(&mut self, start: usize, excess: &[E]) {
        let nodes = start..start + excess.len();
        vectorized(
            #[inline(always)]
            || {
                let levels = self.level[nodes.clone()].iter_mut().zip(excess);
                levels.for_each(|(level, &excess)| *level = excess.into().signum());
            },
        );
        self.changed[start / BLOCK..nodes.end.div_ceil(BLOCK)].fill(true);
        self.parent[nodes].fill(P::ROOT);
    }
}

/// The nodes of one forest that may still feed a node outside it.
#[derive(Debug, Clone)]
pub(super) struct Front {
    /// The depth of the nodes in `next`. None is deeper.
    pub(super) depth: i32,
    pub(super) current: Queue,
    pub(super) next: Queue,
}

impl Default for Front {
    fn default() -> Self {
        Self {
            depth: 2,
            current: Queue::default(),
            next: Queue::default(),
        }
    }
}

impl Front {
    pub(super) fn is_empty(&self) -> bool {
        self.current.is_empty() && self.next.is_empty()
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Fronts {
    pub(super) source: Front,
    pub(super) sink: Front,
}

impl Fronts {
    /// Has `node`, whose level is `level`, look at its arcs again.
    #[inline]
    pub(crate) fn activate(&mut self, node: usize, level: i32) {
        match level.signum() {
            1 => self.source.current.push(node),
            -1 => self.sink.current.push(node),
            _ => {}
        }
    }

    /// Activates the nodes that lie a stride apart across `seam`, and on different sides. Sides above
    /// `top` count as that.
    pub(crate) fn activate_seam(
        &mut self,
        seam: usize,
        strides: impl Iterator<Item = usize>,
        level: &[i32],
        top: i32,
    ) {
        for stride in strides {
            for tail in seam.saturating_sub(stride)..seam.min(level.len().saturating_sub(stride)) {
                if level[tail].clamp(-1, top) != level[tail + stride].clamp(-1, top) {
                    self.activate(tail, level[tail]);
                    self.activate(tail + stride, level[tail + stride]);
                }
            }
        }
    }

    /// Takes over the fronts of a grove that begins at `start`.
    pub(crate) fn absorb(&mut self, other: Self, start: usize) {
        for (own, mut other) in [
            (&mut self.source, other.source),
            (&mut self.sink, other.sink),
        ] {
            own.depth = own.depth.max(other.depth + 1);
            while let Some(node) = other.current.pop().or_else(|| other.next.pop()) {
                own.current.push(start + node);
            }
        }
    }

    /// The greatest depth that a node can have.
    pub(crate) fn depth(&self) -> i32 {
        self.source.depth.max(self.sink.depth)
    }
}
