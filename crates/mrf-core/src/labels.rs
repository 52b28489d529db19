//! Which labels each variable may take.

use std::ops::Range;
use std::sync::Arc;

use crate::{MAX_LABELS, ModelError};

/// The number of a label, counted from 0.
pub type Label = u32;

/// The candidate labels of every variable, in increasing order.
///
/// A candidate's *position* is its place in that order, and equals the label unless the
/// candidates were listed. Unary costs, tables per edge and dense factors go by position.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LabelSets {
    variable_count: usize,
    /// Above every candidate.
    label_count: usize,
    /// Where each variable's candidates begin, and the last one's end. `None` if all have every label.
    starts: Option<Arc<[usize]>>,
    /// The candidates themselves. `None` if each variable has the labels below its count.
    lists: Option<Arc<[Label]>>,
}

impl LabelSets {
    pub(crate) fn uniform(variable_count: usize, label_count: usize) -> Result<Self, ModelError> {
        if label_count == 0 {
            return Err(ModelError::Inconsistent(
                "a variable needs at least one label".into(),
            ));
        }
        if label_count > MAX_LABELS {
            return Err(ModelError::TooLarge {
                what: format!("a label count of {label_count}"),
                limit: MAX_LABELS,
            });
        }
        Ok(Self {
            variable_count,
            label_count,
            starts: None,
            lists: None,
        })
    }

    /// Variable `v` has the labels below `counts[v]`.
    pub fn from_counts(counts: &[usize]) -> Result<Self, ModelError> {
        if let Some(variable) = counts.iter().position(|&count| count == 0) {
            return Err(ModelError::Inconsistent(format!(
                "variable {variable} has no labels"
            )));
        }
        let mut sets = Self::uniform(counts.len(), counts.iter().copied().max().unwrap_or(1))?;
        if counts.iter().any(|&count| count != sets.label_count) {
            let ends = counts.iter().scan(0, |end, count| {
                *end += count;
                Some(*end)
            });
            sets.starts = Some(std::iter::once(0).chain(ends).collect());
        }
        Ok(sets)
    }

    /// Variable `v` may take only `lists[v]`, an increasing list of labels below `label_count`.
    ///
    /// The other labels are forbidden, and take no memory.
    pub fn from_lists(
        label_count: usize,
        lists: &[impl AsRef<[Label]>],
    ) -> Result<Self, ModelError> {
        let mut sets = Self::uniform(lists.len(), label_count)?;
        let (mut starts, mut labels) = (vec![0], Vec::new());
        for (variable, list) in lists.iter().map(AsRef::as_ref).enumerate() {
            let Some(&last) = list.last().filter(|_| list.is_sorted_by(|a, b| a < b)) else {
                return Err(ModelError::Inconsistent(format!(
                    "the labels of variable {variable} are {list:?}, but must be increasing and at least one"
                )));
            };
            sets.check_label(format_args!("the list of variable {variable}"), last)?;
            labels.extend_from_slice(list);
            starts.push(labels.len());
        }
        if labels.len() != lists.len() * label_count {
            (sets.starts, sets.lists) = (Some(starts.into()), Some(labels.into()));
        }
        Ok(sets)
    }

    /// The sets of some variables, renumbered in the order given.
    pub(crate) fn select(&self, variables: &[usize]) -> Result<Self, ModelError> {
        if self.is_uniform() {
            return Self::uniform(variables.len(), self.label_count);
        }
        let lists: Vec<Vec<Label>> = variables
            .iter()
            .map(|&v| self.labels(v).collect())
            .collect();
        Self::from_lists(self.label_count, &lists)
    }

    pub(crate) fn check_label(
        &self,
        place: impl std::fmt::Display,
        label: Label,
    ) -> Result<(), ModelError> {
        if (label as usize) < self.label_count {
            return Ok(());
        }
        Err(ModelError::NoSuchLabel {
            place: place.to_string(),
            label,
            count: self.label_count,
        })
    }

    pub(crate) fn check_variable(
        &self,
        place: impl std::fmt::Display,
        variable: usize,
    ) -> Result<(), ModelError> {
        if variable < self.variable_count {
            return Ok(());
        }
        Err(ModelError::NoSuchVariable {
            place: place.to_string(),
            variable,
            count: self.variable_count,
        })
    }

    /// The number of variables.
    pub fn variable_count(&self) -> usize {
        self.variable_count
    }

    /// The number of labels that the variables draw on.
    pub fn label_count(&self) -> usize {
        self.label_count
    }

    /// Whether every variable has every label.
    pub fn is_uniform(&self) -> bool {
        self.starts.is_none()
    }

    /// Whether the candidates were listed, so that positions differ from labels.
    pub fn is_listed(&self) -> bool {
        self.lists.is_some()
    }

    /// The number of candidates of all variables together.
    pub fn total(&self) -> usize {
        match &self.starts {
            None => self.variable_count.saturating_mul(self.label_count),
            Some(starts) => starts[self.variable_count],
        }
    }

    /// Where the candidates of `variable` lie among those of all variables.
    #[inline]
    pub fn span(&self, variable: usize) -> Range<usize> {
        match &self.starts {
            None => variable * self.label_count..(variable + 1) * self.label_count,
            Some(starts) => starts[variable]..starts[variable + 1],
        }
    }

    /// The number of candidates of `variable`.
    #[inline]
    pub fn count(&self, variable: usize) -> usize {
        self.span(variable).len()
    }

    /// The candidate of `variable` at `position`.
    #[inline]
    pub fn label(&self, variable: usize, position: usize) -> Label {
        match &self.lists {
            None => position as Label,
            Some(lists) => lists[self.span(variable)][position],
        }
    }

    /// The candidates of `variable`.
    pub fn labels(&self, variable: usize) -> impl ExactSizeIterator<Item = Label> {
        (0..self.count(variable)).map(move |position| self.label(variable, position))
    }

    /// The position of `label`, if it is a candidate of `variable`.
    #[inline]
    pub fn position(&self, variable: usize, label: Label) -> Option<usize> {
        match &self.lists {
            None => Some(label as usize).filter(|&position| position < self.count(variable)),
            Some(lists) => lists[self.span(variable)].binary_search(&label).ok(),
        }
    }
}
