//! From a model's factors and label costs to terms.

use std::collections::{BTreeMap, HashMap};

use mrf_core::{Costs, Factor, FactorKind, Label, LabelCost, Model, ModelError};

use super::{Kind, Modes, Sparse, Terms};

impl Terms {
    pub(super) fn add_factor(&mut self, model: &Model, factor: &Factor) -> Result<(), ModelError> {
        let sets = model.label_sets();
        let (scope, places) = distinct(factor.scope());
        if scope.len() < 2 {
            self.fold(scope.first().copied(), |label| {
                factor.cost_of(sets, |_| label)
            });
            return Ok(());
        }
        match factor.kind() {
            FactorKind::Dense { table, .. } if scope.len() == places.len() => {
                self.push_table(&scope, table.clone());
            }
            FactorKind::Dense { .. } => {
                self.tabulate(&scope, |labels| {
                    factor.cost_of(sets, |at| labels[places[at]])
                })?;
            }
            FactorKind::Sparse { default, entries } => {
                self.add_sparse(&scope, &places, *default, entries)?;
            }
            FactorKind::RobustPotts {
                unanimous,
                slope,
                cap,
            } => {
                let mut repeats = vec![0.0; scope.len()];
                places.iter().for_each(|&place| repeats[place] += 1.0);
                let modes = Modes::robust_potts(unanimous, slope, *cap, repeats);
                self.push(&scope, Kind::Modes(Box::new(modes)));
            }
        }
        Ok(())
    }

    fn add_sparse(
        &mut self,
        scope: &[usize],
        places: &[usize],
        default: f64,
        entries: &BTreeMap<Vec<Label>, f64>,
    ) -> Result<(), ModelError> {
        let sets = self.sets();
        let possible = entries.iter().filter_map(|(labels, &cost)| {
            let mut positions = vec![None; scope.len()];
            for (&place, &label) in places.iter().zip(labels) {
                let position = sets.position(scope[place], label)? as u32;
                (*positions[place].get_or_insert(position) == position).then_some(())?;
            }
            Some((positions.into_iter().flatten().collect::<Vec<u32>>(), cost))
        });
        let entries: Vec<_> = possible.collect();
        let size = scope
            .iter()
            .fold(1usize, |size, &at| size.saturating_mul(sets.count(at)));
        // The model's list takes 64 bytes an entry and more, so such a table is no larger.
        if size > 16 * (entries.len() + 1) {
            self.push(
                scope,
                Kind::Sparse(Box::new(Sparse::new(scope.len(), default, entries))),
            );
            return Ok(());
        }
        let mut table = vec![default; size];
        for (positions, cost) in entries {
            let places = scope.iter().zip(positions);
            table[places.fold(0, |index, (&at, position)| {
                index * sets.count(at) + position as usize
            })] = cost;
        }
        self.push_table(scope, Costs::from_slice("a table", &table)?);
        Ok(())
    }

    pub(super) fn add_label_cost(&mut self, model: &Model, LabelCost { labels, cost }: &LabelCost) {
        let sets = model.label_sets();
        let can_pay = |&variable: &usize| {
            !model.is_masked(variable)
                && labels
                    .iter()
                    .any(|&label| sets.position(variable, label).is_some())
        };
        let scope: Vec<usize> = (0..model.variable_count()).filter(can_pay).collect();
        if scope.len() > 1 && cost.is_finite() {
            self.push(
                &scope,
                Kind::Modes(Box::new(Modes::label_cost(labels, *cost))),
            );
            return;
        }
        for variable in scope {
            self.fold(Some(variable), |label| {
                if labels.contains(&label) { *cost } else { 0.0 }
            });
        }
    }
}

/// The distinct variables of `scope`, and the place of each of its members among them.
pub(crate) fn distinct(scope: &[usize]) -> (Vec<usize>, Vec<usize>) {
    let (mut variables, mut known) = (Vec::new(), HashMap::new());
    let place = |&variable: &usize| {
        *known.entry(variable).or_insert_with(|| {
            variables.push(variable);
            variables.len() - 1
        })
    };
    let places = scope.iter().map(place).collect();
    (variables, places)
}
