//! A range of cells of the narrow network, which one thread can work on alone.

use std::hint::select_unpredictable as select;

use super::width::Width;
use crate::search::{Fronts, Goal, Grove, Network, Search};

/// Cells are counted from the slab's start. Arc `2k` leads from a tail along lane `k`, and arc
/// `2k + 1` from a head.
pub(crate) struct Slab<'a, W = i16, Lanes = Vec<Lane<'a, W>>> {
    pub(crate) excess: &'a mut [W],
    pub(crate) lanes: Lanes,
}

/// The edges of one link that lie inside the slab, by tail. Where a stride leaves its row, the
/// capacities are zero, so nothing here needs to know the grid's shape.
pub(crate) struct Lane<'a, W = i16> {
    pub(crate) stride: usize,
    pub(crate) flow: &'a mut [W],
    pub(crate) forward: &'a [W],
    pub(crate) backward: &'a [W],
}

/// Evaluates an expression with a slab whose loops over arcs are unrolled, for the usual stencils.
macro_rules! unrolled {
    ($slab:expr, $name:ident => $body:expr) => {
        unrolled!($slab, $name => $body, 2, 3, 4)
    };
    ($slab:expr, $name:ident => $body:expr, $($lanes:literal),+) => {
        match $slab.lanes.len() {
            $($lanes => {
                let $name = $slab.with_lanes::<$lanes>();
                $body
            })+
            _ => {
                let $name = $slab;
                $body
            }
        }
    };
}

impl<'a, W: Width> Slab<'a, W> {
    /// Accounts for the `edited` cells and searches. False if interrupted.
    pub(crate) fn search(
        self,
        grove: Grove<'_>,
        fronts: &mut Fronts,
        edited: &[usize],
        goal: Goal,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> bool {
        unrolled!(self, slab => Search::new(slab, grove, fronts).resume(edited, goal, interrupted))
    }

    /// See [`Search::search_tiles`].
    pub(super) fn search_tiles(
        self,
        grove: Grove<'_>,
        fronts: &mut Fronts,
        tiles: &[Vec<u32>],
        interrupted: &mut dyn FnMut() -> bool,
    ) {
        unrolled!(self, slab => Search::new(slab, grove, fronts).search_tiles(tiles, interrupted));
    }

    fn with_lanes<const N: usize>(self) -> Slab<'a, W, [Lane<'a, W>; N]> {
        let Ok(lanes) = self.lanes.try_into() else {
            unreachable!("the caller counted the lanes")
        };
        Slab {
            excess: self.excess,
            lanes,
        }
    }
}

impl<'a, W: Width, Lanes: AsRef<[Lane<'a, W>]> + AsMut<[Lane<'a, W>]>> Network
    for Slab<'a, W, Lanes>
{
    type Flow = i32;
    type Parent = u16;

    #[inline(always)]
    fn max_degree(&self) -> usize {
        2 * self.lanes.as_ref().len()
    }

    #[inline(always)]
    fn neighbour(&self, node: usize, arc: usize) -> Option<usize> {
        let stride = self.lanes.as_ref()[arc / 2].stride;
        let other = node.wrapping_add(select(arc & 1 == 0, stride, stride.wrapping_neg()));
        (other < self.excess.len()).then_some(other)
    }

    #[inline(always)]
    fn is_open(&self, node: usize, arc: usize, neighbour: usize) -> bool {
        let lane = &self.lanes.as_ref()[arc / 2];
        if arc & 1 == 0 {
            lane.flow[node] < lane.forward[node]
        } else {
            -lane.flow[neighbour] < lane.backward[neighbour]
        }
    }

    #[inline(always)]
    fn residual(&mut self, node: usize, arc: usize, neighbour: usize) -> i32 {
        let (lane, tail) = (&self.lanes.as_ref()[arc / 2], node.min(neighbour));
        let flow: i32 = lane.flow[tail].into();
        let (capacities, flow) = select(arc & 1 == 0, (lane.forward, flow), (lane.backward, -flow));
        capacities[tail].into() - flow
    }

    #[inline(always)]
    fn push(&mut self, node: usize, arc: usize, neighbour: usize, amount: i32) {
        let flow = &mut self.lanes.as_mut()[arc / 2].flow[node.min(neighbour)];
        *flow = W::narrow((*flow).into() + select(arc & 1 == 0, amount, -amount));
    }

    #[inline(always)]
    fn excess(&mut self, node: usize) -> i32 {
        self.excess[node].into()
    }

    #[inline(always)]
    fn add_excess(&mut self, node: usize, amount: i32) {
        self.excess[node] = W::narrow(self.excess[node].into() + amount);
    }
}
