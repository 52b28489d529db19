//! A small picture of a grid's labelling.

use base64::prelude::{BASE64_STANDARD, Engine};
use mrfopt::{Label, Model};

const LONGEST_SIDE: usize = 320;
/// From the lowest label to the highest, in order of lightness.
const COLOURS: [[f64; 3]; 4] = [
    [32.0, 38.0, 84.0],
    [40.0, 122.0, 142.0],
    [110.0, 196.0, 124.0],
    [250.0, 232.0, 140.0],
];

fn colour(shade: u8) -> [u8; 3] {
    let place = f64::from(shade) / 256.0 * (COLOURS.len() - 1) as f64;
    let [low, high] = [0, 1].map(|step| COLOURS[place as usize + step]);
    [0, 1, 2].map(|channel| (low[channel] + place.fract() * (high[channel] - low[channel])) as u8)
}

/// A PNG in Base64 of the last two axes, through the middle of any others. Empty if there are none.
pub(super) fn picture(model: &Model, labels: &[Label]) -> anyhow::Result<String> {
    let shape = model.shape();
    let ([outer @ .., rows, columns], false) = (shape.as_slice(), labels.is_empty()) else {
        return Ok(String::new());
    };
    let slice = outer.iter().fold(0, |slice, len| slice * len + len / 2);
    let step = rows.max(columns).div_ceil(LONGEST_SIDE);
    let cells = (0..*rows).step_by(step).flat_map(|row| {
        (0..*columns)
            .step_by(step)
            .map(move |column| (slice * rows + row) * columns + column)
    });
    let highest = (model.label_count() - 1).max(1);
    let shades = Vec::from_iter(cells.map(|cell| (labels[cell] as usize * 255 / highest) as u8));

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(
        &mut bytes,
        columns.div_ceil(step) as u32,
        rows.div_ceil(step) as u32,
    );
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(Vec::from_iter((0..=u8::MAX).flat_map(colour)));
    encoder.write_header()?.write_image_data(&shades)?;
    Ok(BASE64_STANDARD.encode(bytes))
}
