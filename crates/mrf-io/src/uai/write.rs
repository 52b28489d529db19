//! Writing `.uai` and `.LG` files.

use std::io::Write;

use mrf_core::Model;

use crate::Format;
use crate::error::Result;
use crate::terms::Terms;
use crate::text::Printer;

pub(crate) fn write(model: &Model, format: Format, output: &mut dyn Write) -> Result<()> {
    let terms = Terms::new(model, format)?;
    if terms.is_bounded() {
        return Err(terms.cannot_hold("an upper bound on the energy", Format::Npz));
    }
    if format == Format::Uai && are_all_tiny(model) {
        let obstacle = "costs that are all so small that exp(-cost) rounds them away";
        return Err(terms.cannot_hold(obstacle, Format::Lg));
    }
    let has_constant = model.constant() != 0.0;
    let mut printer = Printer::new(output);
    printer.word("MARKOV").end_line()?;
    printer.integer(model.variable_count()).end_line()?;
    terms.print_label_counts(&mut printer)?;
    let count = terms.count() + usize::from(has_constant);
    printer.integer(count).end_line()?;
    terms
        .try_for_each(|_, scope| Ok(printer.integer(scope.len()).integers(scope).end_line()?))?;
    if has_constant {
        printer.integer(0).end_line()?;
    }
    printer.flush()?;

    // Edges repeat their tables, and then the text as well.
    let (mut table, mut last_table, mut text) = (Vec::new(), Vec::new(), Vec::new());
    let mut output = std::io::BufWriter::with_capacity(256 << 10, output);
    let mut write_table = |table: &[f64]| {
        if table != last_table {
            text.clear();
            print_table(&terms, format, table, &mut text)?;
            table.clone_into(&mut last_table);
        }
        Ok(output.write_all(&text)?)
    };
    terms.try_for_each(|term, scope| {
        terms.tabulate(term, scope, &mut table)?;
        write_table(&table)
    })?;
    if has_constant {
        write_table(&[model.constant()])?;
    }
    Ok(output.flush()?)
}

/// A value near 1 keeps its cost to within 1e-16, which matters unless some cost is far above that.
fn are_all_tiny(model: &Model) -> bool {
    let kind = model.pairwise().range(model.label_count());
    let edges = model.weight_range().magnitude() * kind.magnitude();
    let factors = model
        .factors()
        .iter()
        .map(|factor| factor.range().magnitude());
    let largest = factors.fold(model.unary().range().magnitude().max(edges), f64::max);
    largest > 0.0 && largest < 1e-6
}

fn print_table(terms: &Terms<'_>, format: Format, table: &[f64], text: &mut Vec<u8>) -> Result<()> {
    let mut printer = Printer::new(text);
    printer.end_line()?;
    printer.integer(table.len()).end_line()?;
    for &cost in table {
        let value = if format == Format::Lg {
            -cost
        } else {
            (-cost).exp()
        };
        if format == Format::Uai && cost.is_finite() && !value.is_normal() {
            let obstacle = format!("the cost {cost:?}, for which exp(-cost) is out of range");
            return Err(terms.cannot_hold(obstacle, Format::Lg));
        }
        match value {
            // toulbar2 does not read `-inf`. This is the same to a reader of 64-bit floats.
            f64::NEG_INFINITY => printer.word("-1e400"),
            _ => printer.number(value),
        };
    }
    printer.end_line()?;
    Ok(printer.flush()?)
}
