//! Subproblems of the user's.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use dualdecomp::mrf_core::ndarray::{Array2, ArrayView2, array};
use dualdecomp::mrf_core::testing::{Draw, Family, for_all};
use dualdecomp::mrf_core::{
    BruteForce, Control, Label, Model, Pairwise, Solver, Stop, coordinates,
};
use dualdecomp::{Bundle, Decomposition, Minimum, Split, Subproblem, SubproblemError};

use crate::{SPLITS, both, frustrated, ring};

const INFINITY: f64 = f64::INFINITY;

fn labellings(variables: usize, labels: usize) -> impl Iterator<Item = Vec<Label>> {
    let shape = vec![labels; variables];
    let labelling = move |index| {
        coordinates(&shape, index)
            .into_iter()
            .map(|at| at as Label)
            .collect()
    };
    (0..labels.pow(variables as u32)).map(labelling)
}

/// Any function, minimised by trying all labellings.
#[derive(Clone)]
struct Enumerated<F>(Vec<usize>, F);

impl<F: Fn(&[Label]) -> f64 + Send + Sync> Subproblem for Enumerated<F> {
    fn variables(&self) -> Vec<usize> {
        self.0.clone()
    }

    fn minimise(&self, unary: ArrayView2<'_, f64>) -> Result<Minimum, SubproblemError> {
        let all = labellings(unary.nrows(), unary.ncols()).map(|labels| {
            let unary: f64 = (0..)
                .zip(&labels)
                .map(|(row, &label)| unary[[row, label as usize]])
                .sum();
            Minimum {
                value: self.1(&labels) + unary,
                labels,
            }
        });
        Ok(all.min_by(|a, b| a.value.total_cmp(&b.value)).unwrap())
    }
}

#[test]
fn added_terms_count_in_the_energy_the_bound_and_the_proof() {
    let family = Family {
        max_variables: 5,
        max_labels: 3,
        cases: 250,
        ..Family::ANY
    };
    for_all(&family, |sample, draw| {
        let (model, labels) = (&sample.model, sample.model.label_count());
        let mut terms = Vec::new();
        for _ in 0..draw.among(1..=2) {
            let free = (0..model.variable_count()).filter(|&at| !model.is_masked(at));
            let scope = Vec::from_iter(free.filter(|_| draw.chance(0.6)).take(3));
            let cost = |_| {
                if draw.chance(0.2) {
                    INFINITY
                } else {
                    draw.among(0..=12) as f64 / 4.0
                }
            };
            let table = Arc::new(Vec::from_iter((0..27).map(cost)));
            let cost = move |own: &[Label]| {
                table[own.iter().fold(0, |at, &label| 3 * at + label as usize)]
            };
            terms.extend((!scope.is_empty()).then_some(Enumerated(scope, cost)));
        }
        let energy = |labels: &[Label]| {
            let added = terms
                .iter()
                .map(|term| term.1(&Vec::from_iter(term.0.iter().map(|&at| labels[at]))));
            model.energy(labels).unwrap_or(INFINITY) + added.sum::<f64>()
        };
        let energies = labellings(model.variable_count(), labels).map(|labels| energy(&labels));
        let optimum = energies.fold(INFINITY, f64::min);
        let highest = optimum + 1e-12 * optimum.abs();

        let init = sample.random_labels(draw);
        for solver in both(terms.iter().cloned().fold(
            Decomposition::new(draw.pick(&SPLITS)),
            Decomposition::adding,
        )) {
            let control = &mut Control::new().init(&init).max_iterations(12);
            let solution = solver.solve(model, control).unwrap();
            assert_eq!(solution.energy, energy(&solution.labels));
            assert!(solution.energy <= energy(&init));
            assert!(solution.lower_bound.unwrap() <= highest);
            assert!(!solution.optimal || solution.energy <= highest);
        }
    });
}

/// The sum of the model's edges among `scope`.
fn edges_among(model: &Model, scope: Vec<usize>) -> impl Subproblem + use<> {
    let (model, variables) = (model.clone(), scope.clone());
    Enumerated(scope, move |labels: &[Label]| {
        let (label, mut sum) = (
            |variable| {
                variables
                    .iter()
                    .position(|&at| at == variable)
                    .map(|at| labels[at])
            },
            0.0,
        );
        model.for_each_edge(|edge| {
            sum += label(edge.first)
                .zip(label(edge.second))
                .map_or(0.0, |(a, b)| model.edge_cost(edge, a, b));
        });
        sum
    })
}

#[test]
fn replacing_frustrated_cycles_closes_the_gap() {
    // Three triangles in a row, joined by edges that stay with the model.
    let edges = [0, 3, 6]
        .map(|at| [[at, at + 1], [at + 1, at + 2], [at, at + 2]])
        .concat();
    let edges = [edges, vec![[2, 3], [5, 6]]].concat();
    let mut draw = Draw::new(0);
    let unary = Array2::from_shape_simple_fn((9, 2), || 0.1 * draw.fraction());
    let model = Model::graph(&unary, edges, Pairwise::table(&array![[1, 0], [0, 1]]))
        .build()
        .unwrap();
    let optimum = BruteForce
        .solve(&model, &mut Control::new())
        .unwrap()
        .energy;
    let plain = Bundle::default()
        .solve(&model, &mut Control::new())
        .unwrap();
    assert!(plain.lower_bound.unwrap() < optimum - 2.0);

    for split in SPLITS {
        let triangles = [0, 3, 6].map(|at| edges_among(&model, vec![at + 2, at, at + 1]));
        for solver in both(
            triangles
                .into_iter()
                .fold(Decomposition::new(split), Decomposition::replacing),
        ) {
            let solution = solver.solve(&model, &mut Control::new()).unwrap();
            assert_eq!(solution.energy, optimum);
            assert!((0.999 * optimum..=optimum).contains(&solution.lower_bound.unwrap()));
        }
    }
}

