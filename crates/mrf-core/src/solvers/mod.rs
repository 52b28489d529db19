//! The two solvers that take any model.

mod brute_force;
mod icm;

pub use brute_force::BruteForce;
pub use icm::Icm;
