//! A flow in the doubled network, and the steps that make it maximal.
//!
//! At first the flow is its own mirror image, so only that of the literals 0 is stored.

use std::cell::Cell;

use graphcut::residual::{Amount, Forests, POLL_INTERVAL, pseudoflow};
use mrf_core::memory::{self, Buffer, OutOfMemory};
use mrf_core::{Workers, vectorized};

use super::gather::gather;
use super::network::View;
use super::{sweeps, unsettled};
use crate::Interrupted;
use crate::energy::{Energy, Links, Literal, Wide, magnitude};
use crate::read::sum;

/// Above this degree the search is too slow.
pub(crate) const HUB_DEGREE: usize = 1 << 12;
/// Gathering pays if more than one variable in so many is unsettled.
const GATHERING: usize = 32;
/// Visits for each node after which the search gives way to the pseudoflow algorithm.
const PATIENCE: u64 = 60;

pub(crate) struct Flow<A: Amount> {
    /// The second is empty until the network is doubled.
    flows: [Buffer<A>; 2],
    excess: Buffer<A>,
    doubling: usize,
    /// Present while the flow is maximal.
    forests: Option<Forests>,
    work: Cell<u64>,
}

impl<A: Amount> Flow<A> {
    /// A flow in which the excesses that lie close together have cancelled, and the variables at
    /// which the search must begin.
    pub(super) fn swept<L: Links>(
        energy: &Energy<A, L>,
        interrupted: Interrupted<'_>,
    ) -> Result<(Self, Vec<bool>), OutOfMemory> {
        let mut excess = energy.linear.clone();
        let mut flow = Buffer::zeros(energy.weights.len(), Workers::ONE)?;
        sweeps::diffuse(
            &energy.links,
            &energy.weights,
            &mut flow,
            &mut excess,
            interrupted,
        )?;
        let mut unsettled = unsettled::unsettled(&energy.links, &energy.weights, &flow, &excess);
        if GATHERING * unsettled::count(&unsettled) > unsettled.len() {
            gather(energy, &mut flow, &mut excess, &unsettled);
            unsettled = unsettled::unsettled(&energy.links, &energy.weights, &flow, &excess);
        }
        let flow = Self {
            flows: [flow, Buffer::default()],
            excess,
            doubling: 0,
            forests: None,
            work: Cell::new(0),
        };
        Ok((flow, unsettled))
    }

