//! Recognising that a list of edges is a grid, with its cells numbered in C order.

mod layout;

use ndarray::ArrayViewD;

use super::{Model, Topology};
use crate::{CostArray, Costs, ModelError, Pairwise, memory, weighted};
use layout::{Layout, Steps};

/// The most differences between the numbers of an edge's ends, and the most offsets.
const MAX_STRIDES: usize = 256;
/// Edges that the shape is guessed from, beside one of each stride.
const SAMPLE: usize = 512;
/// A grid has at most this many pairs for each edge; the others get weight 0. Sparser ones, such as
/// superpixels in raster order, are solved faster as graphs.
const SPARSEST: usize = 3;

/// Whether the order of an edge's ends matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Kept,
    Either,
}

/// Edges that look like a grid's.
pub(crate) struct GridFit<'a, E> {
    layout: Layout,
    cell_count: usize,
    edge_count: usize,
    ends: &'a E,
}

impl Model {
    /// The same model on a grid, if its edges are those of one; otherwise the model itself.
    ///
    /// Variables keep their numbers. Up to four axes, any stencil and periodic axes are found, and
    /// over half the edges may be missing. Repeated edges are added up.
    pub fn recognise_grid(self) -> Result<Self, ModelError> {
        let (Topology::Graph(edges), true) = (&self.topology, self.label_sets.is_uniform()) else {
            return Ok(self);
        };
        let direction = match &self.pairwise {
            Pairwise::Table(table) if table != table.t() => Direction::Kept,
            _ => Direction::Either,
        };
        let ends = |edge: usize| edges[edge];
        let Some(fit) = GridFit::find(self.variable_count(), edges.len(), &ends, direction) else {
            return Ok(self);
        };
        let weight = |edge| self.weights[0].get(edge);
        let grid = match &self.pairwise {
            Pairwise::PerEdge(tables) => fit.with_tables(&self.unary, tables.costs(0), weight)?,
            kind => fit.with_weights(&self.unary, kind.clone(), weight)?,
        };
        Ok(match grid {
            Some(grid) => Self {
                topology: grid.topology,
                pairwise: grid.pairwise,
                weights: grid.weights,
                weights_hold_tables: self.weights_hold_tables || grid.weights_hold_tables,
                ..self
            },
            None => self,
        })
    }
}

impl<'a, E: Fn(usize) -> [u32; 2]> GridFit<'a, E> {
    pub(crate) fn find(
        cell_count: usize,
        edge_count: usize,
        ends: &'a E,
        direction: Direction,
    ) -> Option<Self> {
        if edge_count == 0 {
            return None;
        }
        // One edge of each stride brings in the rare ones that wrap round.
        let (mut strides, mut sample) = (Vec::new(), Vec::new());
        let mut recent = [u32::MAX; 61];
        for edge in (0..edge_count).map(ends) {
            let stride = edge[0].abs_diff(edge[1]);
            if std::mem::replace(&mut recent[stride as usize % 61], stride) != stride
                && let Err(place) = strides.binary_search(&stride)
            {
                if stride == 0 || strides.len() == MAX_STRIDES {
                    return None;
                }
                strides.insert(place, stride);
                sample.push(edge);
            }
        }
        sample.extend(crate::sample_places(edge_count, SAMPLE).map(&ends));
        let may_turn = direction == Direction::Either;
        Some(Self {
            layout: Layout::guess(cell_count as u32, &sample, may_turn, MAX_STRIDES)?,
            cell_count,
            edge_count,
            ends,
        })
    }

    /// The grid's model under a shared `kind`, unless the edges are too few for it.
    pub(crate) fn with_weights(
        &self,
        unary: &Costs,
        kind: Pairwise,
        weight: impl Fn(usize) -> f64,
    ) -> Result<Option<Model>, ModelError> {
        let add = |edge, _, sum: &mut [f64]| sum[0] += weight(edge);
        self.build(unary, kind, &[], add)
    }

