//! Files in a temporary folder, and comparing models.

use std::path::PathBuf;

use mrf_io::mrf_core::{Label, Model};
use mrf_io::{Error, ReadOptions, read_model, write_model};
use tempfile::TempDir;

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub(crate) fn read(&self, name: &str, content: impl AsRef<[u8]>) -> Result<Model, Error> {
        Ok(read_model(self.put(name, content), &ReadOptions::default())?.model)
    }

    pub(crate) fn round_trip(&self, model: &Model, name: &str) -> Result<Model, Error> {
        write_model(model, self.path(name), None)?;
        Ok(read_model(self.path(name), &ReadOptions::default())
            .unwrap()
            .model)
    }
}

/// Every labelling of candidates, the last variable fastest.
pub(crate) fn labellings(model: &Model) -> Vec<Vec<Label>> {
    let sets = model.label_sets();
    (0..sets.variable_count()).fold(vec![Vec::new()], |starts, variable| {
        let longer = |start: &Vec<Label>, label| [&start[..], &[label]].concat();
        (starts.iter())
            .flat_map(|start| sets.labels(variable).map(move |label| longer(start, label)))
            .collect()
    })
}

/// The model in a file of this name and content.
pub(crate) fn read(name: &str, content: impl AsRef<[u8]>) -> Model {
    Folder::new().read(name, content).unwrap()
}

/// The energies of [`labellings`].
pub(crate) fn energies(model: &Model) -> Vec<f64> {
    Vec::from_iter(labellings(model).iter().map(|x| model.energy(x).unwrap()))
}

#[track_caller]
pub(crate) fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, Error>, cause: &str) {
    let message = outcome.expect_err(cause).to_string();
    assert!(message.contains(cause), "{message}");
    assert!(!message.contains('\n'), "{message}");
}

/// `tolerance` is relative to the largest finite energy.
pub(crate) fn assert_same_energies(original: &Model, copy: &Model, tolerance: f64) {
    // The copy has every label that the original has, and may have more, forbidden ones.
    let labellings = labellings(copy);
    let energies =
        |model: &Model| Vec::from_iter(labellings.iter().map(|x| model.energy(x).unwrap()));
    assert!(copy.label_sets().total() >= original.label_sets().total());
    let (expected, found) = (energies(original), energies(copy));
    let finite = expected.iter().filter(|energy| energy.is_finite());
    let slack = tolerance * finite.fold(1.0, |largest, energy| energy.abs().max(largest));
    for ((expected, found), labels) in expected.iter().zip(found).zip(&labellings) {
        assert!(
            *expected == found || (expected - found).abs() <= slack,
            "{labels:?} costs {found}, not {expected}"
        );
    }
}
