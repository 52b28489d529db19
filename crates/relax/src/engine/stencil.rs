//! One pass over a band of a grid's rows.
//!
//! A row's gradient needs the slopes of the rows around it. Those run ahead in a ring, which stays
//! in the cache. Each band works out the slopes beyond its borders again.

use mrf_core::Interrupt;

use super::Pass;
use super::rows::Layout;
use crate::kernel::{self, LANES, Lanes, Operand, Product, Scratch, Table, Tally};
use crate::probabilities::TASK;
use crate::world::{Group, Lattice};
use crate::{Criterion, World};

/// The blocks of a strip. Their criteria are summed in 32 bits.
const STRIP: usize = 64;

pub(super) struct Stencil {
    pub(super) layout: Layout,
    /// The shape without its last axis.
    outer: Vec<usize>,
    pub(super) rows: usize,
    /// The most rows between neighbours.
    pub(super) reach: usize,
    forward: Vec<Group>,
    backward: Vec<Group>,
}

impl Stencil {
    pub(super) fn new(world: &World) -> Option<Self> {
        let lattice = world.lattice().filter(|_| world.allowed().is_none())?;
        let (&width, outer) = world.shape().split_last()?;
        let offsets = || lattice.groups.iter().flat_map(|group| &group.offsets);
        let margin = offsets()
            .map(|offset| offset[outer.len()].unsigned_abs())
            .max()?;
        let rows_between = |offset: &Vec<isize>| {
            outer
                .iter()
                .zip(offset)
                .fold(0, |rows, (&len, step)| rows * len as isize + step)
        };
        let reach = offsets()
            .map(|offset| rows_between(offset).unsigned_abs())
            .max()?;
        let (labels, rows) = (world.label_count(), outer.iter().product::<usize>());
        let layout = Layout {
            labels,
            width,
            margin,
        };
        let is_small = rows * layout.len() * LANES <= TASK;
        if !is_small && (layout.len() * LANES > 2 * width * labels || rows < 4 * (reach + 1)) {
            return None;
        }
        // Since probabilities sum to 1, this gives the support `1 + Q`.
        let shift = f32::from(world.has_correlations());
        let forward = Vec::from_iter(lattice.groups.iter().map(|Group { offsets, table }| Group {
            offsets: offsets.clone(),
            table: Table::from_fn(labels, |own, other| table.get(own, other) + shift),
        }));
        let backward = Vec::from_iter(forward.iter().map(|Group { offsets, table }| {
            Group {
                offsets: offsets
                    .iter()
                    .map(|offset| Lattice::opposite(offset))
                    .collect(),
                table: table.transposed(),
            }
        }));
        Some(Self {
            layout,
            outer: outer.to_vec(),
            rows,
            reach,
            forward,
            backward,
        })
    }

    pub(super) fn task_rows(&self) -> usize {
        TASK.div_ceil(self.layout.len() * LANES)
    }

