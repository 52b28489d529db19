//! The energy of one plane.

use std::ops::Range;
use std::sync::Arc;

use super::weights::FULL_WEIGHT;
use super::{Levels, NoisyError};

/// Where Huber's function turns straight, in deviations of the noise.
const CORNER: f32 = 0.47;
/// The weight of an edge in a flat part, over the fidelity: for brightness and for colour.
const STIFFNESS: f32 = 5.0;
const CHROMA_STIFFNESS: f32 = 20.0;
/// Noise of fewer levels than this is only rounding, and is left as it is.
const LEAST_NOISE: f32 = 0.3;

/// A framed array has a row of zeros before and after its pixels, which are in C order. Edges that
/// would leave the picture have no weight, so loops need not mind its border.
#[derive(Debug)]
pub(super) struct Frame {
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// Framed: 1 at a known pixel and 0 at a hole.
    pub(super) known: Vec<u8>,
    pub(super) has_holes: bool,
}

impl Frame {
    pub(super) fn new(
        rows: usize,
        columns: usize,
        holes: Option<&[bool]>,
    ) -> Result<Self, NoisyError> {
        let mut known = vec![1; (rows + 2) * columns];
        if let Some(holes) = holes {
            if holes.len() != rows * columns {
                return Err(NoisyError::MaskShape {
                    mask: vec![holes.len()],
                    image: vec![rows, columns],
                });
            }
            if !holes.contains(&false) {
                return Err(NoisyError::AllHoles);
            }
            known[columns..]
                .iter_mut()
                .zip(holes)
                .for_each(|(known, &is_hole)| *known = u8::from(!is_hole));
        }
        Ok(Self {
            rows,
            columns,
            has_holes: known.contains(&0),
            known,
        })
    }

    /// The index of the first pixel.
    pub(super) fn margin(&self) -> usize {
        self.columns
    }

    pub(super) fn zeros<T: Copy + Default>(&self) -> Vec<T> {
        vec![T::default(); self.known.len()]
    }

    pub(super) fn inside<'a, T>(&self, framed: &'a [T]) -> &'a [T] {
        &framed[self.margin()..][..self.rows * self.columns]
    }

    pub(super) fn inside_mut<'a, T>(&self, framed: &'a mut [T]) -> &'a mut [T] {
        &mut framed[self.margin()..][..self.rows * self.columns]
    }
}

/// What all planes share.
#[derive(Debug)]
pub(super) struct Terms {
    pub(super) frame: Frame,
    /// Framed, of the edges down and to the right.
    pub(super) weights: [Vec<u8>; 2],
}

/// The energy of a grey picture, or of the brightness or one colour difference of another.
#[derive(Debug)]
pub struct Plane {
    pub(super) terms: Arc<Terms>,
    /// Framed. At a hole it is a first guess, on which the energy does not depend.
    pub(super) observed: Vec<f32>,
    pub(super) highest: f32,
    pub(super) noise: f32,
    /// A whole number, as are the corners.
    pub(super) fidelity: f32,
    /// Whether known pixels must keep their levels.
    pub(super) is_pinned: bool,
    /// Of an edge that touches a hole, which is square throughout, and of any other.
    corners: [f32; 2],
}

/// An edge, seen from one of its ends.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) weight: f32,
    pub(super) corner: f32,
    /// The level at this end, less that at the other.
    pub(super) rise: f32,
}

impl Edge {
    /// The cost if the rise were greater by `change`.
    #[inline(always)]
    pub(super) fn cost(self, change: f32) -> f64 {
        let size = (self.rise + change).abs();
        let curved = if size < self.corner {
            size
        } else {
            self.corner
        };
        f64::from(self.weight) * f64::from(curved) * f64::from(2.0 * size - curved)
    }

    /// The rise, but no further from 0 than the corner.
    #[inline(always)]
    fn curved_rise(self) -> f32 {
        let below = if self.rise < self.corner {
            self.rise
        } else {
            self.corner
        };
        if below > -self.corner {
            below
        } else {
            -self.corner
        }
    }

