//! Labels for one part of a graph.

use std::sync::atomic::{AtomicU32, Ordering};

use fearless_simd::{Level, dispatch, prelude::*};
use mrf_core::Interrupt;

use super::chains::Chains;
use super::records::Records;
use crate::lanes::engine::{POLL, Pass, Rounded};
use crate::lanes::number::{Number, Vector, lane_numbers, load, splat};
use crate::lanes::transpose::record_len;

/// Writes each variable's label at all its slots in `labels`. False if interrupted.
pub(super) fn choose<T: Number>(
    rounded: &Rounded<T>,
    chains: &Chains,
    part: usize,
    records: &Records<T>,
    after: Pass,
    labels: &[AtomicU32],
    interrupt: &mut Interrupt<'_>,
) -> bool {
    let count = chains.parts[part].variables.len();
    let stretch = POLL / 16 / rounded.labels + 1;
    (0..count).step_by(stretch).all(|first| {
        dispatch!(Level::new(), simd => for done in first..count.min(first + stretch) {
            choose_one(simd, rounded, chains, part, records, (after, after.reversed().nth(0..count, done)), labels);
        });
        !interrupt.is_raised()
    })
}

#[inline(always)]
fn choose_one<T: Number, S: Simd>(
    simd: S,
    rounded: &Rounded<T>,
    chains: &Chains,
    part: usize,
    records: &Records<T>,
    (after, node): (Pass, usize),
    labels: &[AtomicU32],
) {
    let (part, len) = (&chains.parts[part], record_len(rounded.labels));
    let [slopes, caps] = records.parameters(rounded, after);
    let slots = part.slots(node..node + 1);
    let mut best = (T::floor(T::LIMIT), 0);
    for first in (0..rounded.labels).step_by(Vector::<T, S>::LEN) {
        let mut costs = load(simd, &records.unary, node * len + first);
        for slot in slots.clone() {
            let [ahead, behind] =
                [after.reversed(), after].map(|pass| part.links[slot][pass as usize] as usize);
            costs += load(simd, &records.messages, ahead * len + first);
            // The end of a chain has parameters of 0, so any label will do.
            let behind = match behind.checked_sub(part.arcs.len() + 1) {
                Some(copy) => chains.first_slots[part.copies[copy][0]] + part.copies[copy][1],
                None if behind == part.arcs.len() => 0,
                None => part.first_slot + behind,
            };
            let label = labels[behind].load(Ordering::Relaxed) as usize;
            costs += rounded
                .kernel
                .edge_costs(simd, [slopes[slot], caps[slot]], label, first);
        }
        let is_label = lane_numbers::<T, S>(simd).simd_lt(T::wrap((rounded.labels - first) as i64));
        let costs = is_label.select(costs, splat(simd, best.0));
        let lowest = costs.reduce_min();
        let label = first + costs.simd_eq(lowest).to_bitmask().trailing_zeros() as usize;
        best = best.min((lowest, label));
    }
    for slot in slots {
        labels[part.first_slot + slot].store(best.1 as u32, Ordering::Relaxed);
    }
}
