//! Building a network arc by arc.

use std::collections::HashMap;

use super::{CAPACITY_RULE, FlowNetwork, check_ends, check_node_count};
use crate::error::check_cost;
use crate::{ModelError, Workers, memory};

/// The most pairs in a node's chain. A 26-connected grid needs 13.
const MAX_CHAIN: usize = 16;

/// Collects arcs, and merges all those between two nodes into one pair.
#[derive(Debug)]
pub struct NetworkBuilder {
    source: Vec<f64>,
    sink: Vec<f64>,
    constant: f64,
    /// In the order and the direction of their first arc.
    pairs: Vec<[u32; 2]>,
    forward: Vec<f64>,
    reverse: Vec<f64>,
    /// For each node, the latest pair whose lower node it is; for each pair, the one before it.
    /// Both count from 1, and 0 ends the chain.
    latest: Vec<u32>,
    earlier: Vec<u32>,
    /// The pairs that found their chain full.
    crowded: HashMap<[u32; 2], u32>,
}

impl NetworkBuilder {
    /// A network of `node_count` nodes and no arcs, with room for `pair_capacity` pairs.
    pub fn new(node_count: usize, pair_capacity: usize) -> Result<Self, ModelError> {
        check_node_count(node_count)?;
        Ok(Self {
            source: memory::zeros(node_count)?,
            sink: memory::zeros(node_count)?,
            constant: 0.0,
            pairs: memory::with_capacity(pair_capacity)?,
            forward: memory::with_capacity(pair_capacity)?,
            reverse: memory::with_capacity(pair_capacity)?,
            latest: memory::zeros(node_count)?,
            earlier: memory::with_capacity(pair_capacity)?,
            crowded: HashMap::new(),
        })
    }

    /// Adds to the flow that passes whatever the cut.
    pub fn add_constant(&mut self, flow: f64) {
        self.constant += flow;
    }

    /// Adds capacity from the source to `node`, and from `node` to the sink. A negative one is
    /// made up for in the other and in the constant, so that every cut costs what it would have.
    #[inline]
    pub fn add_terminals(&mut self, node: usize, source: f64, sink: f64) -> Result<(), ModelError> {
        check_ends([node; 2], self.source.len())?;
        let name = "a terminal capacity";
        let shift = check_cost(name, source)?
            .min(check_cost(name, sink)?)
            .min(0.0);
        self.source[node] += source - shift;
        self.sink[node] += sink - shift;
        self.constant += shift;
        Ok(())
    }

    /// Adds capacity from `ends[0]` to `ends[1]`, and back. A loop is never cut, and is dropped.
    #[inline]
    pub fn add_arcs(&mut self, ends: [usize; 2], capacities: [f64; 2]) -> Result<(), ModelError> {
        let ends = check_ends(ends, self.source.len())?;
        if let Some(capacity) = capacities
            .iter()
            .find(|c| !(0.0..=f64::INFINITY).contains(*c))
        {
            return Err(ModelError::bad_value("a capacity", capacity, CAPACITY_RULE));
        }
        if ends[0] != ends[1] {
            let pair = self.pair(ends)?;
            let is_turned = usize::from(self.pairs[pair] != ends);
            self.forward[pair] += capacities[is_turned];
            self.reverse[pair] += capacities[1 - is_turned];
        }
        Ok(())
    }

    /// The pair that joins `ends`, which is new if there is none.
    #[inline]
    fn pair(&mut self, ends: [u32; 2]) -> Result<usize, ModelError> {
        let [low, high] = [ends[0].min(ends[1]), ends[0].max(ends[1])];
        let (mut link, mut len) = (self.latest[low as usize], 0);
        while let Some(pair) = (link as usize).checked_sub(1) {
            if self.pairs[pair].contains(&high) {
                return Ok(pair);
            }
            (link, len) = (self.earlier[pair], len + 1);
        }
        let new = self.pairs.len();
        if new >= u32::MAX as usize {
            let what = "the number of pairs of arcs".into();
            return Err(ModelError::TooLarge { what, limit: new });
        }
        if len < MAX_CHAIN {
            link = std::mem::replace(&mut self.latest[low as usize], new as u32 + 1);
        } else {
            let pair = *self.crowded.entry([low, high]).or_insert(new as u32) as usize;
            if pair != new {
                return Ok(pair);
            }
        }
        self.pairs.push(ends);
        self.earlier.push(link);
        self.forward.push(0.0);
        self.reverse.push(0.0);
        Ok(new)
    }

    /// The network.
    pub fn build(self) -> Result<FlowNetwork, ModelError> {
        drop((self.latest, self.earlier, self.crowded));
        let terminals = [(&self.source).into(), (&self.sink).into()];
        let arcs = [(&self.forward).into(), (&self.reverse).into()];
        FlowNetwork::from_parts(terminals, self.pairs.into(), arcs, Workers::ALL)?
            .with_constant(self.constant)
    }
}
