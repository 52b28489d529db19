//! Worlds from a sparse matrix, with a row and a column for each label of each unit.

use mrf_core::{ModelError, check_shape, memory};

use super::layer::Entry;
use super::{Links, Network, Terms, World};
use crate::kernel::Table;

impl World {
    /// A world of units in `shape` whose `c(i, l, j, m)` is the entry of a matrix in compressed rows,
    /// at row `i · labels + l` and column `j · labels + m`.
    ///
    /// Unit `j` is a neighbour of label `l` at unit `i` if that row stores an entry for it, even a 0.
    /// So the neighbourhoods `V_i(l)` may depend on the label.
    pub fn from_csr(
        shape: &[usize],
        labels: usize,
        starts: &[usize],
        columns: &[usize],
        values: &[f32],
    ) -> Result<Self, ModelError> {
        let mut world = Self::empty(shape, labels)?;
        let (units, side) = (world.unit_count(), world.unit_count() * labels);
        check_shape(
            "the list of the matrix's row starts",
            &[starts.len()],
            &[side + 1],
        )?;
        check_shape(
            "the list of the matrix's values",
            &[values.len()],
            &[columns.len()],
        )?;
        let is_sound = starts[0] == 0 && starts.is_sorted() && starts[side] == columns.len();
        if !is_sound || columns.iter().any(|&column| column >= side) {
            return Err(ModelError::Inconsistent(
                "the matrix's row starts or columns are out of order or range".into(),
            ));
        }
        let describe = |index| {
            format!(
                "label {} at {}",
                index % labels,
                crate::error::describe_unit(shape, index / labels)
            )
        };
        let row_of = |at| starts.partition_point(|&start| start <= at) - 1;
        world.admit(values, &|at| {
            format!("of {} with {}", describe(row_of(at)), describe(columns[at]))
        })?;
        memory::require(values.len().saturating_mul(40))?;

        let matrix = Matrix {
            labels,
            starts,
            columns,
            values,
        };
        let links = matrix
            .as_tables(units)
            .unwrap_or_else(|| matrix.as_entries(units));
        Ok(world.with_network(Network::new(units, labels, vec![links], Vec::new())?))
    }

    /// [`Self::from_csr`] for a matrix of `sprs`, in either order.
    #[cfg(feature = "sprs")]
    pub fn from_sprs(
        shape: &[usize],
        labels: usize,
        matrix: mrf_core::sprs::CsMatView<'_, f32>,
    ) -> Result<Self, ModelError> {
        let side = Self::empty(shape, labels)?.unit_count() * labels;
        check_shape(
            "the matrix of compatibilities",
            &[matrix.rows(), matrix.cols()],
            &[side; 2],
        )?;
        let rows = matrix.to_csr();
        Self::from_csr(
            shape,
            labels,
            &rows.proper_indptr(),
            rows.indices(),
            rows.data(),
        )
    }
}

struct Matrix<'a> {
    labels: usize,
    starts: &'a [usize],
    columns: &'a [usize],
    values: &'a [f32],
}

impl Matrix<'_> {
    /// The neighbour, its label and the value of each entry in a row.
    fn row(&self, unit: usize, label: usize) -> impl Iterator<Item = (usize, usize, f32)> {
        let row = unit * self.labels + label;
        let entries = self.starts[row]..self.starts[row + 1];
        entries.map(|at| {
            (
                self.columns[at] / self.labels,
                self.columns[at] % self.labels,
                self.values[at],
            )
        })
    }

    /// The neighbours of a label, in order.
    fn neighbours(&self, unit: usize, label: usize, found: &mut Vec<usize>) {
        found.clear();
        found.extend(self.row(unit, label).map(|entry| entry.0));
        found.dedup();
        found.sort_unstable();
        found.dedup();
    }

    /// Tables need no indices. They serve if no neighbourhood depends on the label, and they are
    /// all equal or not too empty.
    fn as_tables(&self, units: usize) -> Option<Links> {
        let (labels, size) = (self.labels, self.labels * self.labels);
        let most = 8 * self.values.len();
        let (mut pairs, mut tables, mut is_shared) = (Vec::new(), Vec::new(), true);
        let (mut neighbours, mut others, mut own) = (Vec::new(), Vec::new(), Vec::new());
        for unit in 0..units {
            self.neighbours(unit, 0, &mut neighbours);
            if neighbours.len() * size > most {
                return None;
            }
            own.clear();
            own.resize(neighbours.len() * size, 0.0);
            for label in 0..labels {
                self.neighbours(unit, label, &mut others);
                if others != neighbours {
                    return None;
                }
                for (neighbour, other, value) in self.row(unit, label) {
                    own[neighbours.binary_search(&neighbour).ok()? * size
                        + other * labels
                        + label] += value;
                }
            }
            for (table, &neighbour) in own.chunks(size).zip(&neighbours) {
                if !is_shared || tables != table {
                    is_shared = tables.is_empty();
                    if (pairs.len() + 1) * size > most {
                        return None;
                    }
                    while tables.len() < pairs.len() * size {
                        tables.extend_from_within(..size);
                    }
                    tables.extend(table);
                }
                pairs.push([unit as u32, neighbour as u32]);
            }
        }
        let terms = match is_shared && !tables.is_empty() {
            true => Terms::Shared(Table::new(labels, tables).transposed()),
            false => Terms::PerArc(tables),
        };
        Some(Links {
            pairs,
            terms,
            is_mutual: false,
        })
    }

    fn as_entries(&self, units: usize) -> Links {
        let (mut pairs, mut entries, mut own, mut neighbours) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for unit in 0..units {
            for label in 0..self.labels {
                self.neighbours(unit, label, &mut neighbours);
                own.extend(self.row(unit, label).map(|(neighbour, other, value)| {
                    let weight = value / neighbours.len() as f32;
                    (
                        neighbour as u32,
                        Entry {
                            own: label as u16,
                            other: other as u16,
                            value,
                            weight,
                        },
                    )
                }));
            }
            own.sort_by_key(|entry| entry.0);
            let count = own.chunk_by(|a, b| a.0 == b.0).count() as f32;
            for (neighbour, entry) in own.drain(..) {
                pairs.push([unit as u32, neighbour]);
                entries.push(Entry {
                    weight: entry.weight * count,
                    ..entry
                });
            }
        }
        Links {
            pairs,
            terms: Terms::Entries(entries),
            is_mutual: false,
        }
    }
}
