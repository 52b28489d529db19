//! A graph with weights, and its contraction along strong edges.

use std::borrow::Cow;
use std::hint::select_unpredictable as select;

use mrf_core::Run;
use mrf_core::memory::{self, OutOfMemory};

use crate::adjacency::Adjacency;

/// The coarse edge of an edge whose ends were merged.
pub(super) const INNER: u32 = u32::MAX;
const NO_OWNER: u32 = u32::MAX;

/// A node prefers light partners. Counting its own size this many times weakens that preference.
const OWN_SIZE: f32 = 4.0;
/// A border between merged nodes is more jagged than the one that it stands for.
const SMOOTHING: f32 = 0.955;
/// A level of this many nodes is not contracted.
const SMALL: usize = 700;

pub(super) struct Level<'a> {
    /// Tail and head, in the order of the earlier.
    pub(super) ends: Cow<'a, [[u32; 2]]>,
    pub(super) weights: Vec<f32>,
    /// For each node, the variables in it.
    pub(super) sizes: Vec<f32>,
    /// For each node, a little more than the weight of its edges.
    pub(super) strengths: Vec<f32>,
}

/// Where each node and each edge lies in the next coarser level, whose tails are the earlier ends.
pub(super) struct Contraction {
    pub(super) owners: Vec<u32>,
    pub(super) edges: Vec<u32>,
}

/// Levels from the finest on, and the way from each to the next.
pub(super) struct Hierarchy<'a> {
    pub(super) levels: Vec<Level<'a>>,
    pub(super) contractions: Vec<Contraction>,
}

impl<'a> Hierarchy<'a> {
    /// `adjacency` is that of `finest`. An interruption leaves fewer levels.
    pub(super) fn new(
        finest: Level<'a>,
        adjacency: &Adjacency,
        run: &mut Run<'_>,
    ) -> Result<Self, OutOfMemory> {
        let (mut levels, mut contractions) = (vec![finest], Vec::new());
        while let Some(level) = levels
            .last()
            .filter(|level| !level.is_small() && !run.is_interrupted())
        {
            let (coarse, contraction) = if contractions.is_empty() {
                level.contract(adjacency)?
            } else {
                let adjacency = Adjacency::new(level.sizes.len(), &level.ends)?;
                let contracted = level.contract(&adjacency)?;
                memory::discard(adjacency);
                contracted
            };
            // Nodes without edges stay, and in a tangled graph so do the edges.
            let size = |level: &Level<'_>| level.sizes.len() + level.ends.len();
            if 4 * size(&coarse) >= 3 * size(level) || coarse.ends.is_empty() {
                break;
            }
            levels.push(coarse);
            contractions.push(contraction);
        }
        Ok(Self {
            levels,
            contractions,
        })
    }
}

impl<'a> Level<'a> {
    pub(super) fn new(
        ends: Cow<'a, [[u32; 2]]>,
        weights: Vec<f32>,
        sizes: Vec<f32>,
    ) -> Result<Self, OutOfMemory> {
        let mut strengths = memory::with_capacity(sizes.len())?;
        strengths.resize(sizes.len(), 0.5);
        for (&[tail, head], &weight) in ends.iter().zip(&weights) {
            strengths[tail as usize] += weight;
            strengths[head as usize] += weight;
        }
        Ok(Self {
            ends,
            weights,
            sizes,
            strengths,
        })
    }

    pub(super) fn is_small(&self) -> bool {
        self.sizes.len() <= SMALL
    }

    fn contract(&self, adjacency: &Adjacency) -> Result<(Self, Contraction), OutOfMemory> {
        let (owners, sizes) = self.merge_nodes(adjacency)?;
        let owners_of = |ends: [u32; 2]| {
            let [tail, head] = ends.map(|end| owners[end as usize]);
            [tail.min(head), tail.max(head)]
        };
        let mut places = memory::zeros::<u32>(sizes.len() + 1)?;
        for &ends in &*self.ends {
            places[owners_of(ends)[0] as usize + 1] += 1;
        }
        (1..places.len()).for_each(|node| places[node] += places[node - 1]);
        let mut sorted = memory::zeros::<([u32; 2], u32)>(self.ends.len())?;
        for (edge, &ends) in (0..).zip(&*self.ends) {
            let pair = owners_of(ends);
            let place = &mut places[pair[0] as usize];
            sorted[*place as usize] = (pair, edge);
            *place += 1;
        }

        let count = sorted.len();
        let (mut ends, mut edges) = (memory::zeros(count)?, memory::zeros(count)?);
        let mut weights = memory::zeros::<f32>(count)?;
        // For each head, its last tail and their edge.
        let mut latest = memory::with_capacity(sizes.len())?;
        latest.resize(sizes.len(), [NO_OWNER; 2]);
        let mut len = 0;
        for &([tail, head], edge) in &sorted {
            let [last_tail, known] = latest[head as usize];
            let (is_new, is_inner) = (last_tail != tail, tail == head);
            let coarse = select(is_new | is_inner, len, known);
            latest[head as usize] = [tail, coarse];
            ends[coarse as usize] = [tail, head];
            weights[coarse as usize] +=
                select(is_inner, 0.0, SMOOTHING) * self.weights[edge as usize];
            edges[edge as usize] = select(is_inner, INNER, coarse);
            len += u32::from(is_new & !is_inner);
        }
        ends.truncate(len as usize);
        weights.truncate(len as usize);
        Ok((
            Self::new(ends.into(), weights, sizes)?,
            Contraction { owners, edges },
        ))
    }

    /// Each node that is still alone joins a neighbour. Returns the group of each, and their sizes.
    fn merge_nodes(&self, adjacency: &Adjacency) -> Result<(Vec<u32>, Vec<f32>), OutOfMemory> {
        let count = self.sizes.len();
        // A node that is alone counts as the group `count + node`.
        let mut owners = memory::with_capacity(count)?;
        owners.extend(count as u32..2 * count as u32);
        let mut sizes = memory::zeros(2 * count)?;
        sizes[count..].copy_from_slice(&self.sizes);
        let mut groups = 0;
        for node in 0..count {
            if (owners[node] as usize) < count {
                continue;
            }
            let (size, mut partner, mut best) = (self.sizes[node], node, 0.0);
            for (arc, neighbour) in adjacency.arcs(node) {
                let bond =
                    self.weights[arc / 2] / (sizes[owners[neighbour] as usize] + OWN_SIZE * size);
                (partner, best) = select(bond > best, (neighbour, bond), (partner, best));
            }
            let joined = owners[partner] as usize;
            let group = joined.min(groups);
            sizes[group] = sizes[joined] + select(partner == node, 0.0, size);
            (owners[node], owners[partner]) = (group as u32, group as u32);
            groups += usize::from(group == groups);
        }
        sizes.truncate(groups);
        Ok((owners, sizes))
    }
}
