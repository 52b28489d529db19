//! The integers in which a slab counts its flow.

use bytemuck::Pod;
use fearless_simd::{SimdIntElement, i16x16, i16x32, i32x16, prelude::*};
use mrf_core::{CostValue, Stored};
use num_traits::{AsPrimitive, PrimInt, Signed, WrappingAdd, WrappingMul, WrappingSub};

pub(crate) trait Width:
    Pod
    + Default
    + Stored
    + CostValue
    + PrimInt
    + Signed
    + WrappingAdd
    + WrappingSub
    + WrappingMul
    + Into<i32>
    + AsPrimitive<usize>
    + SimdIntElement
{
    /// Sixteen lanes.
    type Sixteen<S: Simd>: SimdInt<S, Element = Self>;
    /// As many lanes as the widest registers hold.
    type Full<S: Simd>: SimdInt<S, Element = Self>;

    /// `value` must fit.
    fn narrow(value: i32) -> Self;
}

impl Width for i16 {
    type Sixteen<S: Simd> = i16x16<S>;
    type Full<S: Simd> = i16x32<S>;

    #[inline(always)]
    fn narrow(value: i32) -> Self {
        value as Self
    }
}

impl Width for i32 {
    type Sixteen<S: Simd> = i32x16<S>;
    type Full<S: Simd> = i32x16<S>;

    #[inline(always)]
    fn narrow(value: i32) -> Self {
        value
    }
}
