//! Estimates the noise from the calmest parts of a picture.
//!
//! Second differences along both axes cancel most of a photo, but not its noise (Immerkær, 1996).
//! Texture only adds to them, so the estimate comes from the blocks where they are small.

use super::Frame;

/// A block has this many rows and columns, or as many pixels where holes intervene.
const SIDE: usize = 8;
/// The share of blocks that are calmer than the one that is taken.
const QUANTILE: f32 = 0.25;
/// That block's root mean square under white noise of deviation 1.
const RESPONSE: f32 = 5.33;
/// About the most pixels that are looked at.
const SAMPLE: usize = 1 << 20;

/// The standard deviation of the noise in a framed plane. 0 if there is too little to go by.
pub(super) fn estimate(levels: &[f32], frame: &Frame) -> f32 {
    let (rows, columns) = (frame.rows, frame.columns);
    let (levels, known) = (frame.inside(levels), frame.inside(&frame.known));
    let response = |centre: usize| {
        let starts = [centre - columns - 1, centre - 1, centre + columns - 1];
        let is_known = !frame.has_holes || starts.iter().all(|&at| known[at..at + 3] == [1; 3]);
        let [above, own, below] =
            starts.map(|at| levels[at] - 2.0 * levels[at + 1] + levels[at + 2]);
        is_known.then_some(above - 2.0 * own + below)
    };
    let (mut blocks, mut count, mut sum, mut zeros) = (Vec::new(), 0, 0.0, 0);
    for top in (1..rows.max(1) - 1).step_by(SIDE * levels.len().div_ceil(SAMPLE)) {
        for column in 1..columns - 1 {
            let strip = top..(top + SIDE).min(rows - 1);
            for value in strip.filter_map(|row| response(row * columns + column)) {
                (count, sum, zeros) = (
                    count + 1,
                    sum + value * value,
                    zeros + usize::from(value == 0.0),
                );
                if count == SIDE * SIDE {
                    blocks.push(if zeros > count / 2 {
                        0.0
                    } else {
                        sum / count as f32
                    });
                    (count, sum, zeros) = (0, 0.0, 0);
                }
            }
        }
    }
    // Borders and burnt-out parts have no noise, and say nothing of the rest, unless that is little.
    let all = blocks.len();
    blocks.retain(|&variance| variance > 0.0);
    if blocks.len() <= all / 4 {
        return 0.0;
    }
    let rank = (blocks.len() as f32 * QUANTILE) as usize;
    blocks.select_nth_unstable_by(rank, f32::total_cmp).1.sqrt() / RESPONSE
}
