//! The support or the gradient of a strip, worked out block by block as a kernel needs it.
//!
//! Waiting for memory, adding and multiplying then overlap, as they would not in separate loops.

use fearless_simd::{Level, dispatch, prelude::*};

use super::{Lanes, Table, load};

/// The sum of its parts, of which there is at least one.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a> {
    pub(crate) ready: Option<&'a [Lanes]>,
    pub(crate) product: Option<Product<'a>>,
}

/// A table times the sum of four strips.
#[derive(Clone, Copy)]
pub(crate) struct Product<'a> {
    pub(crate) table: &'a Table,
    pub(crate) sources: [&'a [Lanes]; 4],
    /// A strip that comes from memory and not from a cache; or else any strip.
    pub(crate) cold: &'a [Lanes],
}

impl<'a> Operand<'a> {
    pub(crate) fn ready(blocks: &'a [Lanes]) -> Self {
        Self {
            ready: Some(blocks),
            product: None,
        }
    }

    /// The same, known to have `len` vectors, which spares the checks of each block.
    #[inline(always)]
    pub(super) fn trimmed(mut self, len: usize) -> Self {
        if let Some(product) = &mut self.product {
            for source in &mut product.sources {
                *source = &source[..len];
            }
        }
        self
    }

    /// Works out the block at vector `at` in `room`. The kernel will soon write to `out`.
    #[inline(always)]
    pub(super) fn block<'r, S: Simd>(
        &self,
        simd: S,
        labels: usize,
        at: usize,
        room: &'r mut [Lanes],
        out: &[Lanes],
    ) -> &'r mut [Lanes] {
        let (block, sums) = room[..2 * labels].split_at_mut(labels);
        if let Some(ready) = self.ready {
            for (value, ready) in block.iter_mut().zip(&ready[at..at + labels]) {
                load(simd, ready).store_array(value);
            }
        }
        if let Some(Product {
            table,
            sources: [a, b, c, d],
            cold,
        }) = self.product
        {
            let [a, b, c, d] = [
                &a[at..at + labels],
                &b[at..at + labels],
                &c[at..at + labels],
                &d[at..at + labels],
            ];
            for label in 0..labels {
                let sum = (load(simd, &a[label]) + load(simd, &b[label]))
                    + (load(simd, &c[label]) + load(simd, &d[label]));
                sum.store_array(&mut sums[label]);
            }
            table.multiply(
                simd,
                labels,
                sums,
                block,
                self.ready.is_some(),
                [&cold[at..], &out[at..]],
            );
        }
        block
    }
}

/// Stores in `out` the sum of as many vectors of each of `sources`.
pub(crate) fn add_up(sources: &[&[Lanes]], out: &mut [Lanes]) {
    if sources.is_empty() {
        out.as_flattened_mut().fill(0.0);
    }
    dispatch!(Level::new(), simd => {
        let (fours, rest) = sources.as_chunks::<4>();
        for (number, four) in fours.iter().enumerate() {
            add_some(simd, four, out, number > 0);
        }
        for (number, &one) in rest.iter().enumerate() {
            add_some(simd, &[one], out, number + fours.len() > 0);
        }
    });
}

#[inline(always)]
fn add_some<S: Simd, const COUNT: usize>(
    simd: S,
    sources: &[&[Lanes]; COUNT],
    out: &mut [Lanes],
    adds: bool,
) {
    let mut sources = *sources;
    for source in &mut sources {
        *source = &source[..out.len()];
    }
    for (at, out) in out.iter_mut().enumerate() {
        let mut sum = load(simd, &sources[0][at]);
        for source in &sources[1..] {
            sum += load(simd, &source[at]);
        }
        (if adds { sum + load(simd, out) } else { sum }).store_array(out);
    }
}
