//! What is left of a model after the variables that roof duality decides are fixed.

use graphcut::residual::Amount;
use mrf_core::{Icm, Label, Model, Run, SolveError, Solver, memory};

use crate::energy::{Energy, Links, Listed, Strided, Substitution, Wide};
use crate::read::{self, Choices, Quadratization, Scale};
use crate::roof::{self, Roof};

pub(crate) struct Remainder<'a> {
    pub(crate) choices: Choices<'a>,
    pub(crate) scale: Scale,
    /// Its substitution gives the model's variables, and then those of reductions, by the energy's.
    pub(crate) roof: Roof,
    /// Present if it was asked for, some variable is undecided, and the run was not interrupted.
    pub(crate) energy: Option<Wide>,
}

/// How to arrive at a [`Remainder`].
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub(crate) quadratization: Quadratization,
    pub(crate) wants_energy: bool,
    /// The energy of some labelling among the choices, if one is known.
    pub(crate) known_energy: Option<f64>,
}

impl<'a> Remainder<'a> {
    pub(crate) fn new(
        choices: Choices<'a>,
        request: Request,
        run: &mut Run<'_>,
    ) -> Result<Self, SolveError> {
        let model = choices.model;
        let scale = read::scale_for(&choices, || match request.known_energy {
            Some(energy) => Ok(energy),
            None => Ok(Icm.solve(model, &mut run.nested())?.energy),
        })?;
        let (roof, energy) = if !read::is_pairwise(model) {
            let interrupted = &mut || run.is_interrupted();
            match read::with_factors(&choices, &scale, request.quadratization, interrupted)? {
                Some(energy) => decide(energy, request, run)?,
                None => (Roof::unknown(model.variable_count()), None),
            }
        } else if let Some(links) = Strided::fitting(model)? {
            decide_pairwise(&choices, &scale, links, request, run)?
        } else {
            decide_pairwise(&choices, &scale, Listed::of(model)?, request, run)?
        };
        Ok(Self {
            choices,
            scale,
            roof,
            energy,
        })
    }

    pub(crate) fn lower_bound(&self) -> f64 {
        let bound = self.roof.bound.map(|bound| self.scale.lower_bound(bound));
        bound.unwrap_or_else(|| self.choices.model.lowest_sum())
    }

    pub(crate) fn substitution(&self) -> &Substitution {
        &self.roof.persistent
    }

    /// The model's labelling for these values of the remaining variables.
    pub(crate) fn lift(&self, values: &[bool]) -> Vec<Label> {
        self.choices.labels(self.substitution().lift(values))
    }

    /// The values that the remaining variables have in a labelling of the model.
    pub(crate) fn project(&self, labels: &[Label]) -> Vec<bool> {
        let is_one = |(variable, &label)| label != self.choices.of(variable)[0];
        self.substitution()
            .project(labels.iter().enumerate().map(is_one))
    }
}

fn decide_pairwise<L: Links>(
    choices: &Choices<'_>,
    scale: &Scale,
    links: L,
    request: Request,
    run: &mut Run<'_>,
) -> Result<(Roof, Option<Wide>), SolveError> {
    // A small model is read in no time, and then has a bound to show.
    if links.edge_count() > 1 << 20 && run.is_interrupted() {
        return Ok((Roof::unknown(choices.model.variable_count()), None));
    }
    match scale.width {
        32 => decide::<i32, L>(read::pairwise(choices, scale, links)?, request, run),
        64 => decide::<i64, L>(read::pairwise(choices, scale, links)?, request, run),
        _ => decide::<i128, L>(read::pairwise(choices, scale, links)?, request, run),
    }
}

fn decide<A: Amount, L: Links>(
    mut energy: Energy<A, L>,
    request: Request,
    run: &mut Run<'_>,
) -> Result<(Roof, Option<Wide>), SolveError> {
    let roof = roof::solve(&mut energy, &mut || run.is_interrupted())?;
    if !request.wants_energy || roof.persistent.count == 0 || run.is_interrupted() {
        return Ok((roof, None));
    }
    let variables = roof.persistent.count;
    memory::require(search_bytes(
        variables,
        variables * energy.weights.len() / energy.variable_count(),
    ))?;
    let terms = energy.substitute(&roof.persistent);
    drop(energy);
    Ok((
        roof,
        (!run.is_interrupted())
            .then(|| terms.finish())
            .transpose()?,
    ))
}

/// About the bytes that a search takes where roof duality decides nothing.
pub(crate) fn memory(model: &Model) -> usize {
    let members: usize = model
        .factors()
        .iter()
        .map(|factor| factor.scope().len().pow(2))
        .sum();
    search_bytes(model.variable_count(), model.edge_slots() + members)
}

fn search_bytes(variables: usize, edges: usize) -> usize {
    256 * variables + 136 * edges
}
