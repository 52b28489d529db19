//! Powers of two, through the exponent field of an `f64`.

/// Two to this power exceeds `value`. It is -1022 for zero, and 1025 for `+inf`.
#[inline]
pub fn exponent_above(value: f64) -> i32 {
    ((value.to_bits() >> 52) & 0x7ff) as i32 - 1022
}

/// Zero below the normal floats, and `+inf` above them.
#[inline]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023).clamp(0, 2047) as u64) << 52)
}
