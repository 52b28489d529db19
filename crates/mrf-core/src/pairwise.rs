//! The kinds of pairwise term. An edge costs its weight times the kind's value.

use std::sync::Arc;

use ndarray::{ArcArray2, ArrayRef2};

use crate::error::check_cost;
use crate::{CostRange, CostValue, Costs, Label, ModelError};

/// The cost of labels `a` and `b` at the first and second end of an edge, before its weight.
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "each formula describes its fields")]
pub enum Pairwise {
    /// `penalty` if `a ≠ b`, else 0.
    Potts { penalty: f64 },
    /// `min(slope · |a - b|, cap)`.
    TruncatedLinear { slope: f64, cap: f64 },
    /// `min(slope · (a - b)², cap)`.
    TruncatedQuadratic { slope: f64, cap: f64 },
    /// `table[[a, b]]`, shared by all edges. A model replaces it by a kind above if it equals one.
    Table(ArcArray2<f64>),
    /// A table for each edge. The builders' `tables` methods make this kind.
    PerEdge(EdgeTables),
}

/// A table for each edge, row by row. Rows and columns are positions of [`LabelSets`](crate::LabelSets).
#[derive(Debug, Clone)]
pub struct EdgeTables {
    /// The tables of each direction.
    pub(crate) costs: Vec<Costs>,
    /// Where each table begins, if their sizes differ; there is then one direction.
    pub(crate) starts: Option<Arc<[usize]>>,
}

impl EdgeTables {
    /// The tables of the edges in `direction`, one after another.
    pub fn costs(&self, direction: usize) -> &Costs {
        &self.costs[direction]
    }
}

/// `weight · cost`, where zero times `+inf` is zero: a weight of 0 removes an edge.
#[inline(always)]
pub fn weighted(weight: f64, cost: f64) -> f64 {
    if weight == 0.0 || cost == 0.0 {
        0.0
    } else {
        weight * cost
    }
}

impl Pairwise {
    /// 1 if the labels differ, else 0.
    pub fn potts() -> Self {
        Self::Potts { penalty: 1.0 }
    }

    /// `min(|a - b|, cap)`. A cap of `+inf` gives the plain distance.
    pub fn truncated_linear(cap: f64) -> Self {
        Self::TruncatedLinear { slope: 1.0, cap }
    }

    /// `min((a - b)², cap)`.
    pub fn truncated_quadratic(cap: f64) -> Self {
        Self::TruncatedQuadratic { slope: 1.0, cap }
    }

    /// `table[[a, b]]`, shared by all edges.
    pub fn table<T: CostValue + Into<f64>>(table: &ArrayRef2<T>) -> Self {
        Self::Table(table.mapv(Into::into).into_shared())
    }

    /// The cost of labels `a` and `b`, or `None` if it depends on the edge.
    #[inline]
    pub fn shared_cost(&self, a: Label, b: Label) -> Option<f64> {
        let distance = || f64::from(a.abs_diff(b));
        Some(match self {
            Self::Potts { penalty } => {
                if a == b {
                    0.0
                } else {
                    *penalty
                }
            }
            Self::TruncatedLinear { slope, cap } => (slope * distance()).min(*cap),
            Self::TruncatedQuadratic { slope, cap } => {
                (slope * (distance() * distance())).min(*cap)
            }
            Self::Table(table) => table[[a as usize, b as usize]],
            Self::PerEdge(_) => return None,
        })
    }

    /// If true, equal labels cost nothing.
    pub fn is_zero_on_diagonal(&self) -> bool {
        match self {
            Self::Table(table) => table.diag().iter().all(|&cost| cost == 0.0),
            Self::PerEdge(_) => false,
            _ => true,
        }
    }

    /// What is known of the costs among `label_count` labels.
    pub fn range(&self, label_count: usize) -> CostRange {
        match self {
            Self::Table(table) => CostRange::of(table.iter().copied()),
            Self::PerEdge(tables) => tables
                .costs
                .iter()
                .map(Costs::range)
                .fold(CostRange::EMPTY, CostRange::union),
            // These rise with the distance, by multiples of the first step until the cap.
            _ => CostRange::of(
                [0, 1, label_count - 1]
                    .map(|distance| distance.min(label_count - 1) as Label)
                    .into_iter()
                    .filter_map(|distance| self.shared_cost(0, distance)),
            ),
        }
    }

    /// Checks a kind that the user gave, and replaces a table by the structured kind that it equals.
    pub(crate) fn validated(self, label_count: usize) -> Result<Self, ModelError> {
        match &self {
            Self::Potts { penalty } => _ = check_cost("the Potts penalty", *penalty)?,
            Self::TruncatedLinear { slope, cap } | Self::TruncatedQuadratic { slope, cap } => {
                if !(0.0..f64::INFINITY).contains(slope) {
                    let rule = "it must be finite and not negative";
                    return Err(ModelError::bad_value("the pairwise slope", slope, rule));
                }
                if !(0.0..=f64::INFINITY).contains(cap) {
                    return Err(ModelError::bad_value(
                        "the pairwise cap",
                        cap,
                        "it must not be negative",
                    ));
                }
            }
            Self::Table(table) => {
                crate::error::check_shape("the pairwise table", table.shape(), &[label_count; 2])?;
                for ((a, b), &cost) in table.indexed_iter() {
                    check_cost(format_args!("the pairwise table at [{a}, {b}]"), cost)?;
                }
                return Ok(structured_equal(table).unwrap_or(self));
            }
            Self::PerEdge(_) => {
                return Err(ModelError::Inconsistent(
                    "tables per edge belong to their model: pass them to a builder as arrays"
                        .into(),
                ));
            }
        }
        Ok(self)
    }
}

fn structured_equal(table: &ArcArray2<f64>) -> Option<Pairwise> {
    let last = table.ncols() - 1;
    let (slope, cap) = (table[[0, last.min(1)]], table[[0, last]]);
    let rises = slope > 0.0 && slope < cap;
    [
        Some(Pairwise::Potts { penalty: slope }),
        rises.then_some(Pairwise::TruncatedLinear { slope, cap }),
        rises.then_some(Pairwise::TruncatedQuadratic { slope, cap }),
    ]
    .into_iter()
    .flatten()
    .find(|kind| {
        table
            .indexed_iter()
            .all(|((a, b), &cost)| kind.shared_cost(a as Label, b as Label) == Some(cost))
    })
}
