//! Fusion moves on models of any kind.

use qpbo::mrf_core::ndarray::array;
use qpbo::mrf_core::testing::{Family, Promise, check, for_all};
use qpbo::mrf_core::{Control, Model, Pairwise, Stop};
use qpbo::{Fusion, Move, fuse};

use crate::{least, mixtures, slack};

#[test]
fn a_fusion_is_a_mixture_no_worse_than_either_and_nearly_always_the_best() {
    let misses = std::cell::Cell::new(0);
    let family = Family {
        cases: 1500,
        ..Family::ANY
    };
    for_all(&family, |sample, draw| {
        let model = &sample.model;
        let [first, second] = [(); 2].map(|()| sample.random_labels(draw));
        let fused = fuse(model, &first, &second, &mut Control::new()).unwrap();
        let all = mixtures(model, [&first, &second]);
        assert!(all.contains(&(fused.labels, fused.energy)));
        assert!(fused.energy <= all[0].1.min(all[all.len() - 1].1));
        let best = least(&all);
        misses.set(misses.get() + usize::from(fused.energy > best + slack(model, best)));
    });
    assert!(misses.get() <= 3, "{misses:?}");
}

#[test]
fn the_solver_keeps_the_contract() {
    check(&Fusion::default(), &Family::ANY, Promise::Bound);
    let moves = vec![Move::Random, Move::Jump];
    check(
        &Fusion {
            moves,
            tolerance: 0.0,
        },
        &Family::ANY,
        Promise::Bound,
    );
}

#[test]
fn own_proposals_see_the_labelling_and_obey_the_limits() {
    let unary = array![[0, 2, 4, 6], [6, 4, 2, 0]];
    let model = Model::grid(&unary, Pairwise::potts())
        .weight(9.0)
        .build()
        .unwrap();
    let mut seen = Vec::new();
    let mut control = Control::new().max_iterations(2);
    let solution = Fusion::default().solve_with(&model, &mut control, |labels| {
        seen.push(labels.to_vec());
        Some(vec![1, 1])
    });
    assert_eq!(solution.unwrap().stop, Stop::IterationLimit);
    assert_eq!(seen, [[0, 3], [1, 1]]);

    let unfit = Fusion::default().solve_with(&model, &mut Control::new(), |_| Some(vec![0, 4]));
    assert!(unfit.unwrap_err().to_string().contains("label 4"));
}
