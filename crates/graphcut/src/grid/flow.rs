//! The way to a maximum flow: sweeps and searches in slabs, the seams between them, the wide finish.

use std::ops::Range;

use mrf_core::memory::OutOfMemory;
use mrf_core::{Grid, Model, Run, Workers, vectorized};

use super::narrow::Narrow;
use super::scale::Scale;
use super::terms::Terms;
use super::wide::{Overlay, Wide};
use crate::search::{BLOCK, Forest, Fronts, Search};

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
}

impl Flow {
    /// Starts from as much of the `earlier` flow as fits.
    pub(super) fn new(
        problem: Problem<'_>,
        scale: Scale,
        earlier: Option<Self>,
        workers: Workers,
    ) -> Result<Self, OutOfMemory> {
        let cells = problem.grid.cell_count();
        let (mut narrow, mut forest) = earlier
            .map(|flow| (flow.narrow, flow.forest))
            .unwrap_or_default();
        narrow.refit(problem.model, problem.grid, problem.terms, &scale, workers)?;
        if forest.level.len() != cells {
            forest = Forest::new(cells)?;
        }
        Ok(Self {
            scale,
            narrow,
            overlay: None,
            forest,
            fronts: None,
            young_depth: 0,
        })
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
            .for_each(|&cell| self.narrow.refit_cell(problem.model, problem.terms, cell));
        let is_new = self.fronts.is_none();
        let mut fronts = match self.fronts.take() {
            Some(fronts) => fronts,
            None => self.solve_slabs(problem, run),
        };
        let interrupted = &mut || run.is_interrupted();
        let mut complete = !(is_new && interrupted());

        let mut edited = edited.to_vec();
        if complete && self.overlay.is_none() {
            let whole = self
                .narrow
                .slabs(std::slice::from_ref(&(0..problem.grid.cell_count())))
                .remove(0);
            complete = whole.search(self.forest.whole(), &mut fronts, &edited, interrupted);
            if complete && !self.scale.is_narrow_exact(problem.model, problem.terms) {
                edited = self.open_overlay(problem, &mut fronts)?;
            }
        }
        if let Some(overlay) = self.overlay.as_mut().filter(|_| complete) {
            let mut wide = Wide::new(problem, &self.scale, &self.narrow, overlay);
            edited.iter().for_each(|&cell| wide.refit_cell(cell));
            complete =
                Search::new(wide, self.forest.whole(), &mut fronts).resume(&edited, interrupted);
        }

        if is_new {
            self.young_depth = fronts.depth();
        }
        self.fronts = complete.then_some(fronts);
        Ok(complete)
    }

    /// Plants the forests, and solves each slab as if there were no others.
    fn solve_slabs(&mut self, problem: Problem<'_>, run: &mut Run<'_>) -> Fronts {
        let ranges = slab_ranges(problem, run.workers());
        let slabs = self
            .narrow
            .slabs(&ranges)
            .into_iter()
            .zip(self.forest.groves(&ranges));
        let parts = run.map(slabs, |(mut slab, mut grove), interrupt| {
            let interrupted = &mut || interrupt.is_raised();
            let unsettled = slab.diffuse(interrupted);
            let mut fronts = Fronts::default();
            vectorized(
                #[inline(always)]
                || grove.plant(slab.excess),
            );
            unsettled.for_each(|cell| fronts.activate(cell, grove.level[cell]));
            slab.search(grove, &mut fronts, &[], interrupted);
            fronts
        });

        let mut fronts = Fronts::default();
        parts
            .into_iter()
            .zip(&ranges)
            .for_each(|(part, range)| fronts.absorb(part, range.start));
        for seam in ranges.iter().skip(1).map(|range| range.start) {
            for link in &problem.terms.links {
                let tails = seam.saturating_sub(link.stride)
                    ..seam.min(problem.grid.cell_count() - link.stride);
                activate_borders(
                    &self.forest.level,
                    &mut fronts,
                    tails.start,
                    tails.start + link.stride,
                    tails.len(),
                );
            }
        }
        fronts
    }

    /// Returns the cells whose excess the narrow units hid.
    fn open_overlay(
        &mut self,
        problem: Problem<'_>,
        fronts: &mut Fronts,
    ) -> Result<Vec<usize>, OutOfMemory> {
        let cells = problem.grid.cell_count();
        // Any arc that the narrow flow saturates may have capacity left.
        for link in &problem.terms.links {
            link.for_each_run(problem.grid, |tail, head, len| {
                activate_borders(&self.forest.level, fronts, tail, head, len)
            });
        }
        let wide = Wide::new(
            problem,
            &self.scale,
            &self.narrow,
            self.overlay.insert(Overlay::new(cells)?),
        );
        let mut hidden = Vec::new();
        for (block, excess) in self.narrow.excess.chunks(32).enumerate() {
            if excess.contains(&0) {
                hidden.extend(
                    (block * 32..block * 32 + excess.len()).filter(|&cell| wide.hides_excess(cell)),
                );
            }
        }
        Ok(hidden)
    }
}

/// Activates both ends of each of `len` consecutive edges that does not lie within one forest.
fn activate_borders(level: &[i32], fronts: &mut Fronts, tail: usize, head: usize, len: usize) {
    const GROUP: usize = 32;
    let differ = |(a, b): (&i32, &i32)| ((a ^ b) < 0) | ((*a == 0) != (*b == 0));
    vectorized(
        #[inline(always)]
        || {
            let groups = level[tail..][..len]
                .chunks(GROUP)
                .zip(level[head..][..len].chunks(GROUP));
            for (group, (tails, heads)) in groups.enumerate() {
                if tails
                    .iter()
                    .zip(heads)
                    .fold(false, |any, levels| any | differ(levels))
                {
                    for (step, levels) in (group * GROUP..)
                        .zip(tails.iter().zip(heads))
                        .filter(|&(_, levels)| differ(levels))
                    {
                        fronts.activate(tail + step, *levels.0);
                        fronts.activate(head + step, *levels.1);
                    }
                }
            }
        },
    );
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
