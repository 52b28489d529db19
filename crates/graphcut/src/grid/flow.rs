//! The way to a maximum flow: sweeps and searches in slabs, the seams between them, the wide finish.

use std::ops::Range;

use mrf_core::memory::OutOfMemory;
use mrf_core::{Grid, Model, Run, Workers};

use super::border::Border;
use super::narrow::Narrow;
use super::overlay::Overlay;
use super::scale::Scale;
use super::slab::Slab;
use super::sweep::Round;
use super::terms::Terms;
use super::unsettled::Falls;
use super::wide::Wide;
use crate::search::{BLOCK, Forest, Fronts, Goal, Search};

/// A model and its flow network.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub(super) model: &'a Model,
    pub(super) grid: &'a Grid,
    pub(super) terms: &'a Terms,
}

/// A feasible flow, and the search forests that belong to it.
#[derive(Debug, Clone)]
pub(super) struct Flow {
    pub(super) scale: Scale,
    pub(super) narrow: Narrow,
    /// Once there is an overlay, the narrow flow is frozen and the forests belong to the wide one.
    pub(super) overlay: Option<Overlay>,
    pub(super) forest: Forest,
    /// `None` if the forests must be planted anew.
    fronts: Option<Fronts>,
    /// The forests' depth after the first search that they went through.
    young_depth: i32,
    /// The looks at the interrupt that searches of the whole grid have left, before they give way.
    pub(super) patience: u64,
}

impl Flow {
    /// Starts from as much of the `earlier` flow as fits. `None` if interrupted.
    pub(super) fn new(
        problem: Problem<'_>,
        scale: Scale,
        earlier: Option<Self>,
        run: &mut Run<'_>,
    ) -> Result<Option<Self>, OutOfMemory> {
        let (cells, workers) = (problem.grid.cell_count(), run.workers());
        let (mut narrow, mut forest) = earlier
            .map(|flow| (flow.narrow, flow.forest))
            .unwrap_or_default();
        // A small grid is set up in no time, and then has a bound to show.
        let interrupted = &mut || cells > 1 << 20 && run.is_interrupted();
        if !narrow.refit(problem, &scale, workers, interrupted)? {
            return Ok(None);
        }
        if forest.level.len() != cells {
            forest = Forest::new(cells, workers)?;
        }
        Ok(Some(Self {
            scale,
            narrow,
            overlay: None,
            forest,
            fronts: None,
            young_depth: 0,
            patience: u64::MAX,
        }))
    }

    /// Whether the forests are worth keeping. Edits make them ever deeper, and so slower to repair.
    pub(super) fn has_young_forests(&self) -> bool {
        self.fronts
            .as_ref()
            .is_some_and(|fronts| fronts.depth() / 4 < self.young_depth + 250)
    }

    /// Makes the flow maximal, given the cells whose unary costs have changed. False if interrupted.
    pub(super) fn maximize(
        &mut self,
        problem: Problem<'_>,
        edited: &[usize],
        run: &mut Run<'_>,
    ) -> Result<bool, OutOfMemory> {
        edited
            .iter()
            .for_each(|&cell| self.narrow.refit_cell(problem, &self.scale, cell));
        let is_new = self.fronts.is_none();
        let mut fronts = self
            .fronts
            .take()
            .unwrap_or_else(|| self.solve_slabs(problem, run));
        if (is_new && run.is_interrupted()) || !self.search(problem, edited, &mut fronts, run)? {
            return Ok(false);
        }
        if is_new {
            self.young_depth = fronts.depth();
        }
        self.fronts = Some(fronts);
        Ok(true)
    }

    /// Plants the forests, and does what can be done within each slab.
    fn solve_slabs(&mut self, problem: Problem<'_>, run: &mut Run<'_>) -> Fronts {
        let ranges = slab_ranges(problem, run.workers());
        let round = Round::new(problem.grid.cell_count(), self.scale.is_rescaled);
        let slabs = self
            .narrow
            .slabs(&ranges)
            .into_iter()
            .zip(self.forest.groves(&ranges));
        let parts = run.map(slabs, |(slab, grove), interrupt| {
            slab.solve_nearby(round, grove, &mut || interrupt.is_raised())
        });

        let mut fronts = Fronts::default();
        parts
            .into_iter()
            .zip(&ranges)
            .for_each(|(part, range)| fronts.absorb(part, range.start));
        for seam in ranges.iter().skip(1).map(|range| range.start) {
            let strides = problem.terms.links.iter().map(|link| link.stride);
            fronts.activate_seam(seam, strides, &self.forest.level, Falls::Any.top());
        }
        fronts
    }

    /// Searches the narrow network and then, if that is not the true one, the wide one.
    fn search(
        &mut self,
        problem: Problem<'_>,
        edited: &[usize],
        fronts: &mut Fronts,
        run: &mut Run<'_>,
    ) -> Result<bool, OutOfMemory> {
        let workers = run.workers();
        let interrupted = &mut || {
            self.patience = self.patience.saturating_sub(1);
            self.patience == 0 || run.is_interrupted()
        };
        let mut fragile = Vec::new();
        let overlay = match &mut self.overlay {
            Some(overlay) => overlay,
            None => {
                let is_exact = self.scale.is_narrow_exact(problem.model, problem.terms);
                let goal = if is_exact {
                    Goal::SinkSide
                } else {
                    Goal::BothSides
                };
                let complete = whole(&mut self.narrow).search(
                    self.forest.whole(),
                    fronts,
                    edited,
                    goal,
                    interrupted,
                );
                if is_exact || !complete {
                    return Ok(complete);
                }
                let level = &self.forest.level;
                let border = Border::find(
                    problem,
                    &self.narrow,
                    self.scale.narrow_limit,
                    level,
                    workers,
                )?;
                border
                    .reopened
                    .into_iter()
                    .for_each(|cell| fronts.activate(cell, level[cell]));
                fragile = border.fragile;
                self.overlay
                    .insert(Overlay::new(problem, border.sinks, workers)?)
            }
        };
        let mut wide = Wide {
            problem,
            scale: &self.scale,
            narrow: &self.narrow,
            overlay,
        };
        let mut unsettled = edited.to_vec();
        if !fragile.is_empty() {
            unsettled.extend(wide.gather(&self.forest, &fragile)?);
        }
        edited.iter().for_each(|&cell| wide.refit_cell(cell));
        let search = Search::new(wide, self.forest.whole(), fronts);
        Ok(search.resume(&unsettled, Goal::SinkSide, interrupted))
    }
}

fn whole(narrow: &mut Narrow) -> Slab<'_> {
    let cells = 0..narrow.excess.len();
    narrow.slabs(std::slice::from_ref(&cells)).remove(0)
}

/// The cut is unique and the arithmetic exact, so the answer does not depend on this split.
fn slab_ranges(problem: Problem<'_>, workers: Workers) -> Vec<Range<usize>> {
    const MIN_CELLS: usize = 1 << 13;
    /// Thinner slabs, in strides, leave too much to the search across the seams.
    const MIN_THICKNESS: usize = 16;

    let cells = problem.grid.cell_count();
    let stride = problem
        .terms
        .links
        .iter()
        .map(|link| link.stride)
        .filter(|&stride| stride < cells)
        .max()
        .unwrap_or(1);
    let most = cells / MIN_CELLS.max(MIN_THICKNESS * stride);
    let count = if most < 2 {
        1
    } else {
        most.min(workers.count())
    };

    let len = cells.div_ceil(count).next_multiple_of(BLOCK);
    (0..count)
        .map(|slab| (slab * len).min(cells)..((slab + 1) * len).min(cells))
        .collect()
}
