//! Run-time choice of the instruction set for plain loops.

use fearless_simd::{Level, dispatch};

/// Runs `kernel`, compiled for the widest SIMD instructions that this processor has.
///
/// Only inlined code is affected, so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(kernel: impl FnOnce() -> R) -> R {
    dispatch!(Level::new(), _simd => kernel())
}
