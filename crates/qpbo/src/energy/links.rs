//! Which pairs of variables are edges: those a few strides apart, or those of a list.

use std::ops::Range;
use std::sync::Arc;

use graphcut::residual::Amount;
use mrf_core::adjacency::Adjacency;
use mrf_core::memory::{self, OutOfMemory};
use mrf_core::{Model, Topology};

/// An even arc leads from an edge's first end to its second, and `arc ^ 1` back.
pub(crate) trait Links: Sized + Sync {
    /// The number of edges, some of which may have no weight.
    fn edge_count(&self) -> usize;
    fn max_degree(&self) -> usize;
    /// The places of the arcs that leave `variable`.
    fn slots(&self, variable: usize) -> Range<usize>;
    /// The arc in such a place, and where it leads.
    fn slot(&self, variable: usize, slot: usize) -> Option<(usize, usize)>;
    /// The edge of an arc, given also its first end.
    fn edge(&self, arc: usize, first: usize) -> usize;
    /// The edge that holds the model's edge with this `index` and these distinct ends.
    fn edge_of_model(&self, index: usize, ends: [usize; 2]) -> usize;
    fn for_each_edge(&self, visit: impl FnMut(usize, [usize; 2]));
    /// Moves the weight of each repeated pair to one of its edges.
    fn merge<A: Amount>(&self, weights: &mut [A]);

    /// Whether the slots of each variable are the arcs below [`Self::max_degree`].
    const IS_REGULAR: bool;
    fn layout(&self) -> Layout<'_>;
}

#[derive(Clone, Copy)]
pub(crate) enum Layout<'a> {
    Strides(&'a [usize]),
    Pairs(&'a [[u32; 2]]),
}

/// Edge `direction · variables + p` joins `p` to the variable one stride on.
#[derive(Debug, Clone)]
pub(crate) struct Strided {
    variables: usize,
    strides: Vec<usize>,
    /// For each distance, 0 or one more than its direction.
    directions: Vec<u8>,
}

impl Strided {
    /// `None` unless the edges of `model` fill a good part of a few strides, as a grid's do.
    pub(crate) fn fitting(model: &Model) -> Result<Option<Self>, OutOfMemory> {
        const MAX_STRIDES: usize = 64;
        let variables = model.variable_count();
        let most = (5 * model.edge_slots() / (2 * variables).max(1)).min(MAX_STRIDES);
        // Short arrays are not worth the vectors, and a dense graph has every stride.
        if variables < 16 * most {
            return Ok(None);
        }
        let (mut strides, mut directions) = (Vec::new(), memory::zeros::<u8>(variables)?);
        let mut note = |distance: usize| {
            if directions[distance] == 0 && distance > 0 && strides.len() <= most {
                strides.push(distance);
                directions[distance] = strides.len() as u8;
            }
            strides.len() <= most
        };
        match model.topology() {
            Topology::Graph(pairs) => {
                _ = pairs.iter().all(|&[p, q]| note(p.abs_diff(q) as usize));
            }
            Topology::Grid(grid) => (0..grid.offsets().len()).for_each(|direction| {
                grid.for_each_run(direction, 0..variables, |run| {
                    note(run.first.abs_diff(run.second));
                });
            }),
        }
        Ok((strides.len() <= most).then_some(Self {
            variables,
            strides,
            directions,
        }))
    }
}

impl Links for Strided {
    const IS_REGULAR: bool = true;

    fn edge_count(&self) -> usize {
        self.strides.len() * self.variables
    }

    #[inline(always)]
    fn max_degree(&self) -> usize {
        2 * self.strides.len()
    }

    #[inline(always)]
    fn slots(&self, _: usize) -> Range<usize> {
        0..self.max_degree()
    }

    #[inline(always)]
    fn slot(&self, variable: usize, arc: usize) -> Option<(usize, usize)> {
        let stride = self.strides[arc / 2];
        let neighbour = match arc & 1 {
            0 => variable + stride,
            _ => variable.wrapping_sub(stride),
        };
        (neighbour < self.variables).then_some((arc, neighbour))
    }

    #[inline(always)]
    fn edge(&self, arc: usize, first: usize) -> usize {
        arc / 2 * self.variables + first
    }

    #[inline(always)]
    fn edge_of_model(&self, _: usize, [p, q]: [usize; 2]) -> usize {
        (usize::from(self.directions[p.abs_diff(q)]) - 1) * self.variables + p.min(q)
    }

    #[inline(always)]
    fn for_each_edge(&self, mut visit: impl FnMut(usize, [usize; 2])) {
        for (direction, &stride) in self.strides.iter().enumerate() {
            for first in 0..self.variables - stride {
                visit(direction * self.variables + first, [first, first + stride]);
            }
        }
    }

    fn merge<A: Amount>(&self, _: &mut [A]) {}

    fn layout(&self) -> Layout<'_> {
        Layout::Strides(&self.strides)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Listed {
    pairs: Arc<Vec<[u32; 2]>>,
    adjacency: Adjacency,
}

impl Listed {
    pub(crate) fn new(variables: usize, pairs: Arc<Vec<[u32; 2]>>) -> Result<Self, OutOfMemory> {
        let adjacency = Adjacency::new(variables, &pairs)?;
        Ok(Self { pairs, adjacency })
    }

    /// The edges of `model` in its own order.
    pub(crate) fn of(model: &Model) -> Result<Self, OutOfMemory> {
        let pairs = match model.topology() {
            Topology::Graph(pairs) => pairs.clone(),
            Topology::Grid(_) => {
                let mut pairs = memory::with_capacity(model.edge_slots())?;
                model.for_each_edge(|edge| pairs.push([edge.first as u32, edge.second as u32]));
                Arc::new(pairs)
            }
        };
        Self::new(model.variable_count(), pairs)
    }
}

impl Links for Listed {
    const IS_REGULAR: bool = false;

    #[inline(always)]
    fn edge_count(&self) -> usize {
        self.pairs.len()
    }

    #[inline(always)]
    fn max_degree(&self) -> usize {
        self.adjacency.max_degree()
    }

    #[inline(always)]
    fn slots(&self, variable: usize) -> Range<usize> {
        self.adjacency.slots(variable)
    }

    #[inline(always)]
    fn slot(&self, _: usize, slot: usize) -> Option<(usize, usize)> {
        Some(self.adjacency.slot(slot))
    }

    #[inline(always)]
    fn edge(&self, arc: usize, _: usize) -> usize {
        arc / 2
    }

    #[inline(always)]
    fn edge_of_model(&self, index: usize, _: [usize; 2]) -> usize {
        index
    }

    #[inline(always)]
    fn for_each_edge(&self, mut visit: impl FnMut(usize, [usize; 2])) {
        for (edge, ends) in self.pairs.iter().enumerate() {
            visit(edge, ends.map(|end| end as usize));
        }
    }

    fn merge<A: Amount>(&self, weights: &mut [A]) {
        // For each neighbour, the last variable that had an edge to it, and that edge.
        let mut seen = vec![[u32::MAX; 2]; self.adjacency.node_count()];
        for variable in 0..seen.len() {
            for (arc, neighbour) in self.adjacency.arcs(variable) {
                let [owner, edge] = seen[neighbour].map(|number| number as usize);
                if owner == variable {
                    let repeated = std::mem::take(&mut weights[arc / 2]);
                    weights[edge] += repeated;
                } else {
                    seen[neighbour] = [variable as u32, arc as u32 / 2];
                }
            }
        }
    }

    fn layout(&self) -> Layout<'_> {
        Layout::Pairs(&self.pairs)
    }
}
