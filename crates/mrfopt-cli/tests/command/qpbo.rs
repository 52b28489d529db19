//! `mrfopt solve` with `qpbo` and `fusion`.

use std::fs;

use mrfopt::io::read_array;
use mrfopt::ndarray::array;
use serde_json::Value;

use crate::folder::Folder;

/// A triangle that wants its labels to differ, and a fourth variable that wants label 1.
fn folder() -> Folder {
    let folder = Folder::new("solve");
    let entries = "0 0 -1\n1 1 -1\n2 2 -1\n3 3 -5\n0 1 1\n0 2 1\n1 2 1\n";
    fs::write(folder.path("t.qubo"), format!("p qubo 0 4 4 3\n{entries}")).unwrap();
    folder
}

fn report(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.succeed(&format!("t.qubo --json {arguments}"))).unwrap()
}

#[test]
fn the_partial_labelling_is_counted_and_written() {
    let folder = folder();
    let plain = report(&folder, "--solver qpbo --option probing=0 --partial p.npy");
    assert_eq!(
        (&plain["undecided"], &plain["energy"]),
        (&3.into(), &(-6.0).into())
    );
    let written = read_array(folder.path("p.npy")).unwrap();
    assert_eq!(written, array![-1.0, -1.0, -1.0, 1.0].into_dyn());
    report(&folder, "--solver qpbo --option probing=0 --partial p.txt");
    assert_eq!(
        fs::read_to_string(folder.path("p.txt")).unwrap(),
        "-1\n-1\n-1\n1\n"
    );
    folder.fail("t.qubo --partial p.npy", 2, "needs --solver qpbo");
    folder.fail("t.qubo --solver qpbo --partial p.png", 2, ".npy or .txt");
}

#[test]
fn proposals_are_fused() {
    let folder = folder();
    for (name, labels) in [
        ("start.txt", "0 0 0 0"),
        ("a.txt", "1 0 0 0"),
        ("b.txt", "0 0 0 1"),
    ] {
        fs::write(folder.path(name), labels).unwrap();
    }
    let own =
        "--solver fusion --option moves=none --init start.txt --proposal a.txt --proposal b.txt";
    let found = report(&folder, own);
    assert_eq!(
        (&found["iterations"], &found["energy"]),
        (&2.into(), &(-6.0).into())
    );
    folder.fail("t.qubo --proposal a.txt", 2, "needs --solver fusion");
}
