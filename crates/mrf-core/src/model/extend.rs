//! Deriving one model from another. What does not change is shared, not copied.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Model;
use super::grid_builder::offset_weights_name;
use crate::costs::Placement;
use crate::error::{check_cost, check_shape};
use crate::{CostArray, Factor, LabelCost, ModelError, Workers};

impl Model {
    /// Adds terms over any number of variables.
    pub fn with_factors(
        mut self,
        factors: impl IntoIterator<Item = Factor>,
    ) -> Result<Self, ModelError> {
        for factor in factors {
            let number = self.factors.len();
            factor.check_fits(number, &self.label_sets)?;
            if let Some(&masked) = factor
                .scope()
                .iter()
                .find(|&&variable| self.is_masked(variable))
            {
                return Err(ModelError::Inconsistent(format!(
                    "factor {number} refers to {}, which is masked",
                    self.describe_variable(masked)
                )));
            }
            self.factor_range = self.factor_range.union(factor.range());
            Arc::make_mut(&mut self.factors).push(factor);
        }
        self.check_bounded_below()?;
        Ok(self)
    }

    /// Adds `costs[l]` for using label `l` at all.
    pub fn with_label_costs(self, costs: &[f64]) -> Result<Self, ModelError> {
        check_shape(
            "the list of label costs",
            &[costs.len()],
            &[self.label_count()],
        )?;
        self.with_subset_costs(costs.iter().zip(0..).map(|(&cost, label)| LabelCost {
            labels: vec![label],
            cost,
        }))
    }

    /// Adds costs for using any label of a subset.
    pub fn with_subset_costs(
        mut self,
        terms: impl IntoIterator<Item = LabelCost>,
    ) -> Result<Self, ModelError> {
        for term in terms {
            let place = format_args!("the cost of using the labels {:?}", term.labels);
            if !(0.0..=f64::INFINITY).contains(&term.cost) {
                return Err(ModelError::bad_value(
                    place,
                    term.cost,
                    "it must not be negative",
                ));
            }
            term.labels
                .iter()
                .try_for_each(|&label| self.label_sets.check_label(place, label))?;
            if term.cost > 0.0 {
                Arc::make_mut(&mut self.label_costs).push(term);
            }
        }
        Ok(self)
    }

    /// Adds `constant` to every energy.
    pub fn with_constant(mut self, constant: f64) -> Result<Self, ModelError> {
        self.constant += check_cost("the constant", constant)?;
        self.check_bounded_below()?;
        Ok(self)
    }

    /// Forbids every labelling whose terms add up to `upper_bound` or more, as WCSP files do.
    pub fn with_upper_bound(mut self, upper_bound: f64) -> Result<Self, ModelError> {
        self.upper_bound = check_cost("the upper bound", upper_bound)?;
        Ok(self)
    }

    /// Replaces all unary costs, given as they were to the builder.
    pub fn with_unary<'a>(mut self, unary: impl Into<CostArray<'a>>) -> Result<Self, ModelError> {
        let unary = unary.into();
        let expected = if self.label_sets.is_uniform() && unary.shape().len() > 1 {
            [self.shape(), vec![self.label_count()]].concat()
        } else {
            vec![self.unary.len()]
        };
        check_shape("unary", unary.shape(), &expected)?;
        let placement = self.as_grid().map_or(Placement::AsGiven, Placement::Cells);
        self.unary = unary.collect("unary", placement, &[self.label_count()], Workers::ALL)?;
        self.check_bounded_below()?;
        Ok(self)
    }

    /// Replaces the weights of one direction, given as they were to the builder.
    pub fn with_weights<'a>(
        mut self,
        direction: usize,
        weights: impl Into<CostArray<'a>>,
    ) -> Result<Self, ModelError> {
        let weights = weights.into();
        let Some(old) = self.weights.get(direction) else {
            return Err(ModelError::Inconsistent(format!(
                "there is no direction {direction}: the model has {}",
                self.weights.len()
            )));
        };
        if self.weights_hold_tables {
            return Err(ModelError::Inconsistent(
                "the tables of this model's edges were folded into its weights: build it anew"
                    .into(),
            ));
        }
        let (name, shape, placement) = match self.as_grid() {
            Some(grid) => (
                offset_weights_name(grid, direction),
                grid.pair_shape(direction),
                Placement::Pairs(grid, direction),
            ),
            None => ("weights".into(), vec![old.len()], Placement::AsGiven),
        };
        check_shape(&name, weights.shape(), &shape)?;
        self.weights[direction] = weights.collect(&name, placement, &[], Workers::ALL)?;
        self.check_bounded_below()?;
        Ok(self)
    }

    /// Replaces the unary costs of one variable. A masked cell keeps its zeros.
    ///
    /// The first call copies the unary costs if a clone shares them; later calls take constant time.
    /// On an error the model is unchanged.
    pub fn set_unary(&mut self, variable: usize, costs: &[f64]) -> Result<(), ModelError> {
        self.set_unary_run(variable..=variable, costs)
    }

    /// [`Self::set_unary`] for consecutive variables, which is faster than one by one.
    pub fn set_unary_run(
        &mut self,
        variables: RangeInclusive<usize>,
        costs: &[f64],
    ) -> Result<(), ModelError> {
        let (sets, (first, last)) = (&self.label_sets, variables.clone().into_inner());
        sets.check_variable("the edit", first.max(last))?;
        let start = sets.span(first).start;
        let len = sets.span(last).end.saturating_sub(start);
        check_shape("the edit's list of costs", &[costs.len()], &[len])?;
        let lowest = f64::MIN / 8.0 / self.variable_count() as f64;
        if let Some(place) = costs
            .iter()
            .position(|cost| !(lowest..=f64::INFINITY).contains(cost))
        {
            let is_before = |&variable: &usize| sets.span(variable).end <= start + place;
            let (variable, cost) = (
                first + variables.take_while(is_before).count(),
                costs[place],
            );
            let place = format!("a unary cost of {}", self.describe_variable(variable));
            check_cost(&place, cost)?;
            return Err(ModelError::bad_value(
                place,
                format!("{cost:e}"),
                "energies must not overflow",
            ));
        }
        let mut costs = Cow::from(costs);
        for variable in variables.filter(|&variable| self.is_masked(variable)) {
            let span = sets.span(variable);
            costs.to_mut()[span.start - start..span.end - start].fill(0.0);
        }
        self.unary.overwrite(start, &costs)
    }
}
