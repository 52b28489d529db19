//! Borrowed arrays of any number type and stride, on their way into a model.

use ndarray::{ArrayBase, ArrayView, ArrayViewD, ArrayViewMutD, Axis, Data, Dimension, Zip};

use super::{CostValue, Costs};
use crate::memory::{self, OutOfMemory};
use crate::{Grid, ModelError, Workers};

/// Costs as the user holds them: a reference to an ndarray array, a view, or a slice,
/// of any [`CostValue`] type and with any strides.
pub struct CostArray<'a> {
    shape: Vec<usize>,
    source: Box<dyn Source + 'a>,
}

/// Where the values of an array go in the stored costs.
#[derive(Clone, Copy)]
pub(crate) enum Placement<'a> {
    /// Where they are.
    AsGiven,
    /// Each cell of the grid has a group of values, which are zero where it is masked.
    Cells(&'a Grid),
    /// Each pair in this direction has a group of values, stored at the pair's first cell.
    /// Cells that begin no edge hold zeros.
    Pairs(&'a Grid, usize),
}

impl<'a> CostArray<'a> {
    /// Costs that are built already, as an array of `shape` in C order.
    ///
    /// A model shares them instead of copying if they are unary costs and it has no mask.
    pub fn from_costs(costs: &'a Costs, shape: &[usize]) -> Self {
        Self {
            shape: shape.to_vec(),
            source: Box::new(costs),
        }
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// `group` is the shape of the values of one cell or pair.
    pub(crate) fn collect(
        &self,
        name: &str,
        placement: Placement<'_>,
        group: &[usize],
        workers: Workers,
    ) -> Result<Costs, ModelError> {
        let (placement, shape) = match placement {
            Placement::Cells(grid) if grid.mask().is_none() => {
                (Placement::AsGiven, self.shape.clone())
            }
            Placement::AsGiven | Placement::Cells(_) => (placement, self.shape.clone()),
            Placement::Pairs(grid, _) => (placement, [grid.shape(), group].concat()),
        };
        let target = Target {
            name,
            shape,
            placement,
            group: group.iter().product(),
            workers,
        };
        self.source.collect(&self.shape, &target)
    }

    /// `value` on every edge in one direction.
    pub(crate) fn uniform_weights(
        name: &str,
        value: f64,
        grid: &Grid,
        direction: usize,
        workers: Workers,
    ) -> Result<Costs, ModelError> {
        let placement = Placement::Pairs(grid, direction);
        Target {
            name,
            shape: grid.shape().to_vec(),
            placement,
            group: 1,
            workers,
        }
        .collect(|_, block: &mut [f64]| block.fill(value))
    }
}

impl<'a, T: CostValue, D: Dimension> From<ArrayView<'a, T, D>> for CostArray<'a> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        Self {
            shape: view.shape().to_vec(),
            source: Box::new(view.into_dyn()),
        }
    }
}

impl<'a, S: Data<Elem: CostValue>, D: Dimension> From<&'a ArrayBase<S, D>> for CostArray<'a> {
    fn from(array: &'a ArrayBase<S, D>) -> Self {
        array.view().into()
    }
}

impl<'a, T: CostValue> From<&'a [T]> for CostArray<'a> {
    fn from(values: &'a [T]) -> Self {
        ArrayView::from(values).into()
    }
}

impl<'a, T: CostValue, const N: usize> From<&'a [T; N]> for CostArray<'a> {
    fn from(values: &'a [T; N]) -> Self {
        values.as_slice().into()
    }
}

impl<'a, T: CostValue> From<&'a Vec<T>> for CostArray<'a> {
    fn from(values: &'a Vec<T>) -> Self {
        values.as_slice().into()
    }
}

trait Source {
    fn collect(&self, shape: &[usize], target: &Target<'_>) -> Result<Costs, ModelError>;
}

impl<T: CostValue> Source for ArrayViewD<'_, T> {
    fn collect(&self, _: &[usize], target: &Target<'_>) -> Result<Costs, ModelError> {
        let reordered;
        let values = match self.as_slice() {
            Some(values) => values,
            None => {
                reordered = in_c_order(self)?;
                &reordered
            }
        };
        target.collect(|start, block: &mut [T]| {
            block.copy_from_slice(&values[start..][..block.len()]);
        })
    }
}

impl Source for &Costs {
    fn collect(&self, shape: &[usize], target: &Target<'_>) -> Result<Costs, ModelError> {
        if element_count(shape) != Some(self.len()) {
            return Err(ModelError::shape(
                target.name,
                &[self.len()],
                format!("{shape:?}"),
            ));
        }
        match target.placement {
            Placement::AsGiven => Ok((*self).clone()),
            _ => target.collect(|start, block: &mut [f64]| self.read(start, block)),
        }
    }
}

fn in_c_order<T: CostValue>(view: &ArrayViewD<'_, T>) -> Result<Vec<T>, OutOfMemory> {
    let mut values = memory::zeros(view.len())?;
    let mut copy = ArrayViewMutD::from_shape(view.shape(), &mut values)
        .expect("the copy has as many values as the view");
    // The last axis is often two labels long, too short for an inner loop.
    let inner = Axis(view.shape().iter().rposition(|&len| len >= 16).unwrap_or(0));
    Zip::from(copy.lanes_mut(inner))
        .and(view.lanes(inner))
        .for_each(|mut to, from| to.assign(&from));
    Ok(values)
}

struct Target<'a> {
    name: &'a str,
    shape: Vec<usize>,
    placement: Placement<'a>,
    /// Values of one cell or pair.
    group: usize,
    workers: Workers,
}

impl Target<'_> {
    /// `read(start, values)` gives the source's values from its index `start` on.
    fn collect<T: CostValue>(
        &self,
        read: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<Costs, ModelError> {
        let group = self.group;
        Costs::from_blocks(
            self.name,
            &self.shape,
            self.workers,
            |start, block: &mut [T]| {
                let end = start + block.len();
                let cells = || start / group..end.div_ceil(group);
                // The part of the block that belongs to `len` cells from `cell` on.
                let part = |cell: usize, len: usize| {
                    (cell * group).max(start) - start..((cell + len) * group).min(end) - start
                };
                match self.placement {
                    _ if block.is_empty() => {}
                    Placement::AsGiven => read(start, block),
                    Placement::Cells(grid) => {
                        read(start, block);
                        for cell in cells().filter(|&cell| !grid.contains(cell)) {
                            block[part(cell, 1)].fill(T::zeroed());
                        }
                    }
                    Placement::Pairs(grid, direction) => {
                        let mut filled = 0;
                        grid.for_each_run(direction, cells(), |run| {
                            let part = part(run.first, run.len);
                            let skipped = start + part.start - run.first * group;
                            block[filled..part.start].fill(T::zeroed());
                            filled = part.end;
                            read(run.pair * group + skipped, &mut block[part]);
                        });
                        block[filled..].fill(T::zeroed());
                    }
                }
            },
        )
    }
}

/// The number of elements of an array of `shape`, unless that overflows.
pub(crate) fn element_count(shape: &[usize]) -> Option<usize> {
    shape
        .iter()
        .try_fold(1usize, |len, &axis| len.checked_mul(axis))
}

/// The coordinates of the C-order `index` in an array of `shape`.
pub fn coordinates(shape: &[usize], mut index: usize) -> Vec<usize> {
    let mut coordinates = vec![0; shape.len()];
    for (coordinate, &len) in coordinates.iter_mut().zip(shape).rev() {
        *coordinate = index % len.max(1);
        index /= len.max(1);
    }
    coordinates
}
