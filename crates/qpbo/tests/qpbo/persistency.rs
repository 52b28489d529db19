//! Persistencies, probing, improving and the solver on models small enough to enumerate.

use qpbo::mrf_core::testing::{Draw, Family, Promise, check, for_all};
use qpbo::mrf_core::{BruteForce, Control, Factor, Label, Model, Solver};
use qpbo::{Partial, Qpbo, Quadratization, RoofDuality};

use crate::{BINARY, least, mixtures, random_qubo, roof, slack};

fn all_labellings(model: &Model) -> Vec<(Vec<Label>, f64)> {
    let sets = model.label_sets();
    let [lowest, highest] = [0, 1].map(|position: usize| {
        let label = |p| sets.label(p, position.min(sets.count(p) - 1));
        Vec::from_iter((0..model.variable_count()).map(label))
    });
    mixtures(model, [&lowest, &highest])
}

fn overwritten(labels: &[Label], partial: &Partial) -> Vec<Label> {
    let pairs = labels.iter().zip(&partial.labels);
    pairs.map(|(&own, proved)| proved.unwrap_or(own)).collect()
}

/// The bound holds, the labels extend to an optimum, and the strong ones are those of all optima.
fn check_partial(model: &Model, partial: &Partial, all: &[(Vec<Label>, f64)]) {
    let optimum = least(all);
    let slack = slack(model, optimum);
    assert!(
        partial.lower_bound <= optimum + slack,
        "{partial:?} {optimum}"
    );
    let extensions = all
        .iter()
        .filter(|(labels, _)| overwritten(labels, partial) == *labels);
    assert!(least(extensions) <= optimum + slack + partial.tolerance);
    if slack > 0.0 || optimum.is_infinite() {
        return;
    }
    for (labels, _) in all.iter().filter(|one| one.1 == optimum) {
        for variable in (0..labels.len()).filter(|&variable| partial.strong[variable]) {
            assert_eq!(partial.labels[variable], Some(labels[variable]));
        }
    }
}

fn check_both_ways(model: &Model) -> [usize; 2] {
    let all = all_labellings(model);
    let [plain, probed] = [false, true].map(|probe| roof(model, probe));
    check_partial(model, &plain, &all);
    check_partial(model, &probed, &all);
    for (labels, energy) in &all {
        let after = model.energy(&overwritten(labels, &plain)).unwrap();
        assert!(after <= energy + slack(model, *energy) + plain.tolerance);
    }
    assert_eq!(
        probed
            .labels
            .iter()
            .zip(&plain.labels)
            .find(|(a, b)| b.is_some() && a != b),
        None
    );
    assert!(probed.lower_bound >= plain.lower_bound);
    [plain.undecided(), probed.undecided()]
}

#[test]
fn persistencies_hold_in_any_binary_model() {
    let family = Family {
        cases: 1500,
        ..BINARY
    };
    for_all(&family, |sample, _| _ = check_both_ways(&sample.model));
}

#[test]
fn probing_decides_more_of_frustrated_models_and_keeps_an_optimum() {
    let (mut draw, mut undecided) = (Draw::new(1), [0, 0]);
    for case in 0..400 {
        let model = random_qubo(&mut draw, 10, 3 + case % 9, [2.0, 100.0][case % 2]);
        let [plain, probed] = check_both_ways(&model);
        undecided = [undecided[0] + plain, undecided[1] + probed];
    }
    assert!(
        undecided[0] > 500 && 4 * undecided[1] < undecided[0],
        "{undecided:?}"
    );
}

#[test]
fn the_reduced_model_has_the_same_optimum() {
    let mut draw = Draw::new(2);
    for _ in 0..50 {
        let model = random_qubo(&mut draw, 12, 4, 9.0);
        let reduction = roof(&model, false).reduce(&model).unwrap();
        let rest = BruteForce
            .solve(reduction.model(), &mut Control::new())
            .unwrap();
        let energy = model
            .energy(&reduction.lift(&rest.labels).unwrap())
            .unwrap();
        assert_eq!(energy, least(&all_labellings(&model)));
    }
}

#[test]
fn long_factors_keep_the_minimum_under_each_reduction() {
    let mut draw = Draw::new(3);
    for case in 0..60 {
        let scope = Vec::from_iter(0..4 + case % 8);
        let mut cost = || draw.among(0..=40) as i32 - 20;
        let table = qpbo::mrf_core::ndarray::ArrayD::from_shape_simple_fn(
            vec![2; scope.len().min(9)],
            &mut cost,
        );
        let entries = [0, 1, 2].map(|step| {
            (
                Vec::from_iter(scope.iter().map(|p| (p >> step) as Label % 2)),
                f64::from(cost()),
            )
        });
        let factor = match case % 3 {
            0 => Factor::dense(&scope[..table.ndim()], &table),
            _ => Factor::sparse(&scope, 0.0, entries),
        };
        let model = random_qubo(&mut draw, 11, 2, 3.0)
            .with_factors([factor.unwrap()])
            .unwrap();
        let all = all_labellings(&model);
        for quadratization in [Quadratization::Ishikawa, Quadratization::Fix] {
            let options = RoofDuality {
                probe: case % 3 > 0 && scope.len() > 8,
                quadratization,
            };
            check_partial(
                &model,
                &options.solve(&model, &mut Control::new()).unwrap(),
                &all,
            );
        }
    }
}

#[test]
fn improving_never_raises_the_energy() {
    let (mut draw, mut gains) = (Draw::new(4), 0);
    for _ in 0..100 {
        let model = random_qubo(&mut draw, 40, 12, 50.0);
        let init = Vec::from_iter((0..40).map(|_| Label::from(draw.chance(0.5))));
        let improved = qpbo::improve(&model, &mut Control::new().init(&init)).unwrap();
        let persistent = model
            .energy(&overwritten(&init, &roof(&model, false)))
            .unwrap();
        assert!(improved.energy <= persistent);
        gains += usize::from(improved.energy < persistent);
    }
    assert!(gains > 90);
}

#[test]
fn the_solver_keeps_the_contract() {
    check(&Qpbo::default(), &BINARY, Promise::Bound);
    check(&Qpbo::default(), &Family::SUBMODULAR_GRIDS, Promise::Bound);
}

#[test]
fn whatever_the_cut_takes_is_decided() {
    for_all(
        &Family {
            cases: 1500,
            ..BINARY
        },
        |sample, _| {
            let model = &sample.model;
            if model.is_integer() && graphcut::GraphCut.check(model).is_ok() {
                let partial = roof(model, false);
                assert!(partial.undecided() == 0 || least(&all_labellings(model)).is_infinite());
            }
        },
    );
}

#[test]
fn the_solver_finds_the_optimum_of_small_models() {
    let mut draw = Draw::new(5);
    for case in 0..40 {
        let model = random_qubo(&mut draw, 14, 4 + case, [3.0, 1e10][case % 2]);
        let options = Qpbo {
            probing: case as u64 / 2 % 2,
            ..Qpbo::default()
        };
        let solution = options.solve(&model, &mut Control::new()).unwrap();
        assert_eq!(
            solution.energy,
            BruteForce
                .solve(&model, &mut Control::new())
                .unwrap()
                .energy
        );
    }
}
