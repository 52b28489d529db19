//! Between worlds and energy models: a compatibility or a probability is `exp(-cost)`.

use mrf_core::ndarray::{Array2, Array3, ArrayD, Axis};
use mrf_core::{Factor, Label, Model, ModelError, Pairwise, Workers, coordinates, memory};

use super::{Edges, Incidence, Tuples, World};
use crate::Probabilities;
use crate::probabilities::shaped;

/// The most entries of a factor's table.
const MAX_TABLE: usize = 1 << 24;

/// `exp(-cost / temperature)` of each cost, scaled so that the highest is 1.
fn weights(costs: &[f64], temperature: f64) -> impl Iterator<Item = f32> {
    let least = costs.iter().copied().fold(f64::MAX, f64::min);
    costs
        .iter()
        .map(move |cost| ((least - cost) / temperature).exp() as f32)
}

impl World {
    /// The world of a model's edges and factors, and the probabilities of its unary costs. Each is
    /// `exp(-cost / temperature)`, and forbidden labels are [not allowed](Self::allowing).
    ///
    /// Label costs have no counterpart, nor has a factor of over 2^24 labellings.
    pub fn from_model(model: &Model, temperature: f64) -> Result<(Self, ArrayD<f32>), ModelError> {
        if !(temperature > 0.0 && temperature.is_finite()) {
            return Err(ModelError::bad_value(
                "the temperature",
                temperature,
                "it must be positive and finite",
            ));
        }
        if !model.label_costs().is_empty() {
            return Err(ModelError::Inconsistent(
                "label costs cannot be compatibilities".into(),
            ));
        }
        let (labels, sets) = (
            Self::empty(&model.shape(), model.label_count())?.labels,
            model.label_sets(),
        );
        let mut unary = model.unary_array()?.into_raw_vec_and_offset().0;
        let mut edges = Vec::new();
        model.for_each_edge(|edge| match edge.first == edge.second {
            true => (0..labels).for_each(|label| {
                unary[edge.first * labels + label] +=
                    model.edge_cost(edge, label as Label, label as Label)
            }),
            false => edges.extend((edge.weight != 0.0).then_some(edge)),
        });
        let mut tuples = Vec::new();
        for (number, factor) in model.factors().iter().enumerate() {
            let (scope, len) = (
                factor.scope(),
                labels.saturating_pow(factor.scope().len() as u32),
            );
            if len > MAX_TABLE {
                return Err(ModelError::TooLarge {
                    what: format!("the table of factor {number}"),
                    limit: MAX_TABLE,
                });
            }
            let costs = Vec::from_iter((0..len).map(|at| {
                let index = coordinates(&vec![labels; scope.len()], at);
                factor.cost_of(sets, |place| index[place] as Label)
            }));
            match scope {
                [] => {}
                [only] => unary[only * labels..]
                    .iter_mut()
                    .zip(costs)
                    .for_each(|(sum, cost)| *sum += cost),
                _ => tuples.push(Tuples {
                    arity: scope.len(),
                    units: scope.iter().map(|&unit| unit as u32).collect(),
                    table: weights(&costs, temperature).collect(),
                }),
            }
        }

        let table = |&edge| {
            let costs = (0..labels * labels)
                .map(|at| model.edge_cost(edge, (at / labels) as Label, (at % labels) as Label));
            Vec::from_iter(weights(&Vec::from_iter(costs), temperature))
        };
        let is_even = !matches!(model.pairwise(), Pairwise::PerEdge(_))
            && edges.iter().all(|edge| edge.weight == edges[0].weight);
        let shared = edges
            .first()
            .filter(|_| is_even)
            .map(|edge| shaped(&[labels; 2], table(edge)));
        let tables = match shared.filter(|table| table == table.t()) {
            Some(table) => table,
            None => {
                let mut tables =
                    memory::with_capacity(edges.len().saturating_mul(labels * labels))?;
                edges.iter().for_each(|edge| tables.extend(table(edge)));
                shaped(&[edges.len(), labels, labels], tables)
            }
        };
        let pairs = Vec::from_iter(
            edges
                .iter()
                .map(|edge| [edge.first as u32, edge.second as u32]),
        );
        let world = Self::graph(model.variable_count(), Edges::Mutual(&pairs), &tables)?;
        let network = world.network()?.with_tuples(tuples)?;
        let world = Self {
            shape: model.shape(),
            ..world.with_network(network)
        };

        let shape = world.array_shape();
        let allowed = shaped(&shape, unary.iter().map(|cost| cost.is_finite()).collect());
        let world = match allowed.iter().all(|&is_allowed| is_allowed) {
            true => world,
            false => world.allowing(allowed.view())?,
        };
        let start = shaped(
            &shape,
            unary
                .chunks(labels)
                .flat_map(|costs| weights(costs, temperature))
                .collect(),
        );
        Ok((world, Probabilities::from(&start).normalised(Workers::ALL)?))
    }

