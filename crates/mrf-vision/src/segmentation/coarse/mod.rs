//! The energy of the cells, where the colour models are learnt and the object is found.

mod cues;
mod learning;
mod strokes;

use std::array::from_fn;
use std::ops::Range;

use mrf_core::{Label, Model, ModelError, Workers, vectorized};

use super::UnaryEdit;

use super::barriers::Barriers;
use super::boundary::{Boundary, Fall};
use super::cells::Tiling;
use super::colour::{ColourSpace, Colours, Feature};
use super::error::InputError;
use super::lanes::whole_costs;
use super::lattice::Lattice;
use super::locality::Locality;
use super::marks::{CLASSES, Marks};
use super::options::{BoundaryTerm, SegmentOptions};
use super::paths::flood;
use super::seeds::{Seeds, forbid_all_but};
use crate::Image;

/// The cost of parting two equal cells of a picture, in nats.
const SMOOTHNESS: f32 = 72.0;
/// How fast that cost falls with contrast.
const CELL_FALL: f32 = 11.0;
/// The cost of parting two equal cells of a volume, with a box, or under the inverse square.
const PLAIN_SMOOTHNESS: f32 = 36.0;
/// How fast that cost falls with contrast.
const PLAIN_FALL: f32 = 1.7;
/// The power of the geodesic distance by which a class's probability falls in a picture.
const LOCALITY: f32 = 1.55;
/// The same with a box.
const BOX_LOCALITY: f32 = 1.25;
/// The same in a volume, where far more of the image lies within twice a distance.
const VOLUME_LOCALITY: f32 = 3.0;
/// The power of the barrier by which a class's probability falls in a picture.
const BARRIER: f32 = 11.8;
/// A data term is left alone until its margin is off by this share. Each edit costs the cut work.
const SLACK: f32 = 0.2;

/// The energy of a segmentation on a coarse grid of about the same size for any image.
///
/// Minimise [`model`](Self::model), hand the labels to [`accept`](Self::accept), then
/// [`refit`](Self::refit) and minimise again, or go on to [`FineTerms`](super::FineTerms).
#[derive(Clone, Debug)]
pub struct CoarseTerms<'a> {
    pub(super) image: &'a Image,
    pub(super) marks: Marks,
    pub(super) options: SegmentOptions,
    pub(super) space: ColourSpace,
    pub(super) tiling: Tiling,
    pub(super) seeds: Seeds,
    pub(super) locality: Locality,
    /// The accepted label of each cell; at first, that of the nearest marks.
    pub(super) labels: Vec<u8>,
    /// Bit k is set in a cell where a later stroke has shown the colour model of label k to be wrong.
    pub(super) overruled: Vec<u8>,
    /// Cells scribbled on or overruled since the fine terms last looked.
    pub(super) touched: Vec<usize>,
    /// The cells of the border that were taken for background.
    claimed: Vec<usize>,
    features: Vec<Feature>,
    boundary: Boundary,
    /// Whether grain, hue and barriers count: in a picture without a box. With a box they gain nothing.
    pub(super) has_cues: bool,
    /// `None` without cues, and while a class has no scribble.
    barriers: Option<Barriers>,
    /// The part of `colour_costs` that refits leave alone. It is empty without cues.
    cue_costs: Vec<[f32; CLASSES]>,
    colour_costs: Vec<[f32; CLASSES]>,
    /// The data terms as last handed out.
    unary: Vec<[f32; CLASSES]>,
}

impl<'a> CoarseTerms<'a> {
    /// Checks the input, and fits the first colour models to what lies near each class's marks.
    pub fn new(
        image: &'a Image,
        marks: Marks,
        options: &SegmentOptions,
        workers: Workers,
    ) -> Result<Self, InputError> {
        options.validate()?;
        marks.check(image, options.background)?;
        let (pixels, space) = (Lattice::of(image), ColourSpace::new(image, &marks));
        let tiling = Tiling::new(pixels, &marks, options.detail);
        let features = tiling.features(image, &space, workers);
        let seeds = Seeds::new(&tiling, &marks);
        let has_cues = !tiling.cells.is_volume() && !marks.has_box();
        let (nats, fall) = match options.boundary {
            BoundaryTerm::Contrast if has_cues => (SMOOTHNESS, Fall::Inverse(CELL_FALL)),
            _ => (PLAIN_SMOOTHNESS, Fall::Exponential(PLAIN_FALL)),
        };
        let (sample, colour) = (mrf_core::sample_places(features.len(), 4096), |cell| {
            features[cell]
        });
        let boundary = Boundary::new(
            &tiling.cells,
            options.boundary,
            nats * options.smoothness,
            fall,
            true,
            sample,
            colour,
        );
        let graph = Locality::graph(&tiling.cells, &features, boundary.mean_contrast);
        let locality = Locality::new(graph, &tiling, &marks, &seeds, options.background, workers);
        let mut terms = Self {
            has_cues,
            barriers: None,
            cue_costs: Vec::new(),
            labels: Vec::new(),
            touched: Vec::new(),
            overruled: vec![0; features.len()],
            claimed: Vec::new(),
            colour_costs: vec![[0.0; CLASSES]; features.len()],
            unary: vec![[0.0; CLASSES]; features.len()],
            options: options.clone(),
            image,
            marks,
            space,
            tiling,
            seeds,
            locality,
            features,
            boundary,
        };
        terms.measure_barriers();
        terms.learn_from_marks(workers);
        terms.update_unary(|_| {});
        Ok(terms)
    }

