//! Stereo and denoising, on scenes whose truth is known.

#![cfg(test)]

mod denoise;
mod stereo;

/// A number from 0 to 1 that looks random.
fn random(seed: usize) -> f32 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as f32 / (1 << 24) as f32
}
