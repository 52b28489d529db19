//! Lower bounds and labellings from the Lagrangian dual of a labelling problem.

mod disjoint;
#[allow(dead_code, reason = "the solvers that use it are on their way")]
mod general;
#[allow(dead_code, reason = "the solvers that use it are on their way")]
mod reparametrize;
#[allow(dead_code, reason = "the solvers that use it are on their way")]
mod rounding;
#[allow(dead_code, reason = "the solvers that use it are on their way")]
mod terms;

pub use mrf_core;
