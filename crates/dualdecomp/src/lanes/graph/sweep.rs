//! A pass over one part of a graph.
//!
//! Beliefs are summed with a lane for each label. What the variables of a group give to their chains
//! is then transposed, so that the messages are computed with a lane for each edge.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use mrf_core::Workers;
use mrf_core::memory::{Buffer, OutOfMemory, prefetch};

use super::chains::Part;
use super::records::Records;
use crate::lanes::blocks::least;
use crate::lanes::engine::{POLL, Pass, Rounded};
use crate::lanes::number::{MAX_LANES, Number, Tally, Vector, divide, load, load_any, store};
use crate::lanes::transpose::{record_len, to_block, to_records};

/// The records between asking for a message and reading it.
const PREFETCH: usize = 128;

/// Sees a slot, what it gave to its chain less the constant taken out, and the message that it sent.
pub(super) type Watch<'a, T> = dyn FnMut(usize, &[T], &[T]) + 'a;

pub(super) struct Sweep<'a, T> {
    rounded: &'a Rounded<T>,
    part: &'a Part,
    pass: Pass,
    /// A record for each slot of a group.
    given: Buffer<T>,
    scratch: Buffer<T>,
    /// By the number of chains.
    reciprocals: Vec<T>,
    bound: Tally,
}

impl<'a, T: Number> Sweep<'a, T> {
    pub(super) fn new(
        rounded: &'a Rounded<T>,
        part: &'a Part,
        pass: Pass,
    ) -> Result<Self, OutOfMemory> {
        let largest = part
            .groups
            .iter()
            .map(|group| part.slots(group.clone()).len())
            .fold(0, usize::max);
        let records =
            |count: usize| Buffer::zeros(count * record_len(rounded.labels), Workers::ONE);
        Ok(Self {
            rounded,
            part,
            pass,
            given: records(largest + MAX_LANES)?,
            scratch: records(MAX_LANES)?,
            reciprocals: (0..=largest)
                .map(|chains| T::reciprocal(chains.max(2)))
                .collect(),
            bound: Tally::default(),
        })
    }

    /// The sum of the least values that were taken out of the messages; `None` if interrupted.
    pub(super) fn run(
        mut self,
        records: &mut Records<T>,
        mut watch: Option<&mut Watch<'_, T>>,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Option<i128> {
        let (groups, mut work) = (&self.part.groups, 0);
        for done in 0..groups.len() {
            let group = groups[self.pass.nth(0..groups.len(), done)].clone();
            let slots = self.part.slots(group.clone());
            work += slots.len().max(MAX_LANES) * self.rounded.kernel.work;
            if work > POLL {
                work = 0;
                if interrupted() {
                    return None;
                }
            }
            dispatch!(Level::new(), simd => self.split_narrowly(simd, records, group));
            dispatch!(Level::new(), simd => self.send(simd, records, slots, &mut watch));
        }
        Some(self.bound.total())
    }

    /// A vector that is longer than a record would read needless lines of the cache.
    #[inline(always)]
    fn split_narrowly<S: Simd>(&mut self, simd: S, records: &Records<T>, group: Range<usize>) {
        match record_len(self.rounded.labels) * size_of::<T>() {
            ..=16 => self.split::<S, T::Short<S>>(simd, records, group),
            17..=32 => self.split::<S, T::Medium<S>>(simd, records, group),
            _ => self.split::<S, Vector<T, S>>(simd, records, group),
        }
    }

