//! Writing `.wcsp` files.

use std::collections::HashMap;
use std::io::Write;

use mrf_core::{CostRange, FactorKind, Label, Model};

use crate::Format;
use crate::error::Result;
use crate::limits::MAX_EXACT;
use crate::terms::{Term, Terms, next_labelling};
use crate::text::Printer;

pub(crate) fn write(model: &Model, output: &mut dyn Write) -> Result<()> {
    let terms = Terms::new(model, Format::Wcsp)?;
    let kind = model.pairwise().range(model.label_count());
    let factors = model.factors().iter().map(|factor| factor.range());
    let mut ranges = factors.chain([model.unary().range(), model.weight_range(), kind]);
    let mut writer = Writer {
        upper_bound: (terms.highest_energy().floor() + 1.0)
            .min(model.upper_bound().ceil())
            .max(0.0),
        is_shifted: model.constant() < 0.0 || ranges.any(|range| range.min < 0.0),
        printer: Printer::new(output),
        costs: Vec::new(),
        shared: HashMap::new(),
        terms: &terms,
    };
    let mut constant = model.constant();
    if writer.is_shifted {
        terms.try_for_each(|term, scope| {
            constant += writer.list(term, scope)?.0;
            match constant.is_finite() && constant.abs() > MAX_EXACT {
                true => Err(terms.cannot_hold("sums beyond 2^53", Format::Npz)),
                false => Ok(()),
            }
        })?;
    }
    if constant < 0.0 {
        return Err(terms.cannot_hold("costs whose sum may be negative", Format::Npz));
    }
    if writer.upper_bound > MAX_EXACT {
        return Err(terms.cannot_hold("sums beyond 2^53", Format::Npz));
    }

    let printer = writer.printer.word("model");
    printer.integers(&[
        model.variable_count(),
        model.label_count(),
        terms.count() + 1,
    ]);
    printer.number(writer.upper_bound).end_line()?;
    terms.print_label_counts(printer)?;
    printer.integer(0);
    writer.print_cost(constant)?.integer(0).end_line()?;
    terms.try_for_each(|term, scope| writer.print_term(term, scope))?;
    Ok(writer.printer.flush()?)
}

struct Writer<'a> {
    terms: &'a Terms<'a>,
    printer: Printer<'a>,
    /// It stands for every cost that forbids.
    upper_bound: f64,
    /// The format has no negative costs. If the model has, each term's least goes to the constant.
    is_shifted: bool,
    /// Those of the term in hand.
    costs: Vec<f64>,
    /// The number and the default cost of the shared table of each weight.
    shared: HashMap<u64, (usize, f64)>,
}

impl<'a> Writer<'a> {
    /// Fills `costs` with the full table of `term`, or with the default and then the entries of a
    /// sparse factor. Returns what was subtracted from them, and that factor's tuples.
    fn list<'t>(
        &mut self,
        term: Term<'t>,
        scope: &[usize],
    ) -> Result<(f64, Option<Vec<&'t [Label]>>)> {
        let mut tuples = None;
        if let Term::Factor(factor) = term
            && let FactorKind::Sparse { default, entries } = factor.kind()
            && factor.scope() == scope
            && !scope.is_empty()
        {
            let fits = |labels: &[Label]| {
                (labels.iter().zip(scope))
                    .all(|(&label, &v)| (label as usize) < self.terms.label_count(v))
            };
            let entries = entries.iter().filter(|(labels, _)| fits(labels));
            tuples = Some(entries.clone().map(|(labels, _)| &labels[..]).collect());
            self.costs = [*default]
                .into_iter()
                .chain(entries.map(|(_, &cost)| cost))
                .collect();
        } else {
            self.terms.tabulate(term, scope, &mut self.costs)?;
        }
        let least = self
            .is_shifted
            .then(|| CostRange::of(self.costs.iter().copied()).min);
        let shift = least.filter(|least| least.is_finite()).unwrap_or(0.0);
        self.costs.iter_mut().for_each(|cost| *cost -= shift);
        Ok((shift, tuples))
    }

    fn print_cost(&mut self, cost: f64) -> Result<&mut Printer<'a>> {
        if cost.is_finite() && cost.fract() != 0.0 {
            let obstacle = format!("costs that are not integers, such as {cost}");
            return Err(self.terms.cannot_hold(obstacle, Format::Npz));
        }
        Ok(self.printer.number(cost.min(self.upper_bound)))
    }

    fn print_term(&mut self, term: Term<'_>, scope: &[usize]) -> Result<()> {
        let model = self.terms.model;
        let shares = model.label_sets().is_uniform()
            && model.label_count() > 2
            && model.pairwise().shared_cost(0, 0).is_some();
        let weight = match (term, scope) {
            (Term::Edge(edge), [_, _]) if shares => Some(edge.weight.to_bits()),
            _ => None,
        };
        if let Some(&(number, default)) = weight.and_then(|weight| self.shared.get(&weight)) {
            self.printer.integer(2).integers(scope);
            return Ok(self
                .print_cost(default)?
                .integer(-(number as i64))
                .end_line()?);
        }

        let (_, tuples) = self.list(term, scope)?;
        let costs = std::mem::take(&mut self.costs);
        let arity = scope.len() as i64;
        self.printer
            .integer(if weight.is_some() { -arity } else { arity })
            .integers(scope);
        if let Some(tuples) = tuples {
            self.print_cost(costs[0])?
                .integer(tuples.len())
                .end_line()?;
            for (labels, &cost) in tuples.into_iter().zip(&costs[1..]) {
                self.printer.integers(labels);
                self.print_cost(cost)?.end_line()?;
            }
        } else {
            let default = self.print_table(scope, &costs)?;
            if let Some(weight) = weight {
                self.shared.insert(weight, (self.shared.len() + 1, default));
            }
        }
        self.costs = costs;
        Ok(())
    }

    /// Returns the default cost, which is the most frequent of the likely ones.
    fn print_table(&mut self, scope: &[usize], table: &[f64]) -> Result<f64> {
        let others = |default: f64| table.iter().filter(|&&cost| cost != default).count();
        let likely = [table[0], table.iter().copied().fold(0.0, f64::max)];
        let default = likely[usize::from(others(likely[1]) < others(likely[0]))];
        self.print_cost(default)?
            .integer(others(default))
            .end_line()?;
        let mut labels = vec![0; scope.len()];
        for &cost in table {
            if cost != default {
                self.printer.integers(&labels);
                self.print_cost(cost)?.end_line()?;
            }
            next_labelling(&mut labels, |place| self.terms.label_count(scope[place]));
        }
        Ok(default)
    }
}
