//! Full tables of any arity, read where the model stores them.

use std::ops::Range;

use mrf_core::{Costs, Stored, with_stored};

use super::vector::{INFINITY, first_least, least_of, lesser, room, update};
use super::{Buffers, Layout};

#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    pub(super) costs: &'a Costs,
    pub(super) start: usize,
    pub(super) weight: f64,
}

impl Table<'_> {
    #[inline(always)]
    pub(super) fn cost(self, layout: Layout<'_>, position_at: impl Fn(usize) -> usize) -> f64 {
        let index = (0..layout.arity()).fold(0, |index, place| {
            index * layout.count(place) + position_at(place)
        });
        self.weight * self.costs.get(self.start + index)
    }

    /// The costs along `place`, with the other places at `position_at`.
    #[inline(always)]
    pub(super) fn line(
        self,
        layout: Layout<'_>,
        place: usize,
        position_at: impl Fn(usize) -> usize,
        out: &mut [f64],
    ) {
        let (mut first, mut stride) = (0, 0);
        for other in 0..layout.arity() {
            let count = layout.count(other);
            (first, stride) = match other == place {
                true => (first * count, 1),
                false => (first * count + position_at(other), stride * count),
            };
        }
        with_stored!(self.costs, costs => {
            for (position, out) in out.iter_mut().enumerate() {
                *out = self.weight * costs[self.start + first + position * stride].cost();
            }
        });
    }

    #[inline(always)]
    pub(super) fn min_marginal(
        self,
        layout: Layout<'_>,
        place: usize,
        block: &[f64],
        out: &mut [f64],
        buffers: &mut Buffers,
    ) {
        let [before, after] = &mut buffers.values;
        let before = outer_sum(layout, 0..place, block, before);
        let after = outer_sum(layout, place + 1..layout.arity(), block, after);
        with_stored!(self.costs, costs => {
            reduce(&costs[self.start..], self.weight, [before, after], out);
        });
    }

    /// Decides one place after another, in ever smaller parts of the table.
    #[inline(always)]
    pub(super) fn minimum(
        mut self,
        mut layout: Layout<'_>,
        mut block: &[f64],
        positions: &mut [u32],
        marginal: &mut Vec<f64>,
        buffers: &mut Buffers,
    ) -> f64 {
        let mut minimum = None;
        for position in positions {
            let (own, rest) = block.split_at(layout.count(0));
            let marginal = room(marginal, own.len());
            self.min_marginal(layout, 0, block, marginal, buffers);
            let (least, best) = first_least(marginal.iter().zip(own).map(|(a, b)| a + b));
            minimum.get_or_insert(least);
            *position = best as u32;
            (layout, block) = (layout.rest(), rest);
            self.start += best * size(layout);
        }
        minimum.unwrap_or_default()
    }
}

pub(super) fn size(layout: Layout<'_>) -> usize {
    (0..layout.arity()).map(|at| layout.count(at)).product()
}

/// The added costs of every labelling of `places`, with the last varying fastest.
#[inline(always)]
fn outer_sum<'a>(
    layout: Layout<'_>,
    places: Range<usize>,
    block: &'a [f64],
    buffer: &'a mut Vec<f64>,
) -> &'a [f64] {
    match places.len() {
        0 => return &[0.0],
        1 => return &block[layout.span(places.start)],
        _ => {}
    }
    let sums = room(buffer, places.clone().map(|at| layout.count(at)).product());
    let mut len = 1;
    sums[0] = 0.0;
    for place in places.rev() {
        let added = &block[layout.span(place)];
        let (first, rest) = sums.split_at_mut(len);
        for (position, &cost) in added[1..].iter().enumerate() {
            update(&mut rest[position * len..], first, |_, sum| sum + cost);
        }
        first.iter_mut().for_each(|sum| *sum += added[0]);
        len *= added.len();
    }
    sums
}

/// Minimises a table with axes like `before`, `out` and `after` over the first and the last.
#[inline(always)]
fn reduce<S: Stored>(table: &[S], weight: f64, [before, after]: [&[f64]; 2], out: &mut [f64]) {
    out.fill(INFINITY);
    let plane_len = out.len() * after.len();
    for (index, &earlier) in before.iter().enumerate() {
        if earlier == INFINITY {
            continue;
        }
        let plane = &table[index * plane_len..][..plane_len];
        if let [later] = after {
            let added = earlier + later;
            update(out, plane, |out, cost| {
                lesser(weight * cost.cost() + added, out)
            });
            continue;
        }
        for (position, out) in out.iter_mut().enumerate() {
            let row = &plane[position * after.len()..][..after.len()];
            let least = least_of(row, after, |cost, later| weight * cost.cost() + later);
            *out = lesser(earlier + least, *out);
        }
    }
}
