//! TRW-S (Kolmogorov, 2006) in integers, for pairwise models whose edges share a kind.
//!
//! The edges form chains that follow an order of the variables. In a pass, each variable splits its
//! costs exactly among its chains and sends a message along each. The constants taken out of the
//! messages add up to a lower bound, whatever the messages of the last pass were. Costs are only
//! ever rounded down, so that bound needs no second evaluation. The numbers start as narrow as the
//! costs allow, and widen when their rounding may be what keeps the gap open.

mod best;
mod disputes;
mod engine;
mod graph;
mod grid;
mod kernel;
mod number;
mod outputs;
mod scale;
mod structure;
#[cfg(test)]
mod tests;
mod transpose;

use std::time::Duration;

use mrf_core::{
    Control, Label, Model, Run, SolveError, State, Step, Stop, compensated_sum, memory,
};

use crate::general::MAX_ITERATIONS;
use crate::general::progress::Progress;
use best::Best;
use engine::{Engine, Pass};
use structure::{Structure, Width};

/// The ascent has stalled when so many iterations close at most this share of the gap.
const STALL: (usize, f64) = (32, 4e-3);
/// The time that labelling may take after the time limit.
const GRACE: Duration = Duration::from_millis(400);
/// Settling a variable in dispute takes as long as this many labels of a message do.
const DISPUTE_WORK: usize = 32_000;

pub(crate) struct Lanes {
    /// The model as it was given.
    given: Model,
    /// The same on a grid, if its edges are those of one.
    model: Model,
    structure: Structure,
    width: Width,
    /// The width from the next step on.
    next_width: Option<Width>,
    engine: Option<Box<dyn Engine>>,
    /// Whether `engine` is for this model and width. Otherwise it only has duals to go on from.
    is_current: bool,
    best: Best,
    progress: Progress,
    /// The iterations before the numbers last widened.
    widened_at: usize,
    /// The iterations before disputes were last settled.
    settled_at: usize,
    lower_bound: f64,
    /// The constant, and the least cost of each edge.
    floor: f64,
}

impl Lanes {
    /// Whether `model` is worth offering to [`Self::new`].
    pub(crate) fn suits(model: &Model) -> bool {
        structure::has_plain_terms(model) && structure::is_sparse_with_cycles(model)
    }

    /// The fewest bytes that it takes.
    pub(crate) fn memory(model: &Model) -> usize {
        Structure::least_memory(model)
            .saturating_add(4 * size_of::<Label>() * model.variable_count())
    }

    /// `None` if the costs are too uneven for integers, or on an interruption. It goes on from
    /// `earlier` if that has the same structure.
    pub(crate) fn new(
        given: &Model,
        earlier: Option<Self>,
        run: &mut Run<'_>,
    ) -> Result<Option<Self>, SolveError> {
        let model = given.clone().recognise_grid()?;
        let is_alike = |earlier: &Self| {
            (earlier.model.topology(), earlier.model.label_sets())
                == (model.topology(), model.label_sets())
        };
        let (structure, engine) = match earlier.filter(is_alike) {
            Some(earlier) => (Some(earlier.structure), earlier.engine),
            None => (Structure::new(&model, &mut || run.is_interrupted())?, None),
        };
        let Some(structure) = structure else {
            return Ok(None);
        };
        let Some(width) = structure.wider_than(0, &model) else {
            return Ok(None);
        };
        let least = model.pairwise().range(model.label_count()).min;
        let weights = model
            .weights()
            .iter()
            .filter(|_| least != 0.0)
            .flat_map(|weights| weights.iter());
        Ok(Some(Self {
            floor: least * compensated_sum(weights) + model.constant(),
            best: Best::new(given)?,
            lower_bound: given.lowest_sum(),
            given: given.clone(),
            model,
            structure,
            width,
            next_width: None,
            engine,
            is_current: false,
            progress: Progress::default(),
            widened_at: 0,
            settled_at: 0,
        }))
    }

    /// Builds the engine if it is out of date. `None` if interrupted.
    fn engine(&mut self, run: &mut Run<'_>) -> Result<Option<&mut dyn Engine>, SolveError> {
        if !self.is_current {
            self.engine.iter_mut().for_each(|earlier| earlier.retire());
            let Some(engine) =
                self.structure
                    .engine(&self.model, self.width, self.engine.as_deref(), run)?
            else {
                return Ok(None);
            };
            (self.engine, self.is_current) = (Some(engine), true);
        }
        Ok(self.engine.as_deref_mut().map(|engine| engine as _))
    }

    /// Does a pass, and returns the model's bound; `None` if interrupted.
    fn ascend(&mut self, pass: Pass, run: &mut Run<'_>) -> Result<Option<f64>, SolveError> {
        let Some(engine) = self.engine(run)? else {
            return Ok(None);
        };
        let Some(rest) = engine.ascend(pass, run)? else {
            return Ok(None);
        };
        let (set_aside, model) = (engine.set_aside(), &self.model);
        let mut bound = set_aside + rest + self.floor;
        let terms = set_aside.abs() + rest.abs() + self.floor.abs() - model.lowest_sum();
        if !model.is_integer() || terms > 1e15 {
            // Float sums and products err by a share of their terms, not of their result.
            bound -= 8.0 * f64::EPSILON * terms.min(f64::MAX);
        }
        self.lower_bound = self.lower_bound.max(bound);
        Ok(Some(bound))
    }

