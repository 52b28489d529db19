//! Each fault gets one line that names the file, the line and the cause.

use mrf_io::mrf_core::ndarray::Array3;
use mrf_io::mrf_core::{Model, Pairwise};
use mrf_io::{Format, model_from_bytes, write_model};

use crate::support::{Folder, assert_refused};

fn check(cases: &[(&str, &str, &str)]) {
    let folder = Folder::new();
    for (name, text, cause) in cases {
        assert_refused(folder.read(name, text), cause);
    }
}

#[test]
fn broken_grammar() {
    check(&[
        ("m.uai", "", "m.uai, line 1: expected MARKOV or BAYES"),
        (
            "m.uai",
            "MARKOV\n1\n2\n1\n1 1",
            "line 5: expected a variable (0), but found 1",
        ),
        ("m.uai", "MARKOV 1 0 0", "number of labels (1 to"),
        (
            "m.uai",
            "MARKOV 1 2 1 1 0\n3 1 1 1",
            "line 2: expected the size of table 0 (2)",
        ),
        ("m.uai", "MARKOV 1 2 1 1 0 2 1", "found the end of the file"),
        ("m.uai", "MARKOV 1 2 1 1 0 2 1 -1", "need the format lg"),
        ("m.uai", "MARKOV 1 2 1 1 0 2 1 nan", "found \"nan\""),
        ("m.uai", "MARKOV 1 2 1 1 0 2 1 0,5", "found \"0,5\""),
        ("m.uai", "MARKOV 1 2 1 1 0 2 1 1e-400", "beyond the range"),
        ("m.LG", "MARKOV 1 2 1 1 0 2 1 inf", "below +inf"),
        (
            "m.wcsp",
            "x 1 2 0 5\n-2",
            "line 2: variable 0 has an interval domain",
        ),
        (
            "m.wcsp",
            "x 2 2 1 5 2 2 2 0 1 -1 salldiff var 1",
            "global constraint \"salldiff\"",
        ),
        ("m.wcsp", "x 2 2 1 5 2 2 2 0 1 0 -1", "no shared table 1"),
        (
            "m.wcsp",
            "x 2 3 2 5 3 2 -1 0 0 1 2 1 1 1 0 -1",
            "does not fit",
        ),
        ("m.wcsp", "x 1 2 1 5 2 1 0 0 1 2 1", "a label (0 to 1)"),
        ("m.max", "p min 3 0", "maximum-flow"),
        ("m.max", "p max 3 0\nn 1 s", "the source and the sink"),
        (
            "m.max",
            "p max 3 0\nn 1 s\nn 1 t",
            "line 3: there must be one source",
        ),
        (
            "m.max",
            "p max 3 2\nn 1 s\nn 2 t\na 1 3 1",
            "promises 2 arcs, but the file has 1",
        ),
        (
            "m.max",
            "p max 3 1\nn 1 s\nn 2 t\na 0 3 1",
            "line 4: expected a node (1 to 3)",
        ),
        (
            "m.max",
            "p max 3 1\nn 1 s\nn 2 t\na 1 3 -1",
            "a capacity of 0 or more",
        ),
        (
            "m.max",
            "p max 3 1\nn 1 s\nn 2 t\na 1 3 1 1",
            "the end of the line",
        ),
        (
            "m.sparse",
            "2 2\n1 2 1\n2 1 1",
            "the entry 1 2 is given twice",
        ),
        ("m.qubo", "p qubo 0 2 1 1\n0 0 1", "promises 2 entries"),
        ("m.coo", "# vartype=INTEGER\n0 0 1", "SPIN or BINARY"),
        (
            "G1.txt",
            "2 1\n1 2 1",
            "give the format, one of biqmac, maxcut",
        ),
        ("notes", "some words", "give the format, one of uai, lg"),
        ("m.npz", "MARKOV 0 0", "signature"),
    ]);
    assert!(
        "UIA"
            .parse::<Format>()
            .unwrap_err()
            .to_string()
            .contains("uai, lg, wcsp")
    );
}

#[test]
fn evidence_must_fit() {
    let folder = Folder::new();
    for (text, cause) in [
        ("1\n2 0", "m.uai.evid, line 2: there is no variable 2"),
        ("1 0 2", "no label 2"),
        ("2 0 0 0 1", "two labels"),
        ("2 1 0 0 1 1 1", "at most one sample"),
    ] {
        folder.put("m.uai.evid", text);
        assert_refused(folder.read("m.uai", "MARKOV 2 2 2 0"), cause);
    }
}

#[test]
fn small_files_cannot_claim_large_models() {
    check(&[
        (
            "m.uai",
            "MARKOV 1152921504606846976",
            "the number of variables",
        ),
        ("m.uai", "MARKOV 2000000000", "beyond the limit"),
        (
            "m.uai",
            "MARKOV 3 16777216 16777216 16777216 0",
            "beyond the limit",
        ),
        ("m.uai", "MARKOV 1 99999 1 5 0 0 0 0 0", "the tables need"),
        ("m.wcsp", "x 1 2 1 5 2 1 0 0 4000000000", "the tuples need"),
        ("m.max", "p max 2147483647 0", "beyond the limit"),
        ("m.bk", "p 5 99999999999", "the arcs need"),
        ("m.coo", "0 2147483646 1", "beyond the limit"),
        ("m.mc", "2147483647 0", "beyond the limit"),
    ]);
    for (counts, cause) in [
        ([1 << 60, 0, 0], "exceeds"),
        ([1 << 30, 0, 0], "beyond"),
        ([1, 0, u64::MAX], "promises"),
    ] {
        let file = [&b"BBQ\x05\x05"[..], &counts.map(u64::to_le_bytes).concat()].concat();
        assert_refused(model_from_bytes(&file, None), cause);
    }
}

#[test]
fn bombs_are_refused_and_uniform_models_are_not() {
    let folder = Folder::new();
    // 64 GiB in frames of 1 MiB.
    let cases = [
        ("  ", "only spaces"),
        ("c\n", "only spaces"),
        ("\0\0", "not text"),
        ("77", "not text"),
    ];
    for (text, cause) in cases {
        let frame = zstd::encode_all(text.repeat(1 << 19).as_bytes(), 1).unwrap();
        let bomb = frame.repeat(1 << 16);
        assert_refused(folder.read("m.uai.zst", &bomb), cause);
        assert_refused(folder.read("m.npz.zst", &bomb), "signature");
    }
    let model = Model::grid(&Array3::<u8>::zeros((256, 256, 64)), Pairwise::potts())
        .build()
        .unwrap();
    assert_eq!(
        folder.round_trip(&model, "m.npz.zst").unwrap().shape(),
        [256, 256]
    );
    assert!(folder.path("m.npz.zst").metadata().unwrap().len() < 4000);
}

#[test]
fn no_beginning_of_a_file_passes_for_all_of_it() {
    let folder = Folder::new();
    let model = Model::grid(&Array3::<u8>::ones((2, 2, 2)), Pairwise::potts())
        .build()
        .unwrap();
    for format in [
        Format::Lg,
        Format::Wcsp,
        Format::Dimacs,
        Format::Qubo,
        Format::Npz,
    ] {
        write_model(&model, folder.path("m"), Some(format)).unwrap();
        let bytes = std::fs::read(folder.path("m")).unwrap();
        // The last number is one digit, and the last line need not end.
        for len in 0..bytes.len() - 1 {
            assert!(
                model_from_bytes(&bytes[..len], Some(format)).is_err(),
                "{format} {len}"
            );
        }
    }
}
