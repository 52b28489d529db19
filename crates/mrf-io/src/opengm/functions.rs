//! OpenGM's function types, and their terms in a model.

use std::collections::{BTreeMap, HashMap};

use mrf_core::{Factor, Label};

use super::datasets::take;
use crate::assembly::{Assembly, is_safe_offset};
use crate::error::{Result, refuse};
use crate::limits::{Allowance, table_size};

pub(super) struct Function<'a> {
    shape: &'a [usize],
    kind: Kind<'a>,
    /// Where its full table begins in the pool, once it has one.
    start: Option<usize>,
}

/// Tables and keys have the first variable fastest.
#[derive(Clone, Copy)]
enum Kind<'a> {
    Explicit(&'a [f64]),
    Sparse {
        default: f64,
        keys: &'a [usize],
        costs: &'a [f64],
    },
    /// `weight · min(|a - b|^power, cap)`.
    Distance {
        power: i32,
        cap: f64,
        weight: f64,
    },
    Potts {
        equal: f64,
        unequal: f64,
    },
}

/// The tables that distances share, by their shape, power and the bits of their cap.
pub(super) type Tables = HashMap<([usize; 2], i32, u64), usize>;

impl<'a> Function<'a> {
    /// Takes the next function of the type `id` from that type's datasets.
    pub(super) fn parse(
        id: usize,
        indices: &mut &'a [usize],
        values: &mut &'a [f64],
    ) -> Result<Self> {
        let arity = match id {
            16000 | 16001 | 16007 => take(indices, 1)?[0],
            16002..=16006 => 2,
            _ => refuse!("this type of function is not supported; 16000 to 16007 are"),
        };
        let shape = take(indices, arity)?;
        let mut value = || take(values, 1).map(|value| value[0]);
        let power = if id < 16004 { 1 } else { 2 };
        let kind = match id {
            16000 => Kind::Explicit(take(values, table_size(shape.iter().copied()))?),
            16001 => {
                let (default, count) = (value()?, take(indices, 1)?[0]);
                let (keys, costs) = (take(indices, count)?, take(values, count)?);
                let size = table_size(shape.iter().copied());
                if let Some(key) = keys.iter().find(|&&key| key >= size) {
                    refuse!("the key {key} lies outside a table of shape {shape:?}");
                }
                Kind::Sparse {
                    default,
                    keys,
                    costs,
                }
            }
            16002 | 16004 => Kind::Distance {
                power,
                cap: f64::INFINITY,
                weight: value()?,
            },
            16003 | 16005 => Kind::Distance {
                power,
                cap: value()?,
                weight: value()?,
            },
            _ => Kind::Potts {
                equal: value()?,
                unequal: value()?,
            },
        };
        Ok(Self {
            shape,
            kind,
            start: None,
        })
    }

    pub(super) fn add(
        &mut self,
        scope: &[usize],
        tables: &mut Tables,
        assembly: &mut Assembly,
        allowance: &mut Allowance,
    ) -> Result<()> {
        if assembly.shape(scope).ne(self.shape.iter().copied()) {
            let counts = Vec::from_iter(assembly.shape(scope));
            refuse!(
                "its function has shape {:?}, but its variables have {counts:?} labels",
                self.shape
            );
        }
        let (power, cap, weight) = match (self.kind, scope.len()) {
            (Kind::Distance { power, cap, weight }, _) => (power, cap, weight),
            (Kind::Potts { equal, unequal }, 2) if is_safe_offset(equal, unequal) => {
                assembly.constants.push(equal);
                (1, 1.0, unequal - equal)
            }
            (Kind::Sparse { .. } | Kind::Potts { .. }, 3..) => {
                let factor = self.short_factor(scope, assembly.label_count(), allowance)?;
                assembly.factors.push(factor);
                return Ok(());
            }
            _ => {
                let start = match self.start {
                    Some(start) => start,
                    None => self.tabulate(assembly, allowance)?,
                };
                self.start = Some(start);
                return assembly.add(scope, start, allowance);
            }
        };
        let key = ([self.shape[0], self.shape[1]], power, cap.to_bits());
        let start = match tables.get(&key) {
            Some(&start) => start,
            None => {
                let kind = Kind::Distance {
                    power,
                    cap,
                    weight: 1.0,
                };
                let start = Self { kind, ..*self }.tabulate(assembly, allowance)?;
                *tables.entry(key).or_insert(start)
            }
        };
        allowance.spend(
            if scope[0] == scope[1] {
                self.shape[0]
            } else {
                1
            },
            "the edges",
        )?;
        assembly.add_pair([scope[0], scope[1]], start, weight);
        Ok(())
    }

