//! What the user writes: subproblems, and the choice of a decomposition.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use mrf_core::Label;
use mrf_core::ndarray::{Array2, ArrayView2};

/// Why a subproblem could not answer. It ends the solve.
pub type SubproblemError = Box<dyn Error + Send + Sync>;

/// A term over some variables, which can be minimised exactly together with any unary costs.
///
/// The bound rests on each answer being a true minimum. Answers are checked against each other and
/// against [`Self::cost`], but no check can show that a minimum is one.
pub trait Subproblem: Send + Sync {
    /// The model's variables that it depends on, each once.
    fn variables(&self) -> Vec<usize>;

    /// Minimises its own cost plus `Σ unary[[i, labels[i]]]`.
    ///
    /// `unary` has a row for each of [`Self::variables`], and a column for each label of the model.
    /// Its entries have either sign, and `+inf` forbids a label.
    fn minimise(&self, unary: ArrayView2<'_, f64>) -> Result<Minimum, SubproblemError>;

    /// Its own cost, with one of `label_count` labels for each of its variables.
    ///
    /// By default this minimises with all other labels forbidden.
    fn cost(&self, labels: &[Label], label_count: usize) -> Result<f64, SubproblemError> {
        let only = |(row, label)| match labels[row] as usize == label {
            true => 0.0,
            false => f64::INFINITY,
        };
        let unary = Array2::from_shape_fn((labels.len(), label_count), only);
        Ok(self.minimise(unary.view())?.value)
    }

    /// If true, its finite costs are integers, as a constraint's are. In a model of integers, a gap
    /// below 1 then proves a labelling optimal.
    fn is_integer(&self) -> bool {
        false
    }
}

/// The answer of a [`Subproblem`].
#[derive(Debug, Clone, PartialEq)]
pub struct Minimum {
    /// Its own cost plus the unary costs; `+inf` if every labelling is forbidden.
    pub value: f64,
    /// A label for each of its variables. They are not read if the value is `+inf`.
    pub labels: Vec<Label>,
}

/// The subproblems that a model's own terms are put in.
///
/// All give the same best bound, that of the local polytope, but not equally soon.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Split {
    /// Each edge, factor and label cost by itself.
    Factors,
    /// Paths of terms: on a grid, its straight lines.
    Chains,
    /// Trees of terms.
    Trees,
}

/// How a problem is taken apart: a [`Split`] of the model, and any subproblems of the user's.
#[derive(Clone)]
#[must_use]
pub struct Decomposition {
    pub(super) split: Split,
    pub(super) own: Vec<(Arc<dyn Subproblem>, Role)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Added,
    Replacing,
}

impl Decomposition {
    /// The model's terms alone.
    pub fn new(split: Split) -> Self {
        Self {
            split,
            own: Vec::new(),
        }
    }

    /// Adds a term that the model lacks.
    ///
    /// A solution's energy and bound are then those of the model plus all added terms.
    pub fn adding(mut self, subproblem: impl Subproblem + 'static) -> Self {
        self.own.push((Arc::new(subproblem), Role::Added));
        self
    }

    /// Hands `subproblem` every edge, factor and label cost that joins two or more of its variables
    /// and no others. Its own cost must be their sum, and no term may go to two subproblems.
    ///
    /// The energy stays the model's. The bound can rise above the local polytope's.
    pub fn replacing(mut self, subproblem: impl Subproblem + 'static) -> Self {
        self.own.push((Arc::new(subproblem), Role::Replacing));
        self
    }
}

impl fmt::Debug for Decomposition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (split, own) = (self.split, self.own.len());
        write!(formatter, "{split:?} and {own} own subproblems")
    }
}
