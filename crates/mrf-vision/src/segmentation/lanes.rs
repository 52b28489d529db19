//! Arithmetic that the compiler turns into SIMD inside [`mrf_core::vectorized`].
//!
//! Nothing here fuses a multiplication with an addition or calls the system's maths library, so
//! every instruction set computes the same bits.

/// How many values a kernel takes at once.
pub(super) const LANES: usize = 16;

/// One value for each lane.
pub(super) type Lanes = [f32; LANES];

/// Adding this to a small float leaves the nearest integer in the low bits of the sum.
const ROUNDER: f32 = 12_582_912.0;

/// The larger of two numbers that are not NaN, in one instruction.
#[inline(always)]
pub(super) fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The smaller of two numbers that are not NaN, in one instruction.
#[inline(always)]
pub(super) fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The integer nearest to a value from 0 to 65535.
#[inline(always)]
pub(super) fn round(value: f32) -> u16 {
    (value + ROUNDER).to_bits() as u16
}

/// A cost in nats as a whole number that fits 16 bits.
#[inline(always)]
pub(super) fn whole_cost(nats: f32, resolution: f32) -> f32 {
    min(nats * resolution, 16000.0) + ROUNDER - ROUNDER
}

/// e^x within 0.02%, for x up to 80. It stays at e^-60 below that, so sums are never subnormal.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    let power = max(x, -60.0) * std::f32::consts::LOG2_E;
    let rounded = power + ROUNDER;
    let rest = power - (rounded - ROUNDER);
    let mantissa = 1.0 + rest * (0.693_283 + rest * (0.242_211 + rest * 0.055_009));
    f32::from_bits(mantissa.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// ln x within 0.001, for a positive, normal x.
#[inline(always)]
pub(super) fn ln(x: f32) -> f32 {
    let exponent = (x.to_bits() as i32 >> 23) - 127;
    let rest = f32::from_bits(x.to_bits() & 0x007f_ffff | 0x3f80_0000) - 1.0;
    exponent as f32 * std::f32::consts::LN_2
        + rest * (0.987_453 + rest * (-0.408_407 + rest * 0.114_635))
}

/// The positions of the few values that pass a test. Whole blocks without one are skipped at once.
pub(super) fn positions<T: Copy>(
    values: &[T],
    test: impl Fn(T) -> bool + Copy,
) -> impl Iterator<Item = usize> {
    const BLOCK: usize = 4 * LANES;
    let blocks = (0..).step_by(BLOCK).zip(values.chunks(BLOCK));
    blocks
        .filter(move |(_, block)| block.iter().fold(false, |any, &value| any | test(value)))
        .flat_map(|(start, block)| (start..).zip(block))
        .filter_map(move |(position, &value)| test(value).then_some(position))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approximations_keep_their_promises() {
        for x in (-6000..6000).map(|i| i as f32 / 100.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 2e-4, "exp {x}");
            assert!((ln(x.exp()) - x).abs() < 1e-3, "ln {x}");
        }
        assert_eq!([0.0, 0.4, 0.6, 65535.0].map(round), [0, 0, 1, 65535]);
    }
}
