//! The proposals that need no knowledge of the problem.

use fastrand::Rng;
use mrf_core::{Label, Model};

/// A kind of proposal that [`Fusion`](super::Fusion) makes by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Move {
    /// One label for all variables; each label in turn.
    Expansion,
    /// Each variable's next label up, then down; then those two steps away. It suits ordered labels.
    Jump,
    /// A random label for each variable.
    Random,
}

const JUMPS: [isize; 4] = [1, -1, 2, -2];

impl Move {
    /// How many it makes in one cycle.
    pub(super) fn count(self, model: &Model) -> usize {
        match self {
            Self::Expansion => model.label_count(),
            Self::Jump => JUMPS.len().min(2 * (model.label_count() - 1)),
            Self::Random => 1,
        }
    }

    /// The proposal with this `number` in a cycle.
    pub(super) fn make(
        self,
        number: usize,
        model: &Model,
        current: &[Label],
        random: &mut Rng,
    ) -> Vec<Label> {
        let sets = model.label_sets();
        let propose = |(variable, &label): (usize, &Label)| match self {
            _ if model.is_masked(variable) => label,
            Self::Expansion => number as Label,
            Self::Jump => {
                let position = sets.position(variable, label).unwrap_or(0);
                let target = position.checked_add_signed(JUMPS[number]);
                let target = target.filter(|&target| target < sets.count(variable));
                target.map_or(label, |target| sets.label(variable, target))
            }
            Self::Random => {
                sets.label(variable, random.u32(..sets.count(variable) as u32) as usize)
            }
        };
        current.iter().enumerate().map(propose).collect()
    }
}
