//! `mrfopt maxflow`.

use std::fs;

use serde_json::Value;

use crate::folder::Folder;

/// s = 1, a = 2, b = 3, c = 4, t = 5.
const DECIMALS: &str = "p max 5 8\nn 1 s\nn 5 t\n\
    a 1 2 2\na 1 3 2\na 2 3 1\na 3 2 0.1\na 2 4 2\na 2 5 1\na 3 5 1\na 4 5 2\n";

fn network(arcs: &str) -> String {
    format!("p max 4 {}\nn 1 s\nn 4 t\n{arcs}\n", arcs.lines().count())
}

fn folder(text: &str) -> Folder {
    let folder = Folder::new("");
    fs::write(folder.path("network.max"), text).unwrap();
    folder
}

fn json(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.succeed(arguments)).unwrap()
}

#[test]
fn the_written_cut_has_the_capacity_of_the_flow() {
    let folder = folder(DECIMALS);
    let found = json(&folder, "maxflow network.max -o cut.txt --json");
    assert!(found["flow"] == 3.1 && found["capacity"] == 3.1 && found["optimal"] == true);
    assert_eq!(
        fs::read_to_string(folder.path("cut.txt")).unwrap(),
        "1\n0\n1\n"
    );
    assert_eq!(
        json(&folder, "energy network.max cut.txt --json")["energy"],
        3.1
    );
    assert_eq!(json(&folder, "solve network.max --json")["energy"], 3.1);
}

#[test]
fn loops_repeats_and_sums_beyond_32_bits_count_as_given() {
    let arcs = "a 1 2 2000000000\na 1 2 2000000000\na 2 2 7\na 2 3 2000000000\na 3 2 5\n\
        a 2 3 1999999999\na 3 4 2000000000\na 3 4 2000000000\na 1 4 3";
    assert_eq!(
        json(&folder(&network(arcs)), "maxflow network.max --json")["flow"],
        4000000002.0
    );
    assert_eq!(
        json(&folder(&network("")), "maxflow network.max --json")["flow"],
        0.0
    );
}

#[test]
fn an_infinite_path_is_infeasible() {
    let folder = folder(&network("a 1 2 inf\na 2 3 inf\na 3 4 inf"));
    let (status, out, error) = folder.run("maxflow network.max -o cut.txt");
    assert!(status == 3 && out.contains("infeasible") && error.contains("no file was written"));
    assert!(!folder.path("cut.txt").exists());
}

#[test]
fn bad_input_is_named() {
    for (arcs, cause) in [
        ("a 2 3 -1", "found -1"),
        ("a 2 3 nan", "line 4"),
        ("a 2 7 1", "7"),
    ] {
        folder(&network(arcs)).fail("maxflow network.max -o cut.txt", 1, cause);
    }
    let folder = folder(DECIMALS);
    folder.fail("maxflow network.max -o network.max", 1, "one of the inputs");
    folder.fail(
        "maxflow network.max -o no/cut.txt",
        1,
        "folder does not exist",
    );
    folder.fail("maxflow missing.max", 1, "missing.max");
    folder.fail("maxflow network.max --time-limit -1", 2, "seconds");
}
