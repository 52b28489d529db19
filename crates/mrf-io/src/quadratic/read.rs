//! Reading lines of `i j value`, which each format gives its own header and meaning.

use std::ops::Range;

use mrf_core::{MAX_VARIABLES, Model, Quadratic};

use super::Entry;
use crate::Format;
use crate::error::{Result, refuse};
use crate::input::Input;
use crate::text::{LINES, Syntax, Tokens};

struct Problem {
    variable_count: usize,
    entries: Vec<Entry>,
    kind: Quadratic,
    constant: f64,
}

pub(crate) fn read(input: Input<'_>, format: Format) -> Result<Model> {
    let mut allowance = input.allowance;
    let problem = match format {
        Format::Coo => {
            let syntax = Syntax {
                keyword: Some("vartype"),
                ..LINES
            };
            Tokens::parse(input, syntax, parse_coo)?
        }
        _ => Tokens::parse(input, LINES, |tokens| parse_counted(tokens, format))?,
    };
    if matches!(format, Format::Qubo | Format::BiqMac) {
        check_once(&problem.entries, u32::from(format == Format::BiqMac))?;
    }
    allowance.spend(problem.variable_count, "the variables")?;
    allowance.spend(2 * problem.variable_count, "the labels of all variables")?;
    let entries = problem.entries.into_iter().map(|(ends @ [i, j], value)| {
        // A symmetric matrix has each of these twice.
        let is_twice = format == Format::BiqMac && i != j;
        let value = if is_twice { 2.0 * value } else { value };
        (ends.map(|end| end as usize), value)
    });
    let model = problem.kind.model(problem.variable_count, entries)?;
    Ok(model.with_constant(problem.constant)?)
}

fn parse_coo(tokens: &mut Tokens<'_>) -> Result<Problem> {
    let entries = parse_entries(tokens, 0..MAX_VARIABLES, usize::MAX)?;
    let vartype = tokens.note.as_deref().unwrap_or("BINARY");
    let vartype = vartype.trim_start_matches(['=', ':', ' ', '\t']);
    let kind = match vartype.to_ascii_uppercase().split_whitespace().next() {
        Some("BINARY") => Quadratic::Qubo,
        Some("SPIN") => Quadratic::Ising,
        _ => refuse!("the vartype is {vartype:.40}, but must be SPIN or BINARY"),
    };
    let Some(last) = entries.iter().map(|([_, j], _)| *j).max() else {
        refuse!("the file has no entries");
    };
    Ok(Problem {
        variable_count: last as usize + 1,
        entries,
        kind,
        constant: 0.0,
    })
}

fn parse_counted(tokens: &mut Tokens<'_>, format: Format) -> Result<Problem> {
    tokens.next_line()?;
    if format == Format::Qubo {
        if !tokens.accept("p")? || !tokens.accept("qubo")? {
            return Err(tokens.unexpected("the line `p qubo 0 VARIABLES DIAGONAL COUPLERS`"));
        }
        // The topology.
        tokens.any()?;
    }
    let variable_count = tokens.index("the number of variables", 0..MAX_VARIABLES + 1)?;
    let mut count = tokens.index("the number of entries", 0..1 << 40)?;
    if format == Format::Qubo {
        count += tokens.index("the number of couplers", 0..1 << 40)?;
    }
    // Some copies of Gset have a stray letter here.
    tokens.skip_word()?;
    tokens.end_line()?;
    tokens.check_room(3 * count, "the entries")?;
    let first = usize::from(format != Format::Qubo);
    let entries = parse_entries(tokens, first..variable_count + first, count)?;
    if entries.len() != count {
        refuse!(
            "the header promises {count} entries, but the file has {}",
            entries.len()
        );
    }
    Ok(Problem {
        variable_count,
        entries,
        kind: match format {
            Format::MaxCut => Quadratic::MaxCut,
            _ => Quadratic::Qubo,
        },
        constant: tokens.constant()?,
    })
}

fn parse_entries(tokens: &mut Tokens<'_>, ids: Range<usize>, most: usize) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    while tokens.next_line()? {
        if entries.len() == most {
            refuse!("the header promises only {most} entries");
        }
        tokens.allowance.spend(2, "the entries")?;
        let mut variable = || {
            tokens
                .index("a variable", ids.clone())
                .map(|id| (id - ids.start) as u32)
        };
        let (i, j) = (variable()?, variable()?);
        entries.push((
            [i.min(j), i.max(j)],
            tokens.number("a finite number", f64::is_finite)?,
        ));
        tokens.end_line()?;
    }
    Ok(entries)
}

/// An entry that is given twice may be meant to add, to replace, or to mirror the other.
fn check_once(entries: &[Entry], first_id: u32) -> Result<()> {
    let mut keys = Vec::from_iter(
        entries
            .iter()
            .map(|&([i, j], _)| u64::from(i) << 32 | u64::from(j)),
    );
    // The stable sort merges sorted runs, which files mostly are.
    keys.sort();
    if let Some(&[key, _]) = keys.windows(2).find(|keys| keys[0] == keys[1]) {
        let [i, j] = [(key >> 32) as u32, key as u32].map(|variable| variable + first_id);
        refuse!("the entry {i} {j} is given twice; list each pair once, in either order");
    }
    Ok(())
}
