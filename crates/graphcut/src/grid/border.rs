//! Finding the few cells at which the true network may disagree with the narrow one's cut.
//!
//! An arc of the narrow cut has less than one unit of true capacity left, and the wide network
//! takes all of these as saturated from the start. That costs a cell less than one unit for each of
//! its cut arcs, and rounding its terminal cost less than one more. A cell with a larger excess
//! stays a root whatever the exact amounts are. The others are *fragile*.

use mrf_core::memory::{Buffer, OutOfMemory};
use mrf_core::{Workers, vectorized};

use super::flow::Problem;
use super::narrow::Narrow;

const TASK: usize = 1 << 14;

pub(super) struct Border {
    /// The sign of each cell's level: 1 in the source's forest, -1 in the sink's, 0 if free.
    pub(super) sides: Buffer<i8>,
    pub(super) fragile: Vec<usize>,
    /// The ends of the arcs between two sides that are open in the wide network only, or may be.
    pub(super) reopened: Vec<usize>,
}

struct Scan<'a> {
    problem: Problem<'a>,
    narrow: &'a Narrow,
    narrow_limit: i16,
    sides: &'a [i8],
}

impl Border {
    pub(super) fn find(
        problem: Problem<'_>,
        narrow: &Narrow,
        narrow_limit: i16,
        level: &[i32],
        workers: Workers,
    ) -> Result<Self, OutOfMemory> {
        let (sides, _) =
            Buffer::build(level.len(), 4 * TASK, workers, |start, sides: &mut [i8]| {
                vectorized(
                    #[inline(always)]
                    || {
                        sides
                            .iter_mut()
                            .zip(&level[start..])
                            .for_each(|(side, level)| *side = level.signum() as i8);
                    },
                );
            })?;
        let scan = Scan {
            problem,
            narrow,
            narrow_limit,
            sides: &sides,
        };
        let parts = workers.map((0..level.len()).step_by(TASK), |start| {
            let cut_arcs = &mut [0; TASK][..TASK.min(level.len() - start)];
            vectorized(
                #[inline(always)]
                || {
                    scan.count_cut_arcs(start, cut_arcs);
                    (
                        scan.fragile(start, cut_arcs),
                        scan.reopened(start, cut_arcs.len()),
                    )
                },
            )
        });
        let (fragile, reopened): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let reopened = [reopened.concat(), scan.wrapping()].concat();
        Ok(Self {
            sides,
            fragile: fragile.concat(),
            reopened,
        })
    }
}

impl Scan<'_> {
    /// Counts each cell's edges between the sink's forest and the rest.
    #[inline(always)]
    fn count_cut_arcs(&self, start: usize, counts: &mut [u16]) {
        let own = &self.sides[start..];
        for stride in self.problem.terms.links.iter().map(|link| link.stride) {
            let without_tail = stride.saturating_sub(start).min(counts.len());
            let heads = (0, own.get(stride..).unwrap_or_default());
            let tails = (without_tail, &self.sides[start.saturating_sub(stride)..]);
            for (skipped, others) in [heads, tails] {
                for ((count, own), other) in counts[skipped..]
                    .iter_mut()
                    .zip(&own[skipped..])
                    .zip(others)
                {
                    *count += u16::from((own ^ other) < 0);
                }
            }
        }
    }

    #[inline(always)]
    fn fragile(&self, start: usize, cut_arcs: &[u16]) -> Vec<usize> {
        let Problem { model, terms, .. } = self.problem;
        let mut fragile = Vec::new();
        let cells = self.narrow.excess[start..].iter().zip(cut_arcs);
        for_each_true(
            cells.map(|(excess, &cut_arcs)| excess.unsigned_abs() <= cut_arcs),
            |index| {
                let has_terminal =
                    || matches!(terms.terminal(model, start + index), [zero, one] if zero != one);
                if cut_arcs[index] > 0 || has_terminal() {
                    fragile.push(start + index);
                }
            },
        );
        fragile
    }

    /// Capped arcs and those from the source's forest to a free cell do not start saturated.
    #[inline(always)]
    fn reopened(&self, start: usize, len: usize) -> Vec<usize> {
        let (mut reopened, limit) = (Vec::new(), self.narrow_limit);
        for (number, link) in self.problem.terms.links.iter().enumerate() {
            let Some(heads) = self.sides.get(start + link.stride..) else {
                continue;
            };
            let [forward, backward] = self.narrow.capacities(number);
            let edges = self.sides[start..start + len]
                .iter()
                .zip(heads)
                .zip(forward[start..].iter().zip(&backward[start..]));
            let are_reopened = edges.map(|((&tail, &head), (&forward, &backward))| {
                (tail != head) & ((forward.max(backward) >= limit) | (tail + head > 0))
            });
            for_each_true(are_reopened, |index| {
                reopened.extend([start + index, start + index + link.stride])
            });
        }
        reopened
    }

    /// The narrow network lacks the edges that wrap round.
    fn wrapping(&self) -> Vec<usize> {
        let mut reopened = Vec::new();
        for link in self.problem.terms.links.iter().filter(|link| link.wraps) {
            link.for_each_run(self.problem.grid, |tail, head, len| {
                if head != tail + link.stride {
                    let edges = (tail..tail + len)
                        .zip(head..)
                        .filter(|&(tail, head)| self.sides[tail] != self.sides[head]);
                    reopened.extend(edges.flat_map(<[usize; 2]>::from));
                }
            });
        }
        reopened
    }
}

/// Visits the indices of the few true values among at most [`TASK`], which are computed as vectors.
#[inline(always)]
fn for_each_true(tests: impl ExactSizeIterator<Item = bool>, mut visit: impl FnMut(usize)) {
    const WORD: usize = size_of::<u64>();
    let (mut flags, len) = ([0u8; TASK], tests.len());
    for (flag, test) in flags[..len].iter_mut().zip(tests) {
        *flag = u8::from(test);
    }
    for (group, flags) in flags.as_chunks::<WORD>().0[..len.div_ceil(WORD)]
        .iter()
        .enumerate()
    {
        let mut word = u64::from_le_bytes(*flags);
        while word != 0 {
            visit(group * WORD + word.trailing_zeros() as usize / 8);
            word &= word - 1;
        }
    }
}
