//! Flow networks, and the binary models whose energy is the capacity of a cut.

mod builder;
mod convert;
mod edit;
#[cfg(any(feature = "petgraph", feature = "sprs"))]
mod foreign;
mod normal_form;

use std::sync::Arc;

pub use builder::NetworkBuilder;
pub use normal_form::NormalForm;

use crate::costs::Placement;
use crate::edge_list::{self, EdgeList};
use crate::error::{check_cost, check_shape};
use crate::{CostArray, Costs, MAX_VARIABLES, ModelError, Workers, memory, vectorized};

const CAPACITY_RULE: &str = "a capacity must not be negative";

/// Nodes between a source and a sink, joined by pairs of opposite arcs. Clones are cheap.
///
/// The terminals are not nodes: each node has a capacity from the source and one to the sink.
/// Capacities are not negative, may be `+inf`, and are stored as integers if they all are.
///
/// ```
/// use mrf_core::FlowNetwork;
///
/// let network = FlowNetwork::new(&[5, 0], &[0, 4], [[0, 1]], &[3], &[0])?;
/// // Label 1 is the sink side.
/// assert_eq!(network.to_model()?.energy(&[0, 1])?, 3.0);
/// # Ok::<(), mrf_core::ModelError>(())
/// ```
#[derive(Debug, Clone)]
pub struct FlowNetwork {
    source: Costs,
    sink: Costs,
    pairs: Arc<Vec<[u32; 2]>>,
    forward: Costs,
    reverse: Costs,
    constant: f64,
    terminal_places: [usize; 2],
}