    /// Lists the neighbours of `row` in `group`, from vector `start` on. `rows` holds all rows, or
    /// is a ring.
    fn find<'a>(
        &self,
        group: &Group,
        [row, start]: [usize; 2],
        rows: &'a [Lanes],
    ) -> impl Iterator<Item = &'a [Lanes]> {
        let len = self.layout.len();
        group.offsets.iter().filter_map(move |offset| {
            let other = Lattice::shifted(&self.outer, offset, row)? % (rows.len() / len);
            Some(&rows[other * len + self.layout.shifted(offset[self.outer.len()]).start + start..])
        })
    }

    /// Adds to `ready` the products of all groups but the first, whose product it returns.
    fn product<'a>(
        &self,
        groups: &'a [Group],
        place: [usize; 2],
        rows: &'a [Lanes],
        ready: &mut [Lanes],
        room: &'a mut [Lanes],
    ) -> Product<'a> {
        let (sums, zeros) = room.split_at_mut(room.len() / 2);
        let sums = &mut sums[..ready.len()];
        for group in &groups[1..] {
            kernel::add_up(&Vec::from_iter(self.find(group, place, rows)), sums);
            group.table.add_products(sums, self.layout.labels, ready);
        }
        let (mut found, mut sources) = (self.find(&groups[0], place, rows), [&*zeros; 4]);
        let has_more = groups[0].offsets.len() > 4;
        sources[usize::from(has_more)..]
            .iter_mut()
            .zip(&mut found)
            .for_each(|(source, found)| *source = found);
        if has_more {
            kernel::add_up(&Vec::from_iter(found), sums);
            sources[0] = sums;
        }
        Product {
            table: &groups[0].table,
            sources,
            cold: zeros,
        }
    }

    /// Fills `band`, whose first row is `first`, and returns each row's tally.
    pub(super) fn sweep(
        &self,
        pass: Pass,
        current: &[Lanes],
        first: usize,
        band: &mut [Lanes],
        interrupt: &mut Interrupt<'_>,
    ) -> Option<Vec<Tally>> {
        let (layout, labels, len) = (self.layout, self.layout.labels, self.layout.len());
        let (own, end) = (layout.shifted(0), first + band.len() / len);
        let strip = layout.blocks().min(STRIP) * labels;
        let strips = || {
            (0..own.len())
                .step_by(strip)
                .map(|start| (start, own.start + start, strip.min(own.len() - start)))
        };
        let lead = pass.step.map_or(0, |_| self.reach);
        let has_slopes = pass.step.is_some() || pass.criterion != Criterion::Agreement;
        let ring_rows = if has_slopes {
            [lead + 1, 2 * lead + 1]
        } else {
            [0; 2]
        };
        let mut scratch = Scratch::new(3 * strip + (ring_rows[0] + ring_rows[1]) * len);
        let (room, rest) = scratch.get().split_at_mut(2 * strip);
        let (others, rest) = rest.split_at_mut(strip);
        let (by_p, by_support) = rest.split_at_mut(ring_rows[0] * len);
        let (mut tallies, task_rows) = (vec![Tally::default(); end - first], self.task_rows());

        for row in first.saturating_sub(lead)..end + lead {
            if (row + 1) % (4 * task_rows) == 0 && interrupt.is_raised() {
                return None;
            }
            let mut tally = Tally::default();
            for (start, at, count) in strips().take_while(|_| row < self.rows) {
                let (p, has_others) = (&current[row * len + at..][..count], self.forward.len() > 1);
                if has_others {
                    others.as_flattened_mut().fill(0.0);
                }
                let product = self.product(
                    &self.forward,
                    [row, start],
                    current,
                    &mut others[..count],
                    room,
                );
                let cold = &current[(row + self.reach).min(self.rows - 1) * len + at..];
                let support = Operand {
                    ready: has_others.then_some(others),
                    product: Some(Product { cold, ..product }),
                };
                if pass.step.is_none() {
                    let found = kernel::rosenfeld(
                        labels,
                        p,
                        support,
                        &mut band[(row - first) * len + at..],
                    );
                    tally.add(Tally {
                        criterion: if has_slopes { 0.0 } else { found.criterion },
                        ..found
                    });
                }
                if has_slopes {
                    let slopes = [
                        &mut by_p[row % ring_rows[0] * len + at..],
                        &mut by_support[row % ring_rows[1] * len + at..],
                    ];
                    tally.criterion +=
                        kernel::assess(pass.criterion, labels, p, support, None, slopes);
                }
            }
            if pass.step.is_some() {
                layout.fill_margins(&mut by_support[row % ring_rows[1] * len..]);
            }
            if (first..end).contains(&row) {
                tallies[row - first] = tally;
            }

            let Some(row) = row.checked_sub(lead).filter(|&row| row >= first) else {
                continue;
            };
            let out = &mut band[(row - first) * len..];
            for (step, (start, at, count)) in strips().map_while(|strip| Some((pass.step?, strip)))
            {
                let (p, by_p) = (
                    &current[row * len + at..][..count],
                    &mut by_p[row % ring_rows[0] * len + at..][..count],
                );
                let product = self.product(&self.backward, [row, start], by_support, by_p, room);
                let gradient = Operand {
                    ready: Some(by_p),
                    product: Some(Product { cold: p, ..product }),
                };
                let movement = kernel::descend(labels, p, gradient, step, &mut out[at..]);
                tallies[row - first].add(Tally {
                    criterion: 0.0,
                    movement,
                });
            }
            layout.fill_margins(out);
        }
        Some(tallies)
    }
}
