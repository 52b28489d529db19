//! Cleans a noisy classification, with compatibilities that are estimated from an example.
//! `classification.png` shows the classifier, Rosenfeld's update and the projected gradient.

#![allow(clippy::print_stdout)]

mod picture;

use relax::mrf_core::Control;
use relax::{Cooccurrence, Method, Relaxation, World};

fn main() -> picture::Outcome {
    let truth = picture::scene(160);
    let probabilities = picture::classified(&truth, 3, 1);
    let mut seen = Cooccurrence::new(3)?;
    seen.add_grid(
        picture::scene(64).into_dyn().view(),
        &[vec![0, 1], vec![0, -1], vec![1, 0], vec![-1, 0]],
    )?;
    let world = World::grid(truth.shape(), &seen.balanced())?;

    let mut panels = Vec::new();
    for (name, method, iterations) in [
        ("classifier", Method::Rosenfeld, 0),
        ("Rosenfeld", Method::Rosenfeld, 1000),
        ("projected gradient", Method::ProjectedGradient, 1000),
    ] {
        let options = Relaxation {
            method,
            ..Relaxation::default()
        };
        let relaxed = options.run(
            &world,
            &probabilities,
            &mut Control::new().max_iterations(iterations),
        )?;
        println!(
            "{name}: {:.1}% wrong after {} iterations",
            picture::wrong_percent(&relaxed.labels, &truth),
            relaxed.iterations()
        );
        panels.push(picture::painted(&relaxed.labels));
    }
    picture::save("classification.png", &panels, 2)
}
