//! Random worlds of every kind, each beside a plain list of its compatibilities.

use fastrand::Rng;
use relax::mrf_core::ndarray::{Array2, Array3, ArrayD, Axis};
use relax::mrf_core::{coordinates, sprs::TriMat};
use relax::{Criterion, Edges, World};

pub(crate) const CRITERIA: [Criterion; 3] = [
    Criterion::Agreement,
    Criterion::Consistency {
        alpha: 1.0,
        beta: 0.3,
        squared: true,
    },
    Criterion::Consistency {
        alpha: 2.0,
        beta: 0.5,
        squared: false,
    },
];

/// One neighbour of a unit's label: products of other units' labels, each with its compatibility.
type Neighbour = Vec<(Vec<usize>, f64)>;

pub(crate) struct Case {
    pub(crate) world: World,
    pub(crate) start: ArrayD<f64>,
    pub(crate) labels: usize,
    /// `V_i(l)`, for each label of each unit.
    pub(crate) neighbours: Vec<Vec<Neighbour>>,
}

pub(crate) fn random(shape: &[usize], rng: &mut Rng) -> ArrayD<f64> {
    let mut values = ArrayD::from_shape_simple_fn(shape, || 0.05 + rng.f64());
    values
        .rows_mut()
        .into_iter()
        .for_each(|mut row| row /= row.sum());
    values
}

/// One world of each kind for each number of labels, with about this many units.
pub(crate) fn cases(label_counts: &[usize], units: usize) -> impl Iterator<Item = Case> {
    let draw = move |labels| (0..9).map(move |kind| Case::draw(kind, units, labels));
    label_counts.iter().copied().flat_map(draw)
}

impl Case {
    pub(crate) fn draw(kind: u64, units: usize, labels: usize) -> Self {
        let rng = &mut Rng::with_seed(kind * 100 + labels as u64);
        let shape = match kind {
            0 | 1 => vec![units.div_ceil(19), 19],
            2 => vec![2, 3, units.div_ceil(6)],
            _ => vec![units],
        };
        let (units, mut neighbours) = (shape.iter().product(), Vec::new());
        neighbours.resize(units * labels, Vec::new());
        let table = |rng: &mut Rng| {
            Array2::from_shape_simple_fn((labels, labels), || f64::from(0.02 + rng.f32()))
        };
        let mut join = |own: usize, other: usize, table: &Array2<f64>| {
            for (label, row) in table.rows().into_iter().enumerate() {
                let terms = row
                    .iter()
                    .enumerate()
                    .map(|(m, &c)| (vec![other * labels + m], c));
                neighbours[own * labels + label].push(Vec::from_iter(terms));
            }
        };
        // The last unit has no edges.
        let pairs =
            Vec::from_iter((0..2 * units).map(|_| [0; 2].map(|_| rng.u32(..units as u32 - 1))));
        let (shared, is_mutual) = (table(rng), kind % 2 == 1);
        let edges = if is_mutual {
            Edges::Mutual(&pairs)
        } else {
            Edges::Directed(&pairs)
        };
        let mut world = match kind {
            0..=2 => {
                let potts = Array2::eye(labels) + 0.25;
                let tables = match kind {
                    0 => [[0, 1], [0, -1], [1, 0], [-1, 0]]
                        .map(|offset| (offset.to_vec(), potts.clone()))
                        .to_vec(),
                    1 => [[0, 3], [-2, -1], [0, 0]]
                        .map(|offset| (offset.to_vec(), table(rng)))
                        .to_vec(),
                    _ => [[1, 0, 0], [0, -1, 1], [0, 0, -1]]
                        .map(|offset| (offset.to_vec(), shared.clone()))
                        .to_vec(),
                };
                for ((offset, table), own) in tables
                    .iter()
                    .flat_map(|entry| (0..units).map(move |own| (entry, own)))
                {
                    let place = coordinates(&shape, own).into_iter().zip(offset).zip(&shape);
                    let other = place.map(|((at, &step), &len)| {
                        Some((at.checked_add_signed(step).filter(|&at| at < len)?, len))
                    });
                    if let Some(other) = other.collect::<Option<Vec<_>>>() {
                        join(
                            own,
                            other.iter().fold(0, |cell, (at, len)| cell * len + at),
                            table,
                        );
                    }
                }
                match kind {
                    0 => World::grid(&shape, &potts),
                    _ => World::directed_grid(
                        &shape,
                        tables
                            .iter()
                            .map(|(offset, table)| (offset.clone(), table.into()))
                            .collect(),
                    ),
                }
            }
            3..=7 => {
                let (mut tables, is_shared) = (Array3::zeros((0, labels, labels)), kind < 5);
                for &[a, b] in &pairs {
                    let own = if is_shared {
                        shared.clone()
                    } else {
                        table(rng)
                    };
                    tables.push(Axis(0), own.view()).unwrap();
                    join(a as usize, b as usize, &own);
                    if is_mutual && a != b {
                        join(
                            b as usize,
                            a as usize,
                            &if is_shared { own } else { own.reversed_axes() },
                        );
                    }
                }
                if is_shared {
                    World::graph(units, edges, &shared)
                } else {
                    World::graph(units, edges, &tables)
                }
            }
            _ => {
                let mut matrix = TriMat::new((units * labels, units * labels));
                for (row, neighbours) in neighbours[..(units - 1) * labels].iter_mut().enumerate() {
                    let (first, skipped) = (rng.usize(..units), rng.usize(..labels));
                    for other in (0..1 + row % 3).map(|step| (first + 2 * step) % units) {
                        let entries = (0..labels.min(2))
                            .map(|step| other * labels + (skipped + step) % labels);
                        let entries =
                            Vec::from_iter(entries.map(|column| (column, 0.1 + rng.f32())));
                        entries
                            .iter()
                            .for_each(|&(column, value)| matrix.add_triplet(row, column, value));
                        neighbours.push(
                            entries
                                .iter()
                                .map(|&(column, value)| (vec![column], value.into()))
                                .collect(),
                        );
                    }
                }
                World::from_sprs(&shape, labels, matrix.to_csc().view())
            }
        }
        .unwrap();
        if kind == 7 && labels < 10 {
            let (table, triples) = (
                random(&[labels; 3], rng),
                Vec::from_iter((0..9).map(|_| rng.u32(..units as u32 - 1))),
            );
            world = world.with_tuples(&triples, &table).unwrap();
            for (triple, place) in triples
                .chunks(3)
                .flat_map(|triple| (0..3).map(move |place| (triple, place)))
            {
                for label in 0..labels {
                    let entries = table
                        .indexed_iter()
                        .filter(|(index, _)| index[place] == label)
                        .map(|(index, &value)| {
                            let others = (0..3).filter(|&other| other != place);
                            (
                                others
                                    .map(|other| triple[other] as usize * labels + index[other])
                                    .collect(),
                                value,
                            )
                        });
                    neighbours[triple[place] as usize * labels + label].push(entries.collect());
                }
            }
        }
        let start = random(&[shape, vec![labels]].concat(), rng);
        Self {
            world,
            start,
            labels,
            neighbours,
        }
    }

