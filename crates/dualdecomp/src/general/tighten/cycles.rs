//! Frustrated cycles: those with an odd number of edges that want unlike ends.
//!
//! Such a cycle raises the bound by about its weakest edge. So the edges are tried from the
//! strongest down, each for a short way back that is not much weaker.

use super::projection::{Projection, SignedEdge};
use crate::disjoint::DisjointSets;

/// The way back may use edges of this share of the strength.
const WEAKEST_SHARE: f64 = 0.25;
/// An edge serves at most so many cycles of one search, since they compete for its strength.
const MAX_USES: usize = 30;
const NONE: u32 = u32::MAX;

pub(super) struct Cycles {
    variables: Vec<u32>,
    /// The strongest first.
    edges: Vec<SignedEdge>,
    uses: Vec<u8>,
    /// The edges at each node, the strongest first.
    incident: Vec<u32>,
    starts: Vec<usize>,
    /// Two copies of each node, one for each side. It holds the edges before `admitted`.
    cover: DisjointSets,
    admitted: usize,
    tried: usize,
    marks: Vec<Mark>,
    queue: Vec<u32>,
    /// The most edges that the search for one way back looks at.
    reach: usize,
    /// The edges looked at so far.
    pub(super) work: usize,
}

/// How the search from the ends of an edge came to a node.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// One more than that edge's number.
    search: u32,
    by: u32,
    from_second: bool,
    is_odd: bool,
}

impl Cycles {
    pub(super) fn new(
        Projection {
            variables,
            mut edges,
        }: Projection,
        reach: usize,
    ) -> Self {
        edges.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        let mut starts = vec![0; variables.len() + 2];
        edges
            .iter()
            .flat_map(|edge| edge.ends)
            .for_each(|end| starts[end as usize + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut incident = vec![0; 2 * edges.len()];
        for (number, end) in (0..)
            .zip(&edges)
            .flat_map(|(number, edge)| edge.ends.map(|end| (number, end)))
        {
            incident[starts[end as usize + 1]] = number;
            starts[end as usize + 1] += 1;
        }
        Self {
            uses: vec![0; edges.len()],
            cover: DisjointSets::new(2 * variables.len()),
            marks: vec![Mark::default(); variables.len()],
            admitted: 0,
            tried: 0,
            queue: Vec::new(),
            work: 0,
            reach,
            incident,
            starts,
            edges,
            variables,
        }
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.tried == self.edges.len()
    }

    /// Tries the next edge, and returns the variables of a cycle through it. They may repeat.
    pub(super) fn try_next(&mut self) -> Option<Vec<usize>> {
        let (number, edge) = (self.tried, *self.edges.get(self.tried)?);
        self.tried += 1;
        self.work += 1;
        let weakest = WEAKEST_SHARE as f32 * edge.strength;
        while let Some(next) = self
            .edges
            .get(self.admitted)
            .filter(|next| next.strength >= weakest)
        {
            let [a, b] = next.ends.map(|end| 2 * end as usize);
            (0..2).for_each(|side| {
                self.cover
                    .join(a + side, b + (side ^ usize::from(next.wants_unlike)))
            });
            self.admitted += 1;
        }
        let end = 2 * edge.ends[0] as usize;
        if !self.is_free(number) || self.cover.root(end) != self.cover.root(end + 1) {
            return None;
        }
        let bridge = self.find_bridge(number)?;
        let [first, second] = self.edges[bridge].ends.map(|end| self.take_path(end));
        [number, bridge]
            .into_iter()
            .for_each(|edge| self.uses[edge] += 1);
        Some(first.into_iter().rev().chain(second).collect())
    }

    fn is_free(&self, edge: usize) -> bool {
        usize::from(self.uses[edge]) < MAX_USES
    }

    /// Searches breadth first from both ends of an edge, for another that closes an odd cycle.
    fn find_bridge(&mut self, number: usize) -> Option<usize> {
        let (edge, search, limit) = (
            self.edges[number],
            number as u32 + 1,
            self.work + self.reach,
        );
        self.queue.clear();
        for (end, from_second) in edge.ends.into_iter().zip([false, true]) {
            self.marks[end as usize] = Mark {
                search,
                by: NONE,
                from_second,
                is_odd: from_second && edge.wants_unlike,
            };
            self.queue.push(end);
        }
        let mut next = 0;
        while self.work < limit {
            let node = *self.queue.get(next)?;
            next += 1;
            let here = self.marks[node as usize];
            let incident =
                &self.incident[self.starts[node as usize]..self.starts[node as usize + 1]];
            for &by in incident
                .iter()
                .take_while(|&&by| (by as usize) < self.admitted)
            {
                self.work += 1;
                if !self.is_free(by as usize) {
                    continue;
                }
                let SignedEdge {
                    ends: [a, b],
                    wants_unlike,
                    ..
                } = self.edges[by as usize];
                let (there, is_odd) = (
                    &mut self.marks[(a ^ b ^ node) as usize],
                    here.is_odd != wants_unlike,
                );
                if there.search != search {
                    *there = Mark { by, is_odd, ..here };
                    self.queue.push(a ^ b ^ node);
                } else if there.from_second != here.from_second && there.is_odd != is_odd {
                    return Some(by as usize);
                }
            }
        }
        None
    }

    /// The variables from `node` back to where its search began.
    fn take_path(&mut self, mut node: u32) -> Vec<usize> {
        let mut path = Vec::new();
        loop {
            path.push(self.variables[node as usize] as usize);
            let by = self.marks[node as usize].by;
            if by == NONE {
                return path;
            }
            self.uses[by as usize] += 1;
            let [a, b] = self.edges[by as usize].ends;
            node ^= a ^ b;
        }
    }
}
