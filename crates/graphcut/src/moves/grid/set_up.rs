//! Copying a model into the grid's engine.

use mrf_core::memory::{Buffer, OutOfMemory};
use mrf_core::{Label, Model, Pairwise, Run, Stored, Workers, vectorized, with_stored};

use super::bands::Bands;
use super::network::{Ramp, Shape};
use super::{Direction, Fit, GridEngine, Labelling, TASK, TILE};
use crate::grid::Width;
use crate::moves::Kind;
use crate::moves::cycle::{Cycles, Records, Turns};
use crate::moves::start::lowest;

impl Fit {
    /// `None` if interrupted.
    pub(in crate::moves) fn set_up(
        self,
        kind: Kind,
        model: &Model,
        start: &[Label],
        run: &mut Run<'_>,
    ) -> Result<Option<Box<dyn Cycles>>, OutOfMemory> {
        match self.is_narrow {
            true => self.set_up_in::<i16>(kind, model, start, run),
            false => self.set_up_in::<i32>(kind, model, start, run),
        }
    }

    fn set_up_in<W: Width>(
        self,
        kind: Kind,
        model: &Model,
        start: &[Label],
        run: &mut Run<'_>,
    ) -> Result<Option<Box<dyn Cycles>>, OutOfMemory> {
        let (cells, label_count, workers) = (start.len(), model.label_count(), run.workers());
        let strides: Vec<_> = (0..model.weights().len())
            .filter_map(|direction| Some((direction, model.as_grid()?.stride(direction)?)))
            .collect();
        let len = cells * (1 + strides.len());
        let mut records = Records {
            values: Buffer::<W>::zeros(len.saturating_mul(label_count), workers)?,
            lens: vec![len; label_count],
        };
        let (mut labels, mut unary) = (
            Buffer::zeros(cells, workers)?,
            Buffer::zeros(cells, workers)?,
        );
        let tasks = records
            .columns(0..cells, TASK)
            .zip(labels.chunks_mut(TASK).zip(unary.chunks_mut(TASK)));
        run.map(tasks, |((first, mut columns), (labels, unary)), interrupt| {
            if interrupt.is_raised() {
                return;
            }
            with_stored!(model.unary(), costs => self.transpose(&costs[first * label_count..], &mut columns));
            for (cell, (label, unary)) in labels.iter_mut().zip(unary).enumerate() {
                let mut own = start[first + cell] as usize;
                if columns[own][cell] == W::FORBIDDEN {
                    // The cheapest label is better, whatever the neighbours have.
                    own = columns.iter().position(|column| column[cell].is_zero()).unwrap_or(own);
                }
                (*label, *unary) = (W::narrow(own as i32), columns[own][cell]);
            }
        });
        if run.is_interrupted() {
            return Ok(None);
        }

        let mut state = Labelling {
            shape: self.shape(model),
            directions: Vec::new(),
            reach: W::store(self.reach),
            labels,
            unary,
        };
        for &(direction, stride) in &strides {
            let direction = self.direction(model, direction, stride, &state, workers)?;
            state.directions.push(direction);
        }
        let strides = strides.iter().map(|(_, stride)| stride.unsigned_abs());
        let engine = GridEngine {
            kind,
            state,
            bands: Bands::new(cells, strides.collect(), workers)?,
            disturbed_at: vec![1; cells.div_ceil(TILE)],
            offered_at: vec![0; label_count],
            time: 1,
        };
        Ok(Some(Box::new(Turns::new(kind, engine, records))))
    }

    /// Writes each cell's costs, less its least, into a column for each label. A cost that does not
    /// fit counts as forbidden, since no neighbours can make up for it.
    fn transpose<S: Stored, W: Width>(self, costs: &[S], columns: &mut [&mut [W]]) {
        let (label_count, cells) = (columns.len(), columns[0].len());
        let mut tile = vec![W::zero(); TILE.min(cells) * label_count];
        vectorized(
            #[inline(always)]
            || {
                for (number, rows) in costs[..cells * label_count]
                    .chunks(TILE * label_count)
                    .enumerate()
                {
                    for (row, narrow) in rows.chunks(label_count).zip(tile.chunks_mut(label_count))
                    {
                        let least = lowest(row).cost();
                        for (narrow, cost) in narrow.iter_mut().zip(row) {
                            *narrow = W::store((cost.cost() - least) * self.scale);
                        }
                    }
                    for (label, column) in columns.iter_mut().enumerate() {
                        let column = column[number * TILE..].iter_mut();
                        column
                            .zip(tile.chunks_exact(label_count))
                            .for_each(|(cost, row)| *cost = row[label]);
                    }
                }
            },
        );
    }

    fn shape<W: Width>(self, model: &Model) -> Shape<W> {
        let (kind, last) = (model.pairwise(), model.label_count() as Label - 1);
        let steps = |distance| kind.shared_cost(0, distance).unwrap_or_default() / self.step;
        let (slope, cap) = (W::store(steps(1)), W::store(steps(last)));
        let far = (0..last)
            .find(|&distance| steps(distance) == steps(last))
            .unwrap_or(last);
        let (linear, quadratic) = match kind {
            Pairwise::Table(table) => {
                return Shape::Table(
                    table.iter().map(|&cost| W::store(cost)).collect(),
                    table.ncols(),
                );
            }
            Pairwise::TruncatedQuadratic { .. } => (W::zero(), slope),
            _ => (slope, W::zero()),
        };
        Shape::ByDistance(Ramp {
            linear,
            quadratic,
            cap,
            far: W::store(far),
        })
    }

    fn direction<W: Width>(
        self,
        model: &Model,
        direction: usize,
        stride: isize,
        Labelling { labels, shape, .. }: &Labelling<W>,
        workers: Workers,
    ) -> Result<Direction<W>, OutOfMemory> {
        let (is_reversed, stride) = (stride < 0, stride.unsigned_abs());
        let [first, second] = if is_reversed {
            [stride, 0]
        } else {
            [0, stride]
        };
        let len = labels.len() - stride;
        let (weights, _) = Buffer::build(len, TASK, workers, |start, weights: &mut [W]| {
            with_stored!(model.weights()[direction], given => {
                for (weight, given) in weights.iter_mut().zip(&given[first + start..]) {
                    *weight = W::store(given.cost() * self.step * self.scale);
                }
            });
        })?;
        let (duals, _) = Buffer::build(labels.len(), TASK, workers, |start, duals: &mut [W]| {
            for (dual, edge) in duals.iter_mut().zip(start..len) {
                // The two ends share an edge's cost equally.
                *dual =
                    -(weights[edge] * shape.cost(labels[first + edge], labels[second + edge])) >> 1;
            }
        })?;
        Ok(Direction {
            stride,
            is_reversed,
            weights,
            duals,
        })
    }
}
