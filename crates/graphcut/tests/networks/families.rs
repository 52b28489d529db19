//! Seeded networks of the kinds that take different routes through the solver.

use mrf_core::FlowNetwork;
use mrf_core::testing::Draw;

pub(crate) const INF: f64 = f64::INFINITY;

#[derive(Default)]
pub(crate) struct Parts {
    pub(crate) terminals: Vec<[f64; 2]>,
    pub(crate) pairs: Vec<([usize; 2], [f64; 2])>,
}

impl Parts {
    pub(crate) fn build(&self) -> FlowNetwork {
        let [source, sink] =
            [0, 1].map(|way| Vec::from_iter(self.terminals.iter().map(|both| both[way])));
        let [forward, reverse] =
            [0, 1].map(|way| Vec::from_iter(self.pairs.iter().map(|pair| pair.1[way])));
        FlowNetwork::new(
            &source,
            &sink,
            self.pairs.iter().map(|pair| pair.0),
            &forward,
            &reverse,
        )
        .unwrap()
    }
}

pub(crate) fn capacities(draw: &mut Draw) -> [f64; 2] {
    [(); 2].map(|()| if draw.chance(0.3) { 0.0 } else { draw.cost() })
}

/// With loops, repeated edges and infinite capacities.
pub(crate) fn random(nodes: usize, draw: &mut Draw) -> Parts {
    let pair = |draw: &mut Draw| {
        (
            [(); 2].map(|()| draw.among(0..=nodes - 1)),
            capacities(draw),
        )
    };
    Parts {
        terminals: (0..nodes).map(|_| capacities(draw)).collect(),
        pairs: (0..draw.among(0..=3 * nodes)).map(|_| pair(draw)).collect(),
    }
}

fn noise(nodes: usize, draw: &mut Draw) -> Vec<[f64; 2]> {
    (0..nodes)
        .map(|_| [(); 2].map(|()| draw.finite_cost()))
        .collect()
}

/// Each node is joined to a few that follow soon after.
fn band(nodes: usize, strength: f64, draw: &mut Draw) -> Parts {
    let pair = |pair: usize, draw: &mut Draw| {
        let ends = [pair / 3, (pair / 3 + draw.among(1..=70)) % nodes];
        (ends, [(); 2].map(|()| strength * draw.finite_cost()))
    };
    Parts {
        terminals: noise(nodes, draw),
        pairs: (0..3 * nodes).map(|number| pair(number, draw)).collect(),
    }
}

fn seeds(nodes: usize, draw: &mut Draw) -> Parts {
    let mut parts = band(nodes, 1.0, draw);
    parts.terminals.fill([0.0; 2]);
    parts.terminals[..draw.among(1..=9)].fill([INF, 0.0]);
    parts.terminals[nodes / 2..][..5].fill([0.0, INF]);
    parts
}

fn closure(nodes: usize, draw: &mut Draw) -> Parts {
    let infinite = draw.pick(&[INF, 2147483647.0, 1e100]);
    let arcs =
        (0..nodes).flat_map(|node| [1, 21, 401].map(|step| [node, node.saturating_sub(step)]));
    Parts {
        terminals: noise(nodes, draw),
        pairs: arcs.map(|ends| (ends, [infinite, 0.0])).collect(),
    }
}

fn chains(nodes: usize, draw: &mut Draw) -> Parts {
    const LENGTH: usize = 10;
    let mut parts = Parts::default();
    for node in 0..nodes {
        let [is_first, is_last] = [0, LENGTH - 1].map(|end| f64::from(node % LENGTH == end));
        parts
            .terminals
            .push([is_first * draw.finite_cost(), is_last * draw.finite_cost()]);
        if is_first == 0.0 {
            parts
                .pairs
                .push(([node - 1, node], [draw.finite_cost(), INF]));
        }
        parts.pairs.push((
            [node, (node + LENGTH * draw.among(1..=9)) % nodes],
            [draw.finite_cost(); 2],
        ));
    }
    parts
}

fn hubs(nodes: usize, draw: &mut Draw) -> Parts {
    let pairs = (0..2 * nodes)
        .map(|pair| ([pair / 2, draw.among(0..=2)], [draw.finite_cost(); 2]))
        .collect();
    Parts {
        terminals: noise(nodes, draw),
        pairs,
    }
}

fn matching(nodes: usize, draw: &mut Draw) -> Parts {
    let half = nodes / 2;
    let pairs = (0..3 * half).map(|pair| ([pair / 3, draw.among(half..=nodes - 1)], [1.0, 0.0]));
    Parts {
        pairs: pairs.collect(),
        terminals: (0..nodes)
            .map(|node| [node < half, node >= half].map(f64::from))
            .collect(),
    }
}

fn path(nodes: usize, draw: &mut Draw) -> Parts {
    let mut terminals = Vec::from_iter((0..nodes).map(|_| [draw.finite_cost(), 0.0]));
    terminals[nodes - 1][1] = INF;
    let width = 0.9 * nodes as f64 * draw.finite_cost();
    Parts {
        terminals,
        pairs: (1..nodes)
            .map(|node| ([node - 1, node], [width.round(), 0.0]))
            .collect(),
    }
}

fn grid(nodes: usize, draw: &mut Draw) -> Parts {
    let (is_directed, is_repeated) = (draw.chance(0.5), draw.chance(0.2));
    let mut parts = Parts {
        terminals: noise(nodes, draw),
        pairs: Vec::new(),
    };
    for (node, stride) in (0..nodes).flat_map(|node| [(node, 1), (node, 50)]) {
        let forward = draw.cost();
        let reverse = if is_directed { draw.cost() } else { forward };
        if node + stride < nodes {
            let ends = draw.pick(&[[node, node + stride], [node + stride, node]]);
            parts.pairs.push((ends, [forward, reverse]));
        }
    }
    if is_repeated {
        parts.pairs.extend_from_within(..10);
    }
    parts
}

pub(crate) const FAMILIES: [fn(usize, &mut Draw) -> Parts; 11] = [
    random,
    |nodes, draw| band(nodes, 1.0, draw),
    |nodes, draw| band(nodes, 6.0, draw),
    |nodes, draw| band(nodes, 30.0, draw),
    seeds,
    closure,
    chains,
    hubs,
    matching,
    path,
    grid,
];
