//! Networks on which cuts are known to go wrong.

use graphcut::{NetworkCut, min_cut, min_cut_of};
use mrf_core::{Control, FlowNetwork, Stop};

use crate::families::{INF, Parts};

fn cut(terminals: &[[f64; 2]], pairs: &[([usize; 2], [f64; 2])]) -> (f64, Vec<u8>) {
    let parts = Parts {
        terminals: terminals.to_vec(),
        pairs: pairs.to_vec(),
    };
    let cut = min_cut(&parts.build(), &mut Control::new()).unwrap();
    assert_eq!(
        cut.stop,
        if cut.flow < INF {
            Stop::Optimal
        } else {
            Stop::Infeasible
        }
    );
    (cut.flow, cut.sink_side.into_iter().map(u8::from).collect())
}

#[test]
fn small_networks_have_their_known_flows() {
    let decimals = [([0, 1], [1.0, 0.1]), ([0, 2], [2.0, 0.0])];
    assert_eq!(
        cut(&[[2., 1.], [2., 1.], [0., 2.]], &decimals),
        (3.1, vec![1, 0, 1])
    );
    assert_eq!(
        cut(&[[INF, 0.1], [0.1, INF]], &[([0, 1], [1e9; 2])]),
        (1000000000.2, vec![0, 1])
    );
    assert_eq!(
        cut(&[[5e9, 0.], [0., 5e9]], &[([0, 1], [2e9, 0.]); 2]),
        (4e9, vec![0, 1])
    );
    assert_eq!(cut(&[[INF, 0.], [0., INF]], &[([0, 1], [INF, 0.])]).0, INF);
    assert_eq!(cut(&[[INF, INF]], &[]).0, INF);
    assert_eq!(cut(&[], &[]), (0.0, vec![]));
}

#[test]
fn a_tiny_capacity_decides_beside_a_huge_flow() {
    // Node 1 passes on 1e10, and whether it could pass on more hangs on the last pair.
    for (last, side) in [(1e-9, 0), (1.000001e-9, 1)] {
        let pairs = [
            ([0, 1], [1e10, 0.]),
            ([0, 1], [1e-9, 0.]),
            ([1, 2], [1e10, 0.]),
            ([1, 2], [last, 0.]),
        ];
        assert_eq!(
            cut(&[[INF, 0.], [0., 0.], [0., INF]], &pairs),
            (1e10, vec![0, side, 1])
        );
    }
}

#[test]
fn any_huge_number_serves_as_infinity() {
    for huge in [1e9, 1e15, 1e30, 1e100, f64::MAX, INF] {
        for unit in [1.0, 0.1, 1e-200, 5e-324] {
            let terminals = [
                [huge, 0.],
                [0., 3. * unit],
                [unit, 0.],
                [0., 0.],
                [0., huge],
            ];
            let pairs = [huge, 3. * unit, unit, huge].into_iter().zip(0..);
            let pairs =
                Vec::from_iter(pairs.map(|(capacity, node)| ([node, node + 1], [capacity; 2])));
            assert_eq!(
                cut(&terminals, &pairs),
                (4. * unit, vec![0, 0, 0, 1, 1]),
                "{huge} beside {unit}"
            );
        }
    }
}

#[test]
fn many_small_flows_add_up_beyond_the_first_scale() {
    let mut terminals = vec![[3e6, 0.]; 2000];
    terminals.push([0., INF]);
    let pairs = Vec::from_iter((0..2000).map(|node| ([node, node + 1], [INF, 0.])));
    assert_eq!(cut(&terminals, &pairs).0, 6e9);
}

#[test]
fn a_network_that_changes_when_built_again_is_refused() {
    let nodes = std::cell::Cell::new(1);
    // The infinite flow calls for a second look at the network.
    let build = || {
        nodes.set(nodes.get() + 1);
        let [mut source, mut sink] = [(); 2].map(|()| vec![0.0; nodes.get()]);
        (source[0], sink[1]) = (INF, INF);
        FlowNetwork::new(&source, &sink, [[0, 1]], &[INF], &[0])
    };
    let refusal = min_cut_of(build, &mut Control::new()).unwrap_err();
    assert!(refusal.to_string().contains("changed"), "{refusal}");
}

#[test]
fn a_hub_of_huge_degree_is_cut() {
    let leaves = 200_000;
    let mut terminals = vec![[0., 1e5]];
    terminals.extend((0..leaves).map(|leaf| [f64::from(leaf % 3), 1.]));
    let spokes = (1..=leaves as usize).map(|leaf| ([0, leaf], [INF, 1.]));
    assert_eq!(cut(&terminals, &Vec::from_iter(spokes)).0, 199_999.0);
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let message = |end, capacity: f64| {
        FlowNetwork::new(&[1, 0], &[0, 1], [[0, end]], &[capacity], &[0])
            .unwrap_err()
            .to_string()
    };
    assert!(message(7, 1.0).contains("edge 0 refers to variable 7"));
    assert!(message(1 << 40, 1.0).contains("1099511627776"));
    assert!(message(1, -1.0).contains("capacity at [0] is -1"));
    assert!(message(1, f64::NAN).contains("capacity at [0] is NaN"));

    let mut kept =
        NetworkCut::new(FlowNetwork::new(&[2, 0], &[0, 2], [[0, 1]], &[1], &[0]).unwrap());
    assert!(
        kept.set_terminals(2, [0.0; 2])
            .unwrap_err()
            .to_string()
            .contains("node 2")
    );
    assert!(
        kept.set_capacities(0, [5.0, f64::NAN])
            .unwrap_err()
            .to_string()
            .contains("edge 0 is NaN")
    );
    assert_eq!(kept.solve(&mut Control::new()).unwrap().flow, 1.0);
}
