//! The integer types that messages are counted in, and vectors of them.

use bytemuck::Pod;
use fearless_simd::{Level, SimdIntElement, dispatch, prelude::*};

/// The processor's widest vector of `T`.
pub(super) type Vector<T, S> = <T as SimdIntElement>::Native<S>;

/// No vector has more lanes.
pub(super) const MAX_LANES: usize = 32;

pub(super) trait Number: SimdIntElement + Pod + Send + Sync + Into<i64> {
    /// No sum of costs may exceed this.
    const LIMIT: f64;

    /// Vectors of 128 and 256 bits.
    type Short<S: Simd>: SimdInt<S, Element = Self>;
    type Medium<S: Simd>: SimdInt<S, Element = Self>;

    /// The low bits of `value`.
    fn wrap(value: i64) -> Self;

    /// What [`divide`] needs of `divisor`, which is at least 2.
    fn reciprocal(divisor: usize) -> Self;

    /// The high half of the product.
    fn high_product(self, other: Self) -> Self;

    /// `units`, rounded down. They are within [`Self::LIMIT`].
    #[inline(always)]
    fn floor(units: f64) -> Self {
        // Adding 1.5 · 2^52 leaves the integer in the low bits. Unlike `as`, this vectorises.
        const SHIFT: f64 = (3u64 << 51) as f64;
        Self::wrap((units.floor() + SHIFT).to_bits() as i64 - SHIFT.to_bits() as i64)
    }

    #[inline(always)]
    fn units(self) -> f64 {
        self.into() as f64
    }

    fn lanes() -> usize {
        fn of<T: Number, S: Simd>(_: S) -> usize {
            Vector::<T, S>::LEN
        }
        dispatch!(Level::new(), simd => of::<Self, _>(simd))
    }
}

macro_rules! numbers {
    ($($number:ty, $unsigned:ty, $double:ty, $short:ident, $medium:ident, $limit:expr);*) => {$(
        impl Number for $number {
            const LIMIT: f64 = $limit as f64;

            type Short<S: Simd> = fearless_simd::$short<S>;
            type Medium<S: Simd> = fearless_simd::$medium<S>;

            #[inline(always)]
            fn wrap(value: i64) -> Self {
                value as Self
            }

            fn reciprocal(divisor: usize) -> Self {
                (u64::from(<$unsigned>::MAX) / divisor as u64) as Self
            }

            #[inline(always)]
            fn high_product(self, other: Self) -> Self {
                ((<$double>::from(self) * <$double>::from(other)) >> <$number>::BITS) as Self
            }
        }
    )*};
}

// The widest stops where an `f64` still holds each value, and an `i64` the sum of many.
numbers!(
    i16, u16, i32, i16x8, i16x16, i16::MAX;
    i32, u32, i64, i32x4, i32x8, i32::MAX;
    i64, u64, i128, i64x2, i64x4, 1u64 << 50
);

/// The vector that begins at `start`.
#[inline(always)]
pub(super) fn load<T: Number, S: Simd>(simd: S, values: &[T], start: usize) -> Vector<T, S> {
    load_any(simd, values, start)
}

/// [`load`] for a vector of any width.
#[inline(always)]
pub(super) fn load_any<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], start: usize) -> V {
    V::from_slice(simd, &values[start..start + V::LEN])
}

#[inline(always)]
pub(super) fn store<T, S: Simd>(
    vector: impl SimdBase<S, Element = T>,
    values: &mut [T],
    start: usize,
) {
    vector.store_slice(&mut values[start..start + vector.as_slice().len()]);
}

#[inline(always)]
pub(super) fn splat<T: Number, S: Simd>(simd: S, value: T) -> Vector<T, S> {
    Vector::<T, S>::splat(simd, value)
}

#[inline(always)]
pub(super) fn lane_numbers<T: Number, S: Simd>(simd: S) -> Vector<T, S> {
    Vector::<T, S>::from_fn(simd, |lane| T::wrap(lane as i64))
}

/// The quotient, to within a unit or two.
#[inline(always)]
pub(super) fn divide<T: Number, S: Simd, V: SimdInt<S, Element = T>>(
    dividend: V,
    reciprocal: T,
) -> V {
    let mut quotient = dividend + T::from(true);
    for lane in quotient.as_mut_slice() {
        *lane = lane.high_product(reciprocal);
    }
    quotient
}

/// The exact sum of all lanes of many vectors.
#[derive(Default)]
pub(super) struct Tally {
    lanes: [i64; MAX_LANES],
    pending: u32,
    total: i128,
}

impl Tally {
    #[inline(always)]
    pub(super) fn add<T: Number, S: Simd>(&mut self, vector: Vector<T, S>) {
        for (sum, &value) in self.lanes.iter_mut().zip(vector.as_slice()) {
            *sum += value.into();
        }
        self.pending += 1;
        if self.pending == 1024 {
            *self = Self {
                total: self.total(),
                ..Self::default()
            };
        }
    }

    pub(super) fn total(&self) -> i128 {
        self.total + self.lanes.iter().map(|&sum| i128::from(sum)).sum::<i128>()
    }
}
