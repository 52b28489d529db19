//! Compatibilities from example labellings.

use mrf_core::ndarray::{Array2, ArrayViewD, Axis};
use mrf_core::{Label, ModelError, memory};

use crate::Edges;
use crate::error::{check_units, describe_unit};
use crate::world::Lattice;

/// How often each label has each other one as its neighbour.
///
/// ```
/// use relax::mrf_core::ndarray::array;
///
/// let mut seen = relax::Cooccurrence::new(2)?;
/// seen.add_grid(array![0, 0, 0, 1, 1].into_dyn().view(), &[vec![1], vec![-1]])?;
/// assert_eq!(seen.counts(), array![[4, 1], [1, 2]]);
/// assert_eq!(seen.conditional()[[0, 0]], 5.0 / 7.0);
/// # Ok::<(), relax::mrf_core::ModelError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cooccurrence(Array2<u64>);

impl Cooccurrence {
    /// No examples yet.
    pub fn new(labels: usize) -> Result<Self, ModelError> {
        let counts = memory::zeros(labels.saturating_mul(labels))?;
        Ok(Self(
            Array2::from_shape_vec((labels, labels), counts).expect("the counts fill the shape"),
        ))
    }

    /// Counts each cell's neighbour at each of `offsets`. Opposite offsets are not implied.
    pub fn add_grid(
        &mut self,
        labelling: ArrayViewD<'_, Label>,
        offsets: &[Vec<isize>],
    ) -> Result<(), ModelError> {
        let (shape, labels) = (labelling.shape(), Vec::from_iter(labelling.iter().copied()));
        self.check(shape, &labels)?;
        let fits = offsets.iter().map(|offset| Lattice::fits(shape, offset));
        for (offset, _) in offsets
            .iter()
            .zip(fits.collect::<Result<Vec<_>, _>>()?)
            .filter(|(_, fits)| *fits)
        {
            Lattice::pairs(shape, offset)
                .for_each(|pair| self.0[pair.map(|cell| labels[cell] as usize)] += 1);
        }
        Ok(())
    }

    /// Counts the neighbours in a graph.
    pub fn add_graph(&mut self, labelling: &[Label], edges: Edges<'_>) -> Result<(), ModelError> {
        let (Edges::Mutual(pairs) | Edges::Directed(pairs)) = edges;
        self.check(&[labelling.len()], labelling)?;
        check_units("edge", pairs.as_flattened(), 2, labelling.len())?;
        for pair in pairs {
            let [own, other] = pair.map(|unit| labelling[unit as usize] as usize);
            self.0[[own, other]] += 1;
            self.0[[other, own]] +=
                u64::from(matches!(edges, Edges::Mutual(_)) && pair[0] != pair[1]);
        }
        Ok(())
    }

    fn check(&self, shape: &[usize], labels: &[Label]) -> Result<(), ModelError> {
        let count = self.0.nrows();
        labels
            .iter()
            .position(|&label| label as usize >= count)
            .map_or(Ok(()), |unit| {
                Err(ModelError::NoSuchLabel {
                    place: describe_unit(shape, unit),
                    label: labels[unit],
                    count,
                })
            })
    }

    /// With a row for the unit's own label, and a column for its neighbour's.
    pub fn counts(&self) -> &Array2<u64> {
        &self.0
    }

    /// The probability of each own label given the neighbour's. Each pair counts once more than it
    /// was seen, so that none is impossible.
    pub fn conditional(&self) -> Array2<f32> {
        let counts = self.0.mapv(|count| count as f64 + 1.0);
        (&counts / &counts.sum_axis(Axis(0))).mapv(|share| share as f32)
    }

    /// [`Self::conditional`], changed so that every label is equally likely to go on. Otherwise the
    /// label with the largest regions has the best criterion, and descent lets it swallow the others.
    pub fn balanced(&self) -> Array2<f32> {
        let mut table = self.conditional();
        let same = table.diag().mean().unwrap_or(1.0);
        for (label, mut column) in table.columns_mut().into_iter().enumerate() {
            column[label] = 0.0;
            column *= (1.0 - same) / column.sum().max(f32::MIN_POSITIVE);
            column[label] = same;
        }
        table
    }

    /// The correlation of having a label with the neighbour's having another; 0 for a label that
    /// never or always occurs. See [`World::as_correlations`](crate::World::as_correlations).
    pub fn correlation(&self) -> Array2<f32> {
        let total = self.0.sum().max(1) as f64;
        let [own, other] = [1, 0].map(|axis| {
            self.0
                .sum_axis(Axis(axis))
                .mapv(|count| count as f64 / total)
        });
        Array2::from_shape_fn(self.0.dim(), |(row, column)| {
            let (a, b) = (own[row], other[column]);
            match (a * (1.0 - a) * b * (1.0 - b)).sqrt() {
                0.0 => 0.0,
                spread => {
                    ((self.0[[row, column]] as f64 / total - a * b) / spread).clamp(-1.0, 1.0)
                        as f32
                }
            }
        })
    }
}
