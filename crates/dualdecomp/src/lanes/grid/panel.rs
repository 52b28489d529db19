//! One thread's share of a grid: its costs and duals, block by block.

use fearless_simd::{Level, dispatch, prelude::*};
use mrf_core::memory::{Buffer, OutOfMemory};
use mrf_core::{Interrupt, Stored, Workers, compensated_sum, with_stored};

use super::layout::Layout;
use crate::lanes::engine::{Engine, POLL, Pass, Rounded};
use crate::lanes::number::{MAX_LANES, Number};
use crate::lanes::transpose::{record_len, to_block};

pub(super) struct Panel<T> {
    pub(super) number: usize,
    /// Empty if each pass reads the model's own.
    pub(super) unary: Buffer<T>,
    /// For each block and label, a vector for each direction but the first.
    pub(super) duals: Buffer<T>,
    /// For each pass, block and direction, the parameters of the edges that it sends along.
    pub(super) parameters: [Buffer<T>; 2],
    /// The sum of its cells' lowest unary costs.
    pub(super) set_aside: f64,
}

/// Room to turn the unary costs of some cells into a block.
pub(super) struct UnaryReader<T>([Buffer<T>; 2]);

impl<T: Number> UnaryReader<T> {
    pub(super) fn new(labels: usize, lanes: usize) -> Result<Self, OutOfMemory> {
        let buffer = || Buffer::zeros(record_len(labels) * lanes, Workers::ONE);
        Ok(Self([buffer()?, buffer()?]))
    }

    /// The block, and the cost that was set aside in each lane.
    pub(super) fn read(
        &mut self,
        rounded: &Rounded<T>,
        layout: &Layout,
        panel: usize,
        block: usize,
    ) -> (&[T], [f64; MAX_LANES]) {
        dispatch!(Level::new(), simd => self.read_with(simd, rounded, layout, panel, block))
    }

    #[inline(always)]
    fn read_with<S: Simd>(
        &mut self,
        simd: S,
        rounded: &Rounded<T>,
        layout: &Layout,
        panel: usize,
        block: usize,
    ) -> (&[T], [f64; MAX_LANES]) {
        let labels = rounded.labels;
        let mut buffers = self.0.each_mut().map(|buffer| &mut **buffer);
        let (lanes, cell) = layout.cells(panel, block);
        if lanes.len() < layout.lanes {
            buffers[0].fill(T::default());
        }
        let mut set_aside = [0.0; MAX_LANES];
        for lane in lanes {
            let record = &mut buffers[0][lane * record_len(labels)..][..labels];
            set_aside[lane] = rounded.scale.unary(&rounded.model, cell(lane), record);
        }
        to_block(simd, &mut buffers);
        let [block, _] = buffers;
        (&block[..labels * layout.lanes], set_aside)
    }
}

impl<T: Number> Panel<T> {
    /// It goes on from the duals of `earlier`. `None` if interrupted.
    pub(super) fn new(
        rounded: &Rounded<T>,
        layout: &Layout,
        number: usize,
        keeps_unary: bool,
        earlier: Option<&dyn Engine>,
        interrupt: &mut Interrupt<'_>,
    ) -> Result<Option<Self>, OutOfMemory> {
        let block_len = rounded.labels * layout.lanes;
        let zeros = |per_block: usize| Buffer::zeros(layout.blocks() * per_block, Workers::ONE);
        let parameters = |pass| parameters(rounded, layout, number, pass);
        let mut panel = Self {
            number,
            unary: zeros(if keeps_unary { block_len } else { 0 })?,
            duals: zeros((layout.raster.directions.len() - 1) * block_len)?,
            parameters: [parameters(Pass::Forward)?, parameters(Pass::Backward)?],
            set_aside: 0.0,
        };
        let mut reader = UnaryReader::new(rounded.labels, layout.lanes)?;
        let (mut sums, mut costs) = (Vec::new(), vec![0.0; rounded.labels]);
        for block in 0..layout.blocks() {
            if (block + 1) % (POLL / 8 / block_len + 1) == 0 && interrupt.is_raised() {
                return Ok(None);
            }
            let (unary, set_aside) = reader.read(rounded, layout, number, block);
            sums.push(compensated_sum(set_aside[..layout.lanes].iter().copied()));
            if keeps_unary {
                panel.unary[block * block_len..][..block_len].copy_from_slice(unary);
            }
            if let Some(earlier) = earlier {
                panel.adopt(rounded, layout, block, earlier, &mut costs);
            }
        }
        panel.set_aside = compensated_sum(sums.into_iter());
        Ok(Some(panel))
    }

    /// Where in `duals` the vector of a lane's `line` lies. Lines count from the second direction.
    pub(super) fn dual_places(
        layout: &Layout,
        labels: usize,
        [block, lane, line]: [usize; 3],
    ) -> impl Iterator<Item = usize> {
        let (lanes, lines) = (layout.lanes, layout.raster.directions.len() - 1);
        (0..labels).map(move |label| ((block * labels + label) * lines + line) * lanes + lane)
    }

    fn adopt(
        &mut self,
        rounded: &Rounded<T>,
        layout: &Layout,
        block: usize,
        earlier: &dyn Engine,
        costs: &mut [f64],
    ) {
        let lines = layout.raster.directions.len() - 1;
        let (lanes, cell) = layout.cells(self.number, block);
        for (lane, line) in lanes.flat_map(|lane| (0..lines).map(move |line| (lane, line))) {
            earlier.dual(cell(lane) * lines + line, costs);
            let places = Self::dual_places(layout, rounded.labels, [block, lane, line]);
            for (place, &cost) in places.zip(&*costs) {
                self.duals[place] = rounded.adopt(cost, -1.0);
            }
        }
    }
}

fn parameters<T: Number>(
    rounded: &Rounded<T>,
    layout: &Layout,
    panel: usize,
    pass: Pass,
) -> Result<Buffer<T>, OutOfMemory> {
    let directions = &layout.raster.directions;
    let edge_len = rounded.kernel.parameter_count() * layout.lanes;
    let mut parameters =
        Buffer::zeros(layout.blocks() * directions.len() * edge_len, Workers::ONE)?;
    mrf_core::vectorized(
        #[inline(always)]
        || {
            for (block, vectors) in parameters
                .chunks_exact_mut(directions.len() * edge_len)
                .enumerate()
            {
                let (lanes, cell) = layout.cells(panel, block);
                for (&to, vectors) in directions.iter().zip(vectors.chunks_exact_mut(edge_len)) {
                    let mut weights = [0.0; MAX_LANES];
                    with_stored!(rounded.model.weights()[to.number], stored => {
                        for lane in lanes.clone() {
                            let link = layout.link(cell(lane), to, pass);
                            weights[lane] = link.map_or(0.0, |(_, index)| stored[index].cost());
                        }
                    });
                    let rates = rounded.kernel.rates(to.is_sent_by_first(pass));
                    for (vector, rate) in vectors.chunks_exact_mut(layout.lanes).zip(rates) {
                        for (parameter, weight) in vector.iter_mut().zip(weights) {
                            *parameter = T::floor(weight * rate);
                        }
                    }
                }
            }
        },
    );
    Ok(parameters)
}
