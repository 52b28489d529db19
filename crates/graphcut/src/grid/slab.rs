//! A range of cells of the narrow network, which one thread can work on alone.

use std::hint::select_unpredictable as select;

use crate::search::{Fronts, Goal, Grove, Network, Search};

/// Cells are counted from the slab's start. Arc `2k` leads from a tail along lane `k`, and arc
/// `2k + 1` from a head.
pub(super) struct Slab<'a, Lanes = Vec<Lane<'a>>> {
    pub(super) excess: &'a mut [i16],
    pub(super) lanes: Lanes,
}

/// The edges of one link that lie inside the slab, by tail. Where a stride leaves its row, the
/// capacities are zero, so nothing here needs to know the grid's shape.
pub(super) struct Lane<'a> {
    pub(super) stride: usize,
    pub(super) flow: &'a mut [i16],
    pub(super) forward: &'a [i16],
    pub(super) backward: &'a [i16],
}

impl<'a> Slab<'a> {
    /// Accounts for the `edited` cells and searches. False if interrupted.
    pub(super) fn search(
        self,
        grove: Grove<'_>,
        fronts: &mut Fronts,
        edited: &[usize],
        goal: Goal,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> bool {
        // The usual stencils get loops over their arcs unrolled.
        match self.lanes.len() {
            2 => {
                Search::new(self.with_lanes::<2>(), grove, fronts).resume(edited, goal, interrupted)
            }
            3 => {
                Search::new(self.with_lanes::<3>(), grove, fronts).resume(edited, goal, interrupted)
            }
            4 => {
                Search::new(self.with_lanes::<4>(), grove, fronts).resume(edited, goal, interrupted)
            }
            _ => Search::new(self, grove, fronts).resume(edited, goal, interrupted),
        }
    }

    fn with_lanes<const N: usize>(self) -> Slab<'a, [Lane<'a>; N]> {
        let Ok(lanes) = self.lanes.try_into() else {
            unreachable!("the caller counted the lanes")
        };
        Slab {
            excess: self.excess,
            lanes,
        }
    }
}

impl<'a, Lanes: AsRef<[Lane<'a>]> + AsMut<[Lane<'a>]>> Network for Slab<'a, Lanes> {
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
        let flow = i32::from(lane.flow[tail]);
        let (capacities, flow) = select(arc & 1 == 0, (lane.forward, flow), (lane.backward, -flow));
        i32::from(capacities[tail]) - flow
    }

    #[inline(always)]
    fn push(&mut self, node: usize, arc: usize, neighbour: usize, amount: i32) {
        let flow = &mut self.lanes.as_mut()[arc / 2].flow[node.min(neighbour)];
        *flow = (i32::from(*flow) + select(arc & 1 == 0, amount, -amount)) as i16;
    }

    #[inline(always)]
    fn excess(&mut self, node: usize) -> i32 {
        self.excess[node].into()
    }

    #[inline(always)]
    fn add_excess(&mut self, node: usize, amount: i32) {
        self.excess[node] = (i32::from(self.excess[node]) + amount) as i16;
    }
}
