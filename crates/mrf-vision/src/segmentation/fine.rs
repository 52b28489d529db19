//! The energy of the pixels: colour, contrast, and the coarse cut as a prior.

use std::array::from_fn;
use std::ops::Range;

use mrf_core::{Label, Model, ModelError, Workers, vectorized};

use super::UnaryEdit;
use super::appearance::{Appearance, MOST_EVIDENCE, draw};
use super::boundary::{Boundary, Fall};
use super::coarse::CoarseTerms;
use super::colour::Colours;
use super::guide::{CELL, Gaps, Guide, REACH, settled};
use super::lanes::{LANES, whole_costs};
use super::marks::CLASSES;
use super::seeds::forbid_all_but;

/// The cost of parting two equal pixels, in nats. In a picture it is multiplied by the square root
/// of a cell's side: a longer boundary needs more, but sharp detail should survive.
const SMOOTHNESS: f32 = 18.0;
/// The same in a volume or with a box, where the data terms have no cues and so are weaker.
const PLAIN_SMOOTHNESS: f32 = 12.0;
/// How fast that cost falls with contrast. Noise makes this slower than between cells.
const PIXEL_FALL: f32 = 0.7;
/// The least standard deviation of the colours of pixels.
const PIXEL_BLUR: f32 = 0.022;
/// Contrast is measured this near to the coarse boundary.
const VICINITY: u8 = 2 * CELL;
/// What a label costs per unit of gap to its coarse region: one nat a cell.
const SLOPE: f32 = 1.0 / CELL as f32;
/// The most samples that a colour model takes from its scribbles, and from its region.
const FINE_SCRIBBLE_SAMPLES: usize = 200;
const FINE_REGION_SAMPLES: usize = 800;
/// How much a cell is sampled if it touches another region, and may so be a mixture of both.
const EDGE_TRUST: f32 = 0.02;
/// The same if it is too far from any other region for its colours to matter.
const DEEP_TRUST: f32 = 0.3;

/// The energy of a segmentation at full resolution, guided by the labels that the
/// [`CoarseTerms`] have accepted.
#[derive(Clone, Debug)]
pub struct FineTerms<'a> {
    coarse: CoarseTerms<'a>,
    guide: Guide,
    gaps: Gaps,
    priors: Gaps,
    appearance: Appearance,
    boundary: Boundary,
}

#[derive(Default)]
struct Scratch {
    colours: Colours,
    across: Vec<[f32; CLASSES]>,
}

impl<'a> FineTerms<'a> {
    /// Fits colour models to the pixels of the scribbles and of the coarse regions.
    pub fn new(mut coarse: CoarseTerms<'a>) -> Self {
        coarse.touched.clear();
        let CoarseTerms {
            tiling, options, ..
        } = &coarse;
        let guide = Guide::new(tiling);
        let gaps = guide.gaps(&coarse.labels, &coarse.seeds);
        let colour = |pixel| coarse.space.pixel(coarse.image, pixel);
        let samples = from_fn(|label| sample_pixels(&coarse, &gaps, label).map(colour).collect());
        let all = mrf_core::sample_places(tiling.pixels.len(), 512)
            .map(colour)
            .collect();
        // A surface averages out more noise than a curve does, and heavy weights slow a volume's cut.
        let nats = match (coarse.has_cues, tiling.pixels.is_volume()) {
            (true, _) => SMOOTHNESS * tiling.cell_side().sqrt(),
            (_, false) => PLAIN_SMOOTHNESS * tiling.cell_side().sqrt(),
            (_, true) => PLAIN_SMOOTHNESS,
        };
        // Contrast is judged against that near the boundary, which a flat background would hide.
        let near: Vec<_> = gaps
            .iter()
            .map(|gaps| f32::from(gaps.iter().all(|&gap| gap < VICINITY)))
            .collect();
        let near = draw(&near, 2048)
            .into_iter()
            .enumerate()
            .map(|(turn, cell)| tiling.pixel_in(cell, turn));
        // Pixels have no texture, and more Gaussians than half would only cost time.
        Self {
            appearance: Appearance::fit(
                samples,
                all,
                coarse.locality.background,
                options.components.div_ceil(2),
                PIXEL_BLUR,
            ),
            boundary: Boundary::new(
                &tiling.pixels,
                options.boundary,
                nats * options.smoothness,
                Fall::Exponential(PIXEL_FALL),
                false,
                near,
                colour,
            ),
            priors: (0..gaps.len())
                .map(|cell| Guide::prior(gaps[cell], coarse.lean(cell)))
                .collect(),
            coarse,
            guide,
            gaps,
        }
    }

