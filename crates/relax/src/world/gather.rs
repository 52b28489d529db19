//! The product of a network's matrix, or its transpose, with all units' records: a strip at a time.

use mrf_core::memory::prefetch;
use mrf_core::vectorized;

use super::{Layer, Network, Terms, strip_units};
use crate::kernel::{LANES, Lanes, Table, to_blocks};

/// Arcs between asking for a neighbour's record and reading it.
const AHEAD: usize = 32;

/// Three buffers of [`Room::len`].
pub(crate) struct Room<'a> {
    pub(crate) sums: &'a mut [Lanes],
    pub(crate) blocks: &'a mut [Lanes],
    pub(crate) spare: &'a mut [Lanes],
}

impl Room<'_> {
    /// For a strip of a world of `units`.
    pub(crate) fn len(units: usize, labels: usize) -> usize {
        strip_units(labels).min(units).div_ceil(LANES) * stride(labels) + 1
    }
}

/// The length of a sum. Records are read in whole vectors, and what follows their labels is ignored.
fn stride(labels: usize) -> usize {
    match labels {
        ..=2 => 2,
        3..=4 => 4,
        _ => labels.next_multiple_of(8),
    }
}

impl Network {
    /// Adds to the blocks `out` each unit's support, times its number of neighbours.
    pub(crate) fn add_support(
        &self,
        strip: usize,
        p: &[f32],
        out: &mut [Lanes],
        room: &mut Room<'_>,
    ) {
        self.add_layers(&self.layers, strip, p, out, room);
        self.add_tuples(strip, p, None, out, room);
    }

    /// Adds to `out` the gradient by `p` of the product of that support with `slopes`.
    pub(crate) fn add_gradient(
        &self,
        strip: usize,
        [p, slopes]: [&[f32]; 2],
        out: &mut [Lanes],
        room: &mut Room<'_>,
    ) {
        self.add_layers(self.transposed(), strip, slopes, out, room);
        self.add_tuples(strip, p, Some(slopes), out, room);
    }

    fn add_layers(
        &self,
        layers: &[Layer],
        strip: usize,
        records: &[f32],
        out: &mut [Lanes],
        room: &mut Room<'_>,
    ) {
        let identity = Table::identity(self.labels);
        for layer in layers
            .iter()
            .filter(|layer| !layer.arcs.of_strip(strip).is_empty())
        {
            let table = match &*layer.terms {
                Terms::Shared(table) => table,
                _ => &identity,
            };
            self.add_sums(table, out, room, &mut |sums| {
                layer.gather(self.labels, strip, records, sums)
            });
        }
    }

    fn add_tuples(
        &self,
        strip: usize,
        p: &[f32],
        slopes: Option<&[f32]>,
        out: &mut [Lanes],
        room: &mut Room<'_>,
    ) {
        if self.tuples.is_empty() {
            return;
        }
        let (labels, mut vectors) = (self.labels, Vec::new());
        let record = |unit: u32| unit as usize * labels..(unit as usize + 1) * labels;
        self.add_sums(&Table::identity(labels), out, room, &mut |sums| {
            for (unit, sum) in (strip * strip_units(labels)..self.counts.len())
                .zip(sums.chunks_mut(stride(labels)))
            {
                for (tuples, units, place) in self.tuples_at(unit) {
                    vectors.clear();
                    vectors.extend(units.iter().map(|&unit| &p[record(unit)]));
                    let Some(slopes) = slopes else {
                        tuples.contract(&vectors, place, &mut sum[..labels]);
                        continue;
                    };
                    for other in (0..units.len()).filter(|&other| other != place) {
                        vectors[other] = &slopes[record(units[other])];
                        tuples.contract(&vectors, place, &mut sum[..labels]);
                        vectors[other] = &p[record(units[other])];
                    }
                }
            }
        });
    }

    /// Has `gather` add to a record for each unit, and adds their products with `table` to `out`.
    fn add_sums(
        &self,
        table: &Table,
        out: &mut [Lanes],
        room: &mut Room<'_>,
        gather: &mut dyn FnMut(&mut [f32]),
    ) {
        let stride = stride(self.labels);
        let len = out.len() / self.labels * stride;
        let sums = room.sums[..len].as_flattened_mut();
        sums.fill(0.0);
        gather(sums);
        to_blocks(
            stride,
            len,
            room.sums.as_flattened(),
            room.blocks,
            room.spare,
        );
        table.add_products(room.blocks, stride, out);
    }
}

