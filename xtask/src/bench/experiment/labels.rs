//! The parts of an experiment that name its solvers by their labels.

use std::collections::BTreeMap;

use anyhow::ensure;
use glob::Pattern;
use toml::Spanned;

use super::{Contender, Document, is_among};
use crate::bench::results::Comparisons;
use crate::toml_file::TomlFile;

pub(super) fn comparisons(
    file: &TomlFile,
    document: &Document,
    solvers: &[Contender],
) -> anyhow::Result<Comparisons> {
    let labels = Vec::from_iter(solvers.iter().map(|solver| &solver.info.label));
    let no_solver = |span, label: &str| {
        file.error(
            span,
            format!("no solver has the label {label:?}; the labels are {labels:?}"),
        )
    };
    let mut fastest = BTreeMap::<_, Vec<_>>::new();
    for (name, globs) in &document.fastest {
        for glob in globs {
            let is_taken = format!("a solver has the label {name:?} too");
            ensure!(!labels.contains(&name), file.error(glob.span(), is_taken));
            let pattern =
                [Pattern::new(glob.get_ref()).map_err(|error| file.error(glob.span(), error))?];
            let mut members = labels
                .iter()
                .filter(|label| is_among(label, &pattern))
                .peekable();
            ensure!(
                members.peek().is_some(),
                no_solver(glob.span(), glob.get_ref())
            );
            fastest
                .entry(name.clone())
                .or_default()
                .extend(members.copied().cloned());
        }
    }
    let in_ratios = document
        .ratios
        .iter()
        .flatten()
        .map(|label| (label.span(), label.get_ref()));
    let in_quoted = document.quoted.iter().flat_map(|quoted| {
        quoted
            .get_ref()
            .solvers()
            .map(|label| (quoted.span(), label))
    });
    for (span, label) in in_ratios.chain(in_quoted) {
        ensure!(
            labels.contains(&label) || fastest.contains_key(label),
            no_solver(span, label)
        );
    }
    Ok(Comparisons {
        ratios: Vec::from_iter(
            document
                .ratios
                .iter()
                .map(|pair| pair.clone().map(Spanned::into_inner)),
        ),
        fastest,
        quoted: document.quoted.clone().map(Spanned::into_inner),
    })
}
