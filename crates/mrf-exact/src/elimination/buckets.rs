//! The two passes: eliminate the variables in order, then label them in reverse.

use mrf_core::memory::{self, OutOfMemory};
use mrf_core::{Label, Model, vectorized};

use super::is_free;
use super::table::{Axis, Table, add_broadcast};

/// Table entries between two looks at the interrupt.
const POLL_INTERVAL: usize = 1 << 14;

pub(super) enum Halt {
    Interrupted,
    OutOfMemory(OutOfMemory),
}

impl From<OutOfMemory> for Halt {
    fn from(error: OutOfMemory) -> Self {
        Self::OutOfMemory(error)
    }
}

pub(super) struct Buckets<'a> {
    model: &'a Model,
    /// The variable of each rank, and the rank of each free variable.
    order: &'a [usize],
    ranks: Vec<usize>,
    /// The label count of each rank.
    counts: Vec<usize>,
    /// For each rank, the tables whose scope begins with it.
    tables: Vec<Vec<Table>>,
    /// Each variable that is not free has its only label here.
    labels: Vec<Label>,
    interrupted: &'a mut dyn FnMut() -> bool,
    unpolled: usize,
}

impl<'a> Buckets<'a> {
    /// A labelling of the lowest energy. `order` holds the free variables.
    pub(super) fn solve(
        model: &'a Model,
        order: &'a [usize],
        interrupted: &'a mut dyn FnMut() -> bool,
    ) -> Result<Vec<Label>, Halt> {
        let (sets, variables) = (model.label_sets(), 0..model.variable_count());
        let mut ranks = vec![0; variables.len()];
        order
            .iter()
            .zip(0..)
            .for_each(|(&variable, rank)| ranks[variable] = rank);
        let mut buckets = Self {
            model,
            order,
            ranks,
            counts: order.iter().map(|&variable| sets.count(variable)).collect(),
            tables: order.iter().map(|_| Vec::new()).collect(),
            labels: variables.map(|variable| sets.label(variable, 0)).collect(),
            interrupted,
            unpolled: 0,
        };
        buckets.tabulate_terms()?;
        let (mut sum, mut axes) = (Vec::new(), Vec::new());
        for rank in 0..order.len() {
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

    fn tabulate_terms(&mut self) -> Result<(), Halt> {
        let model = self.model;
        for &variable in self.order {
            self.tabulate(&[variable], |labels| {
                model.unary_cost(variable, labels[variable])
            })?;
        }
        let mut outcome = Ok(());
        model.for_each_edge(|edge| {
            if outcome.is_ok() && edge.weight != 0.0 {
                outcome = self.tabulate(&[edge.first, edge.second], |labels| {
                    model.edge_cost(edge, labels[edge.first], labels[edge.second])
                });
            }
        });
        outcome?;
        model.factors().iter().try_for_each(|factor| {
            self.tabulate(factor.scope(), |labels| {
                factor.cost(model.label_sets(), labels)
            })
        })
    }

    /// Files a term over `variables`, which may repeat. One with no free variable sways nothing.
    fn tabulate(
        &mut self,
        variables: &[usize],
        cost: impl Fn(&[Label]) -> f64,
    ) -> Result<(), Halt> {
        let free = variables
            .iter()
            .filter(|&&variable| is_free(self.model, variable));
        let mut scope: Vec<usize> = free.map(|&variable| self.ranks[variable]).collect();
        scope.sort_unstable();
        scope.dedup();
        let Some((&last, outer)) = scope.split_last() else {
            return Ok(());
        };
        let (sets, rows) = (self.model.label_sets(), self.size(outer));
        let mut costs = memory::with_capacity(rows * self.counts[last])?;
        for row in 0..rows {
            outer.iter().rev().fold(row, |rest, &rank| {
                let (variable, count) = (self.order[rank], self.counts[rank]);
                self.labels[variable] = sets.label(variable, rest % count);
                rest / count
            });
            for label in sets.labels(self.order[last]) {
                self.labels[self.order[last]] = label;
                costs.push(cost(&self.labels));
            }
            self.count_work(self.counts[last])?;
        }
        self.tables[scope[0]].push(Table { scope, costs });
        Ok(())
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
        let tables = &mut self.tables[rank];
        tables.sort_by_key(|table| {
            std::cmp::Reverse(table.scope.get(1).map_or(usize::MAX, |&next| next))
        });
        let mut scope: Vec<usize> = tables
            .iter()
            .flat_map(|table| &table.scope[1..])
            .copied()
            .collect();
        scope.sort_unstable();
        scope.dedup();
        if scope.is_empty() {
            return Ok(());
        }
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
                    self.sum_bucket(rank, position, &scope, sum, axes);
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
        self.tables[scope[0]].push(Table { scope, costs });
        Ok(())
    }

    /// The sum over `scope` of a sorted bucket's tables, with its own variable at `position`.
    ///
    /// The sum grows by one axis at a time, so that each table is added while it is smallest.
    #[inline(always)]
    fn sum_bucket(
        &self,
        rank: usize,
        position: usize,
        scope: &[usize],
        sum: &mut Vec<f64>,
        axes: &mut Vec<Axis>,
    ) {
        sum.clear();
        sum.push(0.0);
        let mut first_axis = scope.len();
        for table in &self.tables[rank] {
            let rest = &table.scope[1..];
            while rest
                .first()
                .is_some_and(|first| scope.get(first_axis) != Some(first))
            {
                first_axis -= 1;
                let len = sum.len();
                (1..self.counts[scope[first_axis]]).for_each(|_| sum.extend_from_within(..len));
            }
            let part = table.slice(position, self.counts[rank]);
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
            let cost = |position: usize| -> f64 {
                let entry = |table: &Table| {
                    let step =
                        |index, &other: &usize| index * self.counts[other] + positions[other];
                    table.costs[table.scope[1..].iter().fold(position, step)]
                };
                self.tables[rank].iter().map(entry).sum()
            };
            let candidates = (0..self.counts[rank]).map(|position| (position, cost(position)));
            let best = candidates.reduce(|best, next| if next.1 < best.1 { next } else { best });
            positions[rank] = best.map_or(0, |(position, _)| position);
            self.labels[variable] = self.model.label_sets().label(variable, positions[rank]);
        }
        self.labels
    }
}
