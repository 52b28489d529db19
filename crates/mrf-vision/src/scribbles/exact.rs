//! Scribbles with hard edges, where every colour is a class however close it is to another.

use super::{ScribbleError, canvas::Canvas, for_each_marked, layer::Layer, strokes::on_slope};
use crate::Paint;

/// Gives each painted pixel the number of its colour, and returns the colours.
///
/// Returns `None`, with the same pixels still marked, if some colours are blends.
pub(super) fn number_colours(
    layer: &Layer<'_>,
    canvas: &Canvas<'_>,
    marks: &mut [u8],
) -> Result<Option<Vec<Paint>>, ScribbleError> {
    if layer.file.storage.lossy || matches!(canvas, Canvas::Photo { .. }) {
        return Ok(None);
    }
    let (mut colours, mut latest, mut too_many) = (Vec::new(), 0, false);
    for_each_marked(marks, |pixel, mark| {
        if too_many {
            return;
        }
        let alpha = layer.file.alpha.as_ref().map(|alpha| alpha.get(pixel));
        let colour = (layer.paint(pixel), alpha);
        if colours.get(latest) != Some(&colour) {
            latest = colours
                .iter()
                .position(|known| *known == colour)
                .unwrap_or_else(|| {
                    colours.push(colour);
                    colours.len() - 1
                });
        }
        match u8::try_from(latest + 1) {
            Ok(number) => *mark = number,
            Err(_) => too_many = true,
        }
    });
    let paints: Vec<_> = colours.iter().map(|colour| colour.0).collect();
    if matches!(canvas, Canvas::Zero) {
        return if too_many {
            Err(ScribbleError::TooManyColours)
        } else {
            Ok(Some(paints))
        };
    }
    let opacity_varies = (0..paints.len()).any(|i| paints[..i].contains(&paints[i]));
    let is_soft = too_many || opacity_varies || (paints.len() > 2 && has_blend(layer, marks));
    Ok((!is_soft).then_some(paints))
}

/// Whether some colour lies mostly between two others, as those of a soft edge do.
fn has_blend(layer: &Layer<'_>, marks: &mut [u8]) -> bool {
    let mut votes = [0i64; 256];
    for_each_marked(marks, |pixel, mark| {
        votes[usize::from(*mark)] += if on_slope(layer, pixel, &[1], 0.0) {
            1
        } else {
            -1
        };
    });
    votes.iter().any(|&vote| vote > 0)
}
