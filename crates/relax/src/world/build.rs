//! Worlds from tables.

use std::sync::Arc;

use mrf_core::ndarray::{ArrayBase, ArrayD, Data, Dimension};
use mrf_core::{ModelError, check_shape, coordinates, memory, stencil};

use super::{Lattice, Links, Network, Terms, Tuples, World};
use crate::error::check_units;
use crate::kernel::Table;
use crate::probabilities::Float;

/// Tables of compatibilities: a reference to an array of `f32` or `f64`, with any strides.
#[derive(Debug, Clone)]
pub struct Compatibility {
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Vec<f32>,
}

impl<S: Data<Elem: Float>, D: Dimension> From<&ArrayBase<S, D>> for Compatibility {
    fn from(array: &ArrayBase<S, D>) -> Self {
        let values: ArrayD<f32> = array
            .as_standard_layout()
            .mapv(|value| value.into() as f32)
            .into_dyn();
        Self {
            shape: array.shape().to_vec(),
            values: values.into_raw_vec_and_offset().0,
        }
    }
}

impl Compatibility {
    fn label_count(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }
}

/// Pairs of units. Repeated ones each count, and a loop makes a unit its own neighbour once.
#[derive(Debug, Clone, Copy)]
pub enum Edges<'a> {
    /// Each unit of a pair supports the other.
    Mutual(&'a [[u32; 2]]),
    /// The first unit of a pair has the support of the second.
    Directed(&'a [[u32; 2]]),
}

const NAME: &str = "the array of compatibilities";

impl World {
    /// A grid in which a cell's neighbours are those along each axis. Every cell sees each of them
    /// through `table[[own label, neighbour's label]]`.
    pub fn grid(shape: &[usize], table: impl Into<Compatibility>) -> Result<Self, ModelError> {
        Self::stencil(shape, &stencil::axes(shape.len()), table)
    }

    /// [`Self::grid`] with the neighbours at each of `offsets` and at its opposite.
    /// [`stencil`] has the usual lists.
    pub fn stencil(
        shape: &[usize],
        offsets: &[Vec<isize>],
        table: impl Into<Compatibility>,
    ) -> Result<Self, ModelError> {
        let table = table.into();
        let offsets = offsets
            .iter()
            .flat_map(|offset| [offset.clone(), Lattice::opposite(offset)]);
        Self::on_lattice(shape, table.label_count(), vec![(offsets.collect(), table)])
    }

    /// A grid in which a cell sees its neighbour at each offset through that offset's table.
    /// Opposite offsets are not implied, and the offset 0 makes a cell its own neighbour.
    pub fn directed_grid(
        shape: &[usize],
        tables: Vec<(Vec<isize>, Compatibility)>,
    ) -> Result<Self, ModelError> {
        let Some(labels) = tables.first().map(|(_, table)| table.label_count()) else {
            return Err(ModelError::Inconsistent(
                "a table is needed for at least one offset".into(),
            ));
        };
        let groups = tables
            .into_iter()
            .map(|(offset, table)| (vec![offset], table));
        Self::on_lattice(shape, labels, groups.collect())
    }

    fn on_lattice(
        shape: &[usize],
        labels: usize,
        groups: Vec<(Vec<Vec<isize>>, Compatibility)>,
    ) -> Result<Self, ModelError> {
        let (mut world, mut lattice) = (Self::empty(shape, labels)?, Lattice::default());
        for (offsets, table) in groups {
            world.admit_tables(&table, &[labels; 2])?;
            lattice.add(shape, offsets, Table::new(labels, table.values))?;
        }
        world.lattice = Some(Arc::new(lattice));
        Ok(world)
    }

    /// A graph with one table, or one for each edge.
    ///
    /// Every unit sees each neighbour through a shared `table[[own label, neighbour's label]]`. An
    /// edge's own table has rows for its first unit, and its second unit sees it transposed.
    pub fn graph(
        units: usize,
        edges: Edges<'_>,
        tables: impl Into<Compatibility>,
    ) -> Result<Self, ModelError> {
        let (Edges::Mutual(pairs) | Edges::Directed(pairs)) = edges;
        let tables = tables.into();
        let (labels, is_mutual) = (tables.label_count(), matches!(edges, Edges::Mutual(_)));
        let mut world = Self::empty(&[units], labels)?;
        check_units("edge", pairs.as_flattened(), 2, units)?;
        let shape = [pairs.len(), labels, labels];
        world.admit_tables(&tables, &shape[usize::from(tables.shape.len() < 3)..])?;
        memory::require(16 * (2 * pairs.len() + tables.values.len()))?;

        let is_returned = |[first, second]: &[u32; 2]| is_mutual && first != second;
        let returned = pairs
            .iter()
            .filter(|pair| is_returned(pair))
            .map(|&[first, second]| [second, first]);
        let (mut values, mut is_mutual) = (tables.values, is_mutual);
        let terms = if tables.shape.len() == 2 {
            Terms::Shared(Table::new(labels, values))
        } else {
            // Arcs hold their tables by columns, which is how a returned one comes.
            for (edge, pair) in pairs.iter().enumerate() {
                let table = edge * labels * labels..(edge + 1) * labels * labels;
                if is_returned(pair) {
                    values.extend_from_within(table.clone());
                }
                super::layer::transpose(&mut values[table], labels);
            }
            is_mutual &= pairs.iter().all(|[first, second]| first != second);
            Terms::PerArc(values)
        };
        let pairs = pairs.iter().copied().chain(returned).collect();
        let links = vec![Links {
            pairs,
            terms,
            is_mutual,
        }];
        Ok(world.with_network(Network::new(units, labels, links, Vec::new())?))
    }

    /// Adds compatibilities among more than two units. `table` has an axis for each unit of a tuple,
    /// and `units` lists the tuples that share it, one after another.
    ///
    /// A tuple counts as one neighbour of each of its units, and supports a label with the table's
    /// expectation over the others.
    pub fn with_tuples(
        mut self,
        units: &[u32],
        table: impl Into<Compatibility>,
    ) -> Result<Self, ModelError> {
        let table = table.into();
        let arity = table.shape.len().max(2);
        self.admit_tables(&table, &vec![self.labels; arity])?;
        if !units.len().is_multiple_of(arity) {
            return Err(ModelError::shape(
                "the list of tuples",
                &[units.len()],
                format_args!("(tuples, {arity})"),
            ));
        }
        check_units("tuple", units, arity, self.unit_count())?;
        let tuples = Tuples {
            arity,
            units: units.to_vec(),
            table: table.values.into(),
        };
        let network = self.network()?.with_tuples(vec![tuples])?;
        Ok(self.with_network(network))
    }

    pub(super) fn admit_tables(
        &mut self,
        tables: &Compatibility,
        shape: &[usize],
    ) -> Result<(), ModelError> {
        check_shape(NAME, &tables.shape, shape)?;
        self.admit(&tables.values, &|at| {
            format!("at {:?}", coordinates(shape, at))
        })
    }
}
