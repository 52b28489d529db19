//! Small files whose energies follow from the formats' definitions.

use mrf_io::{ReadOptions, read_model, read_network, write_network};

use crate::support::{Folder, energies, read};

const INF: f64 = f64::INFINITY;

#[test]
fn uai_has_the_last_variable_fastest_and_every_odd_factor() {
    // An unsorted scope, arity 0, a scope used twice, one label, and a variable in no factor.
    let text = "c a comment\nBAYES\n4\n2 3 1 2\n4\n2 1 0\n0\n1 0\n1 0\n\
        6\n-1 -2 -3 -4 -5 -inf\nc another 1 2\n1 -100\n2 0 -10\n2 0 20";
    let expected = [101.0, 103.0, 105.0, 92.0, 94.0, INF].map(|energy| [energy; 2]);
    assert_eq!(energies(&read("m.LG", text)), expected.as_flattened());

    let model = read("m.uai", "MARKOV 1 4 1 1 0 4 0.25 0 8 1e-320");
    assert_eq!(
        energies(&model),
        [4f64.ln(), INF, -8f64.ln(), -1e-320f64.ln()]
    );
}

#[test]
fn evidence_forbids_labels_and_keeps_variables() {
    let folder = Folder::new();
    let path = folder.put("m.LG", "MARKOV 2 2 2 1 2 0 1 4 -1 -2 -3 -4");
    for text in ["1 1 0", "1\n1 1 0\n", "2 1 0 1 0"] {
        let evidence = folder.put("m.LG.evid", text);
        let file = read_model(&path, &ReadOptions::default()).unwrap();
        assert_eq!(energies(&file.model), [1.0, INF, 3.0, INF]);
        assert_eq!(file.evidence, Some(evidence));
    }
    for text in ["", "0", "1\n0"] {
        let evidence = Some(folder.put("none", text));
        let file = read_model(
            &path,
            &ReadOptions {
                format: None,
                evidence,
            },
        )
        .unwrap();
        assert_eq!(energies(&file.model), [1.0, 2.0, 3.0, 4.0]);
    }
}

#[test]
fn wcsp_shares_tables_and_bounds_the_sum() {
    let text = "cap 3 2 4 10\n2 2 2\n-2 0 1 1 2\n0 1 4\n1 1 10\n2 2 1 1 -1\n0 2 0\n1 2 0 1\n1 2\n";
    let expected = [4.0, 6.0, INF, INF, 4.0, 6.0, INF, INF];
    assert_eq!(energies(&read("m.wcsp", text)), expected);
}

#[test]
fn a_huge_wcsp_table_stays_sparse() {
    let model = read(
        "m.wcsp",
        "big 2 100000 1 9\n100000 100000\n2 0 1 3 1\n99999 5 1",
    );
    assert_eq!(model.energy(&[99999, 5]), Ok(1.0));
    assert_eq!(model.energy(&[5, 99999]), Ok(3.0));
}

#[test]
fn dimacs_takes_any_terminals_and_pairs_arcs() {
    let folder = Folder::new();
    let text = "p max 4 10\na 1 3 2\nn 4 s\nn 2 t\na 4 1 5\na 4 2 100\na 3 4 9\na 2 1 9\n\
        a 3 1 1\na 1 3 1\na 3 2 4\na 1 2 0\na 3 3 7\n";
    let network = read_network(folder.put("n.max", text), None).unwrap();
    write_network(&network, folder.path("copy.max.gz"), None).unwrap();
    for network in [
        network,
        read_network(folder.path("copy.max.gz"), None).unwrap(),
    ] {
        assert_eq!(network.pairs().len(), 1);
        assert_eq!(network.terminal_places(), [3, 1]);
        assert_eq!([network.place(0), network.place(1)], [0, 2]);
        assert_eq!(
            energies(&network.to_model().unwrap()),
            [104.0, 103.0, 110.0, 105.0]
        );
    }
}

