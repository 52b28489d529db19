//! Which pixels a mask file marks as missing.
//!
//! OpenCV's masks are white at the holes and Middlebury's are black, so the tone is worked out from
//! the files, and refused where they leave doubt.

use mrf_core::sample_places;

use super::NoisyError;
use crate::samples::range;
use crate::scribbles::align;
use crate::{Image, ImageFile, Sample, ScribbleError, Scribbles, with_samples};

/// One of the two tones of a mask. On a layer with transparency, white is what is opaque.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// The higher values.
    White,
    /// The lower values.
    Black,
}

/// The pixels to fill in.
#[derive(Clone, Debug)]
pub struct Holes {
    /// For each pixel in C order, whether it is missing.
    pub pixels: Vec<bool>,
    /// The tone that marks them. `None` if they are strokes in colour or on the picture.
    pub tone: Option<Tone>,
}

impl Holes {
    /// Reads the `mask` of `image`. Unless a `tone` is given, the holes are its strokes, or the rarer
    /// of its two tones. A copy of the picture takes no `tone`.
    pub fn find(
        mask: ImageFile,
        image: &ImageFile,
        tone: Option<Tone>,
    ) -> Result<Self, NoisyError> {
        let mask = align::onto(mask, image).map_err(|error| match error {
            ScribbleError::Size { scribbles, image } => NoisyError::MaskShape {
                mask: scribbles,
                image,
            },
            error => NoisyError::Strokes(error),
        })?;
        let shades = shades(&mask);
        let blends = shades
            .iter()
            .filter(|shade| (0.1..0.9).contains(*shade))
            .count();
        let is_drawing =
            mask.alpha.is_none() && (blends > shades.len() / 10 || has_colour(mask.image()));
        let is_copy = mask.alpha.is_none() && follows_picture(&shades, image.image());
        if is_copy && tone.is_some() {
            return Err(NoisyError::ToneOfCopy);
        }
        if (is_drawing || is_copy) && tone.is_none() {
            let strokes = Scribbles::find(mask, image).map_err(|error| match error {
                ScribbleError::NoStrokes if is_copy => NoisyError::BlankCopy,
                ScribbleError::SeeThroughStrokes => NoisyError::ChangedCopy,
                _ if is_copy => NoisyError::ChangedCopy,
                ScribbleError::NoCanvas => NoisyError::NoBackground,
                error => NoisyError::Strokes(error),
            })?;
            let pixels = strokes.marks().iter().map(|&class| class > 0).collect();
            return Ok(Self { pixels, tone });
        }
        let is_white = Vec::from_iter(shades.iter().map(|&shade| shade >= 0.5));
        let tone = tone.map_or_else(|| tone_of_holes(&is_white, image.image()), Ok)?;
        Ok(Self {
            pixels: is_white
                .into_iter()
                .map(|is_white| is_white == (tone == Tone::White))
                .collect(),
            tone: Some(tone),
        })
    }
}

/// Each pixel's opacity, or else its brightness, from 0 at the lowest to 1 at the highest.
fn shades(mask: &ImageFile) -> Vec<f32> {
    let (samples, channels) = match &mask.alpha {
        Some(alpha) => (alpha, 1),
        None => (mask.image().samples(), mask.image().channels()),
    };
    let mut shades: Vec<f32> = with_samples!(samples, values => {
        let mean = |pixel: &[_]| pixel.iter().map(|v| Sample::to_f32(*v) / channels as f32).sum();
        values.chunks_exact(channels).map(mean).collect()
    });
    let (low, high) = range(&shades);
    // A blank mask may be a little uneven, as 254 and 255 are. Labels such as 0 and 1 are not blank.
    let is_blank = high - low <= 0.05 * high.abs();
    for shade in &mut shades {
        *shade = match is_blank {
            true => f32::from(high > 0.0),
            false => (*shade - low) / (high - low),
        };
    }
    shades
}

/// Whether the mask's gentle changes are many, and go the way of the picture's. They do in a copy,
/// even one that is compressed or of another depth; in any other mask about half of them do.
fn follows_picture(shades: &[f32], image: &Image) -> bool {
    /// Pixels this far apart are compared, as compression removes finer detail.
    const REACH: usize = 5;
    const FEWEST_CHANGES: usize = 32;
    let brightness = |pixel: usize| {
        let samples = pixel * image.channels()..(pixel + 1) * image.channels();
        samples.map(|at| image.samples().get(at)).sum::<f32>()
    };
    let (mut pairs, mut gentle, mut alike) = (0, 0, 0);
    for pixel in sample_places(shades.len(), 4096).filter(|&pixel| pixel >= REACH) {
        let change = shades[pixel] - shades[pixel - REACH];
        pairs += 1;
        if change != 0.0 && change.abs() < 0.5 {
            gentle += 1;
            alike += usize::from(
                change.signum() * (brightness(pixel) - brightness(pixel - REACH)) > 0.0,
            );
        }
    }
    gentle >= FEWEST_CHANGES.max(pairs / 8) && 3 * alike > 2 * gentle
}

fn has_colour(image: &Image) -> bool {
    let least = image.samples().full_scale() / 4.0;
    image.channels() > 1
        && with_samples!(image.samples(), values => {
            values.chunks_exact(image.channels()).map(range).any(|(low, high)| high - low > least)
        })
}

/// Holes are usually the smaller part, and often blanked in the picture.
fn tone_of_holes(is_white: &[bool], image: &Image) -> Result<Tone, NoisyError> {
    let share =
        is_white.iter().filter(|&&is_white| is_white).count() as f64 / is_white.len() as f64;
    let is_blanked = |white: bool| {
        with_samples!(image.samples(), values => {
            let pixels = values.chunks_exact(image.channels()).zip(is_white);
            let mut pixels = pixels.filter(|(_, is_white)| **is_white == white).map(|(pixel, _)| pixel);
            let first = pixels.next();
            pixels.all(|pixel| Some(pixel) == first)
        })
    };
    let [white, black] = [true, false].map(is_blanked);
    // A share of up to a third decides, and one of over two thirds rules a tone out.
    let fits =
        |share: f64, is_blanked: bool, is_other_blanked: bool| match (is_blanked, is_other_blanked)
        {
            (true, false) => share <= 2.0 / 3.0,
            (false, true) => false,
            _ => share <= 1.0 / 3.0,
        };
    if fits(share, white, black) {
        Ok(Tone::White)
    } else if fits(1.0 - share, black, white) {
        Ok(Tone::Black)
    } else {
        Err(NoisyError::UnclearTone {
            percent_white: 100.0 * share,
        })
    }
}