    /// The network, and the forests if there are any.
    pub(super) fn parts<'a, L: Links>(
        &'a mut self,
        energy: &'a Energy<A, L>,
    ) -> (View<'a, A, L>, Option<&'a mut Forests>) {
        let network = View {
            links: &energy.links,
            weights: &energy.weights,
            flows: self.flows.each_mut().map(|flow| &mut **flow),
            excess: &mut self.excess,
            doubling: self.doubling,
            work: &self.work,
        };
        (network, self.forests.as_mut())
    }

    /// Gives the literals 1 their own flow.
    pub(super) fn double(&mut self) -> Result<(), OutOfMemory> {
        self.forests = None;
        let mut excess = Buffer::zeros(2 * self.excess.len(), Workers::ONE)?;
        for (both, &own) in excess.as_chunks_mut().0.iter_mut().zip(self.excess.iter()) {
            *both = [own, -own];
        }
        let own = &self.flows[0];
        let (mirrored, _) = Buffer::build(own.len(), 1 << 12, Workers::ONE, |start, flows| {
            flows
                .iter_mut()
                .zip(&own[start..])
                .for_each(|(flow, &own)| *flow = -own);
        })?;
        (self.excess, self.flows[1], self.doubling) = (excess, mirrored, 1);
        Ok(())
    }

    /// The variables at which the search must begin, before the flow is doubled.
    pub(super) fn unsettled<L: Links>(&self, energy: &Energy<A, L>) -> Vec<bool> {
        unsettled::unsettled(&energy.links, &energy.weights, &self.flows[0], &self.excess)
    }

    /// Makes the flow maximal, starting at the `unsettled` variables. False if interrupted.
    pub(super) fn maximize<L: Links>(
        &mut self,
        energy: &Energy<A, L>,
        unsettled: &[bool],
        interrupted: Interrupted<'_>,
    ) -> Result<bool, OutOfMemory> {
        let mut polls_left = PATIENCE * self.excess.len() as u64 / POLL_INTERVAL + 4;
        let mut gives_way = || {
            polls_left -= 1;
            polls_left == 0 || interrupted()
        };
        let has_hubs = energy.links.max_degree() > HUB_DEGREE;
        if !has_hubs && self.search(energy, |variable| unsettled[variable], &mut gives_way)? {
            return Ok(true);
        }
        Ok(!interrupted()
            && self.maximize_written_out(energy, interrupted)?
            && self.search(energy, |_| true, interrupted)?)
    }

    fn search<L: Links>(
        &mut self,
        energy: &Energy<A, L>,
        is_unsettled: impl Fn(usize) -> bool,
        interrupted: Interrupted<'_>,
    ) -> Result<bool, OutOfMemory> {
        let mut forests = Forests::plant(&self.excess)?;
        for variable in (0..energy.variable_count()).filter(|&variable| is_unsettled(variable)) {
            (variable << self.doubling..(variable + 1) << self.doubling)
                .for_each(|node| forests.activate(node));
        }
        self.forests = Some(forests);
        Ok(self.resume(energy, &[], interrupted))
    }

    /// Makes a flow that was maximal so again, after the excesses of some nodes were `edited`.
    pub(crate) fn resume<L: Links>(
        &mut self,
        energy: &Energy<A, L>,
        edited: &[usize],
        interrupted: Interrupted<'_>,
    ) -> bool {
        let (network, forests) = self.parts(energy);
        let is_maximal =
            forests.is_some_and(|forests| forests.search(network, edited, interrupted));
        self.forests.take_if(|_| !is_maximal);
        is_maximal
    }

    fn maximize_written_out<L: Links>(
        &mut self,
        energy: &Energy<A, L>,
        interrupted: Interrupted<'_>,
    ) -> Result<bool, OutOfMemory> {
        let doubling = self.doubling;
        let for_each_pair = |visit: &mut dyn FnMut(usize, usize, [usize; 2])| {
            energy.links.for_each_edge(|edge, [first, second]| {
                let is_negative = usize::from(energy.weights[edge] < A::ZERO);
                if energy.weights[edge] != A::ZERO && is_negative <= doubling {
                    for copy in 0..=doubling {
                        let ends = [
                            first << doubling | copy,
                            second << doubling | copy ^ is_negative,
                        ];
                        visit(copy, edge, ends);
                    }
                }
            });
        };
        let mut pairs = memory::with_capacity(energy.weights.len() << doubling)?;
        let mut arcs = memory::with_capacity(pairs.capacity())?;
        for_each_pair(&mut |copy, edge, ends| {
            let (capacity, flow) = (magnitude(energy.weights[edge]), self.flows[copy][edge]);
            pairs.push(ends.map(|end| end as u32));
            arcs.push([capacity - flow, capacity + flow]);
        });
        let is_maximal = pseudoflow(&pairs, &mut arcs, &mut self.excess, interrupted)?;
        let mut left = arcs.iter();
        for_each_pair(&mut |copy, edge, _| {
            let forward = left.next().expect("the pairs are the same")[0];
            self.flows[copy][edge] = magnitude(energy.weights[edge]) - forward;
        });
        Ok(is_maximal)
    }

    /// For each node of a maximal flow: positive if its literal holds in every optimum, negative if
    /// in none, and else 0.
    #[inline]
    pub(crate) fn sides(&self) -> &[i32] {
        self.forests.as_ref().map_or(&[], Forests::sides)
    }

    /// Eight times a lower bound on the energy. It holds for any flow, and is the roof dual for a
    /// maximal one.
    pub(crate) fn bound<L: Links>(&self, energy: &Energy<A, L>) -> i128 {
        vectorized(
            #[inline(always)]
            || {
                let rewards = sum(&energy.weights, |weight| weight.min(A::ZERO));
                let left = sum(&self.excess, magnitude) << (1 - self.doubling);
                4 * (energy.constant + rewards) + 2 * sum(&energy.linear, |linear| linear) - left
            },
        )
    }
}

impl Flow<i128> {
    /// A maximal flow of the doubled network. `None` if interrupted.
    pub(crate) fn maximal(
        energy: &Wide,
        interrupted: Interrupted<'_>,
    ) -> Result<Option<Self>, OutOfMemory> {
        let (mut flow, unsettled) = Self::swept(energy, interrupted)?;
        flow.double()?;
        Ok(flow
            .maximize(energy, &unsettled, interrupted)?
            .then_some(flow))
    }

    /// Makes it cost `amount` more that `literal` fails, and returns the nodes that this edits.
    pub(crate) fn favour(&mut self, literal: Literal, amount: i128) -> [usize; 2] {
        self.excess[literal.node()] += amount;
        self.excess[(!literal).node()] -= amount;
        [literal.node(), (!literal).node()]
    }

    pub(crate) fn excess(&self, literal: Literal) -> i128 {
        self.excess[literal.node()]
    }

    /// The arcs that its searches have looked at.
    pub(crate) fn work(&self) -> u64 {
        self.work.get()
    }
}