#[test]
fn the_arcs_of_a_hub_are_paired_too() {
    let outward = (4..104).map(|id| format!("a 3 {id} 1\n"));
    let arcs = String::from_iter(outward.chain((4..104).map(|id| format!("a {id} 3 2\n"))));
    let folder = Folder::new();
    let path = folder.put("n.max", format!("p max 103 200\nn 1 s\nn 2 t\n{arcs}"));
    let network = read_network(path, None).unwrap();
    assert_eq!(Vec::from_iter(network.reverse().iter()), [2.0; 100]);
}

#[test]
fn bk_may_omit_the_reverse_and_have_negative_terminals() {
    for header in ["p 2 2", "p max 2 2"] {
        let text = format!("{header}\nn 0 5 0\nn 1 -1 4\na 0 1 3\na 1 0 1 0.5");
        assert_eq!(energies(&read("n.bk", &text)), [4.0, 2.5, 10.0, 4.0]);
        assert_eq!(energies(&read("unnamed", &text)), [4.0, 2.5, 10.0, 4.0]);
    }
}

/// Two nodes, a record for node 1 and one for the edge from 0 to 1.
fn records(magic: &[u8], width: usize, is_padded: bool, values: [&[u8]; 2]) -> Vec<u8> {
    let mut file = [magic, &[2u64, 1, 1].map(u64::to_le_bytes).concat()].concat();
    for (ids, values) in [&[1u64][..], &[0, 1]].into_iter().zip(values) {
        let mut record = Vec::from_iter(ids.iter().flat_map(|id| id.to_le_bytes()));
        values
            .iter()
            .for_each(|&value| record.extend(&u64::from(value).to_le_bytes()[..width]));
        record.resize(
            record.len().next_multiple_of(if is_padded { 8 } else { 1 }),
            0xaa,
        );
        if magic[0] == b'b' {
            record = snap::raw::Encoder::new().compress_vec(&record).unwrap();
            file.extend((record.len() as u64).to_le_bytes());
        }
        file.extend(record);
    }
    file
}

#[test]
fn binary_records_may_be_padded_and_compressed() {
    for (code, width) in [
        (0, 1),
        (1, 1),
        (2, 2),
        (3, 2),
        (4, 4),
        (5, 4),
        (6, 8),
        (7, 8),
    ] {
        for (network, model) in [("BBQ", "BQPBO"), ("bbq", "bqpbo")] {
            for is_padded in [false, true] {
                let magic = [network.as_bytes(), &[code; 2]].concat();
                let file = records(&magic, width, is_padded, [&[10, 20], &[1, 2]]);
                assert_eq!(energies(&read("n.bbk", file)), [20.0, 11.0, 22.0, 10.0]);
                let magic = [model.as_bytes(), &[code]].concat();
                let file = records(&magic, width, is_padded, [&[10, 20], &[1, 2, 3, 9]]);
                assert_eq!(energies(&read("unnamed", file)), [11.0, 22.0, 13.0, 29.0]);
            }
        }
    }
}

#[test]
fn quadratic_formats_differ_in_meaning() {
    let cases = [
        (
            "m.qubo",
            "c x\np qubo 0 2 2 1\n0 0 1\n1 1 10\n0 1 100",
            [0.0, 10.0, 1.0, 111.0],
        ),
        (
            "m.coo",
            "0 0 1\n1 1 1e1\n0 1 98\n1 0 2.",
            [0.0, 10.0, 1.0, 111.0],
        ),
        (
            "m",
            "# vartype=SPIN\n0 0 1\n1 1 10\n0 1 100",
            [89.0, -91.0, -109.0, 111.0],
        ),
        (
            "m.sparse",
            "2 3\n1 1 1\n2 2 10\n1 2 100",
            [0.0, 10.0, 1.0, 211.0],
        ),
        (
            "m.mc",
            "2 3 J\n1 1 1\n2 1 10\n1 2 100",
            [0.0, -110.0, -110.0, 0.0],
        ),
    ];
    for (name, text, expected) in cases {
        assert_eq!(energies(&read(name, text)), expected, "{name}");
    }
}
