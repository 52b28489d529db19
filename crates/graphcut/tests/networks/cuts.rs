//! Cuts against brute force, petgraph, their own flows, and fresh solves.

use std::time::Duration;

use graphcut::{Cut, NetworkCut, min_cut};
use mrf_core::petgraph::algo::dinics;
use mrf_core::petgraph::graph::{DiGraph, UnGraph};
use mrf_core::sprs::TriMat;
use mrf_core::testing::Draw;
use mrf_core::{Control, FlowNetwork, Label, ROUNDING_ERROR, Stop, relative_gap};

use crate::families::{FAMILIES, Parts, capacities, random};

fn solve(network: &FlowNetwork) -> Cut {
    min_cut(network, &mut Control::new()).unwrap()
}

fn capacity(parts: &Parts, is_sink_side: impl Fn(usize) -> bool) -> f64 {
    let terminals = parts.terminals.iter().enumerate();
    let terminals = terminals.map(|(node, both)| both[usize::from(!is_sink_side(node))]);
    let arcs = parts
        .pairs
        .iter()
        .map(|(ends, both)| match ends.map(&is_sink_side) {
            [false, true] => both[0],
            [true, false] => both[1],
            _ => 0.0,
        });
    mrf_core::compensated_sum(terminals.chain(arcs))
}

#[track_caller]
fn assert_close(one: f64, other: f64) {
    assert!(
        relative_gap(one, other).abs() <= ROUNDING_ERROR,
        "{one} is not {other}"
    );
}

