//! Reading `.wcsp` files.

use std::collections::BTreeMap;

use mrf_core::{Factor, Label, MAX_LABELS, MAX_VARIABLES, Model};

use crate::assembly::Assembly;
use crate::error::{Result, refuse};
use crate::input::Input;
use crate::limits::{Allowance, table_size};
use crate::text::{Syntax, Tokens};

const SYNTAX: Syntax = Syntax {
    comments: b"#",
    is_free: true,
    keyword: None,
};

/// A cost function without its scope.
#[derive(Default)]
struct Listing {
    arity: usize,
    default: f64,
    /// The labels of each tuple, one tuple after another.
    labels: Vec<Label>,
    costs: Vec<f64>,
    /// The shape of its latest full table, and where that begins in the pool.
    shape: Vec<usize>,
    start: Option<usize>,
}

pub(crate) fn read(input: Input<'_>) -> Result<Model> {
    let (assembly, upper_bound, mut allowance) = Tokens::parse(input, SYNTAX, |tokens| {
        tokens.any()?;
        let variable_count = tokens.index("the number of variables", 0..MAX_VARIABLES + 1)?;
        tokens.number("the largest number of labels", f64::is_finite)?;
        let function_count = tokens.index("the number of functions", 0..u32::MAX as usize)?;
        let upper_bound = tokens.number("the upper bound", |bound| bound >= 0.0)?;
        tokens.allowance.spend(variable_count, "the variables")?;
        tokens.allowance.spend(function_count, "the functions")?;
        let label_counts = (0..variable_count).map(|variable| {
            if tokens.accept_negative()?.is_some() {
                refuse!("variable {variable} has an interval domain, which is not supported");
            }
            tokens.index("a variable's number of labels", 1..MAX_LABELS + 1)
        });
        let label_counts = label_counts.collect::<Result<Vec<_>>>()?;

        let mut assembly = Assembly::new(&label_counts, &mut tokens.allowance)?;
        let mut functions = Functions {
            label_counts: &label_counts,
            upper_bound,
            ..Functions::default()
        };
        for _ in 0..function_count {
            functions.read(tokens, &mut assembly)?;
        }
        Ok((assembly, upper_bound, tokens.allowance))
    })?;
    Ok(assembly
        .finish(&mut allowance)?
        .with_upper_bound(upper_bound)?)
}

#[derive(Default)]
struct Functions<'a> {
    label_counts: &'a [usize],
    upper_bound: f64,
    shared: Vec<Listing>,
    /// The function in hand. Its memory is used again for the next.
    scope: Vec<usize>,
    listing: Listing,
}

impl Functions<'_> {
    fn read(&mut self, tokens: &mut Tokens<'_>, assembly: &mut Assembly) -> Result<()> {
        let Self {
            label_counts,
            upper_bound,
            ref mut shared,
            ref mut scope,
            ref mut listing,
        } = *self;
        let read_cost = |tokens: &mut Tokens<'_>| {
            let cost = tokens.number("a cost of 0 or more", |cost| cost >= 0.0);
            cost.map(|cost| {
                if cost < upper_bound {
                    cost
                } else {
                    f64::INFINITY
                }
            })
        };
        let shared_arity = tokens.accept_negative()?;
        let arity = match shared_arity {
            Some(arity) => arity,
            None => tokens.index("a function's number of variables", 0..MAX_VARIABLES)?,
        };
        tokens.allowance.spend(arity, "the scopes")?;
        scope.clear();
        for _ in 0..arity {
            scope.push(tokens.index("a variable", 0..label_counts.len())?);
        }
        match tokens.accept_negative()? {
            Some(1) => refuse!("the global constraint {} is not supported", tokens.any()?),
            Some(cost) => refuse!("the default cost is -{cost}, but must not be negative"),
            None => {}
        }
        let default = read_cost(tokens)?;

        if let Some(number) = tokens.accept_negative()? {
            let count = shared.len();
            let Some(listing) = shared.get_mut(number - 1) else {
                refuse!("there is no shared table {number}: {count} are defined so far");
            };
            if (listing.arity, listing.default) != (arity, default) || shared_arity.is_some() {
                refuse!(
                    "shared table {number} is used with another arity or default cost than its own"
                );
            }
            return listing.add(scope, assembly, &mut tokens.allowance);
        }
        (listing.arity, listing.default, listing.start) = (arity, default, None);
        listing.labels.clear();
        listing.costs.clear();
        let tuple_count = tokens.index("the number of tuples", 0..u32::MAX as usize)?;
        tokens.check_room(tuple_count.saturating_mul(arity + 1), "the tuples")?;
        for _ in 0..tuple_count {
            for &variable in &*scope {
                let label = tokens.index("a label", 0..label_counts[variable])?;
                listing.labels.push(label as Label);
            }
            listing.costs.push(read_cost(tokens)?);
        }
        listing.add(scope, assembly, &mut tokens.allowance)?;
        if shared_arity.is_some() {
            shared.push(std::mem::take(listing));
        }
        Ok(())
    }
}

impl Listing {
    /// Of two equal tuples, the later one counts.
    fn tuples(&self) -> impl Iterator<Item = (&[Label], f64)> {
        let labels = |tuple: usize| &self.labels[tuple * self.arity..][..self.arity];
        (self.costs.iter().enumerate()).map(move |(tuple, &cost)| (labels(tuple), cost))
    }

    /// Adds a full table where solvers want one and the limits allow it, and else a sparse factor.
    fn add(
        &mut self,
        scope: &[usize],
        assembly: &mut Assembly,
        allowance: &mut Allowance,
    ) -> Result<()> {
        if let Some(start) = self.start
            && assembly.shape(scope).eq(self.shape.iter().copied())
        {
            return assembly.add(scope, start, allowance);
        }
        self.start = None;
        self.shape.splice(.., assembly.shape(scope));
        let shape = &self.shape;
        allowance.spend(self.labels.len(), "the tuples")?;
        let fits = |labels: &[Label]| {
            labels
                .iter()
                .zip(shape)
                .all(|(&label, &len)| (label as usize) < len)
        };
        if let Some((labels, _)) = self.tuples().find(|(labels, _)| !fits(labels)) {
            refuse!("the shared tuple {labels:?} does not fit variables of {shape:?} labels");
        }
        let size = table_size(shape.iter().copied());
        let is_sparse = self.arity > 2 && size > 64 + 16 * self.costs.len();
        if is_sparse || size > allowance.left() / 2 {
            allowance.spend(8 * self.costs.len(), "the tuples")?;
            let entries = self.tuples().map(|(labels, cost)| (labels.to_vec(), cost));
            let factor = Factor::sparse(scope, self.default, BTreeMap::from_iter(entries))?;
            assembly.factors.push(factor);
            return Ok(());
        }
        let (start, table) = assembly.new_table(size, self.default, allowance)?;
        for (labels, cost) in self.tuples() {
            let places = labels.iter().zip(shape);
            table[places.fold(0, |index, (&label, len)| index * len + label as usize)] = cost;
        }
        self.start = Some(start);
        assembly.add(scope, start, allowance)
    }
}
