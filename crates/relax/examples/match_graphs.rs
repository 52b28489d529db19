//! Matches a graph to a turned, shaken and shuffled copy, by the lengths of its edges alone. A unit is
//! a point of the first, and its label a point of the second. In `matching.png` matches share a colour.

#![allow(clippy::print_stdout)]

mod picture;

use picture::Panel;
use relax::mrf_core::Control;
use relax::mrf_core::ndarray::{Array2, Array3};
use relax::{Edges, Relaxation, World};

const POINTS: usize = 30;
type Point = [f32; 2];

fn distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn main() -> picture::Outcome {
    let mut rng = fastrand::Rng::with_seed(0);
    let first: [Point; POINTS] = std::array::from_fn(|_| [0; 2].map(|_| 200.0 * rng.f32() - 100.0));
    let mut truth: [usize; POINTS] = std::array::from_fn(|point| point);
    rng.shuffle(&mut truth);
    let (mut second, (sin, cos)) = (first, 2.0_f32.sin_cos());
    for (&[x, y], &copy) in first.iter().zip(&truth) {
        second[copy] = [x * cos - y * sin, x * sin + y * cos].map(|at| at + 3.0 * rng.f32() - 1.5);
    }

    let pairs = (0..POINTS as u32).flat_map(|a| (0..a).map(move |b| [a, b]));
    let length = |[a, b]: [u32; 2]| distance(first[a as usize], first[b as usize]);
    let edges = Vec::from_iter(pairs.filter(|&pair| length(pair) < 120.0));
    let tables = Array3::from_shape_fn((edges.len(), POINTS, POINTS), |(edge, a, b)| {
        let misfit = (length(edges[edge]) - distance(second[a], second[b])) / 3.0;
        if a == b {
            0.0
        } else {
            (-misfit * misfit).exp()
        }
    });
    let world = World::graph(POINTS, Edges::Mutual(&edges), &tables)?;

    // Discrete relaxation first removes the matches that some edge rules out.
    let possible = world.prune(
        Array2::from_elem((POINTS, POINTS), true).into_dyn().view(),
        1e-30,
        &mut Control::new(),
    )?;
    println!(
        "{} of {} matches survive pruning",
        possible.iter().filter(|&&is_possible| is_possible).count(),
        possible.len()
    );
    let start = Array2::<f32>::ones((POINTS, POINTS));
    let matches = Relaxation::default()
        .run(
            &world.allowing(possible.view())?,
            &start,
            &mut Control::new(),
        )?
        .labels;
    println!(
        "{} of {POINTS} matches are right",
        matches
            .iter()
            .zip(truth)
            .filter(|(found, truth)| **found as usize == *truth)
            .count()
    );

    let matched = std::array::from_fn(|point| second[matches[point] as usize]);
    picture::save(
        "matching.png",
        &[drawn(&first, &edges), drawn(&matched, &edges)],
        1,
    )
}

fn drawn(points: &[Point; POINTS], edges: &[[u32; 2]]) -> Panel {
    let mut panel = Panel::from_elem((320, 320), picture::COLOURS[0]);
    for &[a, b] in edges {
        let (a, b) = (points[a as usize], points[b as usize]);
        (0..200).for_each(|step| {
            panel[[1, 0].map(|axis| {
                (160.0 + a[axis] + (b[axis] - a[axis]) * step as f32 / 200.0) as usize
            })] = [200; 3]
        });
    }
    for ((y, x), pixel) in panel.indexed_iter_mut() {
        if let Some(point) = points
            .iter()
            .position(|&point| distance(point, [x as f32 - 160.0, y as f32 - 160.0]) < 5.0)
        {
            *pixel = [point * 97 % 220, point * 53 % 220, 220 - point * 29 % 220]
                .map(|value| value as u8);
        }
    }
    panel
}
