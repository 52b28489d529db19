//! Handing what rounding left at the fragile cells up their trees, before the search sees it.
//!
//! The amounts are tiny. They cancel on their way, seldom fill an arc and seldom exhaust a root, so
//! the forests stay as they are. A cell then needs one wide number: what it hands to its parent.

use mrf_core::memory::{self, OutOfMemory};

use super::overlay::Handovers;
use super::wide::Wide;
use crate::search::Forest;

/// A fragile cell or an ancestor of one.
#[derive(Clone, Copy)]
struct Member {
    cell: u32,
    /// The parent's place among the members. `NO_PARENT` at a root or a free cell.
    parent: u32,
    /// Children that have not had their turn, and one more until the member's own place is reached.
    awaited: u16,
    /// The narrow residual capacities to the parent and back, which the true ones are not below.
    room: [i16; 2],
}

const NO_PARENT: u32 = u32::MAX;

impl Member {
    fn new(cell: u32) -> Self {
        Self {
            cell,
            parent: NO_PARENT,
            awaited: 1,
            room: [0; 2],
        }
    }
}

impl Wide<'_> {
    /// Adds the handovers to the starting flow, which must still be untouched. Returns the cells at
    /// which an amount sticks, and the roots that may have lost their excess.
    pub(super) fn gather(
        &mut self,
        forest: &Forest,
        fragile: &[u32],
    ) -> Result<Vec<usize>, OutOfMemory> {
        let (mut members, arcs) = self.enrol(forest, fragile)?;
        // What each member holds until its turn, and from then on what it has handed over.
        let mut amounts = memory::with_capacity(members.len())?;
        amounts.extend(
            members[..fragile.len()]
                .iter()
                .map(|member| match member.parent {
                    NO_PARENT => 0,
                    _ => self.excess_before_handovers(member.cell as usize),
                }),
        );
        amounts.resize(members.len(), 0);

        let mut unsettled = Vec::new();
        for mut place in 0..members.len() {
            loop {
                members[place].awaited -= 1;
                let Member {
                    cell,
                    parent,
                    awaited: 0,
                    room,
                } = members[place]
                else {
                    break;
                };
                let (cell, amount) = (cell as usize, amounts[place]);
                if parent == NO_PARENT {
                    amounts[place] = 0;
                    if !self.stays_root(cell, amount) {
                        unsettled.push(cell);
                    }
                    break;
                }
                // An arc that is open in the narrow network stays open.
                let units = self.scale.whole_narrow_units(amount.abs());
                if units < i128::from(room[usize::from(amount < 0)]) {
                    amounts[parent as usize] += amount;
                } else if amount != 0 {
                    amounts[place] = 0;
                    unsettled.push(cell);
                }
                place = parent as usize;
            }
        }
        self.overlay.handovers = Handovers { amounts, arcs };
        Ok(unsettled)
    }

    /// The fragile cells and then their other ancestors, each with its slot and its parent's arc.
    fn enrol(
        &mut self,
        forest: &Forest,
        fragile: &[u32],
    ) -> Result<(Vec<Member>, Vec<u16>), OutOfMemory> {
        let mut members = memory::with_capacity(2 * fragile.len())?;
        let mut arcs = memory::with_capacity(members.capacity())?;
        let slots = &mut self.overlay.slots[..];
        for &cell in fragile {
            members.push(Member::new(cell));
            slots[cell as usize] = members.len() as u32;
        }
        while let Some(&Member { cell, .. }) = members.get(arcs.len()) {
            let (place, cell) = (arcs.len(), cell as usize);
            let Some(arc) = forest.parent_arc(cell) else {
                arcs.push(0);
                continue;
            };
            let stride = self.problem.terms.links[arc / 2].stride;
            let parent = if arc & 1 == 0 {
                cell + stride
            } else {
                cell.wrapping_sub(stride)
            };
            if slots[parent] == 0 {
                members.push(Member::new(parent as u32));
                slots[parent] = members.len() as u32;
            }
            members[slots[parent] as usize - 1].awaited += 1;
            members[place].parent = slots[parent] - 1;
            members[place].room = self.narrow.residuals(arc, cell.min(parent));
            arcs.push(arc as u16);
        }
        Ok((members, arcs))
    }

    /// Whether the narrow excess of `cell` outweighs all rounding there, and what it has `received`.
    fn stays_root(&self, cell: usize, received: i128) -> bool {
        let excess = i128::from(self.narrow.excess[cell]);
        let surplus = excess.abs() + self.scale.whole_narrow_units(excess.signum() * received);
        surplus > 2 * self.problem.terms.links.len() as i128 + 1
    }
}
