//! A flow in one scale, and the steps that make it maximal.

use std::sync::Arc;

use mrf_core::memory::{self, OutOfMemory};
use mrf_core::{FlowNetwork, Run, Workers};

use super::amount::{Amount, Total};
use super::plan::{Opening, Plan, Step};
use super::profile::Profile;
use super::pseudoflow::{Start, Trees};
use super::residual::{Residual, mirror};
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
pub(super) struct Forests {
    pub(super) forest: Forest<u32>,
    pub(super) fronts: Fronts,
    pub(super) edited: Vec<usize>,
}

impl<A: Amount> Flow<A> {
    /// A flow in which the excesses that lie close together have cancelled.
    pub(super) fn new(
        network: &FlowNetwork,
        profile: &Profile,
        scale: Scale,
        degrees: Degrees,
        run: &mut Run<'_>,
    ) -> Result<Self, OutOfMemory> {
        let pairs = network.pairs();
        let plan = Plan::new(network, profile, &degrees);
        let mut residual = Residual::new(network, scale, run.workers())?;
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
                true => residual.diffuse(pairs, scale, profile, interrupted),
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

        if plan.opening == Opening::Pseudoflow {
            Trees::new(network.node_count())?
                .over(residual.view(&adjacency, pairs))
                .cancel_nearby(NEARBY_PASSES, &mut || run.is_interrupted());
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
        pairs: &[[u32; 2]],
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<bool, OutOfMemory> {
        // Depths only grow from one solve to the next.
        self.forests
            .take_if(|forests| forests.fronts.depth() >= 1 << 30);
        let has_steps = self.forests.is_some() || !self.plan.travels_far;
        for &step in self.plan.steps.iter().filter(|_| has_steps) {
            match step {
                Step::Search(visits) => {
                    let forests = self
                        .forests
                        .take()
                        .map_or_else(|| self.plant(pairs, true), Ok)?;
                    let budget = visits * self.residual.excess.len() as f64;
                    let mut polls_left = budget as u64 / POLL_INTERVAL + 1;
                    let mut gives_way = || {
                        polls_left -= 1;
                        polls_left == 0 || interrupted()
                    };
                    if self.search(pairs, forests, &mut gives_way) {
                        return Ok(true);
                    }
                }
                Step::Doubtful(share) => {
                    _ = self.pseudoflow(pairs, Start::Smallest(share), interrupted)?
                }
            }
            if interrupted() {
                return Ok(false);
            }
        }
        self.forests = None;
        let start = if self.plan.travels_far {
            Start::Distances
        } else {
            Start::Signs
        };
        if interrupted() || !self.pseudoflow(pairs, start, interrupted)? {
            return Ok(false);
        }
        // No bridge is left, so this only grows the sink's forest.
        let forests = self.plant(pairs, false)?;
        Ok(self.search(pairs, forests, interrupted))
    }

    /// Its work grows with the source's side, so the terminals swap if that looks the larger.
    fn pseudoflow(
        &mut self,
        pairs: &[[u32; 2]],
        start: Start,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<bool, OutOfMemory> {
        let mut trees = Trees::new(self.residual.excess.len())?;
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
            .over(self.residual.view(&self.adjacency, pairs))
            .maximize(start, interrupted);
        if is_mirrored {
            mirror(&mut self.residual.excess, &mut self.residual.arcs);
        }
        outcome
    }

    /// Keeps the forests if it completes.
    fn search(
        &mut self,
        pairs: &[[u32; 2]],
        mut forests: Forests,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> bool {
        let network = self.residual.view(&self.adjacency, pairs);
        let edited = std::mem::take(&mut forests.edited);
        let search = Search::new(network, forests.forest.whole(), &mut forests.fronts);
        let is_complete = search.resume(&edited, Goal::SinkSide, interrupted);
        self.forests = is_complete.then_some(forests);
        is_complete
    }

    /// Makes a root of each excess and deficit. Only the sink's forest must be closed in the end,
    /// so the source's need not grow.
    fn plant(&self, pairs: &[[u32; 2]], source_grows: bool) -> Result<Forests, OutOfMemory> {
        let Residual { excess, arcs } = &self.residual;
        let mut forest = Forest::new(excess.len(), Workers::ONE)?;
        let levels = &mut *forest.level;
        for (level, excess) in levels.iter_mut().zip(excess.iter()) {
            *level = excess.cmp(&A::ZERO) as i32;
        }
        let mut is_unsettled = memory::zeros::<bool>(excess.len())?;
        let mut found = [[0; 2]; 256];
        for (pairs, arcs) in pairs.chunks(found.len()).zip(arcs.chunks(found.len())) {
            let mut count = 0;
            for (&ends, arcs) in pairs.iter().zip(arcs) {
                let [first, second] = ends.map(|end| levels[end as usize]);
                found[count % found.len()] = ends;
                count +=
                    usize::from((first != second) & (arcs[usize::from(first < second)] > A::ZERO));
            }
            for &end in found[..count].as_flattened() {
                is_unsettled[end as usize] = true;
            }
        }
        let mut fronts = Fronts::default();
        for node in (0..levels.len()).filter(|&node| is_unsettled[node]) {
            fronts.activate(
                node,
                if source_grows {
                    levels[node]
                } else {
                    levels[node].min(0)
                },
            );
        }
        Ok(Forests {
            forest,
            fronts,
            edited: Vec::new(),
        })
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
