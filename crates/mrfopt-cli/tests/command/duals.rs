//! `mrfopt solve --solver trws`, and the files that it writes from its dual.

use std::fs;

use mrfopt::io::{read_array, write_model};
use mrfopt::ndarray::array;
use mrfopt::{Model, Pairwise};
use serde_json::Value;

use crate::folder::Folder;

fn folder() -> Folder {
    let folder = Folder::new("solve");
    let unary = array![[[0, 5], [2, 1], [0, 9]]];
    let model = Model::grid(&unary, Pairwise::potts())
        .weight(1.0)
        .build()
        .unwrap();
    write_model(&model, folder.path("row.npz"), None).unwrap();
    folder
}

#[test]
fn the_files_hold_min_marginals_and_a_model_with_the_same_optimum() {
    let folder = folder();
    folder.succeed(
        "row.npz --solver trws --confidence c.npy --min-marginals m.npy --reparametrized r.npz",
    );
    let read = |name| read_array(folder.path(name)).unwrap();
    assert_eq!(read("c.npy"), array![[5.0, 1.0, 9.0]].into_dyn());
    assert_eq!(
        read("m.npy"),
        array![[[0.0, 5.0], [0.0, 1.0], [0.0, 9.0]]].into_dyn()
    );
    let found: Value =
        serde_json::from_str(&folder.succeed("r.npz --solver brute-force --json")).unwrap();
    assert_eq!(found["energy"], 2.0);
}

#[test]
fn a_file_that_cannot_be_had_is_refused_before_solving() {
    let folder = folder();
    fs::write(folder.path("c.npy"), "an earlier result").unwrap();
    folder.fail("row.npz --confidence c.npy", 2, "need --solver trws");
    folder.fail(
        "row.npz --solver trws --confidence c.png",
        2,
        "must end in .npy",
    );
    folder.fail("row.npz --solver trws --reparametrized row.npz", 1, "input");
    folder.fail(
        "row.npz --solver trws --confidence c.npy -o c.npy",
        1,
        "c.npy",
    );
}
