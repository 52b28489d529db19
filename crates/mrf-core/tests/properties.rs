//! The model and the two basic solvers, against plain lists of terms.

use mrf_core::testing::{Family, Promise, Sample, check, for_all};
use mrf_core::{
    BruteForce, Control, EnergyTracker, Icm, Incidence, Label, Model, Reduction, Solution,
    SolveError, Solver, Workers,
};

const LARGE: Family = Family {
    max_variables: 5000,
    cases: 60,
    ..Family::ANY
};

fn assert_close(found: f64, expected: f64) {
    assert!(
        found == expected || (found - expected).abs() <= 1e-12 * expected.abs().min(f64::MAX),
        "{found} for {expected}"
    );
}

fn lowest_energy(sample: &Sample, labels: &mut Vec<Label>) -> f64 {
    if labels.len() == sample.unary.len() {
        return sample.energy(labels);
    }
    (0..sample.model.label_count() as Label).fold(f64::INFINITY, |lowest, label| {
        labels.push(label);
        let energy = lowest_energy(sample, labels);
        labels.pop();
        lowest.min(energy)
    })
}

#[test]
fn the_energy_is_the_sum_of_the_terms_given() {
    for family in [
        Family {
            max_variables: 30,
            cases: 3000,
            ..Family::ANY
        },
        LARGE,
    ] {
        for_all(&family, |sample, draw| {
            let labels = sample.random_labels(draw);
            let energy = sample.model.energy(&labels).unwrap();
            assert_close(energy, sample.energy(&labels));
            assert!(!sample.model.is_integer() || energy.is_infinite() || energy.fract() == 0.0);
        });
    }
}

#[test]
fn a_tracker_follows_edits() {
    for_all(&LARGE, |sample, draw| {
        let (mut labels, others) = (sample.random_labels(draw), sample.random_labels(draw));
        let (mut model, mut tracker) = (sample.model.clone(), EnergyTracker::default());
        for _ in 0..labels.len().min(10) {
            assert_eq!(
                tracker.energy(&model, &labels, Workers::ALL),
                model.energy(&labels)
            );
            let variable = draw.among(0..=labels.len() - 1);
            labels[variable] = others[variable];
            let costs: Vec<f64> = model
                .label_sets()
                .span(variable)
                .map(|_| draw.finite_cost() * 1000.5)
                .collect();
            model.set_unary(variable, &costs).unwrap();
            tracker.invalidate(&model, variable..variable + 1);
            let first = model.unary().get(model.label_sets().span(variable).start);
            assert_eq!(
                first,
                if model.is_masked(variable) {
                    0.0
                } else {
                    costs[0]
                }
            );
        }
        assert_close(
            sample.model.energy(&labels).unwrap(),
            sample.energy(&labels),
        );
    });
}

#[test]
fn incidence_lists_the_edges_at_each_variable() {
    for_all(
        &Family {
            max_variables: 40,
            ..Family::ANY
        },
        |Sample { model, .. }, _| {
            let incidence = Incidence::new(&model);
            for variable in 0..model.variable_count() {
                let (mut found, mut expected) = (Vec::new(), Vec::new());
                incidence.for_each_edge(variable, |edge| found.push(edge));
                found.sort_by_key(|edge| (edge.direction, edge.index));
                model.for_each_edge(|edge| expected.push(edge));
                expected.retain(|edge| {
                    edge.weight != 0.0 && [edge.first, edge.second].contains(&variable)
                });
                assert_eq!(found, expected);
            }
        },
    );
}

#[test]
fn brute_force_finds_the_lowest_energy() {
    check(
        &BruteForce,
        &Family {
            cases: 100,
            ..Family::ANY
        },
        Promise::Optimum,
    );
    for_all(&Family::ANY, |sample, _| {
        let solution = BruteForce
            .solve(&sample.model, &mut Control::new())
            .unwrap();
        assert_close(solution.energy, lowest_energy(&sample, &mut Vec::new()));
    });
}

#[test]
fn icm_ends_in_a_local_minimum() {
    check(&Icm, &Family::ANY, Promise::Labelling);
    for_all(
        &Family {
            max_variables: 30,
            cases: 1000,
            ..Family::ANY
        },
        |sample, _| {
            let Solution { labels, energy, .. } =
                Icm.solve(&sample.model, &mut Control::new()).unwrap();
            for variable in (0..labels.len()).filter(|_| energy.is_finite()) {
                for label in sample.model.label_sets().labels(variable) {
                    let mut moved = labels.clone();
                    moved[variable] = label;
                    assert!(sample.energy(&moved) >= energy - 1e-12 * energy.abs());
                }
            }
        },
    );
}

#[test]
fn a_reduction_keeps_every_energy() {
    for_all(
        &Family {
            max_variables: 12,
            cases: 2000,
            ..Family::ANY
        },
        |sample, draw| {
            let labels = sample.random_labels(draw);
            let fixed: Vec<_> = labels
                .iter()
                .map(|&label| draw.chance(0.5).then_some(label))
                .collect();
            let reduction = Reduction::new(&sample.model, &fixed).unwrap();
            let rest: Vec<Label> = reduction
                .free_variables()
                .iter()
                .map(|&v| labels[v])
                .collect();
            assert_eq!(reduction.lift(&rest).unwrap(), labels);
            assert_close(
                reduction.model().energy(&rest).unwrap(),
                sample.energy(&labels),
            );
        },
    );
}

/// ICM, claiming that its answer is optimal.
struct Boastful;

impl Solver for Boastful {
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
        let mut solution = Icm.solve(model, control)?;
        solution.lower_bound = Some(solution.energy);
        Ok(solution)
    }
}

#[test]
#[should_panic(expected = "is above the optimum")]
fn the_harness_catches_a_false_bound() {
    check(&Boastful, &Family::ANY, Promise::Bound);
}
