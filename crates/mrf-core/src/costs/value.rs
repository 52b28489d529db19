//! The number types that costs arrive in, and the four that they are stored in.

use std::fmt::Display;

use bytemuck::Pod;

use super::survey::{self, Survey};

/// A primitive number that can be a cost: any integer of 8 to 64 bits, `f32` or `f64`.
pub trait CostValue: Pod + PartialOrd + Display + Send + Sync + Convert {}

/// The conversions behind [`CostValue`]. Each narrowing is exact if a survey allowed it.
pub trait Convert: Copy {
    fn survey(values: &[Self]) -> Survey;
    fn to_f64(self) -> f64;
    /// `+inf` becomes `infinity`.
    fn to_i32(self, infinity: i32) -> i32;
}

macro_rules! integer_cost_values {
    ($($integer:ty),*) => {$(
        impl CostValue for $integer {}

        impl Convert for $integer {
            #[inline(always)]
            fn survey(values: &[Self]) -> Survey {
                let (min, max) = values
                    .iter()
                    .fold((Self::MAX, Self::MIN), |(min, max), &v| (min.min(v), max.max(v)));
                survey::of_integers(min as i128, max as i128, || {
                    values.iter().all(|&v| v as f64 as i128 == v as i128)
                })
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn to_i32(self, _: i32) -> i32 {
                self as i32
            }
        }
    )*};
}

integer_cost_values!(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);

macro_rules! float_cost_values {
    ($($float:ty: $survey:path),*) => {$(
        impl CostValue for $float {}

        impl Convert for $float {
            #[inline(always)]
            fn survey(values: &[Self]) -> Survey {
                $survey(values)
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn to_i32(self, infinity: i32) -> i32 {
                // Adding 1.5 · 2^52 leaves the integer in the low bits. Unlike `as`, this vectorises.
                const SHIFT: f64 = (3u64 << 51) as f64;
                ((self as f64).min(f64::from(infinity)) + SHIFT).to_bits() as i32
            }
        }
    )*};
}

float_cost_values!(f32: survey::of_f32, f64: survey::of_f64);

/// A type that [`Costs`](crate::Costs) are stored in. An integer's largest value stands for `+inf`.
pub trait Stored: Pod + PartialOrd + Send + Sync {
    /// The stored form of `+inf`.
    const FORBIDDEN: Self;

    /// The cost that this value stands for.
    fn cost(self) -> f64;

    /// The stored form of `value`, which must fit this type.
    fn store(value: impl CostValue) -> Self;
}

macro_rules! stored_types {
    ($($integer:ty, $float:ty);*) => {$(
        impl Stored for $integer {
            const FORBIDDEN: Self = Self::MAX;

            #[inline(always)]
            fn cost(self) -> f64 {
                if self == Self::FORBIDDEN { f64::INFINITY } else { f64::from(self) }
            }

            #[inline(always)]
            fn store(value: impl CostValue) -> Self {
                value.to_i32(Self::FORBIDDEN as i32) as Self
            }
        }

        impl Stored for $float {
            const FORBIDDEN: Self = Self::INFINITY;

            #[inline(always)]
            fn cost(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn store(value: impl CostValue) -> Self {
                value.to_f64() as Self
            }
        }
    )*};
}

stored_types!(i16, f32; i32, f64);