    /// Half the derivative of the cost.
    #[inline(always)]
    pub(super) fn pull(self) -> f32 {
        self.weight * self.curved_rise()
    }

    /// The derivative of the cost, exactly.
    #[inline(always)]
    pub(super) fn slope(self) -> f64 {
        2.0 * f64::from(self.weight) * f64::from(self.curved_rise())
    }

    /// How far the cost, less the slope of `dual` times the rise, is above its least over whole rises.
    #[inline(always)]
    pub(super) fn slack(self, dual: Self) -> f64 {
        let change = dual.curved_rise().round_ties_even() - self.rise;
        self.cost(0.0) - self.cost(change) + dual.slope() * f64::from(change)
    }
}

/// For each of some consecutive pixels, its edge in one direction.
pub(super) struct Edges<'a> {
    corners: [f32; 2],
    weights: &'a [u8],
    levels: [&'a [f32]; 2],
    known: [&'a [u8]; 2],
}

impl Edges<'_> {
    #[inline(always)]
    pub(super) fn at(&self, index: usize) -> Edge {
        let is_known = self.known[0][index] & self.known[1][index] != 0;
        Edge {
            weight: self.weights[index].into(),
            corner: if is_known {
                self.corners[1]
            } else {
                self.corners[0]
            },
            rise: self.levels[0][index] - self.levels[1][index],
        }
    }
}

impl Plane {
    pub(super) fn new(
        terms: Arc<Terms>,
        observed: Vec<f32>,
        noise: f32,
        levels: &Levels,
        plane: usize,
    ) -> Self {
        let highest = levels.highest(plane);
        let noise = noise.min(highest);
        let is_pinned = noise < LEAST_NOISE;
        let corner = (CORNER * noise).round().max(1.0);
        let stiffness = if levels.is_chroma(plane) {
            CHROMA_STIFFNESS
        } else {
            STIFFNESS
        };
        // The fidelity makes up for the rounding of the corner.
        let fidelity = FULL_WEIGHT / stiffness * corner / (CORNER * noise.max(LEAST_NOISE));
        Self {
            terms,
            observed,
            highest,
            noise,
            fidelity: fidelity.round(),
            is_pinned,
            corners: [highest.max(corner), corner],
        }
    }

    /// The highest level. The lowest is 0.
    pub fn highest(&self) -> mrf_core::Label {
        self.highest as _
    }

    /// The edges of `pixels` under framed `levels`: down, right, up and left.
    #[inline(always)]
    pub(super) fn edges<'a>(&'a self, levels: &'a [f32], pixels: &Range<usize>) -> [Edges<'a>; 4] {
        let Terms { frame, weights } = &*self.terms;
        let (own, len) = (frame.margin() + pixels.start, pixels.len());
        let towards = |axis: usize, other: usize| Edges {
            corners: self.corners,
            weights: &weights[axis][own.min(other)..][..len],
            levels: [&levels[own..][..len], &levels[other..][..len]],
            known: [&frame.known[own..][..len], &frame.known[other..][..len]],
        };
        [
            towards(0, own + frame.columns),
            towards(1, own + 1),
            towards(0, own - frame.columns),
            towards(1, own - 1),
        ]
    }

    /// The part of a framed array that belongs to `pixels`.
    #[inline(always)]
    pub(super) fn part<'a, T>(&self, framed: &'a [T], pixels: &Range<usize>) -> &'a [T] {
        &framed[self.terms.frame.margin() + pixels.start..][..pixels.len()]
    }

    /// The lowest and the highest level that a pixel may take.
    #[inline(always)]
    pub(super) fn limits(&self, observed: f32, known: u8) -> [f32; 2] {
        if self.is_pinned & (known != 0) {
            [observed; 2]
        } else {
            [0.0, self.highest]
        }
    }

    /// The cost of a pixel's own level.
    #[inline(always)]
    pub(super) fn misfit(&self, level: f32, observed: f32, known: u8) -> f64 {
        f64::from(self.fidelity * f32::from(known)) * f64::from(level - observed).powi(2)
    }
}
