//! Dual decomposition: subproblems that are solved exactly, and multipliers that make them agree.
//!
//! Each variable's unary costs are shared out among the subproblems that hold it. For any such
//! sharing, the sum of their minima is a lower bound (Komodakis, Paragios and Tziritas). It is concave
//! in the multipliers, and its maximum is the optimum of a linear relaxation. Block ascent can stall
//! below that; [`Bundle`] and [`Subgradient`] do not.

mod bundle;
mod coordination;
mod custom;
mod judge;
mod parts;
mod schedule;
mod subgradient;
mod subproblem;
mod tree;

pub use bundle::Bundle;
pub use subgradient::Subgradient;
pub use subproblem::{Decomposition, Minimum, Split, Subproblem, SubproblemError};
