//! Lower bounds and labellings from the Lagrangian dual of a labelling problem.

pub use mrf_core;