    /// Labels the variables after a pass, from the end where it stopped.
    fn label(&mut self, after: Pass, run: &mut Run<'_>) -> Result<Option<Vec<Label>>, SolveError> {
        let Some(engine) = self.engine.as_mut().filter(|_| self.is_current) else {
            return Ok(None);
        };
        let mut labels = memory::zeros(self.model.variable_count())?;
        if !engine.label(after, &mut labels, run)? {
            return Ok(None);
        }
        self.best.offer(&self.given, &labels, run.workers())?;
        Ok(Some(labels))
    }

    /// Renews the labelling. Given one from the other end, which breaks ties differently, it also
    /// settles what they dispute if that takes at most `share` of the time since it last did.
    fn check(
        &mut self,
        other: Option<Vec<Label>>,
        share: f64,
        run: &mut Run<'_>,
    ) -> Result<(), SolveError> {
        let Some(labels) = self.label(Pass::Backward, run)? else {
            return Ok(());
        };
        self.progress.note_check();
        let Some(other) = other else { return Ok(()) };
        let edges: usize = self
            .model
            .weights()
            .iter()
            .map(|weights| weights.len())
            .sum();
        let iterations = (self.progress.iterations() - self.settled_at) as f64;
        let most =
            share * iterations * (edges * self.model.label_count()) as f64 / DISPUTE_WORK as f64;
        if let Some(labels) = disputes::settle(
            &self.model,
            &[&self.best.labels, &labels, &other],
            most as usize,
            run,
        )? {
            self.settled_at = self.progress.iterations();
            self.best.offer(&self.given, &labels, run.workers())?;
        }
        Ok(())
    }

    /// Moves to wider numbers if rounding costs more than the next iterations would gain.
    fn widen(&mut self, has_stalled: bool, run: &Run<'_>) -> bool {
        const WINDOW: usize = 8;
        let Width { bits, unit } = self.width;
        let rounding = unit * self.model.variable_count() as f64;
        let gap = self
            .best
            .energy
            .map_or(f64::INFINITY, |energy| energy - self.lower_bound);
        let is_held_back = if self.model.is_integer() && unit <= 1.0 {
            has_stalled && gap <= rounding
        } else {
            (bits == 16 && self.progress.gain(WINDOW) < rounding / 4.0)
                || gap
                    <= rounding
                        * if has_stalled {
                            self.structure.degree() as f64
                        } else {
                            1.0
                        }
        };
        if !is_held_back {
            return false;
        }
        let fits = |width: &Width| {
            memory::require(self.structure.memory(&self.model, *width, run.workers())).is_ok()
        };
        let Some(width) = self.structure.wider_than(bits, &self.model).filter(fits) else {
            return false;
        };
        self.next_width = Some(width);
        self.widened_at = self.progress.iterations();
        true
    }
}

impl State for Lanes {
    fn step(&mut self, run: &mut Run<'_>) -> Result<Step, SolveError> {
        self.best.is_new = false;
        if let Some(width) = self.next_width.take() {
            (self.width, self.is_current) = (width, false);
        }
        if let Some(init) = run.init().filter(|_| self.best.energy.is_none()) {
            self.best.offer(&self.given, init, run.workers())?;
        }
        let Some(bound) = self.ascend(Pass::Forward, run)? else {
            return Ok(Step::Continue);
        };
        self.progress.record(bound);
        let (progress, iterations) = (&self.progress, self.progress.iterations());
        let has_stalled = iterations > self.widened_at + STALL.0
            && progress.has_stalled(self.best.energy.unwrap_or(f64::INFINITY), STALL.0, STALL.1);
        let is_last = has_stalled || iterations >= MAX_ITERATIONS;
        // A bound that stands still for the first time has often met the optimum.
        let has_just_stopped =
            progress.gain(1) == 0.0 && progress.gain(2) > 0.0 && iterations < STALL.0;
        let is_due = is_last || has_just_stopped || progress.is_check_due();

        let other = match is_due && iterations > STALL.0 {
            true => self.label(Pass::Forward, run)?,
            false => None,
        };
        if self.ascend(Pass::Backward, run)?.is_none() {
            return Ok(Step::Continue);
        }
        if is_due {
            self.check(other, if is_last { 4.0 } else { 0.25 }, run)?;
        }
        let goes_on = self.widen(has_stalled, run) || !is_last || run.is_interrupted();
        Ok(if goes_on {
            Step::Continue
        } else {
            Step::Converged
        })
    }

    fn labels(&self) -> &[Label] {
        &self.best.labels
    }

    fn has_new_labels(&self) -> bool {
        self.best.is_new
    }

    fn conclude(&mut self, run: &mut Run<'_>) -> Result<bool, SolveError> {
        self.best.is_new = false;
        match run.interruption() {
            _ if self.progress.is_checked() => {}
            None => self.check(None, 0.0, run)?,
            Some(stop) => {
                let grace = if stop == Stop::TimeLimit {
                    GRACE
                } else {
                    GRACE / 4
                };
                let mut control = Control::new()
                    .time_limit(grace)
                    .threads(run.workers().count());
                self.check(None, 0.0, &mut control.start_job(crate::trws::NAME)?)?;
            }
        }
        if self.best.energy.is_none() {
            let labels = self.given.cheapest_labels(run.workers())?;
            self.best.offer(&self.given, &labels, run.workers())?;
        }
        Ok(self.best.is_new)
    }

    fn lower_bound(&self) -> Option<f64> {
        Some(self.lower_bound)
    }
}
