//! Finding where a search must begin: at the open arcs along which the excess's sign falls.

use mrf_core::memory::{self, OutOfMemory};

use super::amount::Amount;
use super::residual::View;

/// Slots that are looked at together, without a branch for each node.
const BLOCK: usize = 1024;
/// So many slots get their node's sign in one store.
const STORE: usize = 16;

impl<A: Amount> View<'_, A> {
    /// For each node, whether it is an end of such an arc. `signs` are those of the excesses.
    pub(super) fn unsettled(&self, signs: &[i8]) -> Result<Vec<bool>, OutOfMemory> {
        let adjacency = self.adjacency;
        let residual = &*self.residual;
        let mut is_unsettled = memory::zeros::<bool>(signs.len())?;
        let (mut own_signs, mut found, mut node) = ([0; BLOCK + STORE], [0u16; BLOCK], 0);
        for (block, slots) in adjacency.all_slots().chunks(BLOCK).enumerate() {
            let (len, mut filled) = (slots.len(), 0);
            while filled < len {
                let end = adjacency.slots(node).end - block * BLOCK;
                own_signs[filled..filled + STORE].fill(signs[node]);
                if end > filled + STORE {
                    own_signs[filled..end.min(len)].fill(signs[node]);
                }
                (node, filled) = (node + 1, end);
            }
            // Its slots may go on in the next block.
            node -= 1;
            let mut count = 0;
            for (place, (&own, slot)) in own_signs.iter().zip(slots).enumerate() {
                found[count % BLOCK] = place as u16;
                count += usize::from(own != signs[slot[1] as usize]);
            }
            // Each end is marked from the slot of the other.
            for place in found[..count].iter().map(|&place| usize::from(place)) {
                let [arc, neighbour] = slots[place].map(|number| number as usize);
                let falling = arc ^ usize::from(own_signs[place] < signs[neighbour]);
                is_unsettled[neighbour] |= residual[falling] > A::ZERO;
            }
        }
        Ok(is_unsettled)
    }
}
