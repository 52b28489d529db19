//! Terms over any number of variables, and costs for using a label at all.

use std::collections::BTreeMap;

use crate::costs::Placement;
use crate::error::{check_cost, check_shape};
use crate::{CostArray, CostRange, Costs, Label, LabelSets, ModelError, Workers};

/// A term over the variables of its scope.
#[derive(Debug, Clone)]
pub struct Factor {
    scope: Vec<usize>,
    kind: FactorKind,
}

/// How a [`Factor`] gives its cost.
#[derive(Debug, Clone)]
pub enum FactorKind {
    /// A full table.
    Dense {
        /// The number of candidate labels of each variable of the scope.
        shape: Vec<usize>,
        /// The costs, with the last variable varying fastest.
        table: Costs,
    },
    /// One cost for most labellings of the scope.
    Sparse {
        /// The cost of a labelling that is not listed.
        default: f64,
        /// The other labellings, with their costs.
        entries: BTreeMap<Vec<Label>, f64>,
    },
    /// The least of `cap` and, over the labels `k`,
    /// `unanimous[k] + slope[k] · (variables of the scope not labelled k)`.
    RobustPotts {
        /// For each label, the cost if all variables take it.
        unanimous: Vec<f64>,
        /// For each label, the cost of each variable that takes another.
        slope: Vec<f64>,
        /// The highest cost.
        cap: f64,
    },
}

