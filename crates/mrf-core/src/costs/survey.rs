//! Finding the range of some costs, and from it the narrowest type that holds them exactly.

use fearless_simd::{Level, dispatch, f32x8, f64x4, prelude::*};

/// What is known of a set of costs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CostRange {
    /// No finite cost is lower. `+inf` if there is none.
    pub min: f64,
    /// No finite cost is higher. `-inf` if there is none.
    pub max: f64,
    /// If false, no cost is `+inf`.
    pub forbids: bool,
    /// If true, all finite costs are integers.
    pub integer: bool,
}

impl CostRange {
    /// The range of no costs.
    pub const EMPTY: Self = Self {
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
        forbids: false,
        integer: true,
    };

    /// The range of `costs`.
    pub fn of(costs: impl IntoIterator<Item = f64>) -> Self {
        costs.into_iter().fold(Self::EMPTY, |range, cost| {
            range.union(if cost == f64::INFINITY {
                Self {
                    forbids: true,
                    ..Self::EMPTY
                }
            } else {
                Self {
                    min: cost,
                    max: cost,
                    forbids: false,
                    integer: cost.fract() == 0.0,
                }
            })
        })
    }

    /// The range of both sets together.
    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            forbids: self.forbids | other.forbids,
            integer: self.integer & other.integer,
        }
    }

    /// The largest absolute value of a finite cost, or 0.
    pub fn magnitude(self) -> f64 {
        self.max.max(-self.min).max(0.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    I16,
    I32,
    F32,
    F64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Survey {
    pub(super) range: CostRange,
    /// If true, `f32` holds every value.
    pub(super) single: bool,
    /// No value is NaN, `-inf`, or an integer that `f64` would round.
    pub(super) valid: bool,
}

impl Survey {
    pub(super) const EMPTY: Self = Self {
        range: CostRange::EMPTY,
        single: true,
        valid: true,
    };

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            range: self.range.union(other.range),
            single: self.single & other.single,
            valid: self.valid & other.valid,
        }
    }

    pub(super) fn storage(self) -> Storage {
        let CostRange {
            min, max, integer, ..
        } = self.range;
        // The largest value of an integer type is kept for +inf.
        let fits = |limit: f64| integer && min >= -limit && max < limit;
        if fits(i16::MAX.into()) {
            Storage::I16
        } else if fits(i32::MAX.into()) {
            Storage::I32
        } else if self.single {
            Storage::F32
        } else {
            Storage::F64
        }
    }
}

#[inline(always)]
pub(super) fn of_integers(min: i128, max: i128, all_exact: impl FnOnce() -> bool) -> Survey {
    if min > max {
        return Survey::EMPTY;
    }
    let magnitude = max.max(-min);
    Survey {
        range: CostRange {
            min: min as f64,
            max: max as f64,
            forbids: false,
            integer: true,
        },
        single: magnitude <= 1 << f32::MANTISSA_DIGITS,
        valid: magnitude <= 1 << f64::MANTISSA_DIGITS || all_exact(),
    }
}

#[inline(always)]
fn of_few_floats(values: impl Iterator<Item = f64> + Clone) -> Survey {
    Survey {
        range: CostRange::of(values.clone()),
        single: true,
        valid: values.into_iter().all(|value| value > f64::NEG_INFINITY),
    }
}

macro_rules! float_survey {
    ($name:ident, $float:ty, $vector:ident, $lanes:literal) => {
        #[inline(always)]
        fn $name<S: Simd>(simd: S, values: &[$float]) -> Survey {
            let [infinity, lowest] =
                [<$float>::INFINITY, <$float>::NEG_INFINITY].map(|v| $vector::splat(simd, v));
            let (mut min, mut max) = (infinity, lowest);
            let all = infinity.simd_eq(infinity);
            let (mut valid, mut integer, mut finite) = (all, all, all);
            let (vectors, rest) = values.as_chunks::<$lanes>();
            for vector in vectors {
                let value = $vector::from_slice(simd, vector);
                let is_finite = value.simd_lt(infinity);
                valid &= value.simd_gt(lowest);
                integer &= value.simd_eq(value.trunc());
                finite &= is_finite;
                min = min.min(value);
                max = max.max(is_finite.select(value, lowest));
            }
            let range = CostRange {
                min: min.reduce_min().into(),
                max: max.reduce_max().into(),
                forbids: !finite.all_true(),
                integer: integer.all_true(),
            };
            Survey {
                range,
                single: true,
                valid: valid.all_true(),
            }
            .union(of_few_floats(rest.iter().map(|&value| value.into())))
        }
    };
}

float_survey!(of_f32_lanes, f32, f32x8, 8);
float_survey!(of_f64_lanes, f64, f64x4, 4);

pub(super) fn of_f32(values: &[f32]) -> Survey {
    dispatch!(Level::new(), simd => of_f32_lanes(simd, values))
}

pub(super) fn of_f64(values: &[f64]) -> Survey {
    #[inline(always)]
    fn of_doubles<S: Simd>(simd: S, values: &[f64]) -> Survey {
        let survey = of_f64_lanes(simd, values);
        let small_integers = survey.range.integer
            && survey.range.magnitude() <= f64::from(1 << f32::MANTISSA_DIGITS);
        let single = small_integers
            || values.chunks(64).all(|chunk| {
                chunk
                    .iter()
                    .fold(true, |all, &value| all & (f64::from(value as f32) == value))
            });
        Survey { single, ..survey }
    }
    dispatch!(Level::new(), simd => of_doubles(simd, values))
}