    /// The labels that `key` stands for.
    fn labels(&self, mut key: usize) -> impl Iterator<Item = usize> {
        self.shape.iter().map(move |len| {
            let label = key % len;
            key /= len;
            label
        })
    }

    /// Adds the full table to the pool, with the last variable fastest, and returns its start.
    fn tabulate(&self, assembly: &mut Assembly, allowance: &mut Allowance) -> Result<usize> {
        let default = match self.kind {
            Kind::Sparse { default, .. }
            | Kind::Potts {
                unequal: default, ..
            } => default,
            _ => 0.0,
        };
        let size = table_size(self.shape.iter().copied());
        let (start, table) = assembly.new_table(size, default, allowance)?;
        let index = |labels: &mut dyn Iterator<Item = usize>| {
            labels
                .zip(self.shape)
                .fold(0, |index, (label, len)| index * len + label)
        };
        match self.kind {
            Kind::Explicit(costs) if self.shape.len() < 2 => table.copy_from_slice(costs),
            Kind::Explicit(costs) => {
                (costs.iter().enumerate())
                    .for_each(|(key, &cost)| table[index(&mut self.labels(key))] = cost);
            }
            Kind::Sparse { keys, costs, .. } => {
                (keys.iter().zip(costs))
                    .for_each(|(&key, &cost)| table[index(&mut self.labels(key))] = cost);
            }
            Kind::Potts { equal, .. } => {
                (0..self.common_labels())
                    .for_each(|label| table[index(&mut std::iter::repeat(label))] = equal);
            }
            Kind::Distance { power, cap, weight } => {
                for (at, cost) in table.iter_mut().enumerate() {
                    let distance =
                        ((at / self.shape[1]).abs_diff(at % self.shape[1]) as f64).powi(power);
                    // Not `min`, which would hide a cap that is NaN.
                    *cost = weight * if distance < cap { distance } else { cap };
                }
            }
        }
        Ok(start)
    }

    /// The number of labels that all variables have.
    fn common_labels(&self) -> usize {
        self.shape.iter().copied().min().unwrap_or(1)
    }

    /// A sparse or Potts function of higher order, without its full table.
    fn short_factor(
        &self,
        scope: &[usize],
        label_count: usize,
        allowance: &mut Allowance,
    ) -> Result<Factor> {
        let mut spend = |entries: usize| {
            allowance.spend(entries.saturating_mul(scope.len() + 8), "the factors")
        };
        let (default, entries): (_, BTreeMap<Vec<Label>, f64>) = match self.kind {
            Kind::Potts { equal, unequal } if (0.0..f64::INFINITY).contains(&(unequal - equal)) => {
                allowance.spend(2 * label_count, "the factors")?;
                return Ok(Factor::robust_potts(
                    scope,
                    &vec![equal; label_count],
                    unequal,
                    1.0,
                )?);
            }
            Kind::Potts { equal, unequal } => {
                spend(self.common_labels())?;
                let labels = 0..self.common_labels() as Label;
                (
                    unequal,
                    labels
                        .map(|label| (vec![label; scope.len()], equal))
                        .collect(),
                )
            }
            Kind::Sparse {
                default,
                keys,
                costs,
            } => {
                spend(keys.len())?;
                let labels = keys
                    .iter()
                    .map(|&key| self.labels(key).map(|label| label as Label).collect());
                (default, labels.zip(costs.iter().copied()).collect())
            }
            _ => unreachable!("only these kinds have a short form"),
        };
        Ok(Factor::sparse(scope, default, entries)?)
    }
}