    fn with_tables(
        &self,
        unary: &Costs,
        tables: &Costs,
        weight: impl Fn(usize) -> f64,
    ) -> Result<Option<Model>, ModelError> {
        let count = unary.len() / self.cell_count;
        let mut scratch = vec![0.0; count * count];
        let add = |edge: usize, is_turned, sums: &mut [f64]| {
            let (table, weight) = (tables.view(edge * sums.len(), &mut scratch), weight(edge));
            let [down, across] = if is_turned { [1, count] } else { [count, 1] };
            for (a, row) in table.chunks_exact(count).enumerate() {
                for (b, &cost) in row.iter().enumerate() {
                    sums[a * down + b * across] += weighted(weight, cost);
                }
            }
        };
        self.build(unary, Pairwise::potts(), &[count; 2], add)
    }

    /// `add(edge, is_turned, sums)` adds an edge's terms, of shape `group`, to those of its pair.
    fn build(
        &self,
        unary: &Costs,
        kind: Pairwise,
        group: &[usize],
        mut add: impl FnMut(usize, bool, &mut [f64]),
    ) -> Result<Option<Model>, ModelError> {
        let (layout, size) = (&self.layout, group.iter().product::<usize>());
        let axes = || (0..layout.lens.len()).rev();
        let pair_shape =
            |offset: Steps| axes().map(move |axis| layout.pair_len(axis, offset[axis]));
        // Large tables are too dear to store for edges that are not there.
        let sparsest = if size > 4 { 2 } else { SPARSEST };
        let max_offsets = (sparsest * self.edge_count / self.cell_count).min(MAX_STRIDES);

        let mut sums: Vec<(Steps, Vec<f64>)> = Vec::new();
        for edge in 0..self.edge_count {
            let (offset, first, is_turned) = layout.locate((self.ends)(edge));
            let direction = match sums.iter().position(|(known, _)| *known == offset) {
                Some(direction) => direction,
                None if sums.len() == max_offsets => return Ok(None),
                None => {
                    sums.push((
                        offset,
                        memory::zeros(pair_shape(offset).product::<usize>() * size)?,
                    ));
                    sums.len() - 1
                }
            };
            let start = layout.pair_index(offset, first) * size;
            add(edge, is_turned, &mut sums[direction].1[start..][..size]);
        }

        // Any small or dense graph has some offsets. It is a grid only if it is nearly all of one
        // whose neighbours touch.
        let is_local = self.cell_count >= 32 * sums.len();
        let pair_count = sums
            .iter()
            .map(|(_, sums)| sums.len() / size)
            .sum::<usize>();
        let touch = sums
            .iter()
            .flat_map(|(offset, _)| offset)
            .all(|step| step.abs() <= 1);
        let is_whole = touch && 4 * self.edge_count >= 3 * pair_count;
        if !is_local && !is_whole {
            return Ok(None);
        }

        // Along the axes first, in their order, as a grid from arrays has them.
        sums.sort_by_key(|&(offset, _)| {
            let steps = Vec::from_iter(axes().map(|axis| -offset[axis]));
            (offset.iter().filter(|&&step| step != 0).count(), steps)
        });
        let lens = axes().map(|axis| layout.lens[axis] as usize);
        let shape = Vec::from_iter(lens.chain([unary.len() / self.cell_count]));
        let periodic = axes()
            .enumerate()
            .filter(|&(_, axis)| layout.periodic[axis]);
        let mut grid = Model::grid(CostArray::from_costs(unary, &shape), kind)
            .periodic(&Vec::from_iter(periodic.map(|(axis, _)| axis)));
        for (offset, sums) in &sums {
            let shape = Vec::from_iter(pair_shape(*offset).chain(group.iter().copied()));
            let terms = ArrayViewD::from_shape(shape, sums).expect("there are terms for each pair");
            let offset = Vec::from_iter(axes().map(|axis| offset[axis] as isize));
            grid = match group {
                [] => grid.offset_weights(&offset, terms),
                _ => grid.offset_tables(&offset, terms),
            };
        }
        grid.build().map(Some)
    }
}