impl Layer {
    fn gather(&self, labels: usize, strip: usize, records: &[f32], sums: &mut [f32]) {
        let range = self.arcs.of_strip(strip);
        let arcs = Gathering {
            owners: &self.arcs.owners[range.clone()],
            neighbours: &self.arcs.neighbours[range.start..],
            labels,
            records,
        };
        match &*self.terms {
            Terms::Shared(_) => vectorized(
                #[inline(always)]
                || match stride(labels) {
                    2 => arcs.add_records::<2>(1, sums),
                    4 => arcs.add_records::<4>(1, sums),
                    8 => arcs.add_records::<8>(1, sums),
                    16 => arcs.add_records::<16>(1, sums),
                    24 => arcs.add_records::<8>(3, sums),
                    stride => arcs.add_records::<8>(stride / 8, sums),
                },
            ),
            Terms::PerArc(tables) => {
                let tables = &tables[range.start * labels * labels..];
                vectorized(
                    #[inline(always)]
                    || match labels {
                        2 => Gathering { labels: 2, ..arcs }.add_products::<2>(1, tables, sums),
                        1 => arcs.add_products::<2>(1, tables, sums),
                        3..=4 => arcs.add_products::<4>(1, tables, sums),
                        5..=8 => arcs.add_products::<8>(1, tables, sums),
                        _ => arcs.add_products::<8>(stride(labels) / 8, tables, sums),
                    },
                );
            }
            Terms::Entries(entries) => {
                let stride = stride(labels);
                for ((&owner, &neighbour), entry) in
                    arcs.owners.iter().zip(arcs.neighbours).zip(&entries[range])
                {
                    let value = records[neighbour as usize * labels + usize::from(entry.other)];
                    sums[usize::from(owner) * stride + usize::from(entry.own)] +=
                        entry.weight * value;
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Gathering<'a> {
    owners: &'a [u8],
    /// They go on beyond the strip.
    neighbours: &'a [u32],
    labels: usize,
    records: &'a [f32],
}

impl Gathering<'_> {
    #[inline(always)]
    fn prefetch(&self, arc: usize, len: usize) {
        if let Some(&soon) = self.neighbours.get(arc + AHEAD) {
            prefetch(self.records, soon as usize * self.labels);
            if len > 8 {
                prefetch(self.records, (soon as usize + 1) * self.labels - 1);
            }
        }
    }

    /// A sum has `parts` vectors of `WIDTH`.
    #[inline(always)]
    fn add_records<const WIDTH: usize>(self, parts: usize, sums: &mut [f32]) {
        let sums = sums.as_chunks_mut::<WIDTH>().0;
        for (arc, (&owner, &neighbour)) in self.owners.iter().zip(self.neighbours).enumerate() {
            if WIDTH > 2 {
                self.prefetch(arc, parts * WIDTH);
            }
            let start = neighbour as usize * self.labels;
            let record = self.records[start..start + parts * WIDTH]
                .as_chunks::<WIDTH>()
                .0;
            for (sum, part) in sums[usize::from(owner) * parts..][..parts]
                .iter_mut()
                .zip(record)
            {
                let (mut total, part) = (*sum, *part);
                for lane in 0..WIDTH {
                    total[lane] += part[lane];
                }
                *sum = total;
            }
        }
    }

    #[inline(always)]
    fn add_products<const WIDTH: usize>(self, parts: usize, tables: &[f32], sums: &mut [f32]) {
        let (labels, sums) = (self.labels, sums.as_chunks_mut::<WIDTH>().0);
        for (arc, (&owner, &neighbour)) in self.owners.iter().zip(self.neighbours).enumerate() {
            self.prefetch(arc, parts * WIDTH);
            let record = &self.records[neighbour as usize * labels..][..labels];
            for (part, sum) in sums[usize::from(owner) * parts..][..parts]
                .iter_mut()
                .enumerate()
            {
                let mut total = *sum;
                for (label, &value) in record.iter().enumerate() {
                    let start = (arc * labels + label) * labels + part * WIDTH;
                    let column = &tables[start..start + WIDTH];
                    for lane in 0..WIDTH {
                        total[lane] += value * column[lane];
                    }
                }
                *sum = total;
            }
        }
    }
}
