//! Exact solvers for models of any kind whose structure is simple enough.
//!
//! ```
//! use mrf_exact::Elimination;
//! use mrf_exact::mrf_core::ndarray::array;
//! use mrf_exact::mrf_core::{Control, Model, Pairwise, Solver};
//!
//! let unary = array![[0, 9, 9], [9, 9, 0]];
//! let model = Model::graph(&unary, [[0, 1]], Pairwise::truncated_quadratic(f64::INFINITY)).build()?;
//! let solution = Elimination::default().solve(&model, &mut Control::new())?;
//! assert_eq!((solution.labels, solution.energy, solution.optimal), (vec![0, 2], 4.0, true));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod elimination;

pub use elimination::Elimination;
pub use mrf_core;