    /// The model on a graph whose costs are the negative logarithms of `probabilities` and of the
    /// compatibilities, or with correlations of `(1 + c) / 2`.
    ///
    /// Each unit's view of a neighbour counts half, so this undoes [`Self::from_model`] at a
    /// temperature of 1, but for a constant.
    pub fn to_model<'a>(
        &self,
        probabilities: impl Into<Probabilities<'a>>,
    ) -> Result<Model, ModelError> {
        self.check_range()?;
        let (units, labels, network) = (self.unit_count(), self.labels, self.network()?);
        let values = self.read(&probabilities.into(), Workers::ALL)?;
        let unary = Array2::from_shape_fn((units, labels), |(unit, label)| {
            -f64::from(values[unit * labels + label]).ln()
        });
        let cost = |&value: &f32| match f64::from(value) {
            value if value.is_nan() => 0.0,
            value if self.has_correlations => -f64::midpoint(1.0, value).ln(),
            value => -value.ln(),
        };
        let builder = |pairs: Vec<[u32; 2]>, kind| {
            Model::graph(
                &unary,
                pairs.iter().map(|pair| pair.map(|unit| unit as usize)),
                kind,
            )
            .weight(0.5)
        };
        let model = if let [layer] = &network.layers[..]
            && let super::Terms::Shared(table) = &*layer.terms
        {
            let costs = Array2::from_shape_fn((labels, labels), |(own, other)| {
                cost(&table.get(own, other))
            });
            builder(layer.pairs(labels), Pairwise::table(&costs)).build()?
        } else {
            memory::require(
                (network
                    .counts
                    .iter()
                    .map(|&count| count as usize)
                    .sum::<usize>())
                .saturating_mul(16 * labels * labels),
            )?;
            let (incidence, mut table) = (Incidence::new(network), Vec::new());
            let (mut pairs, mut tables) = (Vec::new(), Array3::zeros((0, labels, labels)));
            for unit in 0..units {
                incidence.tables(unit, &mut table, &mut |neighbour, table| {
                    pairs.push([unit as u32, neighbour as u32]);
                    let costs = Array2::from_shape_fn((labels, labels), |(own, other)| {
                        cost(&table[own * labels + other])
                    });
                    tables
                        .push(Axis(0), costs.view())
                        .expect("all tables have one shape");
                });
            }
            builder(pairs, Pairwise::potts()).tables(&tables).build()?
        };
        let mut factors = Vec::new();
        for tuples in &network.tuples {
            let costs = shaped(
                &vec![labels; tuples.arity],
                tuples.table.iter().map(cost).collect(),
            );
            for scope in tuples.units.chunks(tuples.arity) {
                factors.push(Factor::dense(
                    &Vec::from_iter(scope.iter().map(|&unit| unit as usize)),
                    &costs,
                )?);
            }
        }
        model.with_factors(factors)
    }
}
