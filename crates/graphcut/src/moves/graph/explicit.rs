//! A move whose network is written out in full, with gates and nodes of any degree.

use mrf_core::memory::OutOfMemory;

use super::network::Part;
use super::unit::Amount;
use crate::adjacency::Adjacency;
use crate::network::{Forests, Start, Trees, View, mirror};

/// Its first nodes are the woken ones, in their order.
pub(super) struct Explicit<F> {
    pub(super) excess: Vec<F>,
    pub(super) pairs: Vec<[u32; 2]>,
    pub(super) arcs: Vec<[F; 2]>,
    /// What the cut must gain for the move to lower the energy.
    pub(super) least_gain: i128,
}

impl<F: Amount> Part<'_, F> {
    /// The nodes that move, where every free one is awake and the first `inner` of the opened edges
    /// are those between them. `places` is scratch, with room for each node.
    pub(super) fn cut_explicitly(
        &mut self,
        inner: usize,
        places: &mut [u32],
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<u32>, OutOfMemory> {
        let (known, state) = (&mut *self.known, self.step.state);
        for (place, &node) in (0..).zip(&known.woken) {
            places[node as usize] = place;
        }
        let edges = known.opened[..inner].iter().map(|&edge| edge as usize);
        let mut network = Explicit {
            excess: known
                .woken
                .iter()
                .map(|&node| known.excess[node as usize])
                .collect(),
            pairs: edges
                .clone()
                .map(|edge| state.layout.ends[edge].map(|end| places[end as usize]))
                .collect(),
            arcs: edges.clone().map(|edge| known.arcs[edge]).collect(),
            least_gain: 0,
        };
        let place_of = |node: u32| known.is_awake[node as usize].then_some(places[node as usize]);
        state
            .global
            .add_gates(self.step, &known.woken, place_of, &mut network);
        let sinks = network.sink_side(interrupted)?;
        for (edge, &residuals) in edges.zip(&network.arcs) {
            known.arcs[edge] = residuals;
        }
        let gain: i128 = sinks.iter().map(|&node| -network.excess[node].into()).sum();
        let movers = sinks
            .iter()
            .filter_map(|&node| known.woken.get(node).copied());
        Ok(movers.filter(|_| gain > network.least_gain).collect())
    }
}

impl<F: Amount> Explicit<F> {
    fn sink_side(
        &mut self,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<usize>, OutOfMemory> {
        let nodes = self.excess.len();
        if self.excess.iter().all(|&excess| excess >= F::ZERO) {
            return Ok(Vec::new());
        }
        let adjacency = Adjacency::new(nodes, &self.pairs)?;
        // The pseudoflow algorithm works from the excesses, and the deficits are far fewer.
        mirror(&mut self.excess, &mut self.arcs);
        let is_maximal = Trees::new(&adjacency, Start::Signs)?
            .over(self.view(&adjacency))
            .maximize(Start::Signs, interrupted);
        mirror(&mut self.excess, &mut self.arcs);
        if !is_maximal {
            return Ok(Vec::new());
        }
        // No bridge is left, so this only grows the sink's forest.
        let mut forests = Forests::plant(&self.view(&adjacency), false)?;
        forests.search(self.view(&adjacency), interrupted);
        Ok((0..nodes)
            .filter(|&node| forests.forest.level[node] < 0)
            .collect())
    }

    fn view<'a>(&'a mut self, adjacency: &'a Adjacency) -> View<'a, F> {
        View {
            adjacency,
            excess: &mut self.excess,
            residual: self.arcs.as_flattened_mut(),
        }
    }
}
