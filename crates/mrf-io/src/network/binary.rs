//! `.bbk` and `.bq`: a header, a record for each term on a node, and one for each term on an edge.

use std::borrow::Cow;

use mrf_core::{FlowNetwork, MAX_VARIABLES, Model, NetworkBuilder};

use crate::Format;
use crate::assembly::Assembly;
use crate::error::{Fault, Result, refuse};
use crate::input::Input;
use crate::limits::Allowance;

pub(crate) fn read_network(input: Input<'_>) -> Result<FlowNetwork> {
    let (bytes, mut allowance) = input.into_binary(Format::Bbk)?;
    let mut rest = &bytes[3..];
    let [edge_type, node_type] = take(&mut rest)?;
    let file = File::<2>::parse(
        rest,
        bytes[0] == b'b',
        [node_type, edge_type],
        &mut allowance,
    )?;
    let mut network = NetworkBuilder::new(file.node_count, file.edges.count)?;
    (file.nodes).try_for_each(file.node_count, |[node], [source, sink]| {
        Ok(network.add_terminals(node, source, sink)?)
    })?;
    (file.edges).try_for_each(file.node_count, |ends, capacities| {
        Ok(network.add_arcs(ends, capacities)?)
    })?;
    drop(file);
    drop(bytes);
    Ok(network.build()?)
}

pub(crate) fn read_model(input: Input<'_>) -> Result<Model> {
    let (bytes, mut allowance) = input.into_binary(Format::Bq)?;
    let mut rest = &bytes[5..];
    let [value_type] = take(&mut rest)?;
    let file = File::<4>::parse(rest, bytes[0] == b'b', [value_type; 2], &mut allowance)?;
    let mut assembly = Assembly::new(&vec![2; file.node_count], &mut allowance)?;
    let mut add = |scope: &[usize], table: &[f64]| {
        let start = assembly.pool.len();
        assembly.pool.extend_from_slice(table);
        assembly.add(scope, start, &mut allowance)
    };
    (file.nodes).try_for_each(file.node_count, |node, costs| add(&node, &costs))?;
    (file.edges).try_for_each(file.node_count, |ends, costs| add(&ends, &costs))?;
    drop(file);
    drop(bytes);
    assembly.finish(&mut allowance)
}

/// An edge's record has `VALUES` values.
struct File<'a, const VALUES: usize> {
    node_count: usize,
    nodes: Records<'a, 1, 2>,
    edges: Records<'a, 2, VALUES>,
}

/// Records of `IDS` node numbers and `VALUES` values, and perhaps padding after them.
struct Records<'a, const IDS: usize, const VALUES: usize> {
    bytes: Cow<'a, [u8]>,
    count: usize,
    value_type: u8,
}

impl<'a, const VALUES: usize> File<'a, VALUES> {
    /// `rest` begins at the counts. `types` are those of the nodes' and the edges' values.
    fn parse(
        mut rest: &'a [u8],
        is_snappy: bool,
        types: [u8; 2],
        allowance: &mut Allowance,
    ) -> Result<Self> {
        let [node_count, node_records, edge_records] = [
            take_count(&mut rest)?,
            take_count(&mut rest)?,
            take_count(&mut rest)?,
        ];
        if node_count > MAX_VARIABLES {
            refuse!("a node count of {node_count} exceeds the limit of {MAX_VARIABLES}");
        }
        allowance.spend(3 * node_count, "the nodes")?;
        let node_sizes = Records::<1, 2>::sizes(node_records, types[0])?;
        let edge_sizes = Records::<2, VALUES>::sizes(edge_records, types[1])?;
        let [nodes, edges] = if is_snappy {
            [
                unsnap(&mut rest, node_sizes, allowance)?,
                unsnap(&mut rest, edge_sizes, allowance)?,
            ]
        } else {
            let total = |padding: usize| node_sizes[padding].saturating_add(edge_sizes[padding]);
            let Some(padding) = (0..2).find(|&padding| total(padding) == rest.len()) else {
                refuse!(
                    "the header promises {} bytes of records, but there are {}",
                    total(1),
                    rest.len()
                );
            };
            let (nodes, edges) = std::mem::take(&mut rest).split_at(node_sizes[padding]);
            [nodes.into(), edges.into()]
        };
        if !rest.is_empty() {
            refuse!("{} bytes follow the last record", rest.len());
        }
        Ok(Self {
            node_count,
            nodes: Records {
                bytes: nodes,
                count: node_records,
                value_type: types[0],
            },
            edges: Records {
                bytes: edges,
                count: edge_records,
                value_type: types[1],
            },
        })
    }
}

