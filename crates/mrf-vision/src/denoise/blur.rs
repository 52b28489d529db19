//! A small Gaussian blur.

/// Blurs a picture in place, with 5 taps along each axis. Its border pixels are repeated.
#[inline(always)]
pub(super) fn blur(values: &mut [f32], columns: usize, deviation: f32) {
    let taps = [0.0f32, 1.0, 2.0].map(|distance| (-0.5 * (distance / deviation).powi(2)).exp());
    let [own, near, far] = taps.map(|tap| tap / (taps[0] + 2.0 * (taps[1] + taps[2])));
    let (source, last) = (values.to_vec(), values.len() / columns - 1);
    let mut line = vec![0.0; columns + 4];
    for (row, values) in values.chunks_exact_mut(columns).enumerate() {
        let at =
            |down: isize| &source[row.saturating_add_signed(down).min(last) * columns..][..columns];
        let (a, b, c, d, e) = (at(-2), at(-1), at(0), at(1), at(2));
        for (x, to) in line[2..][..columns].iter_mut().enumerate() {
            *to = own * c[x] + near * (b[x] + d[x]) + far * (a[x] + e[x]);
        }
        let (first, end) = (line[2], line[columns + 1]);
        line[..2].fill(first);
        line[columns + 2..].fill(end);
        for (to, x) in values.iter_mut().zip(line.windows(5)) {
            *to = own * x[2] + near * (x[1] + x[3]) + far * (x[0] + x[4]);
        }
    }
}
