//! The two passes: eliminate the variables in order, then label them in reverse.

use std::cmp::Reverse;
use std::mem::take;

use mrf_core::{Label, Model, memory, vectorized};

use super::Halt;
use super::order::Plan;
use super::table::{Axis, Table, add_broadcast};
use super::terms::{SharedTable, Term};

/// Table entries between two looks at the interrupt.
const POLL_INTERVAL: usize = 1 << 14;

/// A table of a bucket, and its scope after the bucket's own variable.
type Part<'a> = (&'a [f64], &'a [usize]);

pub(super) struct Buckets<'a> {
    model: &'a Model,
    /// The variable of each rank.
    order: Vec<usize>,
    /// The label count of each rank.
    counts: Vec<usize>,
    /// For each rank, the model's terms whose scope begins with it, each with that scope.
    terms: Vec<Vec<(Term<'a>, Vec<usize>)>>,
    /// For each rank, the tables that earlier eliminations left it.
    messages: Vec<Vec<Table>>,
    shared: Option<SharedTable>,
    /// Final for the variables that are not free.
    labels: Vec<Label>,
    interrupted: &'a mut dyn FnMut() -> bool,
    unpolled: usize,
}

impl<'a> Buckets<'a> {
    /// A labelling of the lowest energy.
    pub(super) fn solve(
        model: &'a Model,
        Plan {
            variables, order, ..
        }: Plan,
        interrupted: &'a mut dyn FnMut() -> bool,
    ) -> Result<Vec<Label>, Halt> {
        let mut ranks = memory::zeros(model.variable_count())?;
        order
            .iter()
            .zip(0..)
            .for_each(|(&variable, rank)| ranks[variable] = rank);
        let mut buckets = Self {
            model,
            counts: order
                .iter()
                .map(|&variable| model.label_sets().count(variable))
                .collect(),
            terms: order.iter().map(|_| Vec::new()).collect(),
            messages: order.iter().map(|_| Vec::new()).collect(),
            order,
            shared: SharedTable::of(model),
            labels: variables.labels.clone(),
            interrupted,
            unpolled: 0,
        };
        Term::try_for_each(model, |term, members| {
            let mut scope = Vec::new();
            variables.free_among(members, &mut scope);
            scope.iter_mut().for_each(|member| *member = ranks[*member]);
            scope.sort_unstable();
            // A term with no free variable sways nothing.
            if let Some(&first) = scope.first() {
                buckets.terms[first].push((term, scope));
            }
            buckets.count_work(members.len())
        })?;
        let (mut sum, mut axes) = (Vec::new(), Vec::new());
        for rank in 0..buckets.order.len() {
            buckets.eliminate(rank, &mut sum, &mut axes)?;
        }
        Ok(buckets.label_backwards())
    }

    fn count_work(&mut self, entries: usize) -> Result<(), Halt> {
        self.unpolled += entries;
        if self.unpolled >= POLL_INTERVAL {
            self.unpolled = 0;
            if (self.interrupted)() {
                return Err(Halt::Interrupted);
            }
        }
        Ok(())
    }

    fn tabulate(&mut self, term: Term<'_>, scope: &[usize]) -> Result<Vec<f64>, Halt> {
        let mut costs = memory::with_capacity(self.size(scope))?;
        if let (Term::Edge(edge), Some(shared), &[rows, _]) = (term, &self.shared, scope) {
            vectorized(
                #[inline(always)]
                || shared.tabulate(edge, self.order[rows], &mut costs),
            );
            self.count_work(costs.len())?;
            return Ok(costs);
        }
        let (&last, outer) = scope
            .split_last()
            .expect("a bucket's terms hold its variable");
        let sets = self.model.label_sets();
        for row in 0..self.size(outer) {
            outer.iter().rev().fold(row, |rest, &rank| {
                let (variable, count) = (self.order[rank], self.counts[rank]);
                self.labels[variable] = sets.label(variable, rest % count);
                rest / count
            });
            for label in sets.labels(self.order[last]) {
                self.labels[self.order[last]] = label;
                costs.push(term.cost(self.model, &self.labels));
            }
            self.count_work(self.counts[last])?;
        }
        Ok(costs)
    }

    fn size(&self, scope: &[usize]) -> usize {
        scope.iter().map(|&rank| self.counts[rank]).product()
    }