    /// The coarse terms, to add a stroke to and to accept new labels. [`edits`](Self::edits) gives
    /// the outcome.
    pub fn coarse(&mut self) -> &mut CoarseTerms<'a> {
        &mut self.coarse
    }

    /// The energy as of the last call of [`edits`](Self::edits), or as it began.
    pub fn model(&self, workers: Workers) -> Result<Model, ModelError> {
        let CoarseTerms { image, space, .. } = &self.coarse;
        self.boundary.model(
            image.shape().len(),
            workers,
            |line, columns, out| self.costs(line, columns, &mut Scratch::default(), out),
            |pixels, out| space.read(image, pixels, out),
        )
    }

    /// Brings the prior up to date with new strokes and coarse labels. Hands over the data terms
    /// around new scribbles, and those that may have turned against a pixel's label in `labels`.
    /// The colour models stay as they are.
    pub fn edits<E>(
        &mut self,
        labels: &[Label],
        mut edit: impl FnMut(UnaryEdit) -> Result<(), E>,
    ) -> Result<(), E> {
        let gaps = self.guide.gaps(&self.coarse.labels, &self.coarse.seeds);
        let touched = std::mem::take(&mut self.coarse.touched);
        let before = self.priors.clone();
        // Priors stay as they are where the coarse boundary does, which saves many edits.
        let moved = (0..gaps.len()).filter(|&cell| gaps[cell] != self.gaps[cell]);
        for cell in moved.chain(touched.iter().copied()) {
            self.priors[cell] = Guide::prior(gaps[cell], self.coarse.lean(cell));
        }
        self.gaps = gaps;
        let tiling = &self.coarse.tiling;
        let mut weakened = vectorized(
            #[inline(always)]
            || Guide::weakened(tiling, &before, &self.priors, &self.gaps),
        );
        touched
            .into_iter()
            .for_each(|cell| weakened[cell] = u8::MAX);

        let (mut scratch, mut costs) = (Scratch::default(), Vec::new());
        for (cell_line, weakened) in weakened.chunks(tiling.cells.width()).enumerate() {
            if weakened.iter().fold(0, |any, bits| any | bits) == 0 {
                continue;
            }
            for (cells, _) in runs(weakened.len(), |i| weakened[i] != 0).filter(|run| run.1) {
                let bits = weakened[cells.clone()]
                    .iter()
                    .fold(0, |any, bits| any | bits);
                let is_weakened = |&label: &Label| bits.unbounded_shr(label) & 1 == 1;
                let span = tiling.span(2, cells);
                for line in tiling.lines_of(cell_line) {
                    let start = line * tiling.pixels.width();
                    let own = labels
                        .get(start + span.start..start + span.end)
                        .unwrap_or_default();
                    let ends = (
                        own.iter().position(is_weakened),
                        own.iter().rposition(is_weakened),
                    );
                    let (Some(first), Some(last)) = ends else {
                        continue;
                    };
                    let columns = span.start + first..span.start + last + 1;
                    costs.resize(columns.len(), [0.0; CLASSES]);
                    self.costs(line, columns.clone(), &mut scratch, &mut costs);
                    (start + columns.start..)
                        .zip(&costs)
                        .try_for_each(|(p, costs)| edit((p, costs.map(f64::from))))?;
                }
            }
        }
        Ok(())
    }

    /// The data terms of some columns of a line.
    fn costs(
        &self,
        line: usize,
        columns: Range<usize>,
        scratch: &mut Scratch,
        out: &mut [[f32; CLASSES]],
    ) {
        let CoarseTerms { tiling, marks, .. } = &self.coarse;
        let start = line * tiling.pixels.width();
        let [first, last] = [columns.start, columns.end - 1].map(|c| tiling.cell_along(2, c));
        let cells = tiling.cell_of(start) + first..=tiling.cell_of(start) + last;
        let (gaps, overruled) = (&self.gaps[cells.clone()], &self.coarse.overruled[cells]);
        let out_of_reach =
            ((MOST_EVIDENCE + SLOPE * f32::from(REACH)) * self.boundary.resolution).round();
        for (cells, (label, overruled)) in runs(gaps.len(), |i| (settled(&gaps[i]), overruled[i])) {
            let span = tiling.span(2, first + cells.start..first + cells.end);
            let span = span.start.max(columns.start)..span.end.min(columns.end);
            let out = &mut out[span.start - columns.start..][..span.len()];
            match label {
                Some(label) => out.fill(from_fn(|k| if k == label { 0.0 } else { out_of_reach })),
                None => self.weigh_colours(line, span, overruled, scratch, out),
            }
        }
        let inside = marks.inside(&tiling.pixels, line);
        for outside in [
            columns.start..inside.start,
            inside.end.max(columns.start)..columns.end,
        ] {
            for column in outside.take_while(|&column| column < columns.end) {
                out[column - columns.start] = forbid_all_but(self.coarse.locality.background);
            }
        }
        marks.for_each_within(
            start + columns.start..start + columns.end,
            |pixel, label| {
                out[pixel - start - columns.start] = forbid_all_but(label);
            },
        );
    }

    fn weigh_colours(
        &self,
        line: usize,
        columns: Range<usize>,
        overruled: u8,
        scratch: &mut Scratch,
        out: &mut [[f32; CLASSES]],
    ) {
        let CoarseTerms {
            image,
            space,
            tiling,
            ..
        } = &self.coarse;
        let start = line * tiling.pixels.width() + columns.start;
        // Whole blocks are read, as far as the image goes, since that is faster than a short tail.
        let padded = columns.len().next_multiple_of(LANES);
        space.read(
            image,
            start..tiling.pixels.len().min(start + padded),
            &mut scratch.colours,
        );
        scratch
            .colours
            .0
            .iter_mut()
            .for_each(|values| values.resize(padded, 0.0));
        let [a, b, c] = scratch
            .colours
            .from(0)
            .map(|values| values.as_chunks::<LANES>().0);
        let around = self.guide.lines_around(tiling, line);
        let resolution = self.boundary.resolution;
        let heed: [f32; CLASSES] = from_fn(|label| f32::from(overruled >> label & 1 == 0));
        vectorized(
            #[inline(always)]
            || {
                self.guide
                    .interpolate(&self.priors, &around, columns, &mut scratch.across, out);
                for (i, out) in out.chunks_mut(LANES).enumerate() {
                    let colour = self.appearance.costs(&[a[i], b[i], c[i], [0.0; LANES]]);
                    // A whole block is worked on, since a loop of unknown length is not SIMD.
                    let mut block = [[0.0; CLASSES]; LANES];
                    block[..out.len()].copy_from_slice(out);
                    for (lane, gaps) in block.iter_mut().enumerate() {
                        let nats = from_fn(|k| heed[k] * colour[k][lane] + SLOPE * gaps[k]);
                        *gaps = whole_costs(nats, resolution);
                    }
                    out.copy_from_slice(&block[..out.len()]);
                }
            },
        );
    }
}

