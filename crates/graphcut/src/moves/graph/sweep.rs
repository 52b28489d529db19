//! Over-relaxed diffusion of the excesses along a list of edges, as on a grid.

use std::hint::select_unpredictable as select;

use super::unit::Amount;

/// Whether to sweep again is decided for this many edges together.
const BLOCK: usize = 128;
/// Blocks that are swept side by side, since consecutive edges wait for their common node.
const STREAMS: usize = 4;
const MAX_ROUNDS: usize = 6;
/// The unsettled edges that make a block worth its first round.
const MIN_UNSETTLED: usize = 4;
/// In each sweep of a round, an edge moves all but two to the power `-damping` of the difference.
const DAMPINGS: [u32; 4] = [3, 3, 3, 1];

/// An edge between two woken nodes.
#[derive(Clone, Copy, Default)]
pub(super) struct Link<F> {
    pub(super) ends: [u32; 2],
    pub(super) residuals: [F; 2],
}

impl<F: Amount> Link<F> {
    /// Whether a node with a deficit can be fed by one without.
    #[inline(always)]
    pub(super) fn is_unsettled(&self, excess: &[F]) -> bool {
        let [tail, head] = self.ends.map(|end| excess[end as usize] < F::ZERO);
        (tail != head) & (select(head, self.residuals[0], self.residuals[1]) > F::ZERO)
    }

    #[inline(always)]
    fn relax(&mut self, excess: &mut [F], damping: u32) {
        let ([tail, head], [forward, backward]) =
            (self.ends.map(|end| end as usize), self.residuals);
        let (from, to) = (excess[tail], excess[head]);
        let difference = from - to;
        let step = (difference - (difference >> damping))
            .min(forward)
            .max(-backward);
        self.residuals = [forward - step, backward + step];
        (excess[tail], excess[head]) = (from - step, to + step);
    }
}

/// Sweeps the blocks of `links` for as long as that is cheaper than searching them.
pub(super) fn diffuse<F: Amount>(
    links: &mut [Link<F>],
    excess: &mut [F],
    interrupted: &mut dyn FnMut() -> bool,
) {
    let mut blocks: Vec<_> = links.as_chunks_mut::<BLOCK>().0.iter_mut().collect();
    for round in 0..MAX_ROUNDS {
        blocks.retain(|block| {
            block
                .iter()
                .filter(|link| link.is_unsettled(excess))
                .count()
                >= MIN_UNSETTLED + round / 2
        });
        if blocks.len() < STREAMS || interrupted() {
            return;
        }
        let len = blocks.len() / STREAMS;
        for damping in DAMPINGS {
            let (first, rest) = blocks.split_at_mut(len);
            let (second, rest) = rest.split_at_mut(len);
            let (third, fourth) = rest.split_at_mut(len);
            for ((a, b), (c, d)) in first
                .iter_mut()
                .zip(second)
                .zip(third.iter_mut().zip(fourth))
            {
                for link in 0..BLOCK {
                    a[link].relax(excess, damping);
                    b[link].relax(excess, damping);
                    c[link].relax(excess, damping);
                    d[link].relax(excess, damping);
                }
            }
        }
    }
}