    /// Passes the least sum of a bucket's tables on to the bucket of its first neighbour.
    fn eliminate(
        &mut self,
        rank: usize,
        sum: &mut Vec<f64>,
        axes: &mut Vec<Axis>,
    ) -> Result<(), Halt> {
        let (terms, messages) = (take(&mut self.terms[rank]), take(&mut self.messages[rank]));
        let own = terms
            .iter()
            .map(|(term, scope)| self.tabulate(*term, scope));
        let own: Vec<_> = own.collect::<Result<_, _>>()?;
        let scopes = terms.iter().map(|(_, scope)| &scope[1..]);
        let mut parts: Vec<Part<'_>> = own.iter().map(Vec::as_slice).zip(scopes).collect();
        parts.extend(
            messages
                .iter()
                .map(|table| (&table.costs[..], &table.scope[1..])),
        );
        parts.sort_by_key(|(_, rest)| Reverse(rest.first().map_or(usize::MAX, |&next| next)));
        let mut scope: Vec<usize> = parts.iter().flat_map(|&(_, rest)| rest).copied().collect();
        scope.sort_unstable();
        scope.dedup();

        let size = self.size(&scope);
        let mut costs = memory::with_capacity(size)?;
        costs.resize(size, f64::INFINITY);
        if sum.capacity() < size {
            *sum = memory::with_capacity(size)?;
        }
        for position in 0..self.counts[rank] {
            vectorized(
                #[inline(always)]
                || {
                    self.sum_bucket(&parts, [position, self.counts[rank]], &scope, sum, axes);
                    for (least, &cost) in costs.iter_mut().zip(sum.iter()) {
                        *least = if cost < *least { cost } else { *least };
                    }
                },
            );
            self.count_work(size)?;
        }
        // Without its constant part, a table keeps small differences from drowning in later sums.
        let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
        if least.is_finite() {
            costs.iter_mut().for_each(|cost| *cost -= least);
        }
        if let Some(&next) = scope.first() {
            self.messages[next].push(Table { scope, costs });
        }
        (self.terms[rank], self.messages[rank]) = (terms, messages);
        Ok(())
    }

    /// The sum over `scope` of a sorted bucket's tables, with its own variable at `position` of `count`.
    ///
    /// The sum grows by one axis at a time, so that each table is added while it is smallest.
    #[inline(always)]
    fn sum_bucket(
        &self,
        parts: &[Part<'_>],
        [position, count]: [usize; 2],
        scope: &[usize],
        sum: &mut Vec<f64>,
        axes: &mut Vec<Axis>,
    ) {
        sum.clear();
        sum.push(0.0);
        let mut first_axis = scope.len();
        for &(costs, rest) in parts {
            while rest
                .first()
                .is_some_and(|first| scope.get(first_axis) != Some(first))
            {
                first_axis -= 1;
                let len = sum.len();
                (1..self.counts[scope[first_axis]]).for_each(|_| sum.extend_from_within(..len));
            }
            let part = &costs[position * (costs.len() / count)..];
            add_broadcast(
                (sum, &scope[first_axis..]),
                (part, rest),
                &self.counts,
                axes,
            );
        }
    }

    /// Gives each variable its best label given those after it: of equal ones, the lowest.
    fn label_backwards(mut self) -> Vec<Label> {
        let mut positions = vec![0; self.order.len()];
        for (rank, &variable) in self.order.iter().enumerate().rev() {
            let mut cost = |position: usize| -> f64 {
                self.labels[variable] = self.model.label_sets().label(variable, position);
                let own = self.terms[rank]
                    .iter()
                    .map(|(term, _)| term.cost(self.model, &self.labels));
                let entry = |table: &Table| {
                    let step =
                        |index, &other: &usize| index * self.counts[other] + positions[other];
                    table.costs[table.scope[1..].iter().fold(position, step)]
                };
                own.chain(self.messages[rank].iter().map(entry)).sum()
            };
            let candidates = (0..self.counts[rank]).map(|position| (position, cost(position)));
            let best = candidates.reduce(|best, next| if next.1 < best.1 { next } else { best });
            positions[rank] = best.map_or(0, |(position, _)| position);
            self.labels[variable] = self.model.label_sets().label(variable, positions[rank]);
        }
        self.labels
    }
}