impl Factor {
    /// A table with one axis for each variable of `scope`.
    pub fn dense<'a>(scope: &[usize], table: impl Into<CostArray<'a>>) -> Result<Self, ModelError> {
        let array = table.into();
        let table = array.collect("the factor's table", Placement::AsGiven, &[], Workers::ALL)?;
        let kind = FactorKind::Dense {
            shape: array.shape().to_vec(),
            table,
        };
        Ok(Self {
            scope: scope.to_vec(),
            kind,
        })
    }

    /// `default` for every labelling of `scope` but those in `entries`.
    pub fn sparse(
        scope: &[usize],
        default: f64,
        entries: impl IntoIterator<Item = (Vec<Label>, f64)>,
    ) -> Result<Self, ModelError> {
        check_cost("the factor's default", default)?;
        let mut listed = BTreeMap::new();
        for (labels, cost) in entries {
            let place = format_args!("the factor's entry {labels:?}");
            check_cost(place, cost)?;
            check_shape(place, &[labels.len()], &[scope.len()])?;
            if listed.get(&labels).is_some_and(|&earlier| earlier != cost) {
                return Err(ModelError::Inconsistent(format!(
                    "{place} is given two costs"
                )));
            }
            listed.insert(labels, cost);
        }
        Ok(Self {
            scope: scope.to_vec(),
            kind: FactorKind::Sparse {
                default,
                entries: listed,
            },
        })
    }

    /// The robust Pⁿ Potts term of Kohli, Ladický and Torr: `unanimous[k]` if all of `scope` take
    /// label `k`, rising linearly to `cap` when `truncation` of them take another.
    ///
    /// A truncation of 1 gives the plain Pⁿ Potts term.
    pub fn robust_potts(
        scope: &[usize],
        unanimous: &[f64],
        cap: f64,
        truncation: f64,
    ) -> Result<Self, ModelError> {
        if !cap.is_finite() {
            return Err(ModelError::bad_value(
                "the factor's cap",
                cap,
                "it must be finite",
            ));
        }
        if !(1.0..f64::INFINITY).contains(&truncation) {
            let rule = "it must be finite and at least 1";
            return Err(ModelError::bad_value(
                "the factor's truncation",
                truncation,
                rule,
            ));
        }
        if let Some(label) = unanimous
            .iter()
            .position(|cost| !(0.0..f64::INFINITY).contains(&(cap - cost)))
        {
            return Err(ModelError::bad_value(
                format_args!("the factor's cost for label {label}"),
                unanimous[label],
                "it must be finite and at most the cap",
            ));
        }
        let slope = unanimous
            .iter()
            .map(|cost| (cap - cost) / truncation)
            .collect();
        let kind = FactorKind::RobustPotts {
            unanimous: unanimous.to_vec(),
            slope,
            cap,
        };
        Ok(Self {
            scope: scope.to_vec(),
            kind,
        })
    }

    /// The same term from the parts of [`FactorKind::RobustPotts`].
    pub fn robust_potts_with_slopes(
        scope: &[usize],
        unanimous: &[f64],
        slopes: &[f64],
        cap: f64,
    ) -> Result<Self, ModelError> {
        let mut factor = Self::robust_potts(scope, unanimous, cap, 1.0)?;
        check_shape("the factor's slopes", &[slopes.len()], &[unanimous.len()])?;
        if let Some(slope) = slopes
            .iter()
            .find(|&slope| !(0.0..f64::INFINITY).contains(slope))
        {
            let rule = "it must be finite and not negative";
            return Err(ModelError::bad_value("a slope of the factor", slope, rule));
        }
        if let FactorKind::RobustPotts { slope, .. } = &mut factor.kind {
            slope.copy_from_slice(slopes);
        }
        Ok(factor)
    }

    pub(crate) fn from_parts(scope: Vec<usize>, kind: FactorKind) -> Self {
        Self { scope, kind }
    }

    /// The variables that the cost depends on.
    pub fn scope(&self) -> &[usize] {
        &self.scope
    }

    /// How the cost is given.
    pub fn kind(&self) -> &FactorKind {
        &self.kind
    }

    /// The cost under a labelling of the whole model.
    pub fn cost(&self, sets: &LabelSets, labels: &[Label]) -> f64 {
        self.cost_of(sets, |place| labels[self.scope[place]])
    }

    /// The cost where `label_at` gives the label at each place of the scope.
    #[inline]
    pub fn cost_of(&self, sets: &LabelSets, label_at: impl Fn(usize) -> Label) -> f64 {
        let own_labels = || (0..self.scope.len()).map(&label_at);
        match &self.kind {
            FactorKind::Dense { shape, table } => {
                let index = self.scope.iter().zip(shape).zip(own_labels()).try_fold(
                    0,
                    |index, ((&variable, len), label)| {
                        Some(index * len + sets.position(variable, label)?)
                    },
                );
                index.map_or(f64::INFINITY, |index| table.get(index))
            }
            FactorKind::Sparse { default, entries } => *entries
                .get(&own_labels().collect::<Vec<_>>())
                .unwrap_or(default),
            FactorKind::RobustPotts {
                unanimous,
                slope,
                cap,
            } => {
                let mut dissenters = vec![self.scope.len(); unanimous.len()];
                own_labels().for_each(|label| dissenters[label as usize] -= 1);
                (0..unanimous.len())
                    .map(|label| unanimous[label] + slope[label] * dissenters[label] as f64)
                    .fold(*cap, f64::min)
            }
        }
    }

    /// What is known of the costs.
    pub fn range(&self) -> CostRange {
        match &self.kind {
            FactorKind::Dense { table, .. } => table.range(),
            FactorKind::Sparse { default, entries } => {
                CostRange::of(entries.values().chain([default]).copied())
            }
            FactorKind::RobustPotts {
                unanimous,
                slope,
                cap,
            } => {
                let range = CostRange::of(unanimous.iter().chain([cap]).copied());
                let integer = range.integer && slope.iter().all(|slope| slope.fract() == 0.0);
                CostRange { integer, ..range }
            }
        }
    }

    pub(crate) fn check_fits(&self, number: usize, sets: &LabelSets) -> Result<(), ModelError> {
        let place = format_args!("factor {number}");
        self.scope
            .iter()
            .try_for_each(|&variable| sets.check_variable(place, variable))?;
        match &self.kind {
            FactorKind::Dense { shape, .. } => {
                let counts: Vec<usize> = self.scope.iter().map(|&v| sets.count(v)).collect();
                check_shape(place, shape, &counts)
            }
            FactorKind::Sparse { entries, .. } => entries
                .keys()
                .flatten()
                .try_for_each(|&label| sets.check_label(place, label)),
            FactorKind::RobustPotts { unanimous, .. } => {
                check_shape(place, &[unanimous.len()], &[sets.label_count()])
            }
        }
    }
}

/// A cost that is paid once if any variable takes any of some labels.
#[derive(Debug, Clone, PartialEq)]
pub struct LabelCost {
    /// The labels, of which one is enough.
    pub labels: Vec<Label>,
    /// Not negative.
    pub cost: f64,
}
