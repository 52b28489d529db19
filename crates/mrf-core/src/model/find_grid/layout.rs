//! Guessing the shape of a grid from a sample of its edges.
//!
//! Any shape with the right number of cells describes the edges correctly, by some list of offsets.
//! The true one is taken to be the one that needs the fewest offsets, and then the shortest.

/// The most axes that are looked for.
pub(super) const MAX_AXES: usize = 4;

/// A step or position on each axis, the last axis first. Unused axes hold 0.
pub(super) type Steps = [i32; MAX_AXES];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Layout {
    /// The length of each axis, the last axis first.
    pub(super) lens: Vec<u32>,
    pub(super) periodic: [bool; MAX_AXES],
    /// Whether an edge may be turned round, so that of two opposite offsets one is enough.
    may_turn: bool,
}

impl Layout {
    /// The best layout of `cell_count` cells for `sample`, unless that has over `max_offsets`.
    pub(super) fn guess(
        cell_count: u32,
        sample: &[[u32; 2]],
        may_turn: bool,
        max_offsets: usize,
    ) -> Option<Self> {
        let mut best = Self::new(vec![cell_count], sample, may_turn);
        let mut best_score = best.score(sample, max_offsets)?;
        // Each round splits the one axis that helps most.
        for _ in 1..MAX_AXES {
            let lens = best.lens.clone();
            for (axis, &len) in lens.iter().enumerate() {
                let small = (2..=len.isqrt()).filter(|part| len % part == 0);
                for inner in small.flat_map(|part| [part, len / part]) {
                    let split = [&lens[..axis], &[inner, len / inner], &lens[axis + 1..]].concat();
                    let layout = Self::new(split, sample, may_turn);
                    if let Some(score) = layout.score(sample, best_score.0)
                        && score < best_score
                    {
                        (best, best_score) = (layout, score);
                    }
                }
            }
            if best.lens == lens {
                break;
            }
        }
        Some(best)
    }

    /// An axis is periodic if some edge is shorter across its border.
    fn new(lens: Vec<u32>, sample: &[[u32; 2]], may_turn: bool) -> Self {
        let mut layout = Self {
            lens,
            periodic: [false; MAX_AXES],
            may_turn,
        };
        for &ends in sample {
            let [first, second] = ends.map(|cell| layout.position(cell));
            for (axis, &len) in layout.lens.iter().enumerate() {
                layout.periodic[axis] |= first[axis].abs_diff(second[axis]) > len / 2;
            }
        }
        layout
    }

    /// The number of offsets, their total length and the number of periodic axes.
    fn score(&self, sample: &[[u32; 2]], max_offsets: usize) -> Option<(usize, u64, usize)> {
        let mut offsets = Vec::new();
        for &ends in sample {
            let (offset, ..) = self.locate(ends);
            if !offsets.contains(&offset) {
                if offsets.len() == max_offsets {
                    return None;
                }
                offsets.push(offset);
            }
        }
        let steps = offsets.iter().flatten();
        let length = steps.map(|step| u64::from(step.unsigned_abs())).sum();
        let periodic = self.periodic.iter().filter(|&&wraps| wraps).count();
        Some((offsets.len(), length, periodic))
    }

    #[inline(always)]
    fn position(&self, mut cell: u32) -> Steps {
        // A loop of fixed length keeps the steps in registers.
        let mut position = [0; MAX_AXES];
        for (axis, place) in position.iter_mut().enumerate() {
            (*place, cell) = match self.lens.get(axis..) {
                Some([len, _, ..]) => ((cell % len) as i32, cell / len),
                _ => (cell as i32, 0),
            };
        }
        position
    }

    /// The offset of an edge, the position of the cell that it begins at, and whether it was turned.
    #[inline(always)]
    pub(super) fn locate(&self, ends: [u32; 2]) -> (Steps, Steps, bool) {
        let (first, second) = (self.position(ends[0]), self.position(ends[1]));
        let (mut offset, mut leading) = ([0; MAX_AXES], 0);
        for axis in 0..MAX_AXES {
            let len = self.lens.get(axis).copied().unwrap_or(1);
            let mut step = second[axis] - first[axis];
            if self.periodic[axis] && step.unsigned_abs() > len / 2 {
                step -= step.signum() * len as i32;
            }
            offset[axis] = step;
            leading = if step == 0 { leading } else { step };
        }
        match self.may_turn && leading < 0 {
            true => (offset.map(|step| -step), second, true),
            false => (offset, first, false),
        }
    }

    /// The number of pairs along `axis`, for an offset with `step` on it.
    #[inline]
    pub(super) fn pair_len(&self, axis: usize, step: i32) -> usize {
        (self.lens[axis]
            - if self.periodic[axis] {
                0
            } else {
                step.unsigned_abs()
            }) as usize
    }

    /// The index of the pair that begins at `first`, in an array over the pairs of `offset`.
    #[inline]
    pub(super) fn pair_index(&self, offset: Steps, first: Steps) -> usize {
        let axes = (0..MAX_AXES).rev().filter(|&axis| axis < self.lens.len());
        axes.fold(0, |index, axis| {
            let skipped = if self.periodic[axis] {
                0
            } else {
                offset[axis].min(0)
            };
            index * self.pair_len(axis, offset[axis]) + (first[axis] + skipped) as usize
        })
    }
}
