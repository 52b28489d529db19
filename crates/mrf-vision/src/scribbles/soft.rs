//! Scribbles with soft edges, compression noise or a photo under them.
//!
//! A pixel is marked if one brush covers at least half of it. One that could belong to two
//! brushes stays unmarked: a missing mark costs little, while a wrong one binds the result.

use super::{
    ScribbleError,
    brushes::{Brush, Brushes, coverage},
    canvas::{Canvas, NOISE},
    for_each_marked,
    layer::Layer,
    strokes::{Dab, Place, Strokes},
};
use crate::Paint;

/// Over a photo, more brushes than this are the photo showing through.
const MOST_BRUSHES_ON_PHOTO: usize = 8;

/// How far the pixels of a layer can be trusted.
pub(super) struct Medium {
    /// The contrast of the strongest stroke with its canvas; the unit of the tolerances.
    pub strongest: f32,
    pub transparent: bool,
    on_photo: bool,
    noisy: bool,
}

/// Gives each pixel of a stroke the number of its brush, and returns the brushes' colours.
pub(super) fn number_colours(
    layer: &Layer<'_>,
    canvas: &Canvas<'_>,
    marks: &mut [u8],
) -> Result<Vec<Paint>, ScribbleError> {
    let strength = |pixel| layer.tint(pixel).contrast(canvas.under(pixel));
    let mut medium = Medium {
        strongest: 0.0,
        transparent: matches!(canvas, Canvas::Transparent),
        on_photo: matches!(canvas, Canvas::Photo { .. }),
        noisy: layer.file.storage.lossy || matches!(canvas, Canvas::Photo { noisy: true, .. }),
    };
    if medium.on_photo {
        medium.strongest = 1.0;
    } else {
        // Noise alone must not pass for faint strokes.
        medium.strongest = if medium.noisy { 0.5 } else { 0.0 };
        for_each_marked(marks, |pixel, _| {
            medium.strongest = medium.strongest.max(strength(pixel))
        });
    }
    if medium.noisy || !medium.on_photo {
        for_each_marked(marks, |pixel, mark| {
            *mark = u8::from(strength(pixel) > NOISE * medium.strongest)
        });
    }

    let equal = if medium.noisy { 0.025 } else { 0.01 } * medium.strongest;
    let strokes = Strokes::take(layer, canvas, marks, equal);
    let brushes = Brushes::find(&strokes, &medium);
    let kept: Vec<_> = brushes.kept().collect();
    if kept.len() > usize::from(u8::MAX) && !medium.on_photo {
        return Err(ScribbleError::TooManyColours);
    }
    if medium.on_photo && !strokes.dabs.is_empty() && !are_opaque(&kept, &strokes.dabs, &medium) {
        return Err(ScribbleError::SeeThroughStrokes);
    }

    for (index, range) in strokes.ranges.iter().enumerate() {
        let dabs = &strokes.dabs[range.clone()];
        let stroke = Stroke {
            medium: &medium,
            kept: &kept,
            present: brushes.of_stroke(index).collect(),
            peak: dabs.iter().map(Dab::strength).fold(0.0, f32::max),
        };
        for dab in dabs {
            marks[dab.pixel] = stroke.brush_of(dab).unwrap_or(0);
        }
    }
    Ok(kept
        .iter()
        .map(|(_, brush)| layer.paint(strokes.dabs[brush.typical].pixel))
        .collect())
}

/// Whether a few brushes have the very tint of much of the strokes' cores.
fn are_opaque(kept: &[(usize, &Brush)], dabs: &[Dab], medium: &Medium) -> bool {
    let tolerance = if medium.noisy { 0.1 } else { 0.02 };
    let cores = dabs.iter().filter(|dab| medium.is_core(dab, 0.0));
    let matching = cores.clone().filter(|dab| {
        kept.iter()
            .any(|(_, brush)| brush.tint.contrast(dab.tint) <= tolerance)
    });
    (1..=MOST_BRUSHES_ON_PHOTO).contains(&kept.len()) && 2 * matching.count() >= cores.count()
}

/// What is known of one connected stroke.
struct Stroke<'a> {
    medium: &'a Medium,
    /// All brushes of the layer, each with its group.
    kept: &'a [(usize, &'a Brush)],
    /// The groups with cores in this stroke, the one that drew most of it first.
    present: Vec<usize>,
    peak: f32,
}

impl Stroke<'_> {
    /// The number of the brush that painted a dab, unless that is in doubt.
    fn brush_of(&self, dab: &Dab) -> Option<u8> {
        let Self {
            medium, present, ..
        } = self;
        let fits = (1..=u8::MAX)
            .zip(self.kept)
            .filter_map(|(number, &(group, brush))| {
                let coverage = coverage(dab, brush.tint, medium.hue_tolerance())?;
                Some((dab.tint.contrast(brush.tint), number, group, coverage))
            });
        let (distance, number, group, coverage) =
            fits.clone().min_by(|a, b| a.0.total_cmp(&b.0))?;
        let covered = match (medium.transparent, medium.on_photo) {
            (true, _) => coverage >= 0.5 || dab.strength() >= self.peak / 2.0,
            (_, true) => coverage >= 0.7 && present.contains(&group),
            _ => coverage >= 0.5,
        };
        if !covered || dab.place == Place::Plateau || *present == [group] {
            return covered.then_some(number);
        }
        let is_main = present.first() == Some(&group);
        let is_thick = dab.place == Place::Ridge && dab.twins >= 4 && present.contains(&group);
        let is_crest = is_thick || (is_main && dab.place == Place::Ridge);
        // The soft edge of a white stroke passes through the tint of a grey one.
        let may_be_edge = fits.count() > 1 && !is_crest;
        // Where two strokes touch, their blend may have the tint of a third.
        let may_be_blend = self.kept.len() > 2 && !is_main && !is_thick;
        // Compression drains the colour from odd pixels, which then look like a black or white brush.
        let may_be_drained =
            medium.noisy && (distance > NOISE * medium.strongest || !present.contains(&group));
        (!may_be_edge && !may_be_blend && !may_be_drained).then_some(number)
    }
}

impl Medium {
    /// Whether a dab, in a stroke whose strongest dab has the contrast `peak`, may show a brush.
    pub(super) fn is_core(&self, dab: &Dab, peak: f32) -> bool {
        let stands_out = dab.strength() >= (peak / 3.0).max(self.strongest / 4.0);
        match dab.place {
            Place::Plateau => stands_out || !(self.noisy && self.on_photo),
            Place::Ridge => stands_out && (dab.twins >= 2 || !self.on_photo),
            Place::Slope => false,
        }
    }

    /// Whether so small a group, beside the largest, is where the copy of a photo was damaged.
    pub(super) fn is_noise(&self, cores: usize, largest: usize) -> bool {
        self.on_photo && self.noisy && 30 * cores < largest
    }

    /// The sine of the angle by which a brush's hue may be off. JPEG drains thin strokes of colour.
    pub(super) fn hue_tolerance(&self) -> f32 {
        if self.noisy { 0.4 } else { 0.2 }
    }

    /// The greatest coverage that a brush can account for. Ringing, from compression or resizing,
    /// and a second coat of a translucent brush go past a known colour.
    pub(super) fn overshoot(&self, colour_is_known: bool) -> f32 {
        match (self.transparent, colour_is_known || self.noisy) {
            (true, _) => f32::INFINITY,
            (false, true) => 1.55,
            (false, false) => 1.15,
        }
    }
}
