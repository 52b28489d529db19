//! An order of the parts in which threads can share a pass and still get the sequential result.

use std::ops::Range;

/// The work of a batch, in costs read. It is well above that of waking a thread.
pub(super) const BATCH_WORK: usize = 1 << 16;
/// The colour of the parts that found all others taken. These may share variables.
const MIXED: u32 = u128::BITS;

/// A *batch* is a range of parts for one thread. The batches of a *stage* share no variable.
#[derive(Default)]
pub(super) struct Schedule {
    pub(super) batches: Vec<Range<usize>>,
    /// The number of batches in each stage.
    pub(super) stages: Vec<usize>,
}

impl Schedule {
    /// Takes each part's variables and work. Also returns the parts in their new order.
    pub(super) fn new<'a>(
        variable_count: usize,
        parts: impl Iterator<Item = (&'a [u32], usize)>,
    ) -> (Self, Vec<usize>) {
        let (mut taken, mut colours) = (vec![0u128; variable_count], Vec::new());
        for (part, (variables, work)) in parts.enumerate() {
            let all = variables
                .iter()
                .fold(0, |all, &at| all | taken[at as usize]);
            let colour = all.trailing_ones();
            let bit = 1u128.checked_shl(colour).unwrap_or(0);
            variables.iter().for_each(|&at| taken[at as usize] |= bit);
            colours.resize(colours.len().max(colour as usize + 1), Vec::new());
            colours[colour as usize].push((part, work));
        }

        let (mut schedule, mut end) = (Self::default(), 0);
        // How much more work the last batch takes, and whether other threads work beside it.
        let (mut room, mut was_shared) = (0usize, false);
        for (colour, parts) in (0..).zip(&colours) {
            let total: usize = parts.iter().map(|part| part.1).sum();
            let is_shared = colour < MIXED && total >= 2 * BATCH_WORK;
            if is_shared {
                schedule.stages.push(0);
            }
            if is_shared || was_shared {
                room = 0;
            }
            was_shared = is_shared;
            for &(_, work) in parts {
                if room == 0 {
                    schedule.batches.push(end..end);
                    match schedule.stages.last_mut() {
                        Some(count) if is_shared => *count += 1,
                        _ => schedule.stages.push(1),
                    }
                    room = BATCH_WORK;
                }
                (room, end) = (room.saturating_sub(work), end + 1);
                let last = schedule.batches.len() - 1;
                schedule.batches[last].end = end;
            }
        }
        (
            schedule,
            colours.iter().flatten().map(|part| part.0).collect(),
        )
    }
}

/// Cuts `values` into pieces of the given lengths.
pub(super) fn pieces<T>(
    mut values: &mut [T],
    lengths: impl Iterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.map_while(move |len| values.split_off_mut(..len))
}
