//! Random models keep their energies through each format, or are refused for a true reason.

use std::cell::Cell;

use mrf_io::mrf_core::Model;
use mrf_io::mrf_core::testing::{Family, for_all};
use mrf_io::{Error, model_from_npz, model_to_npz, read_labels, write_labels};

use crate::support::{Folder, assert_same_energies};

const SMALL: Family = Family {
    max_variables: 5,
    cases: 600,
    ..Family::ANY
};

/// Models for which `must_hold` is true may not be refused, and the format that a refusal names works.
fn check(name: &str, family: &Family, tolerance: f64, must_hold: impl Fn(&Model) -> bool) {
    let (folder, held) = (Folder::new(), Cell::new(0));
    for_all(family, |sample, _| {
        match folder.round_trip(&sample.model, name) {
            Ok(copy) => {
                assert_same_energies(&sample.model, &copy, tolerance);
                held.set(held.get() + 1);
            }
            Err(Error::CannotHold {
                obstacle,
                alternative,
                ..
            }) => {
                assert!(!must_hold(&sample.model), "refused for {obstacle}");
                folder
                    .round_trip(&sample.model, &format!("other.{alternative}"))
                    .unwrap();
            }
            Err(error) => panic!("{error}"),
        }
    });
    assert!(
        held.get() > family.cases / 8,
        "only {} were written",
        held.get()
    );
}

fn is_tables(model: &Model) -> bool {
    model.label_costs().is_empty() && model.upper_bound().is_infinite()
}

#[test]
fn npz_holds_every_model() {
    for_all(&SMALL, |sample, _| {
        let (model, bytes) = (&sample.model, model_to_npz(&sample.model).unwrap());
        let copy = model_from_npz(&bytes).unwrap();
        assert_eq!(copy.topology(), model.topology());
        assert_eq!(copy.label_sets(), model.label_sets());
        assert_eq!(copy.upper_bound(), model.upper_bound());
        assert_same_energies(model, &copy, 0.0);
    });
}

#[test]
fn lg() {
    check("model.LG", &SMALL, 1e-13, is_tables);
}

#[test]
fn uai() {
    check("model.uai", &SMALL, 1e-13, |_| false);
}

#[test]
fn wcsp() {
    let is_natural = |model: &Model| {
        let kind = model.pairwise().range(model.label_count());
        let ranges = [model.unary().range(), model.weight_range(), kind];
        ranges
            .iter()
            .all(|range| range.min >= 0.0 && range.max < 1e6)
    };
    check(
        "model.wcsp",
        &Family {
            cases: 1500,
            ..SMALL
        },
        0.0,
        |model| {
            model.is_integer()
                && is_natural(model)
                && model.factors().is_empty()
                && model.label_costs().is_empty()
                && model.constant() >= 0.0
        },
    );
}

#[test]
fn qubo() {
    check(
        "model.qubo",
        &Family {
            max_labels: 2,
            ..SMALL
        },
        1e-12,
        |_| false,
    );
}

#[test]
fn dimacs() {
    let family = Family {
        graphs: true,
        max_variables: 7,
        ..Family::SUBMODULAR_GRIDS
    };
    check("model.max", &family, 1e-13, |model| {
        let kind = model.pairwise().range(model.label_count());
        let ranges = [model.unary().range(), model.weight_range(), kind];
        model.label_sets().total() == 2 * model.variable_count()
            && !ranges.iter().any(|range| range.forbids)
            && model.constant().is_finite()
    });
    check(
        "model.max",
        &Family {
            max_labels: 2,
            ..SMALL
        },
        1e-13,
        |_| false,
    );
}

#[test]
fn labellings() {
    let folder = Folder::new();
    for_all(
        &Family {
            cases: 100,
            ..Family::ANY
        },
        |sample, draw| {
            let labels = sample.random_labels(draw);
            for name in ["x.MPE", "x.npy", "x.txt", "x.npy.gz"] {
                write_labels(&sample.model, &labels, folder.path(name)).unwrap();
                assert_eq!(
                    read_labels(&sample.model, folder.path(name)).unwrap(),
                    labels
                );
            }
        },
    );
}
