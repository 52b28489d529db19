//! Cuts of any network, and of energies on any graph. Debug builds also check each flow's proof.

#![cfg(test)]

mod cuts;
mod energies;
mod families;
mod hard_cases;
