//! Assembling a model from a list of tables, as UAI, WCSP and OpenGM files give it.

use std::collections::HashMap;

use mrf_core::{
    CostArray, Costs, Factor, LabelSets, Model, Pairwise, Workers, compensated_sum, memory,
    weighted,
};

use crate::error::Result;
use crate::limits::{Allowance, table_size};

pub(crate) struct Assembly {
    sets: LabelSets,
    /// Tables one after another, the last variable fastest. Terms may share one.
    pub(crate) pool: Vec<f64>,
    /// The parts of the constant.
    pub(crate) constants: Vec<f64>,
    pub(crate) factors: Vec<Factor>,
    unary: Vec<f64>,
    edges: Vec<PooledEdge>,
    /// The tables of the factors, by their start in the pool.
    factor_tables: HashMap<usize, Costs>,
}

struct PooledEdge {
    ends: [u32; 2],
    start: usize,
    weight: f64,
}

/// The tables of all edges as one kind: each is `offset + weight · kind`.
struct Shared {
    kind: Pairwise,
    /// `[offset, weight]` for each distinct table.
    multiples: Vec<[f64; 2]>,
}

impl Assembly {
    pub(crate) fn new(label_counts: &[usize], allowance: &mut Allowance) -> Result<Self> {
        let sets = LabelSets::from_counts(label_counts)?;
        allowance.spend(sets.total(), "the labels of all variables")?;
        Ok(Self {
            unary: memory::zeros(sets.total())?,
            sets,
            pool: Vec::new(),
            constants: Vec::new(),
            factors: Vec::new(),
            edges: Vec::new(),
            factor_tables: HashMap::new(),
        })
    }

    /// The label counts of `scope`.
    pub(crate) fn shape<'a>(&'a self, scope: &'a [usize]) -> impl Iterator<Item = usize> + 'a {
        scope.iter().map(|&variable| self.sets.count(variable))
    }

    pub(crate) fn label_count(&self) -> usize {
        self.sets.label_count()
    }

    /// Appends a table of `size` times `cost` to the pool, and returns it with its start.
    pub(crate) fn new_table(
        &mut self,
        size: usize,
        cost: f64,
        allowance: &mut Allowance,
    ) -> Result<(usize, &mut [f64])> {
        allowance.spend(size, "a full table")?;
        let start = self.pool.len();
        self.pool.resize(start + size, cost);
        Ok((start, &mut self.pool[start..]))
    }

