//! Links a detector's broken, noisy edges. A pixel has no edge, or one in four directions, and each
//! offset has its own table. `edges.png` shows the true lines, the detector's and the linked ones.

#![allow(clippy::print_stdout)]

mod picture;

use relax::mrf_core::Control;
use relax::mrf_core::ndarray::{Array2, Array3};
use relax::{Relaxation, World};

const SIDE: usize = 72;
/// The direction of each label from 1 on.
const DIRECTIONS: [[isize; 2]; 4] = [[0, 1], [1, 0], [1, 1], [1, -1]];

fn main() -> picture::Outcome {
    let mut truth = Array2::<u32>::zeros((SIDE, SIDE));
    for (label, [y, x], len) in [
        (1, [8, 6], 58),
        (2, [16, 8], 50),
        (3, [16, 18], 44),
        (4, [14, 66], 22),
        (1, [66, 16], 40),
    ] {
        let [down, right] = DIRECTIONS[label as usize - 1];
        (0..len).for_each(|step| {
            truth[[(y + step * down) as usize, (x + step * right) as usize]] = label
        });
    }
    let mut rng = fastrand::Rng::with_seed(0);
    let detected = Array3::from_shape_fn((SIDE, SIDE, 5), |(y, x, label)| match label {
        0 => 1.0,
        _ if truth[[y, x]] == label as u32 => 0.3 + 3.0 * rng.f32(),
        _ => 1.5 * rng.f32().powi(16),
    });

    // A neighbour along an edge's direction supports it by going on, and supports "no edge" otherwise.
    let mut tables = Vec::new();
    for (along, direction) in (1..).zip(DIRECTIONS) {
        let table = Array2::from_shape_fn((5, 5), |(own, other)| match (own, other == along) {
            (0, false) => 0.1,
            (_, true) if own == along => 1.0,
            _ => 0.0_f32,
        });
        tables.extend(
            [-3, -2, -1, 1, 2, 3]
                .map(|steps| (direction.map(|step| step * steps).to_vec(), (&table).into())),
        );
    }
    let world = World::directed_grid(&[SIDE, SIDE], tables)?;

    let mut panels = vec![picture::painted(&truth.clone().into_dyn())];
    for (name, iterations) in [("detector", 0), ("linked", 1000)] {
        let options = Relaxation {
            method: relax::Method::Rosenfeld,
            ..Relaxation::default()
        };
        let labels = options
            .run(
                &world,
                &detected,
                &mut Control::new().max_iterations(iterations),
            )?
            .labels;
        println!(
            "{name}: {:.2}% wrong",
            picture::wrong_percent(&labels, &truth)
        );
        panels.push(picture::painted(&labels));
    }
    picture::save("edges.png", &panels, 4)
}