/// The ranges of indices below `len` over which `key` stays the same, each with its key.
fn runs<K: PartialEq>(
    len: usize,
    key: impl Fn(usize) -> K,
) -> impl Iterator<Item = (Range<usize>, K)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, first) = (end, (end < len).then(|| key(end))?);
        end = (start + 1..len).find(|&i| key(i) != first).unwrap_or(len);
        Some((start..end, first))
    })
}

/// The pixels that a label's colour model is fitted to.
fn sample_pixels(coarse: &CoarseTerms, gaps: &Gaps, label: usize) -> impl Iterator<Item = usize> {
    let trust = |(gaps, &own): (&[u8; CLASSES], &u8)| {
        let others = (0..CLASSES).filter(|&other| other != label);
        match others.map(|other| gaps[other]).fold(REACH, u8::min) {
            _ if usize::from(own) != label => 0.0,
            ..CELL => EDGE_TRUST,
            CELL..REACH => 1.0,
            _ => DEEP_TRUST,
        }
    };
    let weights: Vec<_> = gaps.iter().zip(&coarse.labels).map(trust).collect();
    // A region of a few cells is mostly edge, so its scribbles outweigh it.
    let count = FINE_REGION_SAMPLES.min((8.0 * weights.iter().sum::<f32>()).ceil() as usize);
    let cells = draw(&weights, count).into_iter().enumerate();
    let region = cells.map(|(turn, cell)| coarse.tiling.pixel_in(cell, turn));
    region.chain(coarse.marks.sample(label, FINE_SCRIBBLE_SAMPLES))
}