    /// Adds the table at `start` of the pool, as a term over `scope`.
    pub(crate) fn add(
        &mut self,
        scope: &[usize],
        start: usize,
        allowance: &mut Allowance,
    ) -> Result<()> {
        // A shared table is added up anew for each variable that uses it.
        if let [variable] | [variable, _] = *scope
            && scope.last() == Some(&variable)
        {
            allowance.spend(self.sets.count(variable), "the unary terms")?;
        }
        match *scope {
            [] => self.constants.push(self.pool[start]),
            [variable] => self.add_unary(variable, start, 1, 1.0),
            [first, second] => self.add_pair([first, second], start, 1.0),
            _ => {
                let shape: Vec<usize> = self.shape(scope).collect();
                let values = &self.pool[start..][..table_size(shape.iter().copied())];
                let table = match self.factor_tables.get(&start) {
                    Some(table) => table.clone(),
                    None => Costs::from_slice("a factor's table", values)?,
                };
                let factor = Factor::dense(scope, CostArray::from_costs(&table, &shape))?;
                self.factors.push(factor);
                self.factor_tables.insert(start, table);
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn add_pair(&mut self, [first, second]: [usize; 2], start: usize, weight: f64) {
        if first == second {
            return self.add_unary(first, start, self.sets.count(first) + 1, weight);
        }
        self.edges.push(PooledEdge {
            ends: [first as u32, second as u32],
            start,
            weight,
        });
    }

    fn add_unary(&mut self, variable: usize, start: usize, step: usize, weight: f64) {
        let costs = self.pool[start..].iter().step_by(step);
        for (sum, &cost) in self.unary[self.sets.span(variable)].iter_mut().zip(costs) {
            *sum += weighted(weight, cost);
        }
    }

    /// The model, on a grid and with a shared pairwise kind where it has them.
    pub(crate) fn finish(mut self, allowance: &mut Allowance) -> Result<Model> {
        let mut starts: Vec<usize> = self.edges.iter().map(|edge| edge.start).collect();
        starts.sort_unstable();
        starts.dedup();
        let is_reused = starts.len() < self.edges.len();
        let shared = match self.sets.is_uniform() {
            false => None,
            true => match self.as_potts(&starts) {
                // Otherwise the model finds multiples by itself, at no cost in memory.
                None if is_reused => self.as_multiples(&starts)?,
                potts => potts,
            },
        };

        let mut weights = memory::with_capacity(self.edges.len())?;
        let (kind, tables) = match shared {
            Some(Shared { kind, multiples }) => {
                for (index, edge) in self.edges.iter().enumerate() {
                    let table = match starts.get(index) == Some(&edge.start) {
                        true => index,
                        false => starts.partition_point(|&start| start < edge.start),
                    };
                    let [offset, weight] = multiples[table];
                    if offset != 0.0 {
                        self.constants.push(weighted(edge.weight, offset));
                    }
                    weights.push(weighted(edge.weight, weight));
                }
                (kind, None)
            }
            None => {
                weights.extend(self.edges.iter().map(|edge| edge.weight));
                let size = |edge: &PooledEdge| {
                    table_size(edge.ends.map(|end| self.sets.count(end as usize)))
                };
                let spans = self.edges.iter().map(|edge| (edge.start, size(edge)));
                if is_reused {
                    let total = spans
                        .clone()
                        .fold(0, |sum, (_, size)| size.saturating_add(sum));
                    allowance.spend(total, "a table for each edge")?;
                }
                (Pairwise::potts(), Some(gather(&self.pool, spans)?))
            }
        };
        drop((self.pool, starts));

        let ends = (self.edges.into_iter()).map(|edge| edge.ends.map(|end| end as usize));
        let mut graph = Model::graph(&self.unary, ends, kind)
            .label_sets(self.sets)
            .weights(&weights);
        if let Some(tables) = &tables {
            graph = graph.tables(CostArray::from_costs(tables, &[tables.len()]));
        }
        Ok(graph
            .build()?
            .recognise_grid()?
            .with_factors(self.factors)?
            .with_constant(compensated_sum(self.constants.into_iter()))?)
    }

    /// Tables with one cost for equal labels and one for the rest.
    fn as_potts(&self, starts: &[usize]) -> Option<Shared> {
        let count = self.sets.label_count();
        let split = |&start: &usize| {
            let table = &self.pool[start..][..count * count];
            let (equal, unequal) = (table[0], table[1.min(count - 1)]);
            let is_potts = table.chunks_exact(count).enumerate().all(|(a, row)| {
                (row.iter().enumerate())
                    .all(|(b, &cost)| cost == if a == b { equal } else { unequal })
            });
            (is_potts && is_safe_offset(equal, unequal)).then_some([equal, unequal - equal])
        };
        let multiples = starts.iter().map(split).collect::<Option<_>>()?;
        let kind = Pairwise::potts();
        Some(Shared { kind, multiples })
    }

    /// Lets a model with one edge for each distinct table tell whether they are multiples of one.
    fn as_multiples(&self, starts: &[usize]) -> Result<Option<Shared>> {
        let count = self.sets.label_count();
        let tables = gather(&self.pool, starts.iter().map(|&at| (at, count * count)))?;
        let unary = mrf_core::ndarray::Array2::<u8>::zeros((2, count));
        let probe = Model::graph(&unary, starts.iter().map(|_| [0, 1]), Pairwise::potts())
            .tables(CostArray::from_costs(&tables, &[tables.len()]))
            .build()?;
        let is_shared = probe.pairwise().shared_cost(0, 0).is_some();
        Ok(is_shared.then(|| Shared {
            kind: probe.pairwise().clone(),
            multiples: probe.weights()[0].iter().map(|w| [0.0, w]).collect(),
        }))
    }
}

/// Whether `equal` can move from a Potts table into the constant. An edge with unequal labels then
/// pays `unequal` as a difference, whose rounding must not swamp it.
pub(crate) fn is_safe_offset(equal: f64, unequal: f64) -> bool {
    let are_exact = equal.fract() == 0.0 && unequal.fract() == 0.0 && equal.abs() <= 1e6;
    // A reward for agreeing, as probabilities often give it. Negative costs may cancel in any case.
    let is_reward = unequal == 0.0 && (-1e3..0.0).contains(&equal);
    equal.is_finite() && (equal.abs() <= 16.0 * unequal.abs() || are_exact || is_reward)
}

/// The spans `(start, len)` of `pool`, one after another.
fn gather(pool: &[f64], spans: impl Iterator<Item = (usize, usize)>) -> Result<Costs> {
    // Where each run of adjacent spans begins, in the result and in the pool.
    let (mut runs, mut total) = (Vec::<(usize, usize)>::new(), 0);
    for (start, len) in spans {
        if runs
            .last()
            .is_none_or(|&(to, from)| from + (total - to) != start)
        {
            runs.push((total, start));
        }
        total += len;
    }
    let fill = |mut at: usize, mut block: &mut [f64]| {
        let mut next = runs.partition_point(|&(to, _)| to <= at);
        while !block.is_empty() {
            let (to, from) = runs[next - 1];
            let len = block
                .len()
                .min(runs.get(next).map_or(total, |run| run.0) - at);
            block[..len].copy_from_slice(&pool[from + (at - to)..][..len]);
            (at, block, next) = (at + len, &mut block[len..], next + 1);
        }
    };
    Ok(Costs::from_blocks(
        "the edges' tables",
        &[total],
        Workers::ALL,
        fill,
    )?)
}
