//! The order of elimination, and what it will cost.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use mrf_core::Model;

use super::is_free;

/// The book-keeping for a variable or a term, and for a pair of neighbours, in table entries.
const WORK_PER_TERM: f64 = 64.0;
const WORK_PER_PAIR: f64 = 8.0;
/// Logarithms of sizes are integers in this unit, so that adding and taking away leaves no trace.
const BIT: f64 = 1024.0;

/// The memory of a table beside its entries, with its share of the lists.
const BYTES_PER_TABLE: usize = 160;

pub(super) struct TooMuchWork;

pub(super) struct Plan {
    /// The free variables.
    pub(super) order: Vec<usize>,
    /// An estimate of the tables' memory.
    pub(super) bytes: usize,
}

/// Chooses each variable for having the smallest table at its turn. `None` if interrupted.
pub(super) fn smallest_table_first(
    model: &Model,
    mut budget: f64,
    interrupted: &mut dyn FnMut() -> bool,
) -> Result<Option<Plan>, TooMuchWork> {
    let mut spend = |work: f64| {
        budget -= work;
        if budget < 0.0 {
            Err(TooMuchWork)
        } else {
            Ok(())
        }
    };
    let sets = model.label_sets();
    let edges: usize = model.weights().iter().map(|weights| weights.len()).sum();
    let terms = model.variable_count() + edges + model.factors().len();
    spend(WORK_PER_TERM * terms as f64)?;
    let (mut entries, mut largest) = (sets.total() as f64, 0.0f64);

    let mut members = Vec::new();
    let mut graph = Graph::new(model);
    let mut add_term = |scope: &[usize]| {
        members.clear();
        members.extend(scope.iter().filter(|&&variable| is_free(model, variable)));
        members.sort_unstable();
        members.dedup();
        let size = members.iter().map(|&v| sets.count(v) as f64).product();
        entries += size;
        spend(size)?;
        graph.join_all(&members);
        Ok(())
    };
    let mut outcome = Ok(());
    model.for_each_edge(|edge| {
        if outcome.is_ok() && edge.weight != 0.0 {
            outcome = add_term(&[edge.first, edge.second]);
        }
    });
    outcome?;
    model
        .factors()
        .iter()
        .try_for_each(|factor| add_term(factor.scope()))?;

    let free = (0..model.variable_count()).filter(|&variable| is_free(model, variable));
    let mut queue: BinaryHeap<_> = free.map(|v| Reverse((graph.table_bits[v], v))).collect();
    let mut order = Vec::with_capacity(queue.len());
    while let Some(Reverse((bits, variable))) = queue.pop() {
        if bits != graph.table_bits[variable] {
            continue;
        }
        if order.len() % 1024 == 1023 && interrupted() {
            return Ok(None);
        }
        let degree = graph.neighbours[variable].len() as f64;
        let size = (bits as f64 / BIT).exp2();
        spend(size + WORK_PER_PAIR * degree * degree)?;
        let kept = size / sets.count(variable) as f64;
        (entries, largest) = (entries + kept, largest.max(kept));
        graph.remove(variable, &mut members);
        graph.join_all(&members);
        queue.extend(members.iter().map(|&v| Reverse((graph.table_bits[v], v))));
        order.push(variable);
    }
    let bytes = (8.0 * (entries + largest)) as usize + BYTES_PER_TABLE * (terms + order.len());
    Ok(Some(Plan { order, bytes }))
}

/// Which variables share a table.
struct Graph {
    neighbours: Vec<BTreeSet<usize>>,
    /// The logarithm of each variable's label count.
    own_bits: Vec<u64>,
    /// The sum of `own_bits` over a variable and its neighbours; `u64::MAX` once it is removed.
    table_bits: Vec<u64>,
}

impl Graph {
    fn new(model: &Model) -> Self {
        let bits = |variable| ((model.label_sets().count(variable) as f64).log2() * BIT) as u64;
        let own_bits: Vec<u64> = (0..model.variable_count()).map(bits).collect();
        Self {
            neighbours: vec![BTreeSet::new(); own_bits.len()],
            table_bits: own_bits.clone(),
            own_bits,
        }
    }

    fn join_all(&mut self, members: &[usize]) {
        for (position, &a) in members.iter().enumerate() {
            for &b in &members[..position] {
                if self.neighbours[a].insert(b) {
                    self.neighbours[b].insert(a);
                    self.table_bits[a] += self.own_bits[b];
                    self.table_bits[b] += self.own_bits[a];
                }
            }
        }
    }

    /// Leaves the variable's neighbours in `neighbours`.
    fn remove(&mut self, variable: usize, neighbours: &mut Vec<usize>) {
        neighbours.clear();
        neighbours.extend(std::mem::take(&mut self.neighbours[variable]));
        self.table_bits[variable] = u64::MAX;
        for &other in neighbours.iter() {
            self.neighbours[other].remove(&variable);
            self.table_bits[other] -= self.own_bits[variable];
        }
    }
}
