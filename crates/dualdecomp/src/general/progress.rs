//! When to look at the bound and the labelling, and when the ascent has stalled. Only counts of
//! iterations and of work decide, never the clock.

/// The most iterations between two checks. A check costs about as much as ten.
const MAX_INTERVAL: usize = 64;

#[derive(Debug, Clone, Default)]
pub(crate) struct Progress {
    /// The raw bound after each iteration.
    bounds: Vec<f64>,
    last_check: usize,
}

impl Progress {
    pub(crate) fn iterations(&self) -> usize {
        self.bounds.len()
    }

    pub(crate) fn record(&mut self, bound: f64) {
        self.bounds.push(bound);
    }

    pub(crate) fn bound(&self) -> f64 {
        self.bounds.last().copied().unwrap_or(f64::NEG_INFINITY)
    }

    pub(crate) fn is_check_due(&self) -> bool {
        self.iterations() >= self.last_check + (2 * self.last_check).clamp(1, MAX_INTERVAL)
    }

    pub(crate) fn is_checked(&self) -> bool {
        self.last_check == self.iterations()
    }

    pub(crate) fn note_check(&mut self) {
        self.last_check = self.iterations();
    }

    /// What the last `window` iterations added to the bound; `+inf` if there were no more.
    pub(crate) fn gain(&self, window: usize) -> f64 {
        let earlier = self.bounds.iter().nth_back(window);
        earlier.map_or(f64::INFINITY, |earlier| self.bound() - earlier)
    }

    /// Whether the last `window` iterations closed at most `share` of the gap to `energy`.
    pub(crate) fn has_stalled(&self, energy: f64, window: usize, share: f64) -> bool {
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
