//! Where each class is likely to be: near its scribbles, by paths that cross few edges.
//!
//! After Bai and Sapiro, "A geodesic framework for fast interactive image and video segmentation
//! and matting", 2007, and Price, Morse and Cohen, "Geodesic graph cut for interactive image
//! segmentation", 2010.

use std::ops::Range;

use mrf_core::{Workers, vectorized};

use super::barriers::Barriers;
use super::boundary::squared_distance;
use super::cells::Tiling;
use super::colour::Feature;
use super::lanes::{ln, max, min};
use super::lattice::{Lattice, Step};
use super::marks::Marks;
use super::paths::{FAR, Graph};
use super::planes::{Planes, least_of_others, own_values};
use super::seeds::{Seeds, border, eccentricity};

/// The cost of a step across the usual contrast.
const CONTRAST_COST: f32 = 20.0;
/// The share of the usual contrast that is measured nearby. The rest is the image's mean.
const LOCAL_SHARE: f32 = 0.5;
/// How many times the contrast nearby is averaged with its neighbours.
const CONTRAST_BLURS: usize = 6;
/// The cost of a step of one cell over flat ground.
const FLAT_COST: f32 = 0.8;
/// Distances below this one are all alike.
const NEAR: f32 = 2.0;
/// The share of its distance that is left to a border cell that is taken for background.
const BORDER_DISCOUNT: f32 = 0.2;

/// The share of a box that is nearer to the background than to an object without scribbles.
const BOX_QUANTILE: f32 = 0.55;

/// The geodesic distance from each cell to each label's marks.
#[derive(Clone, Debug)]
pub(super) struct Locality {
    pub graph: Graph,
    pub border: Vec<usize>,
    pub background: usize,
    distances: Planes<u32>,
}

impl Locality {
    /// The cells, with steps that cost more across edges. An edge is judged against the contrast
    /// around it, or else fur and foliage would be walls.
    pub(super) fn graph(cells: &Lattice, features: &[Feature], mean_contrast: f32) -> Graph {
        let contrast = |cell: usize, step: &Step| {
            let (here, there) = (&features[cell], &features[cell + step.stride]);
            let texture = here[3] - there[3];
            squared_distance(here, there) + texture * texture
        };
        let (steps, mut usual) = (cells.steps(false), vec![0.0; cells.len()]);
        let share = LOCAL_SHARE / (2 * steps.len()) as f32;
        for step in &steps {
            cells.for_each_run(step, |run| {
                for cell in run {
                    let contrast = share * contrast(cell, step);
                    usual[cell] += contrast;
                    usual[cell + step.stride] += contrast;
                }
            });
        }
        cells.blur(&mut usual, CONTRAST_BLURS);
        let overall = (1.0 - LOCAL_SHARE) * mean_contrast;
        Graph::new(cells, |cell, step| {
            let usual = overall + min(usual[cell], usual[cell + step.stride]).max(0.0);
            FLAT_COST * step.length + CONTRAST_COST * (contrast(cell, step) / usual).sqrt()
        })
    }

    /// `background` is inferred if it is `None`. Every label then has a scribble.
    pub(super) fn new(
        graph: Graph,
        tiling: &Tiling,
        marks: &Marks,
        seeds: &Seeds,
        background: Option<usize>,
        workers: Workers,
    ) -> Self {
        let mut locality = Self {
            graph,
            border: border(&tiling.cells),
            background: background.unwrap_or(0),
            distances: Vec::new(),
        };
        locality.spread_scribbles(seeds, workers);
        if background.is_none() {
            // Of many objects, some are nearer to the border than the background's scribbles are.
            // But an outline lies between.
            let barriers =
                (seeds.label_count() > 2).then(|| Barriers::new(&locality.graph, seeds, workers));
            locality.infer_background(tiling, marks, barriers.flatten());
        }
        locality.spread_outside(seeds);
        locality
    }

    /// Measures the distances from the marks again, with the same background.
    pub(super) fn restart(&mut self, seeds: &Seeds) {
        self.spread_scribbles(seeds, Workers::ONE);
        self.spread_outside(seeds);
    }

    fn spread_scribbles(&mut self, seeds: &Seeds, workers: Workers) {
        self.distances = workers.map(0..seeds.label_count(), |label| {
            self.graph.distances(seeds.cells_of(label))
        });
    }

