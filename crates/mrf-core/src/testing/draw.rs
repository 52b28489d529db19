//! Random numbers and costs for test models.

use std::ops::RangeInclusive;

use crate::{Label, Pairwise};

/// A seeded source of choices. All its costs are of one style, which the seed picks.
#[derive(Debug, Clone)]
pub struct Draw {
    state: u64,
    style: Style,
    /// The chance of `+inf`.
    forbidding: f64,
}

#[derive(Debug, Clone, Copy)]
enum Style {
    /// Many ties.
    FewIntegers,
    Integers,
    /// Sums overflow 32 bits.
    HugeIntegers,
    Floats,
    /// 1e-9 beside 1e10.
    MixedScales,
}

impl Draw {
    /// The same seed gives the same choices.
    pub fn new(seed: u64) -> Self {
        use Style::*;
        let mut draw = Self {
            state: seed,
            style: Integers,
            forbidding: 0.0,
        };
        draw.style = draw.pick(&[
            FewIntegers,
            FewIntegers,
            Integers,
            HugeIntegers,
            Floats,
            MixedScales,
        ]);
        draw.forbidding = draw.pick(&[0.0, 0.0, 0.0, 0.002, 0.1]);
        draw
    }

    /// Uniform in `[0, 1)`, by SplitMix64.
    pub fn fraction(&mut self) -> f64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// True with this probability.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    /// Uniform in `range`.
    pub fn among(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + (self.fraction() * (range.end() + 1 - range.start()) as f64) as usize
    }

    /// One of `choices`.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.among(0..=choices.len() - 1)]
    }

    /// A finite cost that is not negative.
    pub fn finite_cost(&mut self) -> f64 {
        match self.style {
            Style::FewIntegers => self.among(0..=3) as f64,
            Style::Integers => self.among(0..=500) as f64,
            Style::HugeIntegers => self.among(0..=3_000_000_000) as f64,
            Style::Floats => 10.0 * self.fraction(),
            Style::MixedScales => self.pick(&[1e-9, 1e-9, 1.0, 1e10]) * self.fraction(),
        }
    }

    /// A cost that is not negative, and may be `+inf`.
    pub fn cost(&mut self) -> f64 {
        if self.chance(self.forbidding) {
            f64::INFINITY
        } else {
            self.finite_cost()
        }
    }

    /// A cost that may also be negative, where sums are exact.
    pub fn signed_cost(&mut self) -> f64 {
        match self.style {
            Style::FewIntegers | Style::HugeIntegers => self.cost() - self.finite_cost(),
            _ => self.cost(),
        }
    }

    /// A factor that keeps products of integer costs exact.
    fn small_factor(&mut self) -> f64 {
        if matches!(self.style, Style::Floats) {
            3.0 * self.fraction()
        } else {
            self.among(0..=3) as f64
        }
    }

    /// A table of `rows` by `columns`, with entries from `entry`.
    pub(super) fn table(
        &mut self,
        [rows, columns]: [usize; 2],
        submodular: bool,
        entry: fn(&mut Self) -> f64,
    ) -> Vec<f64> {
        loop {
            let table: Vec<f64> = (0..rows * columns).map(|_| entry(self)).collect();
            if !submodular || table.len() < 4 || table[0] + table[3] <= table[1] + table[2] {
                return table;
            }
        }
    }

    /// A shared kind, and its table as computed apart from the model's code.
    pub(super) fn shared_kind(
        &mut self,
        label_count: usize,
        submodular: bool,
    ) -> (Pairwise, Vec<f64>) {
        let by_distance = |cost: &dyn Fn(f64) -> f64| {
            let entries = 0..label_count * label_count;
            entries
                .map(|entry| cost((entry / label_count).abs_diff(entry % label_count) as f64))
                .collect()
        };
        let cap = self.pick(&[1.0, 2.0, 5.0, f64::INFINITY]);
        let (kind, table): (_, Vec<f64>) = match self.among(0..=5) {
            0 | 1 => (
                Some(Pairwise::potts()),
                by_distance(&|distance| distance.min(1.0)),
            ),
            2 => (
                Some(Pairwise::truncated_linear(cap)),
                by_distance(&|distance| distance.min(cap)),
            ),
            3 => (
                Some(Pairwise::truncated_quadratic(cap)),
                by_distance(&|distance| distance.powi(2).min(cap)),
            ),
            4 => {
                let mut table = self.table([label_count; 2], false, Self::small_factor);
                (0..label_count).for_each(|label| table[label * (label_count + 1)] = 0.0);
                (None, table)
            }
            _ => (
                None,
                self.table([label_count; 2], submodular, Self::small_factor),
            ),
        };
        let as_table = || {
            let shape = (label_count, label_count);
            Pairwise::table(&ndarray::Array2::from_shape_fn(shape, |(a, b)| {
                table[a * label_count + b]
            }))
        };
        let kind = kind.filter(|_| self.chance(0.7)).unwrap_or_else(as_table);
        (kind, table)
    }

    /// A weight. Only those of submodular models are never negative.
    pub(super) fn weight(&mut self, submodular: bool) -> f64 {
        if submodular {
            self.cost()
        } else {
            self.signed_cost()
        }
    }

    pub(super) fn labels(&mut self, count: usize, label_count: usize) -> Vec<Label> {
        (0..count)
            .map(|_| self.among(0..=label_count - 1) as Label)
            .collect()
    }
}
