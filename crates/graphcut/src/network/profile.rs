//! What a sample of a network's capacities says about it. Only speed depends on this.

use mrf_core::{FlowNetwork, Stored, sample_places, with_stored};

pub(crate) const SAMPLE: usize = 256;
/// An arc is rigid if it can carry so many typical excesses.
const RIGID: f64 = 100.0;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Profile {
    /// A typical capacity of a node's link to a terminal, and of an arc; 0 if none is finite.
    pub(super) typical: [f64; 2],
    /// The share of the nodes that have an excess or a deficit.
    terminal_share: f64,
    /// The same without the seeds, which are rigid against a typical arc.
    data_share: f64,
    /// The share of the pairs that are rigid one way only.
    rigid_share: f64,
    /// The share that are rigid both ways.
    welded_share: f64,
    /// For each node, the pairs that are open both ways, but far wider one way.
    chain_links: f64,
    /// The share of the pairs that are open one way only.
    one_way_share: f64,
}

impl Profile {
    pub(super) fn of(network: &FlowNetwork) -> Self {
        let terminals = sample_places(network.node_count(), SAMPLE)
            .map(|node| (network.source().get(node) - network.sink().get(node)).abs());
        let terminals = Vec::from_iter(terminals);
        let pairs = sample_places(network.pairs().len(), 4 * SAMPLE).map(|pair| {
            let (forward, reverse) = (network.forward().get(pair), network.reverse().get(pair));
            [forward.min(reverse), forward.max(reverse)]
        });
        let pairs = Vec::from_iter(pairs);
        let pairs_per_node = network.pairs().len() as f64 / network.node_count().max(1) as f64;
        Self {
            chain_links: pairs_per_node
                * share(&pairs, |[weak, strong]| weak > 0.0 && strong > RIGID * weak),
            ..Self::of_samples(&terminals, &pairs)
        }
    }

    /// From the sizes of some excesses, and the lower and the higher capacity of some pairs.
    pub(crate) fn of_samples(terminals: &[f64], pairs: &[[f64; 2]]) -> Self {
        let typical_terminal = median(terminals.iter().copied());
        let rigid = RIGID * typical_terminal;
        let typical_arc = median(pairs.iter().map(|pair| pair[1]));
        let is_seed = |terminal: f64| {
            terminal.is_infinite() || typical_arc > 0.0 && terminal > RIGID * typical_arc
        };
        Self {
            typical: [typical_terminal, typical_arc],
            data_share: share(terminals, |terminal| terminal > 0.0 && !is_seed(terminal)),
            terminal_share: share(terminals, |terminal| terminal > 0.0),
            rigid_share: share(pairs, |[weak, strong]| {
                strong > rigid && strong > RIGID * weak
            }),
            welded_share: share(pairs, |[weak, _]| weak > 4.0 * rigid),
            chain_links: 0.0,
            one_way_share: share(pairs, |[weak, strong]| weak == 0.0 && strong > 0.0),
        }
    }

    /// Flow must travel far, between a few nodes.
    pub(super) fn has_few_terminals(&self) -> bool {
        self.data_share < 0.05 && self.terminal_share < 0.6
    }

    /// A typical arc's capacity over a typical excess.
    pub(super) fn coupling(&self) -> f64 {
        self.typical[1] / self.typical[0].max(f64::MIN_POSITIVE)
    }

    /// Arcs seldom fill, so that large regions take one side together.
    pub(super) fn is_stiff(&self) -> bool {
        self.coupling() > 12.0
    }

    /// Many arcs stand for constraints, as in a closure graph.
    fn is_rigid(&self) -> bool {
        self.rigid_share > 0.125
    }

    /// Whether rigid arcs follow one another. Single ones, as for occlusions in stereo, do no harm.
    pub(super) fn has_rigid_paths(&self, network: &FlowNetwork) -> bool {
        if !self.is_rigid() || self.rigid_share > 0.75 {
            return self.is_rigid();
        }
        // Two bits for each node: a rigid arc leaves it, and one arrives.
        let mut ways = vec![0u8; network.node_count()];
        let rigid = RIGID * self.typical[0];
        for (way, capacities) in [network.forward(), network.reverse()]
            .into_iter()
            .enumerate()
        {
            if capacities.range().forbids || capacities.range().max > rigid {
                with_stored!(capacities, capacities => {
                    for (ends, capacity) in network.pairs().iter().zip(capacities) {
                        if capacity.cost() > rigid {
                            ways[ends[way] as usize] |= 1;
                            ways[ends[1 - way] as usize] |= 2;
                        }
                    }
                });
            }
        }
        share(&ways, |ways| ways == 3) > 0.125
    }

    /// The terminals are at the ends of chains that can be cut only once, as in Ishikawa's graph.
    pub(super) fn has_chains(&self) -> bool {
        self.chain_links > 0.25
    }

    /// The grid cut floods a closure graph, and carries each excess alone along a thin, welded path.
    pub(crate) fn suits_grid_cut(&self) -> bool {
        !self.has_chains()
            && (self.has_few_terminals() || !self.is_rigid() && self.welded_share < 0.25)
    }

    pub(super) fn is_mostly_two_way(&self) -> bool {
        self.one_way_share < 0.25
    }

    /// The smaller of the typical capacities that there are.
    pub(super) fn small_capacity(&self) -> f64 {
        match self.typical {
            [0.0, other] | [other, 0.0] => other,
            [terminal, arc] => terminal.min(arc),
        }
    }
}

fn share<T: Copy>(sample: &[T], holds: impl Fn(T) -> bool) -> f64 {
    sample.iter().filter(|&&member| holds(member)).count() as f64 / sample.len().max(1) as f64
}

/// Of the values that are positive and finite; 0 if there is none.
pub(crate) fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values.filter(|value| value.is_normal()));
    match values.len() {
        0 => 0.0,
        len => *values.select_nth_unstable_by(len / 2, f64::total_cmp).1,
    }
}