    /// The background reaches most of the border first, and its scribbles lie further out.
    fn infer_background(&mut self, tiling: &Tiling, marks: &Marks, barriers: Option<Barriers>) {
        let winner = |&cell: &usize| {
            let height = |label| barriers.as_ref().map(|own| own.height(label, cell));
            let rank = |label: usize| (height(label), self.distances[label][cell]);
            let labels = 0..self.distances.len();
            let best = labels.clone().min_by_key(|&label| rank(label))?;
            (labels.filter(|&label| rank(label) == rank(best)).count() == 1).then_some(best)
        };
        let winners: Vec<_> = self.border.iter().filter_map(winner).collect();
        let score = |label| {
            let won = winners.iter().filter(|&&winner| winner == label).count();
            // Among many objects, one lies far out by chance.
            eccentricity(&tiling.pixels, marks, label) / (self.distances.len() - 1) as f32
                + won as f32 / self.border.len() as f32
        };
        let scores = (0..self.distances.len()).map(score).enumerate();
        self.background = scores
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |best| best.0);
    }

    /// Lets the background start, at a discount, from some cells of the border too.
    pub(super) fn claim(&mut self, cells: &[usize]) {
        let distances = &mut self.distances[self.background];
        let source = |&cell: &usize| ((distances[cell] as f32 * BORDER_DISCOUNT) as u32, cell);
        let sources = cells.iter().map(source).collect();
        self.graph.spread(distances, sources);
    }

    /// Lets the background start from outside the box.
    fn spread_outside(&mut self, seeds: &Seeds) {
        let mut sources: Vec<_> = seeds.outside().map(|cell| (0, cell)).collect();
        if sources.is_empty() && self.distances[self.background][0] == FAR {
            // The box nearly fills the image, so the border stands for its outside.
            sources.extend(self.border.iter().map(|&cell| (0, cell)));
        }
        let from_background = &mut self.distances[self.background];
        self.graph.spread(from_background, sources);
        if self.distances.iter().all(|own| own[0] != FAR) {
            return;
        }

        // An object with a box but no scribble is as near as the background is to a typical cell of it.
        let mut inside: Vec<_> = self.distances[self.background]
            .iter()
            .copied()
            .filter(|&d| d > 0)
            .collect();
        let typical = match (inside.len() as f32 * BOX_QUANTILE) as usize {
            _ if inside.is_empty() => 0,
            rank => *inside.select_nth_unstable(rank).1,
        };
        for unmarked in self.distances.iter_mut().filter(|own| own[0] == FAR) {
            unmarked.fill(typical);
        }
    }

    /// Adds the paths from newly scribbled cells, as far as they save a third of the distance
    /// `before`. Smaller savings reach much of the image, and hardly change its costs.
    /// Returns a range that holds `cells` and all that have come nearer.
    pub(super) fn add(&mut self, label: usize, cells: &[usize], before: &[u32]) -> Range<usize> {
        let sources = cells.iter().map(|&cell| (0, cell)).collect();
        let limit = |cell: usize| before[cell] - before[cell] / 3;
        self.graph
            .spread_below(&mut self.distances[label], sources, limit)
    }

    pub(super) fn distances(&self, label: usize) -> &[u32] {
        &self.distances[label]
    }

    /// How much nearer the label is than any other: from -1 to 1, and 0 where it ties.
    pub(super) fn lead(&self, cell: usize, label: usize) -> f32 {
        let others = (0..self.distances.len()).filter(|&other| other != label);
        let rival = others.fold(FAR, |least, other| least.min(self.distances[other][cell]));
        lead(self.distances[label][cell], rival)
    }

    /// The [`lead`](Self::lead) of each cell's label.
    pub(super) fn leads(&self, labels: &[u8]) -> Vec<f32> {
        let mut leads = vec![0.0; labels.len()];
        vectorized(
            #[inline(always)]
            || {
                let rivals = least_of_others(&self.distances, labels, FAR);
                let own = own_values(&self.distances, labels);
                for ((out, own), rival) in leads.iter_mut().zip(own).zip(rivals) {
                    *out = lead(own, rival);
                }
            },
        );
        leads
    }

    /// For each cell, the label whose marks are nearest; the background where it ties.
    pub(super) fn nearest(&self) -> Vec<u8> {
        let mut least = self.distances[self.background].clone();
        let mut nearest = vec![self.background as u8; least.len()];
        vectorized(
            #[inline(always)]
            || {
                for (label, distances) in (0..u8::MAX).zip(&self.distances) {
                    for ((nearest, least), &own) in
                        nearest.iter_mut().zip(&mut least).zip(distances)
                    {
                        *nearest = if own < *least { label } else { *nearest };
                        *least = own.min(*least);
                    }
                }
            },
        );
        nearest
    }

    /// -ln p(label) up to a constant from the cell `first` on, where p falls as the inverse of the distance.
    #[inline(always)]
    pub(super) fn costs(&self, label: usize, first: usize) -> impl Iterator<Item = f32> {
        self.distances[label][first..]
            .iter()
            .map(|&distance| ln(distance as f32 + NEAR))
    }
}

#[inline(always)]
fn lead(own: u32, rival: u32) -> f32 {
    let (own, rival) = (own as f32, rival as f32);
    (rival - own) / max(rival + own, 1.0)
}
