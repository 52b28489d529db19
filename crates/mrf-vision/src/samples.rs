//! The number types in which an image keeps its samples.

/// The samples of an image in C order, with the channels of a pixel next to each other.
///
/// [`with_samples!`](crate::with_samples) runs generic code on whichever type is there.
#[derive(Clone, Debug, PartialEq)]
pub enum Samples {
    /// Most photos.
    U8(Vec<u8>),
    /// Microscopy and 16-bit photos.
    U16(Vec<u16>),
    /// Most CT and MRI.
    I16(Vec<i16>),
    /// Everything else.
    F32(Vec<f32>),
}

/// Evaluates an expression with a name bound to the vector inside [`Samples`](crate::Samples).
///
/// ```
/// use mrf_vision::{Sample, Samples, with_samples};
///
/// let samples = Samples::U16(vec![1, 2, 300]);
/// let sum: f32 = with_samples!(&samples, values => values.iter().map(|v| v.to_f32()).sum());
/// assert_eq!(sum, 303.0);
/// ```
#[macro_export]
macro_rules! with_samples {
    ($samples:expr, $values:ident => $body:expr) => {
        match $samples {
            $crate::Samples::U8($values) => $body,
            $crate::Samples::U16($values) => $body,
            $crate::Samples::I16($values) => $body,
            $crate::Samples::F32($values) => $body,
        }
    };
}

impl Samples {
    /// The number of samples: pixels times channels.
    pub fn len(&self) -> usize {
        with_samples!(self, values => values.len())
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value of white, and of full opacity.
    pub(crate) fn full_scale(&self) -> f32 {
        match self {
            Self::U8(_) => u8::MAX.into(),
            Self::U16(_) => u16::MAX.into(),
            Self::I16(_) => i16::MAX.into(),
            Self::F32(_) => 1.0,
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> f32 {
        with_samples!(self, values => values[index].to_f32())
    }

    /// The samples in this machine's byte order.
    pub(crate) fn bytes(&self) -> &[u8] {
        with_samples!(self, values => bytemuck::cast_slice(values))
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        with_samples!(self, values => bytemuck::cast_slice_mut(values))
    }

    pub(crate) fn bytes_per_sample(&self) -> usize {
        match self {
            Self::U8(_) => 1,
            Self::U16(_) | Self::I16(_) => 2,
            Self::F32(_) => 4,
        }
    }
}

/// A type that [`Samples`] can hold. `f32` holds each of them exactly.
pub trait Sample: bytemuck::Pod + PartialOrd + Send + Sync {
    /// The same value as a float.
    fn to_f32(self) -> f32;

    /// The nearest value of this type.
    fn from_f32(value: f32) -> Self;

    /// Puts a vector into its variant of [`Samples`].
    fn into_samples(values: Vec<Self>) -> Samples;
}

macro_rules! impl_sample {
    ($type:ty, $variant:ident, $nearest:expr) => {
        impl Sample for $type {
            #[inline(always)]
            fn to_f32(self) -> f32 {
                self.into()
            }

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                $nearest(value)
            }

            fn into_samples(values: Vec<Self>) -> Samples {
                Samples::$variant(values)
            }
        }
    };
}

impl_sample!(u8, U8, |value: f32| (value + 0.5) as u8);
impl_sample!(u16, U16, |value: f32| (value + 0.5) as u16);
impl_sample!(i16, I16, |value: f32| value.round() as i16);
impl_sample!(f32, F32, |value: f32| value);

impl<T: Sample> From<Vec<T>> for Samples {
    fn from(values: Vec<T>) -> Self {
        T::into_samples(values)
    }
}

/// The lowest and the highest of some values.
pub(crate) fn range<T: Sample>(values: &[T]) -> (f32, f32) {
    let widen = |(low, high): (T, T), &v: &T| {
        (
            if v < low { v } else { low },
            if v > high { v } else { high },
        )
    };
    let (low, high) = values.iter().fold((values[0], values[0]), widen);
    (low.to_f32(), high.to_f32())
}

/// Rounds a value below 2²² in size. Unlike a cast, which saturates, this is vectorised.
#[inline(always)]
pub(crate) fn nearest_integer(value: f32) -> i32 {
    /// The last bit of floats near this one is worth 1.
    const SHIFT: f32 = (3 << 22) as f32;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32
}
