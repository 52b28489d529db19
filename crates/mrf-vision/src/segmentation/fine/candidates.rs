//! The labels that the pixels of each cell may take, and the slots that they have in the model.
//!
//! Labels that are never candidates in the same or in neighbouring cells can share one label of a
//! Potts model, a *slot*, and no energy changes. So the model grows with how many classes meet in
//! one place, and not with how many there are.

use std::cmp::Reverse;
use std::ops::Range;

use mrf_core::vectorized;

use super::guide::{Gaps, REACH};
use crate::segmentation::lanes::positions;
use crate::segmentation::lattice::Lattice;
use crate::segmentation::planes::Planes;

/// A label within reach of a cell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub label: u8,
    /// Whether a stroke has shown its colour model to be wrong here.
    pub is_overruled: bool,
}

/// The candidates of each run of cells that have the same ones.
#[derive(Clone, Debug)]
pub(super) struct Candidates {
    /// Each run's first cell and first candidate, and then the ends of both.
    starts: Vec<(usize, usize)>,
    candidates: Vec<Candidate>,
    slots: Vec<usize>,
    pub slot_count: usize,
}

impl Candidates {
    pub(super) fn new(cells: &Lattice, gaps: &Gaps, overruled: &Planes<bool>) -> Self {
        let mut is_first = vec![false; cells.len()];
        is_first[0] = true;
        vectorized(
            #[inline(always)]
            || {
                for (gaps, overruled) in gaps.iter().zip(overruled) {
                    let states = |from| {
                        gaps[from..]
                            .iter()
                            .map(|&gap| gap < REACH)
                            .zip(&overruled[from..])
                    };
                    for (is_first, (a, b)) in is_first[1..].iter_mut().zip(states(0).zip(states(1)))
                    {
                        *is_first |= (a.0 != b.0) | (a.1 != b.1);
                    }
                }
            },
        );
        let (mut starts, mut candidates) = (Vec::new(), Vec::new());
        for cell in positions(&is_first, |is_first| is_first) {
            starts.push((cell, candidates.len()));
            let near = (0..gaps.len()).filter(|&label| gaps[label][cell] < REACH);
            candidates.extend(near.map(|label| Candidate {
                label: label as u8,
                is_overruled: overruled[label][cell],
            }));
        }
        starts.push((cells.len(), candidates.len()));
        let mut found = Self {
            starts,
            candidates,
            slots: vec![0, 1],
            slot_count: 2,
        };
        if gaps.len() > 2 {
            found.slots = colour_greedily(&found.conflicts(cells, gaps.len()));
            found.slot_count = found.slots.iter().max().map_or(0, |last| last + 1);
        }
        found
    }

    /// The runs within a range of cells, each with its candidates.
    pub(super) fn runs(
        &self,
        cells: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, &[Candidate])> {
        let first = self.starts.partition_point(|start| start.0 <= cells.start) - 1;
        let runs = self.starts[first..].windows(2);
        runs.take_while(move |run| run[0].0 < cells.end)
            .map(move |run| {
                let span = run[0].0.max(cells.start)..run[1].0.min(cells.end);
                (span, &self.candidates[run[0].1..run[1].1])
            })
    }

    #[inline(always)]
    pub(super) fn slot(&self, label: impl Into<usize>) -> usize {
        self.slots[label.into()]
    }

    /// For each label, the labels that it can meet, itself included.
    fn conflicts(&self, cells: &Lattice, labels: usize) -> Vec<Vec<usize>> {
        let mut sets = vec![[0_u64; 4]; labels];
        let mut meet = |here: &[Candidate], there: &[Candidate]| {
            let labels = || here.iter().chain(there).map(|own| usize::from(own.label));
            let mut set = [0; 4];
            labels().for_each(|label| set[label / 64] |= 1 << (label % 64));
            for label in labels() {
                sets[label] = std::array::from_fn(|word| sets[label][word] | set[word]);
            }
        };
        for step in cells.steps(false) {
            cells.for_each_run(&step, |line| {
                for (span, here) in self.runs(line) {
                    self.runs(span.start + step.stride..span.end + step.stride)
                        .for_each(|(_, there)| meet(here, there));
                }
            });
        }
        let members = |set: &[u64; 4]| {
            (0..labels)
                .filter(|label| set[label / 64] >> (label % 64) & 1 == 1)
                .collect()
        };
        sets.iter().map(members).collect()
    }
}

/// Gives each label the lowest slot that none of its conflicts has. Those with most go first.
fn colour_greedily(conflicts: &[Vec<usize>]) -> Vec<usize> {
    let mut order: Vec<_> = (0..conflicts.len()).collect();
    order.sort_by_key(|&label| Reverse(conflicts[label].len()));
    let mut slots = vec![usize::MAX; conflicts.len()];
    for label in order {
        let is_free = |&slot: &usize| conflicts[label].iter().all(|&other| slots[other] != slot);
        slots[label] = (0..conflicts.len())
            .find(is_free)
            .expect("there are as many slots as labels");
    }
    slots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_share_a_slot_only_if_they_cannot_meet() {
        for shape in [[1, 20, 30], [1, 1, 600], [6, 10, 10]] {
            let cells = Lattice::new(shape, [1.0; 3]);
            let plane = |label: usize| {
                let centre = cells.place(label * 377 % cells.len());
                let is_near =
                    |cell| (0..3).all(|axis| cells.place(cell)[axis].abs_diff(centre[axis]) < 2);
                (0..cells.len())
                    .map(|cell| if is_near(cell) { 0 } else { REACH })
                    .collect()
            };
            let gaps: Gaps = (0..70).map(plane).collect();
            let found = Candidates::new(&cells, &gaps, &vec![vec![false; cells.len()]; 70]);
            assert!(found.slot_count < 25, "{}", found.slot_count);
            let near = |cell: usize| -> Vec<usize> {
                (0..70).filter(|&label| gaps[label][cell] < REACH).collect()
            };
            for (span, candidates) in found.runs(0..cells.len()) {
                let labels: Vec<usize> = candidates.iter().map(|own| own.label.into()).collect();
                span.for_each(|cell| assert_eq!(labels, near(cell)));
            }
            for step in cells.steps(false) {
                cells.for_each_run(&step, |line| {
                    for labels in line.map(|cell| [near(cell), near(cell + step.stride)].concat()) {
                        let is_apart = |&a: &usize| {
                            labels
                                .iter()
                                .all(|&b| a == b || found.slot(a) != found.slot(b))
                        };
                        assert!(labels.iter().all(is_apart));
                    }
                });
            }
        }
    }
}
