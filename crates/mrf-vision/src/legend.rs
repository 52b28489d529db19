//! The colours or values that stand for the classes in files.

use std::{fmt, str::FromStr};

use crate::{ImageFile, Sample, Samples, read::Palette, with_samples};

/// The colour or value of a class, in the units of its file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Paint {
    /// A grey, or a number in a label image.
    Value(f32),
    /// Red, green and blue.
    Colour([f32; 3]),
}

impl Paint {
    /// A value counts as a grey.
    pub fn rgb(self) -> [f32; 3] {
        match self {
            Self::Value(value) => [value; 3],
            Self::Colour(rgb) => rgb,
        }
    }
}

/// `2`, `#ff8000`, or `65535,32768,0` for a colour that bytes do not hold.
impl fmt::Display for Paint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = self.rgb().map(|value| value as u8);
        match (*self, bytes) {
            (Self::Value(value), _) => write!(f, "{value}"),
            (Self::Colour(rgb), [r, g, b]) if rgb == bytes.map(f32::from) => {
                write!(f, "#{r:02x}{g:02x}{b:02x}")
            }
            (Self::Colour([r, g, b]), _) => write!(f, "{r},{g},{b}"),
        }
    }
}

/// Text that is no [`Paint`].
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("expected a value such as 2, or a colour such as '#ff0000' or 255,0,0")]
pub struct ParsePaintError;

impl FromStr for Paint {
    type Err = ParsePaintError;

    fn from_str(text: &str) -> Result<Self, ParsePaintError> {
        if let Some(hex) = text.strip_prefix('#').filter(|hex| hex.len() == 6) {
            let packed = u32::from_str_radix(hex, 16).map_err(|_| ParsePaintError)?;
            let [_, rgb @ ..] = packed.to_be_bytes();
            return Ok(Self::Colour(rgb.map(f32::from)));
        }
        let number = |part: &str| part.trim().parse().ok().filter(|n: &f32| n.is_finite());
        match text.split(',').map(number).collect::<Vec<_>>()[..] {
            [Some(value)] => Ok(Self::Value(value)),
            [Some(r), Some(g), Some(b)] => Ok(Self::Colour([r, g, b])),
            _ => Err(ParsePaintError),
        }
    }
}

/// The paint of each class, and how the scribbles stored it, so that a mask can do the same.
#[derive(Clone, Debug)]
pub struct Legend {
    paints: Vec<Paint>,
    /// The paints one after another, in the type that a mask gets.
    pub(crate) samples: Samples,
    pub(crate) palette: Option<Palette>,
}

impl Legend {
    /// Class 1 is black and class 2 is white.
    pub fn black_and_white() -> Self {
        Self {
            paints: vec![Paint::Value(0.0), Paint::Value(255.0)],
            samples: Samples::U8(vec![0, 255]),
            palette: None,
        }
    }

    /// Unsigned types stay as they are. Labels in any other, such as the 64-bit floats that NumPy
    /// makes by default, get the narrowest type that holds them.
    pub(crate) fn of_scribbles(paints: Vec<Paint>, file: &ImageFile) -> Self {
        let channels = file.image().channels();
        let values: Vec<_> = paints
            .iter()
            .flat_map(|p| p.rgb().into_iter().take(channels))
            .collect();
        fn exactly<T: Sample>(values: &[f32]) -> Option<Samples> {
            let exact = |&value: &f32| Some(T::from_f32(value)).filter(|v| v.to_f32() == value);
            values
                .iter()
                .map(exact)
                .collect::<Option<Vec<_>>>()
                .map(Samples::from)
        }
        let narrowed = match file.image().samples() {
            Samples::U16(_) => exactly::<u16>(&values),
            Samples::F32(_) if channels == 3 => None,
            _ => exactly::<u8>(&values)
                .or(exactly::<u16>(&values))
                .or(exactly::<i16>(&values)),
        };
        Self {
            paints,
            samples: narrowed.unwrap_or(Samples::F32(values)),
            palette: file.storage.palette.clone(),
        }
    }

    /// Adds a class that nobody drew: black, or white if black is taken.
    pub fn with_undrawn_class(mut self) -> Self {
        let black_is_taken = self.paints.iter().any(|paint| paint.rgb() == [0.0; 3]);
        let value = if black_is_taken {
            self.samples.full_scale()
        } else {
            0.0
        };
        let channels = self.channels();
        self.paints.push(if channels == 1 {
            Paint::Value(value)
        } else {
            Paint::Colour([value; 3])
        });
        with_samples!(&mut self.samples, samples => {
            samples.resize(samples.len() + channels, Sample::from_f32(value));
        });
        self
    }

    /// The paint of each class, class 1 first.
    pub fn paints(&self) -> &[Paint] {
        &self.paints
    }

    /// The class with this paint. A colour may be off by a tenth of white, as JPEG leaves it.
    pub fn class_of(&self, wanted: Paint) -> Option<u8> {
        let distance = |paint: &Paint| {
            let pairs = paint.rgb().into_iter().zip(wanted.rgb());
            pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
        };
        let classes = (1..=u8::MAX).zip(&self.paints);
        let (class, nearest) = classes.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))?;
        let tolerance = match nearest {
            Paint::Value(_) => 0.0,
            Paint::Colour(_) => self.samples.full_scale() / 10.0,
        };
        (distance(nearest) <= tolerance).then_some(class)
    }

    pub(crate) fn channels(&self) -> usize {
        self.samples.len() / self.paints.len()
    }
}