impl<const IDS: usize, const VALUES: usize> Records<'_, IDS, VALUES> {
    /// The bytes of `count` records without padding, and with it.
    fn sizes(count: usize, value_type: u8) -> Result<[usize; 2]> {
        let Some(width) = [1, 1, 2, 2, 4, 4, 8, 8, 4, 8].get(usize::from(value_type)) else {
            refuse!("the type code is {value_type}, but must be 0 to 9");
        };
        let packed: usize = 8 * IDS + VALUES * width;
        Ok([packed, packed.next_multiple_of(8)].map(|size| size.saturating_mul(count)))
    }

    fn try_for_each(
        &self,
        node_count: usize,
        mut visit: impl FnMut([usize; IDS], [f64; VALUES]) -> Result<()>,
    ) -> Result<()> {
        let size = self.bytes.len().checked_div(self.count).unwrap_or(1);
        for (number, record) in self.bytes.chunks_exact(size).enumerate() {
            let (ids, values) = record.split_at(8 * IDS);
            let ids: [u64; IDS] =
                std::array::from_fn(|id| u64::from_le_bytes(ids.as_chunks().0[id]));
            macro_rules! decode {
                ($($code:pat => $value:ty),*) => {
                    match self.value_type {
                        $($code => std::array::from_fn(|at| <$value>::from_le_bytes(values.as_chunks().0[at]) as f64),)*
                    }
                };
            }
            let values = decode!(0 => u8, 1 => i8, 2 => u16, 3 => i16, 4 => u32, 5 => i32, 6 => u64, 7 => i64, 8 => f32, _ => f64);
            let outcome = match ids.iter().find(|&&id| id >= node_count as u64) {
                Some(id) => Err(Fault::new(format_args!(
                    "there is no node {id}: there are {node_count}"
                ))),
                None => visit(ids.map(|id| id as usize), values),
            };
            let kind = if IDS == 1 { "node" } else { "edge" };
            outcome.map_err(|fault| fault.within(format_args!("{kind} record {number}")))?;
        }
        Ok(())
    }
}

fn take<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N]> {
    let Some((taken, after)) = rest.split_first_chunk() else {
        refuse!("the file is cut short");
    };
    *rest = after;
    Ok(*taken)
}

fn take_count(rest: &mut &[u8]) -> Result<usize> {
    Ok(usize::try_from(u64::from_le_bytes(take(rest)?)).unwrap_or(usize::MAX))
}

/// The next block, which must expand to one of `sizes`.
fn unsnap(
    rest: &mut &[u8],
    sizes: [usize; 2],
    allowance: &Allowance,
) -> Result<Cow<'static, [u8]>> {
    /// Snappy expands no further.
    const MAX_RATIO: usize = 22;
    let len = take_count(rest)?;
    let Some(block) = rest.split_off(..len) else {
        refuse!("the file is cut short");
    };
    let damaged = |error| Fault::new(format_args!("the compressed data is damaged ({error})"));
    let size = snap::raw::decompress_len(block).map_err(damaged)?;
    if !sizes.contains(&size) || size / MAX_RATIO > len {
        refuse!(
            "a block of {len} bytes claims to hold {size}, where the header promises {}",
            sizes[1]
        );
    }
    allowance.check_expansion(size as u64)?;
    let mut bytes = mrf_core::memory::zeros(size)?;
    if size > 0 {
        snap::raw::Decoder::new()
            .decompress(block, &mut bytes)
            .map_err(damaged)?;
    }
    Ok(bytes.into())
}
