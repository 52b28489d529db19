//! Discrete relaxation, which is arc consistency.

use std::collections::VecDeque;

use mrf_core::ndarray::{ArrayD, ArrayViewD};
use mrf_core::{Control, SolveError, check_shape};

use crate::World;
use crate::error::bad_option;
use crate::probabilities::shaped;
use crate::world::Incidence;

impl World {
    /// Discrete relaxation, on the relation `R` of the compatibilities above `threshold`.
    ///
    /// A label is removed while some neighbour or tuple has no labels left that go with it. Every
    /// labelling within `allowed` that obeys `R` survives, so there is none if a unit is left without
    /// labels. A time limit or the observer may end the removals early.
    ///
    /// ```
    /// use relax::mrf_core::{Control, ndarray::array};
    ///
    /// let differ = relax::World::grid(&[3], &array![[0.0, 1.0], [1.0, 0.0]])?;
    /// let allowed = array![[true, false], [true, true], [true, true]].into_dyn();
    /// let left = differ.prune(allowed.view(), 0.0, &mut Control::new())?;
    /// assert_eq!(left, array![[true, false], [false, true], [true, false]].into_dyn());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn prune(
        &self,
        allowed: ArrayViewD<'_, bool>,
        threshold: f32,
        control: &mut Control<'_>,
    ) -> Result<ArrayD<bool>, SolveError> {
        check_shape(
            "the array of allowed labels",
            allowed.shape(),
            &self.array_shape(),
        )?;
        if threshold.is_nan() {
            return Err(bad_option("threshold", threshold, "it must be a number"));
        }
        let mut run = control.start_job("relax")?;
        let mut domains = Domains {
            incidence: Incidence::new(self.network()?),
            allowed: allowed
                .iter()
                .enumerate()
                .map(|(at, &is_allowed)| is_allowed && self.allows(at))
                .collect(),
            threshold,
            table: Vec::new(),
            found: Vec::new(),
        };
        let (mut queue, mut is_queued) = (
            VecDeque::from_iter(0..self.unit_count()),
            vec![true; self.unit_count()],
        );
        let mut visits = 0_u64;
        while let Some(unit) = queue.pop_front() {
            visits += 1;
            if visits.is_multiple_of(64) && run.is_interrupted() {
                break;
            }
            is_queued[unit] = false;
            if domains.revise_pairs(unit) | domains.revise_tuples(unit) {
                domains.incidence.dependants(unit, &mut |other| {
                    if !std::mem::replace(&mut is_queued[other], true) {
                        queue.push_back(other);
                    }
                });
            }
        }
        Ok(shaped(&self.array_shape(), domains.allowed))
    }
}

/// Each revision tells whether it removed a label.
struct Domains<'a> {
    incidence: Incidence<'a>,
    allowed: Vec<bool>,
    threshold: f32,
    table: Vec<f32>,
    found: Vec<bool>,
}

impl Domains<'_> {
    fn revise_pairs(&mut self, unit: usize) -> bool {
        let (labels, mut has_removed) = (self.incidence.network.labels, false);
        self.incidence
            .tables(unit, &mut self.table, &mut |neighbour, table| {
                for (label, row) in table.chunks(labels).enumerate() {
                    let goes_with = |other: usize| {
                        row[other] > self.threshold && self.allowed[neighbour * labels + other]
                    };
                    // A unit that is its own neighbour has one label in both roles.
                    let mut others = if neighbour == unit {
                        label..label + 1
                    } else {
                        0..labels
                    };
                    if self.allowed[unit * labels + label]
                        && !row[0].is_nan()
                        && !others.any(goes_with)
                    {
                        (self.allowed[unit * labels + label], has_removed) = (false, true);
                    }
                }
            });
        has_removed
    }

    fn revise_tuples(&mut self, unit: usize) -> bool {
        let (labels, mut has_removed) = (self.incidence.network.labels, false);
        for (tuples, units, place) in self.incidence.network.tuples_at(unit) {
            self.found.clear();
            self.found.resize(labels, false);
            for (at, _) in tuples
                .table
                .iter()
                .enumerate()
                .filter(|(_, value)| **value > self.threshold)
            {
                let label =
                    |place: usize| at / labels.pow((units.len() - 1 - place) as u32) % labels;
                self.found[label(place)] |= (0..units.len())
                    .all(|place| self.allowed[units[place] as usize * labels + label(place)]);
            }
            for (is_allowed, &is_found) in self.allowed[unit * labels..].iter_mut().zip(&self.found)
            {
                has_removed |= *is_allowed && !is_found;
                *is_allowed &= is_found;
            }
        }
        has_removed
    }
}