#[test]
fn small_cuts_are_minimal_and_have_the_smallest_sink_side() {
    for seed in 0..1500 {
        let mut draw = Draw::new(seed);
        let nodes = draw.among(1..=8);
        let parts = random(nodes, &mut draw);
        let network = parts.build();
        let all = Vec::from_iter(
            (0..1 << nodes).map(|set: usize| capacity(&parts, |node| set >> node & 1 == 1)),
        );
        let least = all.iter().copied().fold(f64::INFINITY, f64::min);
        let cut = solve(&network);
        assert_close(cut.flow, least);
        assert_eq!(
            cut.stop,
            if least.is_finite() {
                Stop::Optimal
            } else {
                Stop::Infeasible
            }
        );
        assert_close(capacity(&parts, |node| cut.sink_side[node]), least);
        if network.is_integer() && least.is_finite() {
            let common = (0..all.len())
                .filter(|&set| all[set] == least)
                .fold(usize::MAX, |a, b| a & b);
            assert!(
                (0..nodes).all(|node| cut.sink_side[node] == (common >> node & 1 == 1)),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn every_family_has_a_feasible_flow_that_fills_its_cut() {
    for (seed, family) in (0..).zip(FAMILIES.iter().cycle().take(120)) {
        let parts = family(5000, &mut Draw::new(seed));
        let network = parts.build();
        let (cut, mut kept) = (solve(&network), NetworkCut::new(network.clone()));
        let Some(flows) = kept.flows(&mut Control::new()).unwrap() else {
            assert_eq!(cut.stop, Stop::Infeasible);
            continue;
        };
        assert_eq!(
            kept.solve(&mut Control::new()).unwrap().sink_side,
            cut.sink_side,
            "seed {seed}"
        );
        assert_close(cut.flow, capacity(&parts, |node| cut.sink_side[node]));
        assert_close(cut.flow, flows.sink.iter().sum());

        let mut sums = Vec::from_iter(flows.source.iter().zip(&flows.sink).map(|(&a, &b)| [a, b]));
        for (sums, limits) in sums.iter().zip(&parts.terminals) {
            assert!((0..2).all(|way| (0.0..=limits[way]).contains(&sums[way])));
        }
        for (&flow, &(ends, [forward, reverse])) in flows.pairs.iter().zip(&parts.pairs) {
            assert!((-reverse..=forward).contains(&flow));
            assert!(!network.is_integer() || flow.fract() == 0.0);
            sums[ends[usize::from(flow > 0.0)]][0] += flow.abs();
            sums[ends[usize::from(flow <= 0.0)]][1] += flow.abs();
        }
        for [arriving, leaving] in sums {
            assert!(
                (arriving - leaving).abs() <= 1e-14 * arriving + 1e-20 * cut.flow,
                "seed {seed}"
            );
        }
        let on_terminals = capacity(
            &Parts {
                pairs: Vec::new(),
                ..parts
            },
            |node| cut.sink_side[node],
        );
        let on_pairs: f64 = cut
            .pairs(&network)
            .unwrap()
            .iter()
            .map(|&pair| flows.pairs[pair].abs())
            .sum();
        assert_close(on_terminals + on_pairs, cut.flow);
    }
}

#[test]
fn flows_agree_with_petgraph() {
    for seed in 0..150 {
        let mut draw = Draw::new(seed);
        let nodes = draw.among(2..=150);
        let mut graph = DiGraph::<(), u64>::new();
        let indices = Vec::from_iter((0..nodes).map(|_| graph.add_node(())));
        let (mut undirected, mut matrix) = (
            UnGraph::from(graph.clone().into_edge_type()),
            TriMat::new((nodes, nodes)),
        );
        for _ in 0..draw.among(0..=8 * nodes) {
            let ([from, to], weight) = (
                [(); 2].map(|()| draw.pick(&indices)),
                draw.among(0..=3_000_000_000),
            );
            graph.add_edge(from, to, weight as u64);
            undirected.add_edge(from, to, weight as u64);
            matrix.add_triplet(from.index(), to.index(), weight as f64);
        }
        let terminals = [indices[nodes - 1], indices[0]];
        let expected = dinics(&graph, terminals[0], terminals[1]).0 as f64;
        let cut = solve(
            &FlowNetwork::from_petgraph(&graph, terminals, |edge| *edge.weight() as f64).unwrap(),
        );
        assert_eq!(
            (cut.flow, cut.sink_side[nodes - 1], cut.sink_side[0]),
            (expected, false, true)
        );
        let network =
            FlowNetwork::from_sprs(matrix.to_csr::<usize>().view(), [nodes - 1, 0]).unwrap();
        assert_eq!(solve(&network), cut);

        for edge in undirected.raw_edges() {
            graph.add_edge(edge.target(), edge.source(), edge.weight);
        }
        let network =
            FlowNetwork::from_petgraph(&undirected, terminals, |edge| *edge.weight() as f64)
                .unwrap();
        assert_eq!(
            solve(&network).flow,
            dinics(&graph, terminals[0], terminals[1]).0 as f64
        );
    }
}

#[test]
fn an_edited_solve_equals_a_fresh_one() {
    for seed in 0..400 {
        let mut draw = Draw::new(seed);
        let nodes = draw.pick(&[20, 20, 40, 150, 1500]);
        let mut parts = draw.pick(&FAMILIES)(nodes, &mut draw);
        let mut kept = NetworkCut::new(parts.build());
        // Now and then the edits have another scale than the network.
        let mut values = if draw.chance(0.2) {
            Draw::new(seed + 1000)
        } else {
            draw.clone()
        };
        for _ in 0..6 {
            let (mut copy, fresh) = (kept.clone(), solve(&parts.build()));
            let again = kept.solve(&mut Control::new()).unwrap();
            assert_close(again.flow, fresh.flow);
            assert_eq!(
                (&again.sink_side, again.stop),
                (&fresh.sink_side, fresh.stop),
                "seed {seed}"
            );
            for _ in 0..draw.pick(&[1, 2, 10, 100]) {
                let new = capacities(&mut values);
                if draw.chance(0.5) || parts.pairs.is_empty() {
                    let node = draw.among(0..=nodes - 1);
                    parts.terminals[node] = new;
                    kept.set_terminals(node, new).unwrap();
                } else {
                    let pair = draw.among(0..=parts.pairs.len() - 1);
                    parts.pairs[pair].1 = new;
                    kept.set_capacities(pair, new).unwrap();
                }
            }
            assert_eq!(copy.solve(&mut Control::new()).unwrap(), again);
        }
    }
}

#[test]
fn an_interrupted_solve_gives_bounds_and_resumes_on_any_threads() {
    let mut interruptions = 0;
    for (seed, family) in (0..).zip(FAMILIES) {
        let network = family(30_000, &mut Draw::new(seed)).build();
        let mut kept = NetworkCut::new(network.clone());
        let no_time = || Control::new().time_limit(Duration::ZERO);
        let optimum = min_cut(&network, &mut Control::new().threads(1)).unwrap();
        for early in [
            kept.solve(&mut no_time()).unwrap(),
            min_cut(&network, &mut no_time()).unwrap(),
        ] {
            interruptions += usize::from(early.stop == Stop::TimeLimit);
            assert!(early.flow <= optimum.flow * (1.0 + ROUNDING_ERROR));
            let labels = Vec::from_iter(early.sink_side.iter().map(|&side| Label::from(side)));
            assert_close(
                early.capacity,
                network.to_model().unwrap().energy(&labels).unwrap(),
            );
        }
        assert_eq!(
            kept.solve(&mut Control::new().threads(2))
                .unwrap()
                .sink_side,
            optimum.sink_side
        );
    }
    assert!(interruptions >= FAMILIES.len());
}