    /// Splits each variable's belief evenly among its chains, less the message from ahead on each.
    #[inline(always)]
    fn split<S: Simd, V: SimdInt<S, Element = T>>(
        &mut self,
        simd: S,
        records: &Records<T>,
        group: Range<usize>,
    ) {
        let (lanes, len) = (V::LEN, record_len(self.rounded.labels));
        let (ahead, first) = (self.pass as usize, self.part.starts[group.start] as usize);
        let starts = &self.part.starts[group.start..=group.end];
        let slots = self.part.slots(group.clone());
        let soon = match self.pass {
            Pass::Forward => slots.start + PREFETCH,
            Pass::Backward => slots.start.saturating_sub(PREFETCH),
        };
        let soon = self.part.links.get(soon..).unwrap_or_default();
        let next = match self.pass {
            Pass::Forward => PREFETCH as isize,
            Pass::Backward => -(PREFETCH as isize),
        };
        // A vector that is longer than a record spills into the next, which is written later.
        for label in (0..len)
            .step_by(lanes)
            .map(|label| label.min(len.saturating_sub(lanes)))
        {
            let (unary, messages) = (
                &records.unary[group.start * len + label..],
                &records.messages[label..],
            );
            let (given, mut place) = (&mut self.given[label..], 0);
            let (mut remaining, mut soon) = (&self.part.links[first..], soon.iter());
            for (node, slots) in starts.windows(2).enumerate() {
                let links;
                (links, remaining) = remaining.split_at((slots[1] - slots[0]) as usize);
                let mut rest = load_any::<S, V>(simd, unary, node * len);
                prefetch(
                    unary,
                    (node * len).wrapping_add_signed(next / 2 * len as isize),
                );
                prefetch(soon.as_slice(), next as usize);
                for link in soon.by_ref().take(links.len()) {
                    // A vector seldom lies in one line of the cache.
                    let record = link[ahead] as usize * len;
                    prefetch(messages, record);
                    prefetch(messages, record + lanes - 1);
                }
                let mut opposed = V::splat(simd, T::default());
                let records = |&[forward, backward]: &[u32; 2]| match ahead {
                    0 => [forward, backward].map(|record| record as usize * len),
                    _ => [backward, forward].map(|record| record as usize * len),
                };
                if let [a, b] = links {
                    let (a, b) = (records(a), records(b));
                    rest += load_any::<S, V>(simd, messages, a[1])
                        + load_any::<S, V>(simd, messages, b[1]);
                    let own = (rest + load_any::<S, V>(simd, messages, b[0])
                        - load_any::<S, V>(simd, messages, a[0]))
                        >> 1u32;
                    store::<T, S>(own, given, place);
                    store::<T, S>(rest - own, given, place + len);
                    place += 2 * len;
                    continue;
                }
                for [before, behind] in links.iter().map(records) {
                    rest += load_any::<S, V>(simd, messages, behind);
                    opposed += load_any::<S, V>(simd, messages, before);
                }
                let share = divide(rest + opposed, self.reciprocals[links.len()]);
                for [before, _] in links[..links.len() - 1].iter().map(records) {
                    let own = share - load_any::<S, V>(simd, messages, before);
                    store::<T, S>(own, given, place);
                    rest -= own;
                    place += len;
                }
                // The last chain takes what rounding left, so that nothing is lost to the bound.
                store::<T, S>(rest, given, place);
                place += len;
            }
        }
    }

    #[inline(always)]
    fn send<S: Simd>(
        &mut self,
        simd: S,
        records: &mut Records<T>,
        slots: Range<usize>,
        watch: &mut Option<&mut Watch<'_, T>>,
    ) {
        let (lanes, labels) = (Vector::<T, S>::LEN, self.rounded.labels);
        let len = record_len(labels);
        for (first, given) in slots
            .clone()
            .step_by(lanes)
            .zip(self.given.chunks_exact_mut(lanes * len))
        {
            let count = lanes.min(slots.end - first);
            // Lanes without costs add nothing to the bound, whatever their parameters.
            given[count * len..].fill(T::default());
            let watched = watch.is_some().then(|| given.to_vec());
            let mut buffers = [given, &mut self.scratch[..lanes * len]];
            to_block(simd, &mut buffers);
            let [block, scratch] = &mut buffers;
            let block = &mut block[..labels * lanes];
            let [slopes, caps] = records.parameters(self.rounded, self.pass);
            let parameters = [load(simd, slopes, first), load(simd, caps, first)];
            let lowest = least(simd, block);
            let taken = self
                .rounded
                .kernel
                .send(simd, block, lowest, parameters, scratch);
            self.bound.add::<T, S>(taken);
            to_records(simd, &mut buffers);
            let sent = &buffers[0][..count * len];
            records.messages[first * len..][..count * len].copy_from_slice(sent);

            if let (Some(watch), Some(mut given)) = (&mut *watch, watched) {
                for (lane, (given, sent)) in given.chunks_mut(len).zip(sent.chunks(len)).enumerate()
                {
                    given[..labels]
                        .iter_mut()
                        .for_each(|cost| *cost -= taken[lane]);
                    watch(first + lane, given, sent);
                }
            }
        }
    }
}