    /// The energy as it stands.
    pub fn model(&self, workers: Workers) -> Result<Model, ModelError> {
        let width = self.tiling.cells.width();
        let costs = |line: usize, columns: Range<usize>, out: &mut [[f32; CLASSES]]| {
            out.copy_from_slice(&self.unary[line * width..][columns]);
        };
        let colours = |cells: Range<usize>, out: &mut Colours| out.set(&self.features[cells]);
        self.boundary
            .model(self.image.shape().len(), workers, costs, colours)
    }

    /// Takes a labelling of the model, less the parts of the object that touch no scribble if the
    /// options ask for that. Returns how many cells have changed, as a share of the rarest label's.
    pub fn accept(&mut self, labels: &[Label]) -> f32 {
        const KEPT: u8 = u8::MAX;
        let background = self.locality.background as u8;
        let mut accepted: Vec<_> = labels.iter().map(|&label| label as u8).collect();
        accepted.resize(self.labels.len(), background);
        for label in (0..CLASSES as u8).filter(|&label| label != background) {
            let scribbled: Vec<_> = self.seeds.cells_of(label.into()).collect();
            if self.options.connected && !scribbled.is_empty() {
                flood(&self.tiling.cells, &mut accepted, scribbled, [label, KEPT]);
                for own in &mut accepted {
                    let unless_kept = if *own == label { background } else { *own };
                    *own = if *own == KEPT { label } else { unless_kept };
                }
            }
        }
        let share = vectorized(
            #[inline(always)]
            || {
                let pairs = accepted.iter().zip(&self.labels);
                let changed: u32 = pairs.map(|(new, old)| u32::from(new != old)).sum();
                let size = |label| accepted.iter().map(|&own| u32::from(own == label)).sum();
                changed as f32 / (0..CLASSES as u8).map(size).fold(u32::MAX, u32::min).max(1) as f32
            },
        );
        self.labels = accepted;
        share
    }

    /// The data terms that refits and strokes have changed since the last call.
    pub fn edits(&mut self) -> Vec<UnaryEdit> {
        let mut edits = Vec::new();
        self.update_unary(|edit| edits.push(edit));
        edits
    }

    /// A cell's data term as last handed out, in nats; or `None` if it holds no cue that the pixels
    /// should take over.
    pub(super) fn lean(&self, cell: usize) -> Option<[f32; CLASSES]> {
        self.has_cues
            .then(|| self.unary[cell].map(|cost| cost / self.boundary.resolution))
    }

    fn measure_barriers(&mut self) {
        if self.has_cues {
            self.barriers = Barriers::new(&self.locality.graph, &self.seeds);
        }
    }

    fn update_unary(&mut self, mut changed: impl FnMut(UnaryEdit)) {
        const RUN: usize = 256;
        let power = match (self.has_cues, self.tiling.cells.is_volume()) {
            (true, _) => LOCALITY,
            (_, true) => VOLUME_LOCALITY,
            _ => BOX_LOCALITY,
        };
        let (weight, resolution) = (power * self.options.locality, self.boundary.resolution);
        let mut fresh = [[0.0; CLASSES]; RUN];
        for (start, unary) in (0..).step_by(RUN).zip(self.unary.chunks_mut(RUN)) {
            let cells = start..start + unary.len();
            vectorized(
                #[inline(always)]
                || {
                    let terms = self
                        .locality
                        .costs(cells.clone())
                        .zip(&self.colour_costs[start..]);
                    for (out, (place, colour)) in fresh.iter_mut().zip(terms) {
                        *out = from_fn(|k| colour[k] + weight * place[k]);
                    }
                    if let Some(barriers) = &self.barriers {
                        let weight = BARRIER * self.options.locality;
                        for (out, barrier) in fresh.iter_mut().zip(barriers.costs(cells.clone())) {
                            *out = from_fn(|k| out[k] + weight * barrier[k]);
                        }
                    }
                    for out in &mut fresh {
                        *out = whole_costs(*out, resolution);
                    }
                },
            );
            for ((cell, old), new) in cells.zip(unary).zip(&mut fresh) {
                if let Some(label) = self.seeds.fixed_label(cell, self.locality.background) {
                    *new = forbid_all_but(label);
                }
                if differs_enough(old, new) {
                    *old = *new;
                    changed((cell, new.map(f64::from)));
                }
            }
        }
    }
}

/// Whether a new data term is worth handing to the cut.
fn differs_enough(old: &[f32; CLASSES], new: &[f32; CLASSES]) -> bool {
    let is_off =
        |(old, new): (&f32, &f32)| (*new < (1.0 - SLACK) * old) | (*new > (1.0 + SLACK) * old);
    old.iter()
        .zip(new)
        .fold(false, |any, pair| any | is_off(pair))
}