    /// Equations 2 and 3.
    pub(crate) fn support(&self, p: &[f64]) -> Vec<f64> {
        let term = |(others, value): &(Vec<usize>, f64)| {
            value * others.iter().map(|&at| p[at]).product::<f64>()
        };
        let mean = |neighbours: &Vec<Neighbour>| {
            neighbours.iter().flatten().map(term).sum::<f64>() / neighbours.len().max(1) as f64
        };
        self.neighbours.iter().map(mean).collect()
    }

    /// Equations 5 to 11.
    pub(crate) fn criterion(&self, criterion: Criterion, p: &[f64]) -> f64 {
        let local = |(p, support): (&[f64], &[f64])| {
            let total: f64 = support.iter().sum();
            let pairs = p
                .iter()
                .zip(support)
                .filter(|_| total > 0.0)
                .map(|(p, support)| (p, support / total));
            let Criterion::Consistency {
                alpha,
                beta,
                squared,
            } = criterion
            else {
                return -pairs.map(|(p, q)| p * q).sum::<f64>();
            };
            let square: f64 = pairs.map(|(p, q)| (p - q).powi(2)).sum();
            let ambiguity = 1.0 - p.iter().map(|p| p * p).sum::<f64>();
            f64::from(alpha) * if squared { square } else { square.sqrt() }
                + f64::from(beta) * ambiguity
        };
        p.chunks(self.labels)
            .zip(self.support(p).chunks(self.labels))
            .map(local)
            .sum()
    }
}

pub(crate) fn flat<T: Copy + Into<f64>>(values: &ArrayD<T>) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

#[track_caller]
pub(crate) fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance * expected.abs().max(1.0),
            "{found} for {expected} at {at}"
        );
    }
}

#[track_caller]
pub(crate) fn assert_on_simplex(probabilities: &ArrayD<f32>) {
    assert!(
        probabilities
            .iter()
            .all(|value| (0.0..=1.0).contains(value))
    );
    assert!(
        probabilities
            .rows()
            .into_iter()
            .all(|row| (row.sum() - 1.0).abs() < 1e-5)
    );
}