#[test]
fn an_assignment_from_overlapping_constraints_is_solved() {
    for seed in 0..10 {
        let model = frustrated(4, 4, Vec::new(), &mut Draw::new(seed));
        let once = |label: Label| {
            let is_kept =
                move |labels: &[Label]| labels.iter().filter(|&&other| other == label).count() == 1;
            Enumerated(vec![0, 1, 2, 3], move |labels: &[Label]| {
                if is_kept(labels) { 0.0 } else { INFINITY }
            })
        };
        let decomposition = (0..4)
            .map(once)
            .fold(Decomposition::new(Split::Factors), Decomposition::adding);
        let solution = Bundle {
            decomposition,
            ..Bundle::default()
        }
        .solve(&model, &mut Control::new())
        .unwrap();
        let permutations =
            labellings(4, 4).filter(|labels| (0..4).all(|label| labels.contains(&label)));
        let optimum = permutations
            .map(|labels| model.energy(&labels).unwrap())
            .fold(INFINITY, f64::min);
        assert_eq!(
            (solution.energy, solution.optimal),
            (optimum, true),
            "seed {seed}"
        );
    }
}

#[test]
fn constraints_that_nothing_meets_end_without_a_labelling() {
    let model = frustrated(2, 2, vec![[0, 1]], &mut Draw::new(0));
    let sum_is = |sum| {
        Enumerated(vec![0, 1], move |labels: &[Label]| {
            if labels[0] + labels[1] == sum {
                0.0
            } else {
                INFINITY
            }
        })
    };
    let with = |sums: &[u32]| {
        both(
            sums.iter()
                .map(|&sum| sum_is(sum))
                .fold(Decomposition::new(Split::Factors), Decomposition::adding),
        )
    };
    for (sums, stop) in [(&[3][..], Stop::Infeasible), (&[1, 2], Stop::Converged)] {
        for solver in with(sums) {
            let solution = solver.solve(&model, &mut Control::new()).unwrap();
            assert_eq!((solution.energy, solution.stop), (INFINITY, stop));
        }
    }
}

/// Costs nothing, and spoils its answer.
struct Faulty<F>(Vec<usize>, F);

impl<F: Fn(Minimum, ArrayView2<'_, f64>) -> Result<Minimum, SubproblemError> + Send + Sync>
    Subproblem for Faulty<F>
{
    fn variables(&self) -> Vec<usize> {
        self.0.clone()
    }

    fn minimise(&self, unary: ArrayView2<'_, f64>) -> Result<Minimum, SubproblemError> {
        self.1(
            Enumerated(self.variables(), |_: &[Label]| 0.0).minimise(unary)?,
            unary,
        )
    }

    fn cost(&self, _: &[Label], _: usize) -> Result<f64, SubproblemError> {
        Ok(0.0)
    }
}

#[test]
fn a_broken_contract_is_an_error_that_names_the_subproblem() {
    let model = frustrated(7, 3, ring(7, &[1, 2, 3]), &mut Draw::new(5));
    let sound = || {
        Decomposition::new(Split::Factors)
            .adding(Faulty(vec![0], |right, _: ArrayView2<'_, f64>| Ok(right)))
    };
    let answering = |spoil: fn(Minimum) -> Minimum| {
        sound().adding(Faulty(vec![1, 2], move |right, _: ArrayView2<'_, f64>| {
            Ok(spoil(right))
        }))
    };
    let over = |scope| sound().adding(Enumerated(scope, |_: &[Label]| 0.0));
    let calls = AtomicU32::new(0);
    let erratic = move |_, unary: ArrayView2<'_, f64>| {
        let label = calls.fetch_add(1, Ordering::Relaxed) % 3;
        Ok(Minimum {
            value: unary[[0, label as usize]],
            labels: vec![label],
        })
    };
    let twice = Decomposition::new(Split::Factors).replacing(edges_among(&model, vec![0, 1, 2]));
    for (decomposition, fault) in [
        (
            answering(|right| Minimum {
                value: f64::NAN,
                ..right
            }),
            "returned NaN",
        ),
        (
            answering(|right| Minimum {
                value: -INFINITY,
                ..right
            }),
            "returned -inf",
        ),
        (
            answering(|right| Minimum {
                value: right.value + 1.0,
                ..right
            }),
            "but its labels cost",
        ),
        (
            answering(|right| Minimum {
                labels: vec![0],
                ..right
            }),
            "returned 1 labels for its 2 variables",
        ),
        (
            answering(|right| Minimum {
                labels: vec![0, 3],
                ..right
            }),
            "the label 3, which variable 2 does not have",
        ),
        (
            sound().adding(Faulty(vec![1], |_, _: ArrayView2<'_, f64>| {
                Err("no luck".into())
            })),
            "failed: no luck",
        ),
        (sound().adding(Faulty(vec![1], erratic)), "is no minimum"),
        (over(vec![7]), "refers to variable 7"),
        (over(vec![2, 2]), "lists variable 2 twice"),
        (over(vec![]), "has no variables"),
        (
            sound().replacing(Enumerated(vec![0, 1], |_: &[Label]| 0.0)),
            "by the terms that it replaces",
        ),
        (
            twice.replacing(edges_among(&model, vec![1, 2, 3])),
            "which subproblem 0 replaces too",
        ),
    ] {
        for solver in both(decomposition) {
            let message = solver
                .solve(&model, &mut Control::new())
                .unwrap_err()
                .to_string();
            assert!(
                message.starts_with("subproblem 1 ") && message.contains(fault),
                "{message}"
            );
        }
    }
}
