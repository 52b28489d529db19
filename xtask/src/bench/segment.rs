//! The whole `mrfopt segment` command, beside OpenCV's `grabCut` call alone.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context as _;
use mrf_benches::{Photo, bytes_of, workspace_root};
use mrfopt::ndarray::s;
use mrfopt::vision::read_image;
use tempfile::TempDir;

use super::Context;
use super::data::{Annotated, STROKE_SETS};
use super::peers::{Peers, succeed};
use super::table::{header, milliseconds, ratio, row};
use super::timing::{geometric_mean, mean, median, timed};

struct Outcome {
    overlap: f64,
    seconds: f64,
}

pub(super) fn run(context: &Context<'_>) -> anyhow::Result<()> {
    let sets = STROKE_SETS.map(|strokes| context.data.annotated(strokes));
    let sets = sets.into_iter().collect::<anyhow::Result<Vec<_>>>()?;
    let command = build_command()?;
    let columns = [
        "Strokes",
        "Photos",
        "Mean IoU",
        "Lowest IoU",
        "OpenCV's mean IoU",
        "Command, ms",
        "OpenCV, ms",
        "Faster",
        "Worst photo",
    ];
    header("`mrfopt segment` with its defaults", &columns);
    for (strokes, photos) in STROKE_SETS.into_iter().zip(sets) {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for photo in &photos {
            ours.push(with_command(&command, photo, context.repeats)?);
            theirs.extend(
                context
                    .peers
                    .as_ref()
                    .map(|peers| with_opencv(peers, photo, context.repeats))
                    .transpose()?,
            );
        }
        let share = |value: Option<f64>| value.map_or("-".into(), |value| format!("{value:.3}"));
        let ratios = || {
            ours.iter()
                .zip(&theirs)
                .map(|(ours, theirs)| theirs.seconds / ours.seconds)
        };
        let [own_mean, their_mean] =
            [&ours, &theirs].map(|all| share(mean(all.iter().map(|outcome| outcome.overlap))));
        let [own_time, their_time] = [&ours, &theirs]
            .map(|all| milliseconds(geometric_mean(all.iter().map(|outcome| outcome.seconds))));
        let lowest = share(ours.iter().map(|outcome| outcome.overlap).reduce(f64::min));
        let [faster, worst] = [geometric_mean(ratios()), ratios().reduce(f64::min)].map(ratio);
        row([
            strokes.into(),
            photos.len().to_string(),
            own_mean,
            lowest,
            their_mean,
            own_time,
            their_time,
            faster,
            worst,
        ]);
    }
    Ok(())
}

/// Cargo puts it beside this program, which is a release build too.
fn build_command() -> anyhow::Result<PathBuf> {
    succeed(
        Command::new(env!("CARGO"))
            .args(["build", "--release", "--package", "mrfopt-cli"])
            .current_dir(workspace_root()),
    )?;
    Ok(std::env::current_exe()?.with_file_name("mrfopt"))
}

fn with_command(command: &Path, annotated: &Annotated, repeats: usize) -> anyhow::Result<Outcome> {
    let scratch = TempDir::new()?;
    let mask = scratch.path().join("mask.png");
    let mut command = Command::new(command);
    command
        .arg("segment")
        .arg(&annotated.image_path)
        .arg("--scribbles")
        .arg(&annotated.scribbles_path)
        .arg("-o")
        .arg(&mask);
    let seconds = (0..repeats)
        .map(|_| Ok(timed(|| succeed(&mut command))?.1))
        .collect::<anyhow::Result<Vec<_>>>()?;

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
    Ok(Outcome {
        overlap,
        seconds: median(seconds).unwrap_or(f64::NAN),
    })
}

fn with_opencv(peers: &Peers, annotated: &Annotated, repeats: usize) -> anyhow::Result<Outcome> {
    let Photo { pixels, marks } = &annotated.photo;
    peers.pose(|arrays| {
        arrays.add_array("pixels", pixels)?;
        arrays.add_array("object", &marks.mapv(|class| class == annotated.object))?;
        arrays.add_array(
            "background",
            &marks.mapv(|class| class == 3 - annotated.object),
        )
    })?;
    let answers = (0..repeats)
        .map(|_| peers.solve("opencv_grabcut.py"))
        .collect::<anyhow::Result<Vec<_>>>()?;
    let overlap = overlap(annotated, answers[0].labels.iter().map(|&label| label == 1));
    Ok(Outcome {
        overlap,
        seconds: median(answers.iter().map(|answer| answer.seconds)).unwrap_or(f64::NAN),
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
