//! Regular grids of any dimension, whose edges follow from a stencil and are never listed.

mod runs;
pub mod stencil;

use std::sync::Arc;

pub use runs::EdgeRun;

use crate::costs::{coordinates, element_count};
use crate::{MAX_VARIABLES, ModelError};

/// The cells of an array in C order, each joined to the cell at every offset of a stencil.
///
/// The number of an offset is its *direction*. Two cells an offset apart are a *pair*. A pair is
/// an edge unless one of its cells is masked. On a periodic axis, pairs wrap round the border.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grid {
    shape: Vec<usize>,
    periodic: Vec<bool>,
    offsets: Vec<Vec<isize>>,
    mask: Option<Arc<[bool]>>,
    cell_count: usize,
}

impl Grid {
    pub(crate) fn new(
        shape: &[usize],
        periodic_axes: &[usize],
        offsets: Vec<Vec<isize>>,
    ) -> Result<Self, ModelError> {
        let cell_count = element_count(shape)
            .filter(|&count| count <= MAX_VARIABLES)
            .ok_or_else(|| ModelError::TooLarge {
                what: format!("the number of cells of a grid of shape {shape:?}"),
                limit: MAX_VARIABLES,
            })?;
        if let Some(axis) = periodic_axes.iter().find(|&&axis| axis >= shape.len()) {
            return Err(ModelError::Inconsistent(format!(
                "axis {axis} is periodic, but the grid has {} axes",
                shape.len()
            )));
        }
        for offset in &offsets {
            if offset.len() != shape.len() || offset.iter().all(|&step| step == 0) {
                return Err(ModelError::Inconsistent(format!(
                    "the offset {offset:?} must have a step for each of the grid's {} axes, not all 0",
                    shape.len()
                )));
            }
        }
        let periodic = (0..shape.len())
            .map(|axis| periodic_axes.contains(&axis))
            .collect();
        Ok(Self {
            shape: shape.to_vec(),
            periodic,
            offsets,
            mask: None,
            cell_count,
        })
    }

    pub(crate) fn with_mask(self, mask: Arc<[bool]>) -> Self {
        Self {
            mask: Some(mask),
            ..self
        }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of cells, masked ones included.
    pub fn cell_count(&self) -> usize {
        self.cell_count
    }

    /// For each axis, whether it wraps round.
    pub fn periodic(&self) -> &[bool] {
        &self.periodic
    }

    /// The offset of each direction, from a pair's first cell to its second.
    pub fn offsets(&self) -> &[Vec<isize>] {
        &self.offsets
    }

    /// For each cell, whether it takes part; `None` if all do.
    pub fn mask(&self) -> Option<&[bool]> {
        self.mask.as_deref()
    }

    /// Whether `cell` takes part. A masked cell costs nothing, and solvers give it label 0.
    #[inline]
    pub fn contains(&self, cell: usize) -> bool {
        self.mask.as_ref().is_none_or(|mask| mask[cell])
    }

    /// The position of `cell` on each axis.
    pub fn coordinates(&self, cell: usize) -> Vec<usize> {
        coordinates(&self.shape, cell)
    }

    /// The shape of an array over the pairs in `direction`.
    pub fn pair_shape(&self, direction: usize) -> Vec<usize> {
        (0..self.shape.len())
            .map(|axis| self.pair_span(direction, axis).len())
            .collect()
    }

    /// Whether some pair in `direction` may wrap round a border.
    pub fn wraps(&self, direction: usize) -> bool {
        self.offsets[direction]
            .iter()
            .zip(&self.periodic)
            .any(|(&step, &wraps)| wraps && step != 0)
    }

    /// The second cell's index minus the first's, for the pairs in `direction` that do not wrap.
    /// `None` if there are no such pairs.
    pub fn stride(&self, direction: usize) -> Option<isize> {
        if self.cell_count == 0 {
            return None;
        }
        self.offsets[direction]
            .iter()
            .zip(&self.shape)
            .try_fold(0, |stride, (&step, &len)| {
                (step.unsigned_abs() < len).then(|| stride * len as isize + step)
            })
    }

    /// Every value that a pair's second cell's index minus its first's can have in `direction`.
    pub(crate) fn all_strides(&self, direction: usize) -> Vec<isize> {
        if !self.wraps(direction) || self.cell_count == 0 {
            return Vec::from_iter(self.stride(direction));
        }
        let mut strides = vec![0];
        for (axis, &len) in self.shape.iter().enumerate() {
            let (step, len) = (self.offsets[direction][axis], len as isize);
            let steps = match self.periodic[axis] && step % len != 0 {
                true => vec![step.rem_euclid(len), step.rem_euclid(len) - len],
                false => vec![step % len],
            };
            strides = strides
                .iter()
                .flat_map(|stride| steps.iter().map(move |step| stride * len + step))
                .collect();
        }
        strides
    }

    /// The second cell of the pair in `direction` that begins at `first`, masked or not.
    pub fn second(&self, direction: usize, first: usize) -> Option<usize> {
        self.shifted(direction, first, 1)
    }

    /// The first cell of the pair in `direction` that ends at `second`, masked or not.
    pub fn first(&self, direction: usize, second: usize) -> Option<usize> {
        self.shifted(direction, second, -1)
    }

    fn shifted(&self, direction: usize, cell: usize, sign: isize) -> Option<usize> {
        let (mut rest, mut shifted, mut stride) = (cell, 0, 1);
        for (axis, &len) in self.shape.iter().enumerate().rev() {
            shifted += stride * self.step(direction, axis, rest % len, sign)?;
            rest /= len;
            stride *= len;
        }
        Some(shifted)
    }

    /// The position on `axis` after one offset, forwards or backwards.
    #[inline]
    fn step(&self, direction: usize, axis: usize, position: usize, sign: isize) -> Option<usize> {
        let (step, len) = (self.offsets[direction][axis], self.shape[axis]);
        let inside = position
            .checked_add_signed(step.saturating_mul(sign))
            .filter(|&to| to < len);
        inside.or_else(|| {
            let len = len as isize;
            self.periodic[axis]
                .then(|| (position as isize + step % len * sign).rem_euclid(len) as usize)
        })
    }

    /// The positions on `axis` at which pairs in `direction` begin.
    #[inline]
    fn pair_span(&self, direction: usize, axis: usize) -> std::ops::Range<usize> {
        let (step, len) = (self.offsets[direction][axis], self.shape[axis]);
        let reach = if self.periodic[axis] {
            0
        } else {
            step.unsigned_abs().min(len)
        };
        if step < 0 { reach..len } else { 0..len - reach }
    }
}
