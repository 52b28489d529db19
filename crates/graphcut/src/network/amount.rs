//! The integer types in which flow is counted.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Neg, Shr, Sub, SubAssign};

use bytemuck::Pod;

/// An integer type in which flow is counted: `i32`, `i64` or `i128`.
pub trait Amount:
    Pod
    + Ord
    + Default
    + Debug
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Neg<Output = Self>
    + Shr<u32, Output = Self>
    + AddAssign
    + SubAssign
    + Into<i128>
{
    /// No flow.
    const ZERO: Self;

    /// `value` must fit.
    fn of(value: i128) -> Self;

    /// The whole part of `value`, which is less than a quarter of the type's range from zero.
    fn of_float(value: f64) -> Self;
}

macro_rules! amounts {
    ($($integer:ty: |$value:ident| $of_float:expr;)*) => {$(
        impl Amount for $integer {
            const ZERO: Self = 0;

            #[inline(always)]
            fn of(value: i128) -> Self {
                value as Self
            }

            #[inline(always)]
            fn of_float($value: f64) -> Self {
                $of_float
            }
        }
    )*};
}

const TWO_TO_63: f64 = (1u64 << 63) as f64;

amounts! {
    // Adding 1.5 · 2^52 leaves the integer in the low bits. Unlike `as`, this vectorises.
    i32: |value| (value.trunc() + (3u64 << 51) as f64).to_bits() as i32;
    i64: |value| value as i64;
    i128: |value| {
        let high = (value / TWO_TO_63).trunc();
        (i128::from(high as i64) << 63) + i128::from((value - high * TWO_TO_63) as i64)
    };
}

/// An exact sum of amounts, which may exceed 128 bits.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Total {
    /// In units of 2^64.
    high: i128,
    low: i128,
}

impl Total {
    /// The sum of those that are positive.
    pub(super) fn of_positive<A: Amount>(amounts: &[A]) -> Self {
        let mut total = Self::default();
        let positive = |amount: &A| (*amount).max(A::ZERO).into();
        if size_of::<A>() == 4 {
            // There are at most 2^31 of them.
            let sum: i64 = amounts.iter().map(|amount| positive(amount) as i64).sum();
            total.add(sum.into());
        } else {
            amounts
                .iter()
                .map(positive)
                .for_each(|amount| total.add(amount));
        }
        total
    }

    #[inline]
    pub(super) fn add(&mut self, amount: i128) {
        self.high += amount >> 64;
        self.low += i128::from(amount as u64);
    }

    pub(super) fn minus(self, other: Self) -> f64 {
        let low = self.low - other.low;
        // With the low part signed, a small difference has no high part to cancel.
        let high = self.high - other.high + ((low - i128::from(low as i64)) >> 64);
        high as f64 * (2.0 * TWO_TO_63) + low as i64 as f64
    }
}
