//! On a frustrated model, block ascent stalls below the bound that dual decomposition reaches.

#![allow(clippy::print_stdout, reason = "an example shows its results")]

use dualdecomp::mrf_core::ndarray::{Array2, Array3};
use dualdecomp::mrf_core::{Control, Model, Pairwise, Solver, scattered};
use dualdecomp::{Bundle, Subgradient, Trws};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (variables, labels, mut draws) = (200, 5, 0usize);
    let mut cost = || {
        draws += 1;
        scattered(draws.wrapping_pow(3), 100) as i32
    };
    // A ring with chords, and a random table on each edge.
    let edges = [1, 17].map(|step| (0..variables).map(move |at| [at, (at + step) % variables]));
    let unary = Array2::from_shape_simple_fn((variables, labels), || cost() / 2);
    let tables = Array3::from_shape_simple_fn((2 * variables, labels, labels), cost);
    let edges = Vec::from_iter(edges.into_iter().flatten());
    let model = Model::graph(&unary, edges, Pairwise::potts())
        .tables(&tables)
        .build()?;

    let solvers: [&dyn Solver; _] = [
        &Trws::default(),
        &Subgradient::default(),
        &Bundle::default(),
    ];
    for solver in solvers {
        let solution = solver.solve(&model, &mut Control::new())?;
        let bound = solution.lower_bound.unwrap_or(f64::NEG_INFINITY);
        println!(
            "{:12} energy {}, bound {bound:.2}",
            solution.solver, solution.energy
        );
    }
    Ok(())
}
