//! Collecting the terms of a model as the nodes and arcs of a network.

use mrf_core::ndarray::Array2;
use mrf_core::{
    FlowNetwork, Label, LabelSets, Model, NormalForm, SolveError, Workers, compensated_sum, memory,
    weighted,
};

use super::table::TableForm;

pub(super) struct Builder<'a> {
    pub(super) sets: &'a LabelSets,
    /// Laid out like the model's.
    unary: Vec<f64>,
    /// The costs of the source's and the sink's side, for the nodes that are no variable's.
    extra_nodes: Vec<[f64; 2]>,
    pairs: Vec<[u32; 2]>,
    capacities: [Vec<f64>; 2],
    constants: Vec<f64>,
    /// The sum of the negative constants, as a positive number.
    shift: f64,
    /// The most by which splitting the terms has changed an energy, apart from the shift.
    pub(super) error: f64,
}

/// A network whose cuts have the energies of a model, to within `error`.
pub(super) struct Lowered {
    pub(super) network: FlowNetwork,
    pub(super) error: f64,
}

/// What rounding does to the energies of `model`, if its terms are moved by `shift` in all.
pub(super) fn error_of_shift(model: &Model, shift: f64) -> f64 {
    if shift == 0.0 || shift < 1e15 && model.is_integer() {
        0.0
    } else {
        8.0 * f64::EPSILON * shift
    }
}

impl<'a> Builder<'a> {
    pub(super) fn new(model: &'a Model, pair_count: usize) -> Result<Self, SolveError> {
        let mut unary = memory::zeros(model.unary().len())?;
        model.unary().read(0, &mut unary);
        let mut builder = Self {
            sets: model.label_sets(),
            unary,
            extra_nodes: Vec::new(),
            pairs: memory::with_capacity(pair_count)?,
            capacities: [
                memory::with_capacity(pair_count)?,
                memory::with_capacity(pair_count)?,
            ],
            constants: Vec::new(),
            shift: 0.0,
            error: 0.0,
        };
        builder.add_constant(model.constant());
        Ok(builder)
    }

    /// The node of the step to a position, which is not 0, among the labels of `variable`.
    #[inline]
    pub(super) fn node(&self, variable: usize, position: usize) -> usize {
        self.sets.span(variable).start - variable + position - 1
    }

    /// `costs` are those of the source's and the sink's side, and not negative.
    pub(super) fn add_node(&mut self, costs: [f64; 2]) -> usize {
        self.extra_nodes.push(costs);
        self.sets.total() - self.sets.variable_count() + self.extra_nodes.len() - 1
    }

    #[inline]
    pub(super) fn add_constant(&mut self, cost: f64) {
        if cost != 0.0 {
            self.shift -= cost.min(0.0);
            if self.constants.len() == 1 << 10 {
                let sum = compensated_sum(self.constants.drain(..));
                self.constants.push(sum);
            }
            self.constants.push(cost);
        }
    }

    /// `cost` gives the cost of each position among the variable's labels.
    #[inline]
    pub(super) fn add_unary(&mut self, variable: usize, cost: impl Fn(usize) -> f64) {
        let mut lowest = 0.0f64;
        for (position, sum) in self.unary[self.sets.span(variable)].iter_mut().enumerate() {
            let cost = cost(position);
            (*sum, lowest) = (*sum + cost, lowest.min(cost));
        }
        self.shift -= lowest;
    }

    /// The first capacity is paid if the first node is on the source's side and the second is not.
    #[inline]
    pub(super) fn add_arcs(&mut self, nodes: [usize; 2], capacities: [f64; 2]) {
        if capacities != [0.0; 2] {
            self.pairs.push(nodes.map(|node| node as u32));
            self.capacities[0].push(capacities[0]);
            self.capacities[1].push(capacities[1]);
        }
    }

    #[inline]
    pub(super) fn add_form(&mut self, variables: [usize; 2], form: &TableForm, weight: f64) {
        self.add_constant(weighted(weight, form.constant));
        self.error += weighted(weight, form.error);
        for (variable, costs) in variables.into_iter().zip(&form.ends) {
            if !costs.is_empty() {
                self.add_unary(variable, |position| weighted(weight, costs[position]));
            }
        }
        let firsts = variables.map(|variable| self.node(variable, 1));
        for (steps, capacities) in &form.arcs {
            let nodes = [0, 1].map(|end| firsts[end] + steps[end] - 1);
            self.add_arcs(nodes, capacities.map(|capacity| weighted(weight, capacity)));
        }
    }

    /// Adds a term of two variables, which may be the same. `None` if it is not submodular.
    #[inline]
    pub(super) fn add_pair(
        &mut self,
        variables: [usize; 2],
        cost: impl Fn(Label, Label) -> f64,
    ) -> Option<()> {
        let ([first, second], sets) = (variables, self.sets);
        let cost_at = |a: usize, b: usize| cost(sets.label(first, a), sets.label(second, b));
        match variables.map(|variable| sets.count(variable)) {
            _ if first == second => self.add_unary(first, |a| cost_at(a, a)),
            [1, _] => self.add_unary(second, |b| cost_at(0, b)),
            [_, 1] => self.add_unary(first, |a| cost_at(a, 0)),
            [2, 2] => {
                let form = NormalForm::of(|a, b| cost_at(a as usize, b as usize))?;
                self.add_constant(form.constant);
                for (variable, costs) in variables.into_iter().zip(form.ends) {
                    self.add_unary(variable, |position| costs[position]);
                }
                self.add_arcs(variables.map(|variable| self.node(variable, 1)), form.arcs);
            }
            shape => {
                let table = Array2::from_shape_fn(shape, |(a, b)| cost_at(a, b));
                let [rows, columns] =
                    variables.map(|variable| Vec::from_iter(sets.labels(variable)));
                self.add_form(
                    variables,
                    &TableForm::of(table.view(), [&rows, &columns])?,
                    1.0,
                );
            }
        }
        Some(())
    }

    /// Makes a chain of each variable's steps, in which the cut takes the cost of its label.
    pub(super) fn build(mut self, model: &Model, workers: Workers) -> Result<Lowered, SolveError> {
        let node_count = self.sets.total() - self.sets.variable_count() + self.extra_nodes.len();
        let (mut source, mut sink) = (memory::zeros(node_count)?, memory::zeros(node_count)?);
        let unary = std::mem::take(&mut self.unary);
        for variable in 0..self.sets.variable_count() {
            let costs = &unary[self.sets.span(variable)];
            let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
            self.add_constant(least);
            if costs.len() == 1 || least == f64::INFINITY {
                continue;
            }
            let (first, last) = (self.node(variable, 1), costs.len() - 1);
            (sink[first], source[first + last - 1]) = (costs[0] - least, costs[last] - least);
            for (node, cost) in (first..).zip(&costs[1..last]) {
                self.add_arcs([node + 1, node], [cost - least, f64::INFINITY]);
            }
        }
        drop(unary);
        for (node, costs) in (node_count - self.extra_nodes.len()..).zip(&self.extra_nodes) {
            [sink[node], source[node]] = *costs;
        }
        let terminals = [(&source).into(), (&sink).into()];
        let arcs = self.capacities.each_ref().map(Into::into);
        let network = FlowNetwork::from_shared(terminals, self.pairs.into(), arcs, workers)?;
        Ok(Lowered {
            network: network.with_constant(compensated_sum(self.constants.into_iter()))?,
            error: self.error + error_of_shift(model, self.shift),
        })
    }
}
