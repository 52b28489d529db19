//! A model as a list of full tables, for the formats that know nothing else.

use std::collections::HashSet;
use std::fmt::Display;

use mrf_core::{Edge, Factor, FactorKind, Label, Model};

use crate::Format;
use crate::error::{Fault, Result};
use crate::limits::table_size;
use crate::text::Printer;

/// The most entries of a table that is written out in full from a shorter form.
const MAX_TABLE: usize = 1 << 26;

#[derive(Clone, Copy)]
pub(crate) enum Term<'a> {
    Unary(usize),
    Edge(Edge),
    Factor(&'a Factor),
}

/// The terms of a model, but for its constant. Listed labels become all labels, the others forbidden.
pub(crate) struct Terms<'a> {
    pub(crate) model: &'a Model,
    format: Format,
}

impl<'a> Terms<'a> {
    pub(crate) fn new(model: &'a Model, format: Format) -> Result<Self> {
        if !model.label_costs().is_empty() {
            return Err(Fault::cannot_hold(format, "label costs", Format::Npz));
        }
        Ok(Self { model, format })
    }

    pub(crate) fn cannot_hold(&self, obstacle: impl Display, alternative: Format) -> Fault {
        Fault::cannot_hold(self.format, obstacle, alternative)
    }

    pub(crate) fn label_count(&self, variable: usize) -> usize {
        match self.model.label_sets() {
            sets if sets.is_listed() => sets.label_count(),
            sets => sets.count(variable),
        }
    }

    pub(crate) fn print_label_counts(&self, printer: &mut Printer<'_>) -> Result<()> {
        for variable in 0..self.model.variable_count() {
            printer.integer(self.label_count(variable));
        }
        Ok(printer.end_line()?)
    }

    pub(crate) fn count(&self) -> usize {
        let mut count = self.model.variable_count() + self.model.factors().len();
        self.model.for_each_edge(|_| count += 1);
        count
    }

    /// Visits each term with its scope, in which no variable is repeated: other programs refuse that.
    pub(crate) fn try_for_each(
        &self,
        mut visit: impl FnMut(Term<'a>, &[usize]) -> Result<()>,
    ) -> Result<()> {
        let mut outcome = (0..self.model.variable_count())
            .try_for_each(|variable| visit(Term::Unary(variable), &[variable]));
        self.model.for_each_edge(|edge| {
            if outcome.is_ok() {
                let ends = [edge.first, edge.second];
                outcome = visit(Term::Edge(edge), &ends[usize::from(ends[0] == ends[1])..]);
            }
        });
        outcome?;
        self.model.factors().iter().try_for_each(|factor| {
            let mut seen = HashSet::new();
            let scope = factor
                .scope()
                .iter()
                .copied()
                .filter(|&variable| seen.insert(variable));
            visit(Term::Factor(factor), &Vec::from_iter(scope))
        })
    }

    /// Replaces `table` by the costs of `term`, the last variable fastest.
    pub(crate) fn tabulate(
        &self,
        term: Term<'_>,
        scope: &[usize],
        table: &mut Vec<f64>,
    ) -> Result<()> {
        let (model, sets) = (self.model, self.model.label_sets());
        let labels = |variable| 0..self.label_count(variable) as Label;
        let size = table_size(scope.iter().map(|&variable| self.label_count(variable)));
        table.clear();
        if let Term::Factor(factor) = term
            && let FactorKind::Dense { table: costs, .. } = factor.kind()
            && !sets.is_listed()
            && factor.scope() == scope
        {
            table.extend(costs.iter());
            return Ok(());
        }
        if size > MAX_TABLE {
            let obstacle = format!("a term whose full table has over {MAX_TABLE} entries");
            return Err(self.cannot_hold(obstacle, Format::Npz));
        }
        match term {
            Term::Unary(variable) => {
                table.extend(labels(variable).map(|label| model.unary_cost(variable, label)));
            }
            Term::Edge(edge) if scope.len() == 1 => {
                table.extend(labels(edge.first).map(|a| model.edge_cost(edge, a, a)));
            }
            Term::Edge(edge) => {
                for a in labels(edge.first) {
                    table.extend(labels(edge.second).map(|b| model.edge_cost(edge, a, b)));
                }
            }
            Term::Factor(factor) => {
                let place_of =
                    |variable| scope.iter().take_while(|&other| other != variable).count();
                let places = Vec::from_iter(factor.scope().iter().map(place_of));
                let mut own = vec![0; scope.len()];
                for _ in 0..size {
                    table.push(factor.cost_of(sets, |place| own[places[place]]));
                    next_labelling(&mut own, |position| self.label_count(scope[position]));
                }
            }
        }
        if sets.is_listed() {
            // A negative weight can meet `+inf` at a label that is on no list, and so forbidden.
            table
                .iter_mut()
                .filter(|cost| cost.is_infinite())
                .for_each(|cost| *cost = f64::INFINITY);
        }
        Ok(())
    }

    /// Whether the upper bound may forbid a labelling that the terms allow.
    pub(crate) fn is_bounded(&self) -> bool {
        self.model.upper_bound().is_finite() && self.highest_energy() >= self.model.upper_bound()
    }

    /// No sum of finite terms is higher.
    pub(crate) fn highest_energy(&self) -> f64 {
        let model = self.model;
        let kind = model.pairwise().range(model.label_count());
        let mut highest = model.unary().range().max.max(0.0) * model.variable_count() as f64;
        model.for_each_edge(|edge| {
            let extremes = [kind.min, kind.max].map(|cost| cost * edge.weight);
            highest += extremes
                .into_iter()
                .filter(|cost| cost.is_finite())
                .fold(0.0, f64::max);
        });
        let factors = model.factors().iter().map(|factor| factor.range().max);
        let others = factors.chain([model.constant()]);
        highest + others.filter(|cost| cost.is_finite()).sum::<f64>()
    }
}

/// Steps to the next labelling of a scope, the last position fastest.
pub(crate) fn next_labelling(labels: &mut [Label], count: impl Fn(usize) -> usize) {
    for (position, label) in labels.iter_mut().enumerate().rev() {
        *label += 1;
        if (*label as usize) < count(position) {
            return;
        }
        *label = 0;
    }
}
