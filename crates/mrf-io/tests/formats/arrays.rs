//! `.npz` files as NumPy writes them.

use std::io::{Cursor, Write};

use mrf_io::mrf_core::ndarray::Array2;
use mrf_io::mrf_core::{Model, Pairwise};
use mrf_io::{Error, model_from_npz, model_to_npz};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{assert_refused, energies};

fn npy(descr: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [
        b"\x93NUMPY\x01\x00",
        &[header.len() as u8, 0][..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

fn bytes(shape: &str, data: &[u8]) -> Vec<u8> {
    npy("|u1", false, shape, data)
}

/// Deflated, and with a Potts table.
fn read(arrays: &[(&str, Vec<u8>)]) -> Result<Model, Error> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, array) in arrays
        .iter()
        .chain([&("pairwise", npy("|b1", false, "2, 2", &[0, 1, 1, 0]))])
    {
        archive
            .start_file(format!("{name}.npy"), SimpleFileOptions::default())
            .unwrap();
        archive.write_all(array).unwrap();
    }
    model_from_npz(&archive.finish().unwrap().into_inner())
}

#[test]
fn any_type_byte_order_and_memory_order() {
    let little_endian = |dtype: &str, value: u8| match dtype {
        "f2" => half::f16::from(value).to_le_bytes().to_vec(),
        "f4" => f32::from(value).to_le_bytes().to_vec(),
        "f8" => f64::from(value).to_le_bytes().to_vec(),
        _ => u64::from(value).to_le_bytes()[..dtype[1..].parse().unwrap()].to_vec(),
    };
    for dtype in [
        "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8",
    ] {
        for (order, is_fortran) in [('<', false), ('<', true), ('>', false), ('>', true)] {
            let array = |shape, values: &[u8]| {
                let data = values.iter().flat_map(|&value| {
                    let mut bytes = little_endian(dtype, value);
                    if order == '>' {
                        bytes.reverse();
                    }
                    bytes
                });
                npy(
                    &format!("{order}{dtype}"),
                    is_fortran,
                    shape,
                    &Vec::from_iter(data),
                )
            };
            let unary = (
                "unary",
                array(
                    "2, 2",
                    if is_fortran {
                        &[1, 10, 2, 20]
                    } else {
                        &[1, 2, 10, 20]
                    },
                ),
            );
            let grid = read(&[unary.clone(), ("weights_0", array("1,", &[100]))]);
            let graph = read(&[
                unary,
                ("edges", array("1, 2", &[1, 0])),
                ("weights", array("", &[100])),
            ]);
            for model in [grid, graph] {
                assert_eq!(energies(&model.unwrap()), [11.0, 121.0, 112.0, 22.0]);
            }
        }
    }
}

#[test]
fn a_structured_kind_over_many_labels_needs_no_table() {
    let unary = Array2::<u8>::zeros((2, 50_000));
    for kind in [
        Pairwise::potts(),
        Pairwise::truncated_linear(9.5),
        Pairwise::truncated_quadratic(f64::INFINITY),
    ] {
        let model = Model::grid(&unary, kind.clone()).build().unwrap();
        let copy = model_from_npz(&model_to_npz(&model).unwrap()).unwrap();
        assert_eq!(format!("{:?}", copy.pairwise()), format!("{kind:?}"));
    }
}

#[test]
fn faults_name_their_array() {
    let unary = ("unary", bytes("2, 2", &[0; 4]));
    for (name, array, cause) in [
        ("version", bytes("", &[2]), "version 2"),
        ("wieghts_0", bytes("1,", &[1]), "no array \"wieghts_0\""),
        ("weights_1", bytes("1,", &[1]), "weights_1 has no place"),
        ("weights", bytes("1,", &[1]), "weights has no place"),
        ("weights_0", bytes("2,", &[1, 1]), "must have shape [1]"),
        (
            "weights_0",
            bytes("1,", &[1, 1]),
            "weights_0: there is more data",
        ),
        (
            "weights_0",
            bytes("4294967296, 4294967296", &[1]),
            "needs more data",
        ),
        (
            "weights_0",
            npy("<c8", false, "1,", &[0; 8]),
            "the type <c8",
        ),
        (
            "weights_0",
            npy("<f4", false, "1,", &f32::NAN.to_le_bytes()),
            "NaN",
        ),
        (
            "edges",
            npy("|i1", false, "1, 2", &[0, 255]),
            "edges: expected whole numbers",
        ),
        ("edges", bytes("1, 2", &[0, 2]), "variable 2"),
        ("edges", bytes("2,", &[0, 1]), "must be [any, 2]"),
        (
            "factors",
            bytes("1, 3", &[0, 1, 0]),
            "factor_scopes is shorter",
        ),
    ] {
        assert_refused(read(&[unary.clone(), (name, array)]), cause);
    }
    assert_refused(read(&[]), "unary is missing");
}
