//! Reading `.uai` and `.LG` files.

use mrf_core::{MAX_LABELS, MAX_VARIABLES, Model, Workers, memory};

use super::SYNTAX;
use crate::Format;
use crate::assembly::Assembly;
use crate::error::Result;
use crate::input::Input;
use crate::limits::table_size;
use crate::text::Tokens;

/// Values in one thread's unit of work.
const TASK: usize = 1 << 14;

pub(crate) fn read(input: Input<'_>, format: Format) -> Result<Model> {
    let (assembly, mut allowance) = Tokens::parse(input, SYNTAX, |tokens| {
        Ok((parse(tokens, format)?, tokens.allowance))
    })?;
    assembly.finish(&mut allowance)
}

fn parse(tokens: &mut Tokens<'_>, format: Format) -> Result<Assembly> {
    if !tokens.accept("MARKOV")? && !tokens.accept("BAYES")? {
        return Err(tokens.unexpected("MARKOV or BAYES"));
    }
    let variable_count = tokens.index("the number of variables", 0..MAX_VARIABLES + 1)?;
    tokens.allowance.spend(variable_count, "the variables")?;
    let label_counts = (0..variable_count)
        .map(|_| tokens.index("a variable's number of labels", 1..MAX_LABELS + 1))
        .collect::<Result<Vec<_>>>()?;
    let mut assembly = Assembly::new(&label_counts, &mut tokens.allowance)?;

    let factor_count = tokens.index("the number of factors", 0..u32::MAX as usize)?;
    tokens.allowance.spend(factor_count, "the factors")?;
    let (mut variables, mut ends, mut total) = (Vec::new(), vec![0], 0usize);
    for factor in 0..factor_count {
        let arity = tokens.index(
            "a factor's number of variables",
            0..variable_count.max(64) + 1,
        )?;
        tokens.allowance.spend(arity, "the scopes")?;
        for _ in 0..arity {
            variables.push(tokens.index("a variable", 0..variable_count)?);
        }
        total = total.saturating_add(table_size(assembly.shape(&variables[ends[factor]..])));
        ends.push(variables.len());
    }
    let scopes = || ends.windows(2).map(|ends| &variables[ends[0]..ends[1]]);

    tokens.check_room(total, "the tables")?;
    let mut pool = memory::with_capacity(total.min(tokens.allowance.left()))?;
    for (factor, scope) in scopes().enumerate() {
        let size = table_size(assembly.shape(scope));
        tokens.index(format_args!("the size of table {factor}"), size..size + 1)?;
        if format == Format::Lg {
            let what = "a logarithm below +inf";
            tokens.extend(&mut pool, size, what, |log| log < f64::INFINITY)?;
        } else {
            let what = "a finite value of 0 or more (logarithms need the format lg)";
            tokens.extend(&mut pool, size, what, |p| (0.0..f64::INFINITY).contains(&p))?;
        }
    }
    Workers::ALL.for_each(pool.chunks_mut(TASK), |values| match format {
        Format::Lg => values.iter_mut().for_each(|log| *log = 0.0 - *log),
        _ => to_costs(values),
    });

    tokens.allowance.grant(pool.len());
    assembly.pool = pool;
    let mut start = 0;
    for scope in scopes() {
        assembly.add(scope, start, &mut tokens.allowance)?;
        start += table_size(assembly.shape(scope));
    }
    Ok(assembly)
}

fn to_costs(values: &mut [f64]) {
    // Tables repeat their values.
    let mut last = (1.0, 0.0);
    for value in values {
        if *value != last.0 {
            last = (*value, cost_of(*value));
        }
        *value = last.1;
    }
}

/// `-ln value`. A cost that only rounding keeps from a multiple of 2^-10 becomes that multiple, so
/// integer costs, and the structure of their tables, survive `exp` and `ln`.
#[inline]
fn cost_of(value: f64) -> f64 {
    /// Sums near this have a last bit of 2^-10.
    const SHIFT: f64 = (3u64 << 41) as f64;
    let cost = -value.ln();
    let round = (cost + SHIFT) - SHIFT;
    match (cost - round).abs() <= f64::EPSILON * cost.abs().max(1.0) {
        true => round,
        false => cost,
    }
}
