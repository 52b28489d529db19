//! Fusing labellings of any model, and the solver that fuses a stream of proposals.

mod fuse;
mod proposal;

use fastrand::Rng;
use graphcut::Expansion;
use mrf_core::{Control, Label, Model, Run, Solution, SolveError, Solver, Stop};

use fuse::Labelling;
pub use proposal::Move;

const NAME: &str = "fusion";

/// A labelling that gives each variable its label in `first` or in `second`, and is no worse than either.
///
/// It is the best such labelling wherever roof duality decides all variables. The model may have
/// any terms.
///
/// ```
/// use qpbo::mrf_core::ndarray::array;
/// use qpbo::mrf_core::{Control, Model, Pairwise};
///
/// let unary = array![[0, 9, 9], [9, 9, 0]];
/// let model = Model::graph(&unary, [[0, 1]], Pairwise::truncated_quadratic(9.0)).build()?;
/// let fused = qpbo::fuse(&model, &[0, 0], &[2, 2], &mut Control::new())?;
/// assert_eq!((fused.labels, fused.energy), (vec![0, 2], 4.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn fuse(
    model: &Model,
    first: &[Label],
    second: &[Label],
    control: &mut Control<'_>,
) -> Result<Solution, SolveError> {
    let mut run = control.start(NAME, model)?;
    let mut fused = Labelling::new(model, first.to_vec(), &run)?;
    fused.fuse_with(Labelling::new(model, second.to_vec(), &run)?, &mut run)?;
    run.count_iteration();
    run.report(fused.energy, None);
    let stop = run.interruption().unwrap_or(Stop::Converged);
    Ok(run.finish(model, fused.labels, fused.energy, stop))
}

/// Fuses one proposal after another into a labelling. It takes any model, and no move raises the energy.
///
/// An iteration is one proposal. Where [`Expansion`] takes the model, its whole run stands for the
/// first cycle of expansions, since it keeps each label's flow from one cycle to the next.
#[derive(Debug, Clone)]
pub struct Fusion {
    /// The kinds that make up a cycle, in order.
    pub moves: Vec<Move>,
    /// A kind is dropped once its part of a cycle gains no more than this share of the energy above
    /// the sum of each term's least value. The run ends when none is left.
    pub tolerance: f64,
}

impl Default for Fusion {
    fn default() -> Self {
        Self {
            moves: vec![Move::Expansion, Move::Jump, Move::Random],
            tolerance: 1e-3,
        }
    }
}

impl Solver for Fusion {
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
        self.solve_with(model, control, |_| None)
    }
}

impl Fusion {
    /// An estimate of the most bytes that solving takes beside the model.
    pub fn memory(&self, model: &Model) -> usize {
        crate::remainder::memory(model).max(Expansion.memory(model).unwrap_or(0))
    }

    /// First fuses your own proposals, until `propose` has none. It is given the labelling so far.
    ///
    /// ```
    /// use qpbo::Fusion;
    /// use qpbo::mrf_core::ndarray::array;
    /// use qpbo::mrf_core::{Control, Model, Pairwise};
    ///
    /// let model = Model::grid(&array![[0, 1, 1], [9, 1, 0]], Pairwise::potts()).weight(5.0).build()?;
    /// let mut own = [vec![1, 1], vec![2, 2]].into_iter();
    /// let only_own = Fusion { moves: Vec::new(), ..Fusion::default() };
    /// assert_eq!(only_own.solve_with(&model, &mut Control::new(), |_| own.next())?.labels, [2, 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn solve_with(
        &self,
        model: &Model,
        control: &mut Control<'_>,
        mut propose: impl FnMut(&[Label]) -> Option<Vec<Label>>,
    ) -> Result<Solution, SolveError> {
        if !(0.0..1.0).contains(&self.tolerance) {
            return Err(SolveError::BadOption {
                name: "tolerance",
                value: self.tolerance.to_string(),
                rule: "it must be at least 0 and below 1",
            });
        }
        let mut stream = Stream::new(model, control.start(NAME, model)?)?;
        let stop = stream.fuse_all(self, &mut propose)?;
        let Labelling { labels, energy, .. } = stream.best;
        Ok(stream.run.finish(model, labels, energy, stop))
    }
}

struct Stream<'a> {
    best: Labelling<'a>,
    run: Run<'a>,
    /// The sum of each term's least value.
    floor: f64,
    /// Whether the labelling is more than each variable's cheapest label.
    is_warm: bool,
}

impl<'a> Stream<'a> {
    fn new(model: &'a Model, mut run: Run<'a>) -> Result<Self, SolveError> {
        let (cheapest, floor) = model.cheapest_with_floor(run.workers())?;
        let best = Labelling::new(model, run.init().map_or(cheapest, <[_]>::to_vec), &run)?;
        run.report(best.energy, Some(floor));
        let is_warm = run.init().is_some();
        Ok(Self {
            best,
            run,
            floor,
            is_warm,
        })
    }

    fn fuse_all(
        &mut self,
        options: &Fusion,
        propose: &mut dyn FnMut(&[Label]) -> Option<Vec<Label>>,
    ) -> Result<Stop, SolveError> {
        let model = self.best.model;
        loop {
            if let Some(stop) = self.run.reason_to_stop(model) {
                return Ok(stop);
            }
            let Some(labels) = propose(&self.best.labels) else {
                break;
            };
            self.best
                .fuse_with(Labelling::new(model, labels, &self.run)?, &mut self.run)?;
            self.count(None);
        }

        let mut kinds = options.moves.clone();
        if kinds.contains(&Move::Expansion) && Expansion.memory(model).is_ok() {
            self.expand()?;
            // Its own expansions are the weakest kind after that, and so go last.
            kinds.sort_by_key(|&kind| kind == Move::Expansion);
        }
        let mut random = Rng::with_seed(self.run.seed());
        while !kinds.is_empty() {
            for kind in std::mem::take(&mut kinds) {
                let before = self.best.energy;
                for number in 0..kind.count(model) {
                    if let Some(stop) = self.run.reason_to_stop(model) {
                        return Ok(stop);
                    }
                    let proposal = kind.make(number, model, &self.best.labels, &mut random);
                    self.best.fuse(proposal, &mut self.run)?;
                    self.count(None);
                }
                let after = self.best.energy;
                if before - after > options.tolerance * (after - self.floor).max(0.0) {
                    kinds.push(kind);
                }
            }
        }
        Ok(self.run.interruption().unwrap_or(Stop::Converged))
    }

    /// Fuses with the result of [`Expansion`].
    fn expand(&mut self) -> Result<(), SolveError> {
        let model = self.best.model;
        let init = self.is_warm.then_some(&self.best.labels[..]);
        let expanded = Expansion.solve(model, &mut self.run.nested().maybe(Control::init, init))?;
        if expanded.energy <= self.best.energy {
            (self.best.labels, self.best.energy) = (expanded.labels, expanded.energy);
        }
        self.count(expanded.lower_bound);
        Ok(())
    }

    fn count(&mut self, bound: Option<f64>) {
        self.is_warm = true;
        self.run.count_iteration();
        self.run.report(self.best.energy, bound);
    }
}
