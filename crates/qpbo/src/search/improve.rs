//! Improving (QPBO-I of Rother, Kolmogorov, Lempitsky and Szummer, 2007).
//!
//! Variables are fixed to their present values in a random order, each unless roof duality has
//! decided it by then. Putting persistent values into a labelling never raises its energy.

use fastrand::Rng;

use crate::Interrupted;
use crate::energy::{Literal, Wide};
use crate::roof::Flow;

/// One pass, which uses up the energy's maximal `flow`. If interrupted, it changes nothing.
pub(super) fn improve(
    energy: &Wide,
    mut flow: Flow<i128>,
    values: &mut [bool],
    random: &mut Rng,
    interrupted: Interrupted<'_>,
) {
    let mut order = Vec::from_iter(0..values.len());
    random.shuffle(&mut order);
    for (count, variable) in order.into_iter().enumerate() {
        let present = Literal::new(variable, values[variable]);
        if flow.sides()[present.node()] == 0 {
            let edited = flow.favour(present, energy.strength(variable));
            if !flow.resume(energy, &edited, interrupted) {
                return;
            }
        }
        if count % 64 == 63 && interrupted() {
            return;
        }
    }
    for (variable, value) in values.iter_mut().enumerate() {
        *value = flow.sides()[Literal::new(variable, true).node()] > 0;
    }
}
