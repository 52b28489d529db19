//! A flow in one scale, and the steps that make it maximal.

use std::sync::Arc;

use mrf_core::memory::{self, OutOfMemory};
use mrf_core::{FlowNetwork, Run, Workers};

use super::amount::{Amount, Total};
use super::plan::{Opening, Plan, Step};
use super::profile::Profile;
use super::pseudoflow::{Start, Trees};
use super::residual::{Residual, View, mirror};
use super::scale::Scale;
use crate::adjacency::{Adjacency, Degrees};
use crate::search::{Forest, Fronts, Goal, POLL_INTERVAL, Search};

/// Below this many pairs, a second thread costs more than it saves.
const PARALLEL_PAIRS: usize = 1 << 15;
/// Labels that the pseudoflow algorithm climbs before the search, on a rigid network.
const NEARBY_PASSES: u32 = 3;

#[derive(Debug, Clone)]
pub(super) struct Flow<A: Amount> {
    pub(super) scale: Scale,
    pub(super) residual: Residual<A>,
    pub(super) adjacency: Arc<Adjacency>,
    /// The sum of the excesses of the zero flow.
    pub(super) supply: Total,
    plan: Plan,
    /// Present if the flow was maximal before the edits that it lists.
    pub(super) forests: Option<Forests>,
}

#[derive(Debug, Clone)]
pub(crate) struct Forests {
    pub(crate) forest: Forest<u64>,
    pub(super) fronts: Fronts,
    pub(super) edited: Vec<usize>,
}

impl Forests {
    /// Makes a root of each excess and deficit. Only the sink's forest must be closed in the end,
    /// so the source's need not grow.
    pub(crate) fn plant<A: Amount>(
        network: &View<'_, A>,
        source_grows: bool,
    ) -> Result<Self, OutOfMemory> {
        let excess = &*network.excess;
        let mut signs = memory::with_capacity(excess.len())?;
        signs.extend(excess.iter().map(|excess| excess.cmp(&A::ZERO) as i8));
        let is_unsettled = network.unsettled(&signs)?;
        let mut forest = Forest::new(signs.len(), Workers::ONE)?;
        forest.whole().plant(0, &signs);
        let mut fronts = Fronts::default();
        for node in (0..signs.len()).filter(|&node| is_unsettled[node]) {
            fronts.activate(node, i32::from(signs[node]).min(source_grows.into()));
        }
        Ok(Self {
            forest,
            fronts,
            edited: Vec::new(),
        })
    }

    /// Makes the flow maximal and closes the sink's forest. False if interrupted.
    pub(crate) fn search<A: Amount>(
        &mut self,
        network: View<'_, A>,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> bool {
        let edited = std::mem::take(&mut self.edited);
        Search::new(network, self.forest.whole(), &mut self.fronts).resume(
            &edited,
            Goal::SinkSide,
            interrupted,
        )
    }
}

impl<A: Amount> Flow<A> {
    /// A flow in which the excesses that lie close together have cancelled.
    ///
    /// Each part of `network` is let go once it has served, to make room for what comes next.
    pub(super) fn new(
        network: FlowNetwork,
        profile: &Profile,
        scale: Scale,
        degrees: Degrees,
        run: &mut Run<'_>,
    ) -> Result<Self, OutOfMemory> {
        let mut plan = Plan::new(&network, profile, &degrees);
        let mut residual = Residual::new(&network, scale, run.workers())?;
        let shared_pairs = network.shared_pairs();
        memory::discard(network);
        let pairs = &shared_pairs[..];
        let supply = Total::of_positive(&residual.excess);
        if profile.has_chains() {
            residual.fill_chains(pairs);
        }
        let sweeps = plan.opening == Opening::Sweeps;

        let mut adjacency = Adjacency::default();
        type Task<'a> =
            Box<dyn FnOnce(&mut dyn FnMut() -> bool) -> Result<(), OutOfMemory> + Send + 'a>;
        let tasks: [Task<'_>; 2] = [
            Box::new(|interrupted| match sweeps {
                true => residual
                    .diffuse(pairs, scale, profile, interrupted)
                    .map(|share| plan.revise(share)),
                false => Ok(()),
            }),
            Box::new(|_| degrees.index(pairs).map(|index| adjacency = index)),
        ];
        if sweeps && pairs.len() >= PARALLEL_PAIRS {
            let outcomes = run.map(tasks, |task, interrupt| task(&mut || interrupt.is_raised()));
            outcomes.into_iter().collect::<Result<(), _>>()?;
        } else {
            tasks
                .into_iter()
                .try_for_each(|task| task(&mut || run.is_interrupted()))?;
        }

        if let Some(pairs) = Arc::into_inner(shared_pairs) {
            memory::discard_vec(pairs);
        }

        if plan.opening == Opening::Pseudoflow {
            let mut trees = Trees::new(&adjacency, Start::Signs)?;
            trees
                .over(residual.view(&adjacency))
                .cancel_nearby(NEARBY_PASSES, &mut || run.is_interrupted());
            memory::discard(trees);
        }
        Ok(Self {
            scale,
            residual,
            adjacency: Arc::new(adjacency),
            supply,
            plan,
            forests: None,
        })
    }

