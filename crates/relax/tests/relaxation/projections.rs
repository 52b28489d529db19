//! The projections, against brute force.

use fastrand::Rng;
use relax::{Projection, project_point};

use crate::reference::assert_near;

/// The least `‖x - target‖` with `Σx = total` and `x ≥ 0` where `is_bounded`, over all active sets.
fn nearest(target: &[f64], total: f64, is_bounded: &[bool]) -> Vec<f64> {
    let candidates = (1..1_u32 << target.len()).map(|free| {
        let is_free = |at: usize| free >> at & 1 == 1;
        let shift = ((0..target.len())
            .filter(|&at| is_free(at))
            .map(|at| target[at])
            .sum::<f64>()
            - total)
            / f64::from(free.count_ones());
        Vec::from_iter(
            (0..target.len()).map(|at| if is_free(at) { target[at] - shift } else { 0.0 }),
        )
    });
    let distance = |x: &Vec<f64>| {
        x.iter()
            .zip(target)
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f64>()
    };
    let feasible = candidates.filter(|x| {
        x.iter()
            .zip(is_bounded)
            .all(|(&x, &is_bounded)| x >= 0.0 || !is_bounded)
    });
    feasible
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        .unwrap()
}

#[test]
fn projections_solve_their_quadratic_programs() {
    let mut rng = Rng::with_seed(0);
    for _ in 0..500 {
        let target = Vec::from_iter((0..rng.usize(1..7)).map(|_| f64::from(rng.i8(-6..6)) / 5.0));
        let mut point = Vec::from_iter(target.iter().map(|_| f64::from(rng.bool())));
        point[rng.usize(..target.len())] = 1.0;
        let is_zero = Vec::from_iter(point.iter().map(|&value| value == 0.0));
        assert_near(
            &Projection::at(&point).unwrap().apply(&target).unwrap(),
            &nearest(&target, 0.0, &is_zero),
            1e-12,
        );
        assert_near(
            &project_point(&target).unwrap(),
            &nearest(&target, 1.0, &vec![true; target.len()]),
            1e-12,
        );
    }
    assert_eq!(
        project_point(&[1e308, -1e308, 1e308]).unwrap(),
        [0.5, 0.0, 0.5]
    );
}
