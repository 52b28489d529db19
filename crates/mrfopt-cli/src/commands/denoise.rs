//! `mrfopt denoise`.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use mrfopt::DenoiseOptions;
use mrfopt::vision::denoise::{Holes, NoisyError, Tone};
use mrfopt::vision::{ImageFile, ImageOutput, Target};
use serde_json::json;

use super::exit_with_usage_error;
use super::job::{Limits, write_all};
use crate::report::Report;

const EXAMPLES: &str = "\
Examples:
  mrfopt denoise noisy.png -o clean.png
  mrfopt denoise scan.tif --mask scratches.png --strength 0 -o mended.tif";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// The picture: PNG, JPEG or TIFF
    image: PathBuf,

    /// The pixels to fill in: white on black, black on white, or strokes on a transparent layer or
    /// on a copy of the picture
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,

    /// The mask's tone at the pixels to fill in [default: the rarer one, if that is clear]
    #[arg(long, value_name = "TONE", requires = "mask")]
    holes: Option<HoleTone>,

    /// The restored picture, with the input's depth and transparency: .png or .tif
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// The standard deviation of the noise, in the picture's own values [default: estimated]
    #[arg(long, value_name = "SIGMA", value_parser = single)]
    noise: Option<f32>,

    /// Smooth as if the noise were X times as strong; at 0 only the holes change
    #[arg(long, value_name = "X", value_parser = single, default_value_t = DenoiseOptions::default().strength)]
    strength: f32,

    #[command(flatten)]
    limits: Limits,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum HoleTone {
    /// As in OpenCV; on a transparent layer, what is opaque
    White,
    /// As in the Middlebury benchmark
    Black,
}

/// A number, which must not turn infinite for lack of range.
fn single(text: &str) -> anyhow::Result<f32> {
    let (narrow, wide): (f32, f64) = (text.parse()?, text.parse()?);
    anyhow::ensure!(narrow.is_finite() == wide.is_finite(), "it is too large");
    Ok(narrow)
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Report> {
    let options = DenoiseOptions {
        noise: arguments.noise,
        strength: arguments.strength,
    };
    options.validate().unwrap_or_else(exit_with_usage_error);
    let mut control = arguments.limits.control();
    let file = ImageFile::read(&arguments.image)?;
    let output = ImageOutput::plan(&arguments.output, &file)?;
    let inputs = arguments.mask.iter().chain([&arguments.image]);
    Target::check_distinct(
        [output.target()],
        &Vec::from_iter(inputs.map(PathBuf::as_path)),
    )?;
    let holes = arguments
        .mask
        .as_deref()
        .map(|mask| find_holes(mask, &file, arguments.holes));
    let holes = holes.transpose()?;

    let pixels = holes.as_ref().map(|holes| &holes.pixels[..]);
    let found = mrfopt::denoise(file.image(), pixels, &options, &mut control)?;
    drop(control);

    let restored = file
        .with_image(found.image)
        .context("the result has another shape")?;
    write_all(vec![output.encode(&restored)?])?;

    let mut report = Report::of(&found.solution);
    let source = if options.noise.is_some() {
        "given"
    } else {
        "estimated"
    };
    report.add(
        "noise",
        format!("{:.3}, {source}", found.noise),
        json!(found.noise),
    );
    if let Some(holes) = &holes {
        add_holes(&mut report, holes);
    }
    Ok(report)
}

fn find_holes(mask: &Path, image: &ImageFile, tone: Option<HoleTone>) -> anyhow::Result<Holes> {
    let tone = tone.map(|tone| match tone {
        HoleTone::White => Tone::White,
        HoleTone::Black => Tone::Black,
    });
    Holes::find(ImageFile::read(mask)?, image, tone).map_err(|error| match error {
        NoisyError::UnclearTone { .. } => {
            anyhow!("{error}; give --holes white or --holes black")
        }
        NoisyError::ToneOfCopy => anyhow!("{error} (leave out --holes)"),
        error => error.into(),
    })
}

fn add_holes(report: &mut Report, holes: &Holes) {
    let pixels = holes.pixels.iter().filter(|&&is_hole| is_hole).count();
    let marked = match holes.tone {
        Some(Tone::White) => "white",
        Some(Tone::Black) => "black",
        None => "painted",
    };
    let percent = 100.0 * pixels as f64 / holes.pixels.len() as f64;
    let text = format!("{pixels} pixels ({percent:.1}%), {marked} in the mask");
    report.add("holes", text, json!({ "pixels": pixels, "marked": marked }));
}
