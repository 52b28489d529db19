//! Keeps far samples, such as a no-data value or a hot pixel, from using up a float picture's levels.
//!
//! Huber's function pulls no harder for a greater difference. So such a sample can stand nearer to
//! the others in the energy, and be put back afterwards.

use mrf_core::sample_places;

use super::{Frame, NoisyError};

/// A far sample lies beyond a gap of this many times the others' span, and their grain.
const GAP_IN_SPANS: f32 = 16.0;
const GAP_IN_GRAINS: f32 = 4096.0;
/// In the energy it stands this many spans away.
const MARGIN: f32 = 2.0;
/// The most pairs of neighbours that are looked at, and the fewest that tell anything.
const PROBES: usize = 1 << 14;
const FEWEST_PAIRS: usize = 16;

/// The part of the known samples' `range` that gets levels. Fails if a hole would be filled from a
/// sample outside it.
pub(super) fn levelled_range(
    samples: &[f32],
    frame: &Frame,
    range: (f32, f32),
) -> Result<(f32, f32), NoisyError> {
    let known = frame.inside(&frame.known);
    let pixels = samples.chunks_exact(samples.len() / known.len());
    let Some((mut bulk, grain)) = calm_part(samples, known) else {
        return Ok(range);
    };
    loop {
        let gap = (GAP_IN_SPANS * (bulk.1 - bulk.0)).max(GAP_IN_GRAINS * grain);
        let reach = bulk.0 - gap..=bulk.1 + gap;
        if reach.contains(&range.0) && reach.contains(&range.1) {
            return Ok(range);
        }
        let near = (pixels.clone().zip(known))
            .filter(|(_, known)| **known != 0)
            .flat_map(|(pixel, _)| pixel)
            .filter(|sample| reach.contains(sample));
        let grown = near.fold(bulk, |(low, high), &v| (low.min(v), high.max(v)));
        if grown == bulk {
            break;
        }
        bulk = grown;
    }
    let margin = MARGIN * (bulk.1 - bulk.0);
    let (low, high) = (range.0.max(bulk.0 - margin), range.1.min(bulk.1 + margin));
    for (at, pixel) in pixels.enumerate() {
        if known[at] != 0 && pixel.iter().any(|v| !(low..=high).contains(v)) {
            let (row, column) = (at / frame.columns, at % frame.columns);
            let touches_hole = (row > 0 && known[at - frame.columns] == 0)
                || (row + 1 < frame.rows && known[at + frame.columns] == 0)
                || (column > 0 && known[at - 1] == 0)
                || (column + 1 < frame.columns && known[at + 1] == 0);
            if touches_hole {
                return Err(NoisyError::OutlierAtHole { row, column });
            }
        }
    }
    Ok((low, high))
}

/// The range of most samples that differ little from a neighbour, and that difference: the grain.
/// Equal neighbours do not count, so a no-data value is left out however common it is.
fn calm_part(samples: &[f32], known: &[u8]) -> Option<((f32, f32), f32)> {
    let channels = samples.len() / known.len();
    let mut pairs = Vec::from_iter(
        sample_places(known.len(), PROBES)
            .filter(|&pixel| known.get(pixel..pixel + 2) == Some(&[1, 1]))
            .flat_map(|pixel| pixel * channels..(pixel + 1) * channels)
            .map(|at| ((samples[at] - samples[at + channels]).abs(), samples[at]))
            .filter(|&(change, _)| change > 0.0),
    );
    if pairs.len() < FEWEST_PAIRS {
        return None;
    }
    let quartile = pairs.len() / 4;
    let (calm, &mut (grain, _), _) =
        pairs.select_nth_unstable_by(quartile, |a, b| a.0.total_cmp(&b.0));
    let [low, high] = [calm.len() / 20, calm.len() - 1 - calm.len() / 20].map(|rank| {
        calm.select_nth_unstable_by(rank, |a, b| a.1.total_cmp(&b.1))
            .1
            .1
    });
    Some(((low, high), grain))
}
