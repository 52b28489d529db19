//! Lower bounds and labellings from the Lagrangian dual of a labelling problem.

#[allow(dead_code, reason = "the solvers that use it are on their way")]
mod terms;

pub use mrf_core;
