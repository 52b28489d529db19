//! Choosing the clusters to add.

use std::collections::HashSet;

use super::clusters::{Clusters, is_tabular};
use super::cycles::Cycles;
use super::projection::can_join;
use crate::general::ascent::Ascent;
use crate::rounding::Poll;

/// The most bytes of all clusters.
const MAX_MEMORY: usize = 256 << 20;
/// The most triangles that one round chooses among.
const MAX_TRIANGLES: usize = 1 << 19;

/// One round of additions.
pub(super) struct Growth<'a> {
    pub(super) ascent: &'a mut Ascent,
    pub(super) clusters: &'a mut Clusters,
    /// The round ends when the work of the clusters reaches this.
    pub(super) limit: usize,
}

impl Growth<'_> {
    pub(super) fn is_full(&self) -> bool {
        self.clusters.work >= self.limit || self.clusters.memory() >= MAX_MEMORY
    }

    /// Adds the pairs that several terms hold: the cycles of length two.
    pub(super) fn add_shared_pairs(&mut self) {
        let (mut seen, mut shared) = (HashSet::new(), Vec::new());
        for variable in self.variables() {
            seen.clear();
            for other in self.later_neighbours(variable) {
                if !seen.insert(other) {
                    shared.push([variable, other]);
                }
            }
        }
        for ends in shared {
            if self.is_full() {
                return;
            }
            self.clusters.add_pair(self.ascent, ends);
        }
    }

    fn variables(&self) -> Vec<usize> {
        let core = self
            .ascent
            .terms
            .core()
            .iter()
            .map(|&variable| variable as usize);
        core.filter(|&variable| can_join(self.ascent, variable))
            .collect()
    }

    /// Once for each term that they share with `variable`.
    fn later_neighbours(&self, variable: usize) -> impl Iterator<Item = usize> {
        let terms = &self.ascent.terms;
        let around = terms
            .slots_at(variable)
            .iter()
            .map(|&slot| terms.term_of(slot as usize).0);
        let others = around
            .filter(|&term| is_tabular(terms, term))
            .flat_map(|term| terms.scope(term));
        let others = others.map(|&other| other as usize);
        others.filter(move |&other| {
            terms.rank(other) > terms.rank(variable) && can_join(self.ascent, other)
        })
    }

    /// Adds cycles until it has looked at `effort` edges.
    pub(super) fn add_cycles(&mut self, cycles: &mut Cycles, effort: usize, poll: Poll<'_>) {
        let mut next_poll = 0;
        while !self.is_full() && !cycles.is_exhausted() && cycles.work < effort {
            if cycles.work >= next_poll {
                next_poll = cycles.work + (1 << 13);
                if poll() {
                    return;
                }
            }
            if let Some(cycle) = cycles.try_next() {
                self.triangulate(cycle);
            }
        }
    }

    /// Cuts off corners until none is left, those first whose triplet or chord is there.
    fn triangulate(&mut self, mut cycle: Vec<usize>) {
        while cycle.len() >= 3 && self.clusters.memory() < MAX_MEMORY {
            let corner = |cycle: &[usize], at: usize| {
                [cycle.len() - 1, 0, 1].map(|step| cycle[(at + step) % cycle.len()])
            };
            let price = |&at: &usize| {
                let (terms, [a, b, c]) = (&self.ascent.terms, corner(&cycle, at));
                let size = [a, b, c]
                    .map(|variable| terms.sets().count(variable))
                    .iter()
                    .product::<usize>();
                match a == b || b == c || a == c || self.clusters.has_triplet(terms, [a, b, c]) {
                    true => (0, 0),
                    false => (2 - usize::from(self.clusters.has_pair(terms, [a, c])), size),
                }
            };
            // Of a long cycle only the last corners compete, and it turns so that the chords are short.
            let at = (cycle.len().saturating_sub(12)..cycle.len())
                .rev()
                .min_by_key(price)
                .unwrap_or(0);
            let ([a, b, c], is_new) = (corner(&cycle, at), price(&at).0 > 0);
            if is_new {
                self.clusters.add_triplet(self.ascent, [a, b, c]);
            }
            cycle.remove(at);
            cycle.rotate_right(1);
        }
    }

    /// Adds the triangles of the graph, those of the variables in most doubt first. Ties can hide
    /// what they gain from the search for cycles.
    pub(super) fn add_triangles(&mut self, marginals: &[f64], effort: usize) {
        let (terms, mut work) = (&self.ascent.terms, 0);
        let doubt = |variable| {
            let mut costs = marginals[terms.sets().span(variable)].to_vec();
            *costs.select_nth_unstable_by(1, f64::total_cmp).1
        };
        let mut doubts = vec![0.0; terms.variable_count()];
        let mut neighbours = vec![Vec::new(); terms.variable_count()];
        for variable in self.variables() {
            doubts[variable] = doubt(variable);
            let own: &mut Vec<usize> = &mut neighbours[variable];
            own.extend(self.later_neighbours(variable));
            own.sort_unstable();
            own.dedup();
        }
        let mut triangles = Vec::new();
        for (a, b) in neighbours
            .iter()
            .enumerate()
            .flat_map(|(a, own)| own.iter().map(move |&b| (a, b)))
        {
            work += 8 * neighbours[b].len();
            if work > effort || triangles.len() > MAX_TRIANGLES {
                break;
            }
            for &c in neighbours[b]
                .iter()
                .filter(|c| neighbours[a].binary_search(c).is_ok())
            {
                if !self.clusters.has_triplet(terms, [a, b, c]) {
                    triangles.push((doubts[a] + doubts[b] + doubts[c], [a, b, c]));
                }
            }
        }
        triangles.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, variables) in triangles {
            if self.is_full() {
                return;
            }
            self.clusters.add_triplet(self.ascent, variables);
        }
    }
}
