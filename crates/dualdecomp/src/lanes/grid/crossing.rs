//! The messages of a step that leave their band, for the next lane or the next panel.

use std::sync::atomic::Ordering;

use super::layout::{Direction, Layout};
use super::seam::Seam;
use crate::lanes::engine::Pass;
use crate::lanes::number::Number;

pub(super) struct Crossing<'a> {
    pub(super) layout: &'a Layout,
    pub(super) pass: Pass,
    pub(super) seams: [Option<&'a Seam>; 2],
    pub(super) step: usize,
}

impl Crossing<'_> {
    /// Moves the messages for `column` into their receivers' lanes.
    #[inline(always)]
    pub(super) fn receive<T: Number>(
        &self,
        number: usize,
        to: Direction,
        column: usize,
        line: &mut [T],
    ) {
        let Layout { lanes, band, .. } = *self.layout;
        let across = to.across(self.pass);
        if column.wrapping_add_signed(-across) < band {
            return;
        }
        let (row, place) = match self.pass {
            Pass::Forward => (self.step.wrapping_sub(to.rows), column),
            Pass::Backward => (
                (self.step + to.rows).wrapping_sub(lanes - 1),
                band - 1 - column,
            ),
        };
        let message = match self.seams[0] {
            Some(seam) if row < self.layout.raster.rows => seam.message(number, row, place),
            _ => &[],
        };
        let entry = if across > 0 {
            line.copy_within(..line.len() - 1, 1);
            0
        } else {
            line.copy_within(1.., 0);
            lanes - 1
        };
        for (label, costs) in line.chunks_exact_mut(lanes).enumerate() {
            let entering = message.get(label).map(|cost| cost.load(Ordering::Relaxed));
            costs[entry] = T::wrap(entering.unwrap_or(0));
        }
    }

    /// Hands what the last lane sends from `column` to the next panel.
    #[inline(always)]
    pub(super) fn send<T: Number>(&self, number: usize, to: Direction, column: usize, line: &[T]) {
        let Some(seam) = self.seams[1] else { return };
        let Layout { lanes, band, .. } = *self.layout;
        let span = to.columns.unsigned_abs();
        let (lane, place) = match self.pass {
            Pass::Forward => (lanes - 1, (column + span).wrapping_sub(band)),
            Pass::Backward => (0, span.wrapping_sub(column + 1)),
        };
        let row = self.step.wrapping_sub(lane);
        if place < span && row < self.layout.raster.rows {
            for (cost, costs) in seam
                .message(number, row, place)
                .iter()
                .zip(line.chunks_exact(lanes))
            {
                cost.store(costs[lane].into(), Ordering::Relaxed);
            }
        }
    }
}
