//! The colours in which an overlay shows the objects.

use crate::{Legend, Sample};

const CYAN: [u8; 3] = [0, 255, 255];
/// Hues this far apart, in sixths of the circle, stay spread out however many there are.
const GOLDEN_ANGLE: f32 = 2.291_796;

/// For each class that is an object, its colour. A lone object is cyan. Several have their own
/// paints, unless one of those is grey, and then they get hues that lie far apart.
pub(super) fn highlights(legend: &Legend, objects: &[u8]) -> [Option<[u8; 3]>; 256] {
    let gain = 255.0 / legend.samples.full_scale();
    let paint = |class: u8| {
        let rgb = legend.paints()[usize::from(class) - 1].rgb();
        rgb.map(|value| u8::from_f32(value * gain))
    };
    let has_grey = objects
        .iter()
        .map(|&class| paint(class))
        .any(|[r, g, b]| r == g && g == b);
    let mut colours = [None; 256];
    for &class in objects {
        colours[usize::from(class)] = Some(match objects {
            [_] => CYAN,
            _ if has_grey => hue(f32::from(class - 1) * GOLDEN_ANGLE),
            _ => paint(class),
        });
    }
    colours
}

/// The pure colour this many sixths of the circle from red.
fn hue(sixths: f32) -> [u8; 3] {
    [0.0, 4.0, 2.0].map(|shift| {
        let level = ((sixths + shift) % 6.0 - 3.0).abs() - 1.0;
        u8::from_f32(255.0 * level.clamp(0.0, 1.0))
    })
}
