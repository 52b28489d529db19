//! Files as people save them, and writing beside or over other files.

use std::fs;
use std::io::ErrorKind;

use mrf_io::mrf_core::ndarray::{Array2, Array3, array};
use mrf_io::mrf_core::testing::Draw;
use mrf_io::mrf_core::{Model, Pairwise};
use mrf_io::{Format, ReadOptions, read_labels, read_model, write_labels, write_model};

use crate::support::{Folder, assert_refused, assert_same_energies, read};

fn pair(cost: f64) -> Model {
    let unary = array![[0.0, cost], [3.0, 1.0]];
    Model::graph(&unary, [[0, 1]], Pairwise::potts())
        .build()
        .unwrap()
}

#[test]
fn line_ends_marks_and_compression_change_nothing() {
    let (folder, model) = (Folder::new(), pair(2.0));
    for format in Format::WRITABLE {
        for compression in ["gz", "xz", "bz2", "ZST"] {
            let name = format!("m.{format}.{compression}");
            assert_same_energies(&model, &folder.round_trip(&model, &name).unwrap(), 0.0);
            let bytes = fs::read(folder.path(&name)).unwrap();
            assert_refused(
                folder.read(&name, &bytes[..bytes.len() - 3]),
                "damaged or cut short",
            );
        }
        if format == Format::Npz {
            continue;
        }
        let name = format!("m.{format}");
        write_model(&model, folder.path(&name), None).unwrap();
        let text = fs::read_to_string(folder.path(&name)).unwrap();
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for bytes in [
            text.replace('\n', "\r").into(),
            text.replace('\n', " \n\n")
                .replace(' ', "\t")
                .trim_end()
                .into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into_bytes(),
        ] {
            assert_same_energies(&model, &read(&name, &bytes), 0.0);
            if format != Format::Lg {
                assert_same_energies(&model, &read("unnamed.txt", &bytes), 0.0);
            }
        }
    }
}

#[test]
fn numbers_and_lines_survive_the_cuts_between_batches() {
    let mut draw = Draw::new(0);
    let words = Vec::from_iter((0..250_000).map(|_| {
        let number = (draw.fraction() - 0.5) * 10f64.powi(draw.among(0..=18) as i32 - 6);
        match draw.among(0..=18) {
            17 => format!("{number:e}"),
            18 => format!("{number:+}"),
            digits => format!("{number:.digits$}"),
        }
    }));
    for space in [" ", "\r\n", "\nc 1 2 3\n"] {
        let text = format!("MARKOV 1 250000 1 1 0 250000 {}", words.join(space));
        let costs = words.iter().map(|word| -word.parse::<f64>().unwrap());
        assert!(read("m.LG", &text).unary().iter().eq(costs));
        let line = format!("line {}: expected the end", text.lines().count());
        assert_refused(Folder::new().read("m.LG", text + " 7"), &line);
    }
}

#[test]
fn a_refused_model_leaves_the_old_file() {
    let folder = Folder::new();
    for (name, model, cause) in [
        ("m.uai", pair(800.0), "out of range; lg can"),
        (
            "m.uai",
            Model::graph(&array![[0.0, 1e-18]], [], Pairwise::potts())
                .build()
                .unwrap(),
            "so small",
        ),
        ("m.wcsp.gz", pair(0.5), "not integers"),
        ("m.wcsp", pair(-5.0), "negative"),
        ("m.qubo", pair(f64::INFINITY), "forbidden"),
        ("m.qubo", pair(1e20), "so large"),
        ("m.max", pair(f64::INFINITY), "infinite"),
        (
            "m.LG",
            pair(1.0).with_upper_bound(3.0).unwrap(),
            "upper bound",
        ),
        (
            "m.LG",
            pair(1.0).with_label_costs(&[1.0, 0.0]).unwrap(),
            "label costs; npz can",
        ),
        ("m.h5", pair(1.0), "not written"),
        ("m.txt", pair(1.0), "give the format"),
    ] {
        let path = folder.put(name, "old");
        assert_refused(write_model(&model, &path, None), cause);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        fs::remove_file(path).unwrap();
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 0);
    }
}

#[test]
fn stale_evidence_may_not_change_a_written_model() {
    let folder = Folder::new();
    folder.put("m.uai.evid", "1 0 0");
    assert_refused(
        write_model(&pair(1.0), folder.path("m.uai.xz"), None),
        "m.uai.evid would change",
    );
    let observed = pair(f64::INFINITY);
    assert_same_energies(
        &observed,
        &folder.round_trip(&observed, "m.uai.xz").unwrap(),
        0.0,
    );
}

#[test]
fn only_the_systems_errors_are_io_errors() {
    let folder = Folder::new();
    let missing = read_model(folder.path("m.uai"), &ReadOptions::default()).unwrap_err();
    assert_eq!(missing.io_error().unwrap().kind(), ErrorKind::NotFound);
    assert!(
        folder
            .read("m.uai.gz", b"\x1f\x8b damaged")
            .unwrap_err()
            .io_error()
            .is_none()
    );
}

#[test]
fn labellings_must_fit() {
    let folder = Folder::new();
    let grid = |shape| {
        Model::grid(&Array3::<u8>::zeros(shape), Pairwise::potts())
            .build()
            .unwrap()
    };
    let (model, labels) = (grid((2, 3, 2)), [0, 1, 0, 0, 1, 1]);
    let read = |text: &str| read_labels(&model, folder.put("x", text));
    for text in [
        "0 1 0\n0 1 1\n",
        "0 1 0 0 1 1",
        "0.0\n1e0\n0\n0\n1\n1",
        "MPE\n6 0 1 0 0 1 1",
        "MPE\n1\n6 0 1 0 0 1 1",
    ] {
        assert_eq!(read(text).unwrap(), labels);
    }
    assert_refused(read("0 1\n0 0\n1 1"), "the rows have 2 labels");
    assert_refused(
        read("0 1 0\n0 2 1"),
        "line 2: expected a label (0 to 1), but found 2",
    );
    assert_refused(read("0 1 0"), "3 labels, but the model has 6");
    assert_refused(read("MPE 6 0 1 0"), "that many labels");
    assert_refused(read("MPE 6 0 1 0 0 1 2"), "cell [1, 2] has label 2");

    let path = folder.path("x.npy");
    write_labels(&grid((3, 2, 2)), &labels, &path).unwrap();
    assert_refused(read_labels(&model, &path), "shape [3, 2]");
    let flat = Model::graph(&Array2::<u8>::zeros((6, 2)), [], Pairwise::potts())
        .build()
        .unwrap();
    write_labels(&flat, &labels, &path).unwrap();
    assert_eq!(read_labels(&model, &path).unwrap(), labels);
    assert_refused(write_labels(&model, &[0], &path), "1 labels");
}

#[test]
fn cancelled_writing_leaves_the_old_file_alone() {
    let (folder, unary) = (Folder::new(), Array3::<u8>::zeros((600, 600, 2)));
    let model = Model::grid(&unary, Pairwise::potts()).build().unwrap();
    let (path, mut asked) = (folder.path("m.npz"), 0);
    fs::write(&path, "earlier").unwrap();
    let on_the_second_look = &mut || std::mem::replace(&mut asked, 1) == 1;
    assert_refused(
        mrf_io::write_model_unless(&model, &path, None, on_the_second_look),
        "cancelled",
    );
    assert_eq!(fs::read(&path).unwrap(), b"earlier");
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}
