//! The whole `mrfopt segment` command, beside OpenCV's `grabCut` call alone.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use mrf_benches::{Photo, bytes_of, workspace_root};
use mrfopt::ndarray::s;
use mrfopt::vision::read_image;
use tempfile::TempDir;

use super::peer;
use super::photos::Annotated;
use crate::bench::report::View;
use crate::bench::results::Results;
use crate::bench::statistics::timed;
use crate::bench::{Flags, peers};
use crate::system::succeed;

const OURS: &str = "mrfopt segment";
const THEIRS: &str = "OpenCV";

struct Outcome {
    overlap: f64,
    seconds: f64,
}

pub(super) fn measure(data: &Path, flags: &Flags, results: &mut Results) -> anyhow::Result<()> {
    results.title = "Segmentation from scribbles, with the defaults".into();
    results.comparisons.ratios = vec![[THEIRS.into(), OURS.into()]];
    results.tables = vec![
        View::Scores,
        if flags.peers {
            View::Ratios
        } else {
            View::Families
        },
    ];
    let command = build_command()?;
    let ours = |photo: &Annotated| with_command(&command, photo);
    type Way<'a> = &'a dyn Fn(&Annotated) -> anyhow::Result<Outcome>;
    let mut ways: Vec<(&str, Way<'_>)> = vec![(OURS, &ours)];
    if flags.peers {
        results.peers = peers::install(&["opencv"])?;
        ways.push((THEIRS, &with_opencv));
    }
    for strokes in ["sparse", "dense"] {
        let (family, mut overlaps) = (format!("{strokes} strokes"), vec![Vec::new(); ways.len()]);
        for photo in Annotated::all(data, strokes)? {
            for _ in 0..flags.repeats_or(None) {
                for ((solver, way), overlaps) in ways.iter().zip(&mut overlaps) {
                    let Outcome { overlap, seconds } = way(&photo)?;
                    results.add_time(
                        &family,
                        &format!("{}/{strokes}", photo.files.name),
                        solver,
                        seconds,
                    )?;
                    overlaps.push(overlap);
                }
            }
        }
        for ((solver, _), overlaps) in ways.iter().zip(overlaps) {
            results.add_score(&family, solver, &overlaps);
        }
    }
    Ok(())
}

/// Cargo puts it beside this program, which it built with the same profile.
fn build_command() -> anyhow::Result<PathBuf> {
    let profile = if cfg!(debug_assertions) {
        "dev"
    } else {
        "release"
    };
    succeed(
        Command::new(env!("CARGO"))
            .args(["build", "--profile", profile, "--package", "mrfopt-cli"])
            .current_dir(workspace_root()),
    )?;
    Ok(std::env::current_exe()?.with_file_name("mrfopt"))
}

fn with_command(command: &Path, annotated: &Annotated) -> anyhow::Result<Outcome> {
    let scratch = TempDir::new()?;
    let mask = scratch.path().join("mask.png");
    let mut command = Command::new(command);
    command
        .arg("segment")
        .arg(&annotated.files.image)
        .arg("--scribbles")
        .arg(&annotated.files.scribbles)
        .arg("-o")
        .arg(&mask);
    let (_, seconds) = timed(|| succeed(&mut command))?;

    // The object has the colour that the mask has under the object's strokes.
    let painted = bytes_of(&read_image(&mask)?)?;
    let (stroke, _) = annotated
        .photo
        .marks
        .indexed_iter()
        .find(|&(_, &class)| class == annotated.object)
        .context("no stroke")?;
    let colour = painted.slice(s![0, stroke.0, stroke.1, ..]);
    let overlap = overlap(
        annotated,
        painted.rows().into_iter().map(|pixel| pixel == colour),
    );
    Ok(Outcome { overlap, seconds })
}

fn with_opencv(annotated: &Annotated) -> anyhow::Result<Outcome> {
    let Photo { pixels, marks } = &annotated.photo;
    let (labels, seconds) = peer::call("opencv", "grabcut", &annotated.files.name, |arrays| {
        arrays.add_array("pixels", pixels)?;
        arrays.add_array("object", &marks.mapv(|class| class == annotated.object))?;
        arrays.add_array(
            "background",
            &marks.mapv(|class| class == 3 - annotated.object),
        )
    })?;
    Ok(Outcome {
        overlap: overlap(annotated, labels.iter().map(|&label| label == 1)),
        seconds,
    })
}

/// Intersection over union with the true object, leaving out its mixed pixels.
fn overlap(annotated: &Annotated, found: impl Iterator<Item = bool>) -> f64 {
    let known = annotated
        .truth
        .iter()
        .zip(found)
        .filter_map(|(truth, found)| Some(((*truth)?, found)));
    let (both, either) = known.fold((0u32, 0u32), |(both, either), (truth, found)| {
        (
            both + u32::from(truth && found),
            either + u32::from(truth || found),
        )
    });
    f64::from(both) / f64::from(either)
}