impl FlowNetwork {
    /// `source` and `sink` have a capacity for each node. For each of `pairs`, `forward` has the
    /// capacity from its first node to its second, and `reverse` the one back.
    ///
    /// Loops and repeated pairs are kept. [`NetworkBuilder`] pairs up single arcs.
    pub fn new<'a>(
        source: impl Into<CostArray<'a>>,
        sink: impl Into<CostArray<'a>>,
        pairs: impl IntoIterator<Item = [usize; 2]>,
        forward: impl Into<CostArray<'a>>,
        reverse: impl Into<CostArray<'a>>,
    ) -> Result<Self, ModelError> {
        let (terminals, arcs) = (
            [source.into(), sink.into()],
            [forward.into(), reverse.into()],
        );
        Self::from_arrays(terminals, pairs, arcs, Workers::ALL)
    }

    /// [`Self::new`], where `workers` copy the capacities.
    pub fn from_arrays(
        terminals: [CostArray<'_>; 2],
        pairs: impl IntoIterator<Item = [usize; 2]>,
        arcs: [CostArray<'_>; 2],
        workers: Workers,
    ) -> Result<Self, ModelError> {
        let pairs = EdgeList::new(pairs).checked(node_count(&terminals)?)?;
        Self::from_parts(terminals, pairs, arcs, workers)
    }

    /// [`Self::from_arrays`] on pairs that are shared, such as a model's edges.
    pub fn from_shared(
        terminals: [CostArray<'_>; 2],
        pairs: Arc<Vec<[u32; 2]>>,
        arcs: [CostArray<'_>; 2],
        workers: Workers,
    ) -> Result<Self, ModelError> {
        let highest = vectorized(
            #[inline(always)]
            || pairs.as_flattened().iter().copied().fold(0, u32::max) as usize,
        );
        let count = node_count(&terminals)?;
        if highest >= count {
            edge_list::check_ends(&pairs, count, highest)?;
        }
        Self::from_parts(terminals, pairs, arcs, workers)
    }

    /// The pairs must be in range.
    fn from_parts(
        terminals: [CostArray<'_>; 2],
        pairs: Arc<Vec<[u32; 2]>>,
        [forward, reverse]: [CostArray<'_>; 2],
        workers: Workers,
    ) -> Result<Self, ModelError> {
        let node_count = node_count(&terminals)?;
        let forward = capacities("capacity", &forward, pairs.len(), workers)?;
        let mut reverse = capacities("reverse capacity", &reverse, pairs.len(), workers)?;
        if are_equal(&forward, &reverse) {
            memory::discard(std::mem::replace(&mut reverse, forward.clone()));
        }
        Ok(Self {
            source: capacities("source", &terminals[0], node_count, workers)?,
            sink: capacities("sink", &terminals[1], node_count, workers)?,
            forward,
            reverse,
            pairs,
            constant: 0.0,
            terminal_places: [0, 1],
        })
    }

    /// Adds to the flow that passes whatever the cut. It may be negative.
    pub fn with_constant(mut self, constant: f64) -> Result<Self, ModelError> {
        self.constant += check_cost("the constant flow", constant)?;
        Ok(self)
    }

    /// Sets [`Self::terminal_places`].
    pub fn with_terminal_places(mut self, places: [usize; 2]) -> Result<Self, ModelError> {
        let count = self.node_count() + 2;
        if places[0] == places[1] || places.iter().any(|&place| place >= count) {
            let rule = "they must differ, and be below the number of nodes plus 2";
            return Err(ModelError::bad_value(
                "the terminals' places",
                format!("{places:?}"),
                rule,
            ));
        }
        self.terminal_places = places;
        Ok(self)
    }

    /// The number of nodes, without the terminals.
    pub fn node_count(&self) -> usize {
        self.source.len()
    }

    /// The capacity from the source to each node.
    pub fn source(&self) -> &Costs {
        &self.source
    }

    /// The capacity from each node to the sink.
    pub fn sink(&self) -> &Costs {
        &self.sink
    }

    /// The two nodes of each pair of arcs.
    pub fn pairs(&self) -> &[[u32; 2]] {
        &self.pairs
    }

    /// [`Self::pairs`], to outlive the rest of the network.
    pub fn shared_pairs(&self) -> Arc<Vec<[u32; 2]>> {
        Arc::clone(&self.pairs)
    }

    /// The capacity from each pair's first node to its second.
    pub fn forward(&self) -> &Costs {
        &self.forward
    }

    /// The capacity from each pair's second node to its first. If the network was built with the
    /// same capacities both ways, this is shared with [`Self::forward`].
    pub fn reverse(&self) -> &Costs {
        &self.reverse
    }

    /// What every cut pays, such as the arcs from the source straight to the sink.
    pub fn constant(&self) -> f64 {
        self.constant
    }

    /// Where the source and the sink stand in a numbering from 0 that counts them among the nodes,
    /// as a DIMACS file's does. By default they come first.
    pub fn terminal_places(&self) -> [usize; 2] {
        self.terminal_places
    }

    /// Where `node` stands in that numbering. The nodes keep their order.
    #[inline]
    pub fn place(&self, node: usize) -> usize {
        let [source, sink] = self.terminal_places;
        let place = node + usize::from(node >= source.min(sink));
        place + usize::from(place >= source.max(sink))
    }

    /// If true, every finite capacity is an integer.
    pub fn is_integer(&self) -> bool {
        let all = [&self.source, &self.sink, &self.forward, &self.reverse];
        all.iter().all(|costs| costs.range().integer)
            && (self.constant.fract() == 0.0 || self.constant.is_infinite())
    }
}

fn capacities(
    name: &str,
    array: &CostArray<'_>,
    len: usize,
    workers: Workers,
) -> Result<Costs, ModelError> {
    check_shape(name, array.shape(), &[len])?;
    let costs = array.collect(name, Placement::AsGiven, &[], workers)?;
    let negative = (costs.range().min < 0.0).then(|| costs.iter().position(|cost| cost < 0.0));
    match negative.flatten() {
        Some(index) => {
            let place = format_args!("{name} at [{index}]");
            Err(ModelError::bad_value(
                place,
                costs.get(index),
                CAPACITY_RULE,
            ))
        }
        None => Ok(costs),
    }
}

fn are_equal(one: &Costs, other: &Costs) -> bool {
    fn bytes(costs: &Costs) -> &[u8] {
        crate::with_stored!(costs, values => bytemuck::cast_slice(values))
    }
    let storage = |costs: &Costs| {
        std::mem::discriminant(&costs.as_slice()) == std::mem::discriminant(&one.as_slice())
    };
    one.is_shared_with(other) || storage(other) && bytes(one) == bytes(other)
}

fn node_count([source, _]: &[CostArray<'_>; 2]) -> Result<usize, ModelError> {
    let count = source.shape().first().copied().unwrap_or(1);
    check_node_count(count).map(|()| count)
}

fn check_node_count(count: usize) -> Result<(), ModelError> {
    if count <= MAX_VARIABLES {
        return Ok(());
    }
    Err(ModelError::TooLarge {
        what: format!("a node count of {count}"),
        limit: MAX_VARIABLES,
    })
}

#[inline]
fn check_ends(ends: [usize; 2], count: usize) -> Result<[u32; 2], ModelError> {
    match ends[0].max(ends[1]) {
        variable if variable >= count => Err(ModelError::NoSuchVariable {
            place: "an arc".into(),
            variable,
            count,
        }),
        _ => Ok(ends.map(|end| end as u32)),
    }
}
