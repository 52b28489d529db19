//! DIMACS maximum-flow files, and `.bk`, which differs in how it gives the terminals.

use std::io::Write;
use std::ops::Range;

use mrf_core::{FlowNetwork, MAX_VARIABLES, Model, ModelError, NetworkBuilder};

use crate::Format;
use crate::error::{Fault, Result, refuse};
use crate::input::Input;
use crate::terms::Terms;
use crate::text::{CONSTANT, LINES, Printer, Tokens};

pub(crate) fn read(input: Input<'_>, format: Format) -> Result<FlowNetwork> {
    let (network, places) = Tokens::parse(input, LINES, |tokens| {
        if !tokens.next_line()? || !tokens.accept("p")? {
            return Err(tokens.unexpected("the line `p max NODES ARCS`"));
        }
        if !tokens.accept("max")? && format == Format::Dimacs {
            return Err(tokens.unexpected("`max`, for a maximum-flow problem"));
        }
        let terminals = if format == Format::Dimacs { 2 } else { 0 };
        let id_count = tokens.index("the number of nodes", terminals..MAX_VARIABLES + 1)?;
        let arc_count = tokens.index("the number of arcs", 0..1 << 40)?;
        tokens.end_line()?;
        tokens.allowance.spend(3 * id_count, "the nodes")?;
        tokens.check_room(3 * arc_count, "the arcs")?;

        let room = arc_count.min(tokens.allowance.left() / 32);
        let mut network = NetworkBuilder::new(id_count - terminals, room)?;
        let (found, places) = match format {
            Format::Dimacs => read_dimacs(tokens, 1..id_count + 1, arc_count, &mut network)?,
            _ => (
                read_bk(tokens, 0..id_count, arc_count, &mut network)?,
                [0, 1],
            ),
        };
        if found != arc_count {
            refuse!("the line `p` promises {arc_count} arcs, but the file has {found}");
        }
        network.add_constant(tokens.constant()?);
        Ok((network, places))
    })?;
    Ok(network.build()?.with_terminal_places(places)?)
}

#[inline(always)]
fn read_ends(tokens: &mut Tokens<'_>, ids: &Range<usize>) -> Result<[usize; 2]> {
    let first = tokens.index("a node", ids.clone())?;
    Ok([first, tokens.index("a node", ids.clone())?])
}

#[inline(always)]
fn read_capacity(tokens: &mut Tokens<'_>) -> Result<f64> {
    tokens.number("a capacity of 0 or more", |capacity| capacity >= 0.0)
}

#[inline(always)]
fn count_arc(found: &mut usize, arc_count: usize) -> Result<()> {
    if *found == arc_count {
        refuse!("the line `p` promises only {arc_count} arcs");
    }
    *found += 1;
    Ok(())
}

/// Returns the number of arcs, and the places of the source and the sink.
fn read_dimacs(
    tokens: &mut Tokens<'_>,
    ids: Range<usize>,
    arc_count: usize,
    network: &mut NetworkBuilder,
) -> Result<(usize, [usize; 2])> {
    let (mut terminals, mut found) = ([None; 2], 0);
    // Arcs that come before the terminals are known.
    let mut early = Vec::new();
    while tokens.next_line()? {
        if tokens.accept("a")? {
            let arc = (read_ends(tokens, &ids)?, read_capacity(tokens)?);
            count_arc(&mut found, arc_count)?;
            match terminals {
                [Some(source), Some(sink)] => add_arc(network, [source, sink], arc)?,
                _ => early.push(arc),
            }
        } else if tokens.accept("n")? {
            let id = Some(tokens.index("a node", ids.clone())?);
            let role = match tokens.accept("s")? {
                true => 0,
                false if tokens.accept("t")? => 1,
                false => return Err(tokens.unexpected("`s` or `t`")),
            };
            if terminals[role].is_some() || terminals[1 - role] == id {
                refuse!("there must be one source and one sink, and they must differ");
            }
            terminals[role] = id;
        } else {
            return Err(tokens.unexpected("a line `a`, `n` or `c`"));
        }
        tokens.end_line()?;
    }
    let [Some(source), Some(sink)] = terminals else {
        refuse!("the lines `n ID s` and `n ID t` must name the source and the sink");
    };
    (early.into_iter()).try_for_each(|arc| add_arc(network, [source, sink], arc))?;
    Ok((found, [source - 1, sink - 1]))
}