    /// Makes the flow maximal, and leaves the sink side in its forests. False if interrupted.
    pub(super) fn maximize(
        &mut self,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<bool, OutOfMemory> {
        // Depths only grow from one solve to the next.
        self.forests
            .take_if(|forests| forests.fronts.depth() >= 1 << 30);
        let skipped = if self.forests.is_some() {
            0
        } else {
            self.plan.repairs
        };
        for &step in self.plan.steps.iter().skip(skipped) {
            match step {
                Step::Search(visits) => {
                    let forests = self.forests.take().map_or_else(
                        || Forests::plant(&self.residual.view(&self.adjacency), true),
                        Ok,
                    )?;
                    let budget = visits * self.residual.excess.len() as f64;
                    let mut polls_left = budget as u64 / POLL_INTERVAL + 1;
                    let mut gives_way = || {
                        polls_left -= 1;
                        polls_left == 0 || interrupted()
                    };
                    if self.search(forests, &mut gives_way) {
                        return Ok(true);
                    }
                }
                Step::Doubtful(share) => {
                    _ = self.pseudoflow(Start::Smallest(share), interrupted)?
                }
            }
            if interrupted() {
                return Ok(false);
            }
        }
        memory::discard(self.forests.take());
        if interrupted() || !self.pseudoflow(self.plan.start, interrupted)? {
            return Ok(false);
        }
        // No bridge is left, so this only grows the sink's forest.
        let forests = Forests::plant(&self.residual.view(&self.adjacency), false)?;
        Ok(self.search(forests, interrupted))
    }

    /// Its work grows with the source's side, so the terminals swap if that looks the larger.
    fn pseudoflow(
        &mut self,
        start: Start,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<bool, OutOfMemory> {
        let mut trees = Trees::new(&self.adjacency, start)?;
        let signs = self
            .residual
            .excess
            .iter()
            .map(|excess| excess.cmp(&A::ZERO) as i64);
        let is_mirrored = signs.sum::<i64>() > 0;
        if is_mirrored {
            mirror(&mut self.residual.excess, &mut self.residual.arcs);
        }
        let outcome = trees
            .over(self.residual.view(&self.adjacency))
            .maximize(start, interrupted);
        if is_mirrored {
            mirror(&mut self.residual.excess, &mut self.residual.arcs);
        }
        memory::discard(trees);
        Ok(outcome)
    }

    /// Keeps the forests if it completes.
    fn search(&mut self, mut forests: Forests, interrupted: &mut dyn FnMut() -> bool) -> bool {
        let network = self.residual.view(&self.adjacency);
        let is_complete = forests.search(network, interrupted);
        match is_complete {
            true => self.forests = Some(forests),
            false => memory::discard(forests),
        }
        is_complete
    }

    /// The sink's forest; or before the flow is maximal, the deficits.
    pub(super) fn sink_side(&self) -> Result<Vec<bool>, OutOfMemory> {
        let mut side = memory::with_capacity(self.residual.excess.len())?;
        match &self.forests {
            Some(forests) => side.extend(forests.forest.level.iter().map(|&level| level < 0)),
            None => side.extend(self.residual.excess.iter().map(|&excess| excess < A::ZERO)),
        }
        Ok(side)
    }

    /// The units that have left the excesses. No cut has fewer.
    pub(super) fn units(&self) -> f64 {
        self.supply
            .minus(Total::of_positive(&self.residual.excess))
            .max(0.0)
    }
}
