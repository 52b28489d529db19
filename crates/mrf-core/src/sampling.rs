//! Looking at a few places of a large array.

/// The place of sample `number` among `len`. Steps of the golden ratio spread the samples evenly,
/// and line them up with no length of row.
#[inline]
pub fn scattered(number: usize, len: usize) -> usize {
    let fraction = (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((u128::from(fraction) * len as u128) >> 64) as usize
}

/// All places below `len` if there are at most `count`, and else `count` [`scattered`] ones.
pub fn sample_places(len: usize, count: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
    (0..len.min(count)).map(move |number| {
        if len <= count {
            number
        } else {
            scattered(number, len)
        }
    })
}