#[inline(always)]
fn add_arc(
    network: &mut NetworkBuilder,
    [source, sink]: [usize; 2],
    ([tail, head], capacity): ([usize; 2], f64),
) -> Result<()> {
    let node = |id: usize| id - 1 - usize::from(id > source) - usize::from(id > sink);
    match (tail == source, head == sink) {
        // No cut holds an arc into the source or out of the sink.
        _ if head == source || tail == sink => {}
        (true, true) => network.add_constant(capacity),
        (true, false) => network.add_terminals(node(head), capacity, 0.0)?,
        (false, true) => network.add_terminals(node(tail), 0.0, capacity)?,
        (false, false) => network.add_arcs([node(tail), node(head)], [capacity, 0.0])?,
    }
    Ok(())
}

/// Returns the number of lines `a`.
fn read_bk(
    tokens: &mut Tokens<'_>,
    ids: Range<usize>,
    arc_count: usize,
    network: &mut NetworkBuilder,
) -> Result<usize> {
    let mut found = 0;
    while tokens.next_line()? {
        if tokens.accept("a")? {
            let (ends, forward) = (read_ends(tokens, &ids)?, read_capacity(tokens)?);
            let reverse = match tokens.is_line_over()? {
                true => 0.0,
                false => read_capacity(tokens)?,
            };
            network.add_arcs(ends, [forward, reverse])?;
            count_arc(&mut found, arc_count)?;
        } else if tokens.accept("n")? {
            let node = tokens.index("a node", ids.clone())?;
            let mut capacity =
                || tokens.number("a capacity", |capacity| capacity > f64::NEG_INFINITY);
            network.add_terminals(node, capacity()?, capacity()?)?;
        } else {
            return Err(tokens.unexpected("a line `a`, `n` or `c`"));
        }
        tokens.end_line()?;
    }
    Ok(found)
}

pub(crate) fn write_model(model: &Model, output: &mut dyn Write) -> Result<()> {
    // A bound that forbids nothing, as most from WCSP files, need not be kept.
    let model = match Terms::new(model, Format::Dimacs)?.is_bounded() {
        true => model.clone(),
        false => model.clone().with_upper_bound(f64::INFINITY)?,
    };
    match FlowNetwork::from_model(&model) {
        Err(ModelError::NotANetwork(obstacle)) => {
            Err(Fault::cannot_hold(Format::Dimacs, obstacle, Format::Npz))
        }
        network => write(&network?, output),
    }
}

pub(crate) fn write(network: &FlowNetwork, output: &mut dyn Write) -> Result<()> {
    let mut count = 0usize;
    for_each_arc(network, |_, capacity| {
        count += 1;
        match capacity.is_finite() {
            true => Ok(()),
            false => Err(Fault::cannot_hold(
                Format::Dimacs,
                "infinite capacities",
                Format::Npz,
            )),
        }
    })?;
    let mut printer = Printer::new(output);
    if network.constant() < 0.0 {
        printer
            .word("c")
            .word(CONSTANT)
            .number(network.constant())
            .end_line()?;
    }
    printer
        .word("p max")
        .integers(&[network.node_count() + 2, count])
        .end_line()?;
    for (place, role) in network.terminal_places().into_iter().zip(["s", "t"]) {
        printer.word("n").integer(place + 1).word(role).end_line()?;
    }
    for_each_arc(network, |[tail, head], capacity| {
        Ok(printer
            .word("a")
            .integers(&[tail + 1, head + 1])
            .number(capacity)
            .end_line()?)
    })?;
    Ok(printer.flush()?)
}

/// Visits the arcs that have capacity, by the places of their ends. A pair that has none keeps one
/// arc, which helps a reader to find the grid.
fn for_each_arc(
    network: &FlowNetwork,
    mut visit: impl FnMut([usize; 2], f64) -> Result<()>,
) -> Result<()> {
    let [source, sink] = network.terminal_places();
    let mut visit = |ends, capacity: f64, is_kept: bool| match capacity > 0.0 || is_kept {
        true => visit(ends, capacity),
        false => Ok(()),
    };
    visit([source, sink], network.constant(), false)?;
    for node in 0..network.node_count() {
        visit(
            [source, network.place(node)],
            network.source().get(node),
            false,
        )?;
        visit([network.place(node), sink], network.sink().get(node), false)?;
    }
    for (pair, ends) in network.pairs().iter().enumerate() {
        let [first, second] = ends.map(|end| network.place(end as usize));
        let reverse = network.reverse().get(pair);
        visit([first, second], network.forward().get(pair), reverse == 0.0)?;
        visit([second, first], reverse, false)?;
    }
    Ok(())
}
