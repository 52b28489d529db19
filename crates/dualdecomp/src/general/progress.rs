//! When to look at the bound and the labelling, and when the ascent has stalled. Only counts of
//! iterations and of work decide, never the clock.

/// The most iterations between two checks. A check costs about as much as ten.
const MAX_INTERVAL: usize = 64;

#[derive(Debug, Clone, Default)]
pub(super) struct Progress {
    /// The raw bound after each iteration.
    bounds: Vec<f64>,
    last_check: usize,
}

impl Progress {
    pub(super) fn iterations(&self) -> usize {
        self.bounds.len()
    }

    pub(super) fn record(&mut self, bound: f64) {
        self.bounds.push(bound);
    }

    pub(super) fn bound(&self) -> f64 {
        self.bounds.last().copied().unwrap_or(f64::NEG_INFINITY)
    }

    pub(super) fn is_check_due(&self) -> bool {
        self.iterations() >= self.last_check + (2 * self.last_check).clamp(1, MAX_INTERVAL)
    }

    pub(super) fn is_checked(&self) -> bool {
        self.last_check == self.iterations()
    }

    pub(super) fn note_check(&mut self) {
        self.last_check = self.iterations();
    }

    /// Whether the last `window` iterations closed at most `share` of the gap to `energy`.
    pub(super) fn has_stalled(&self, energy: f64, window: usize, share: f64) -> bool {
        let Some(&earlier) = self.bounds.iter().nth_back(window) else {
            return false;
        };
        let bound = self.bound();
        let gap = if energy.is_finite() {
            energy - bound
        } else {
            bound - self.bounds[0]
        };
        bound - earlier <= (share * gap).max(8.0 * f64::EPSILON * bound.abs())
    }
}
