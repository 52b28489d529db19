//! Changing capacities in place.

use super::{CAPACITY_RULE, FlowNetwork};
use crate::ModelError;

impl FlowNetwork {
    /// Replaces the capacities from the source to `node`, and from `node` to the sink.
    pub fn set_terminals(&mut self, node: usize, capacities: [f64; 2]) -> Result<(), ModelError> {
        check_edit("node", node, self.node_count(), capacities)?;
        self.source.overwrite(node, &capacities[..1])?;
        self.sink.overwrite(node, &capacities[1..])
    }

    /// Replaces the capacities from the first node of `pair` to its second, and back.
    pub fn set_capacities(&mut self, pair: usize, capacities: [f64; 2]) -> Result<(), ModelError> {
        check_edit("edge", pair, self.pairs.len(), capacities)?;
        self.forward.overwrite(pair, &capacities[..1])?;
        self.reverse.overwrite(pair, &capacities[1..])
    }
}

fn check_edit(
    kind: &str,
    index: usize,
    count: usize,
    capacities: [f64; 2],
) -> Result<(), ModelError> {
    if index >= count {
        return Err(ModelError::Inconsistent(format!(
            "an edit refers to {kind} {index}, but the network has {count} {kind}s"
        )));
    }
    let is_bad = |capacity: &f64| !(0.0..=f64::INFINITY).contains(capacity);
    capacities.into_iter().find(is_bad).map_or(Ok(()), |bad| {
        let place = format_args!("a capacity of {kind} {index}");
        Err(ModelError::bad_value(place, bad, CAPACITY_RULE))
    })
}
