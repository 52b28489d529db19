//! The arguments of `mrfopt segment`.

use std::{ops::Range, path::PathBuf, str::FromStr};

use anyhow::ensure;
use mrfopt::{BoundaryTerm, SegmentOptions, vision::Paint};

const EXAMPLES: &str = "\
Examples:
  mrfopt segment photo.jpg --scribbles strokes.png -o mask.png
  mrfopt segment photo.jpg --box 120,40,300,260 -o mask.png --cutout object.png
  mrfopt segment scan.nii.gz --scribbles seeds.nii.gz -o mask.nii.gz --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("marks").required(true).multiple(true))]
pub(crate) struct Arguments {
    /// The picture or volume: PNG, JPEG, TIFF or NIfTI
    pub image: PathBuf,

    /// Strokes in one colour or value for each class, such as an object and its background, drawn on
    /// black, white, a transparent layer or a copy of the image
    #[arg(long, value_name = "FILE", group = "marks")]
    pub scribbles: Option<PathBuf>,

    /// A box around the object, in pixels from the top left; X,Y,Z,W,H,D in a volume
    #[arg(
        long = "box",
        value_name = "X,Y,W,H",
        group = "marks",
        allow_hyphen_values = true
    )]
    pub bounds: Option<Bounds>,

    /// The mask, in the scribbles' own colours, or white on black: .png, .tif, .nii or .nii.gz
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,

    /// Also write the image with the objects outlined
    #[arg(long, value_name = "FILE")]
    pub overlay: Option<PathBuf>,

    /// Also write the objects on a transparent background
    #[arg(long, value_name = "FILE")]
    pub cutout: Option<PathBuf>,

    /// The colour or value of the object's strokes, such as '#ff0000' or 1 [default: every
    /// class but the background]
    #[arg(
        long,
        value_name = "PAINT",
        requires = "scribbles",
        allow_negative_numbers = true
    )]
    pub object: Option<Paint>,

    /// The colour or value of the background's strokes; with --box, 0 gives the background a
    /// class of its own [default: the class that lies furthest out]
    #[arg(
        long,
        value_name = "PAINT",
        requires = "scribbles",
        allow_negative_numbers = true
    )]
    pub background: Option<Paint>,

    #[command(flatten)]
    pub method: Method,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub(crate) struct Method {
    /// The weight of the boundary term; more gives a smoother outline
    #[arg(long, value_name = "X", default_value_t = SegmentOptions::default().smoothness)]
    smoothness: f32,

    /// How the cost of a boundary falls with the contrast across it
    #[arg(long, value_name = "TERM", default_value = "contrast")]
    boundary: Boundary,

    /// The weight of nearness to the strokes; at 0 only colours and boundaries count
    #[arg(long, value_name = "X", default_value_t = SegmentOptions::default().locality)]
    locality: f32,

    /// Keep parts of an object that touch none of its strokes
    #[arg(long)]
    keep_islands: bool,

    /// The most Gaussians in each colour model
    #[arg(long, value_name = "N", default_value_t = SegmentOptions::default().components)]
    components: usize,

    /// The most times that the colour models are fitted again to a cut
    #[arg(long, value_name = "N", default_value_t = SegmentOptions::default().refits)]
    refits: usize,

    /// The resolution at which the models are fitted; raise it for long, thin structures
    #[arg(long, value_name = "X", default_value_t = SegmentOptions::default().detail)]
    detail: f32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Boundary {
    /// λ exp(-β (u_p - u_q)²)
    Contrast,
    /// λ / (u_p - u_q)², finite where neighbours are equal
    InverseSquare,
}

impl Method {
    pub(super) fn options(&self) -> SegmentOptions {
        SegmentOptions {
            smoothness: self.smoothness,
            boundary: match self.boundary {
                Boundary::Contrast => BoundaryTerm::Contrast,
                Boundary::InverseSquare => BoundaryTerm::InverseSquare,
            },
            locality: self.locality,
            connected: !self.keep_islands,
            components: self.components,
            refits: self.refits,
            detail: self.detail,
            ..SegmentOptions::default()
        }
    }
}

/// A box, as one range per axis in the order of an image's shape.
#[derive(Clone)]
pub(crate) struct Bounds(Vec<Range<usize>>);

impl FromStr for Bounds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split(',').map(|number| number.trim().parse().ok());
        let numbers = numbers
            .collect::<Option<Vec<usize>>>()
            .filter(|n| matches!(n.len(), 4 | 6));
        let numbers =
            numbers.ok_or("expected X,Y,W,H or X,Y,Z,W,H,D, in whole numbers from 0 up")?;
        let (starts, sizes) = numbers.split_at(numbers.len() / 2);
        if sizes.contains(&0) {
            return Err("the box has a side of length 0");
        }
        let ranges = starts
            .iter()
            .zip(sizes)
            .map(|(&start, &size)| start..start.saturating_add(size));
        Ok(Self(ranges.rev().collect()))
    }
}

impl Bounds {
    /// Checked here so that the message can speak of x and y, as the argument does.
    pub(super) fn within(&self, shape: &[usize]) -> anyhow::Result<&[Range<usize>]> {
        let form = match shape.len() {
            2 => "a picture, so --box takes X,Y,W,H",
            _ => "a volume, so --box takes X,Y,Z,W,H,D",
        };
        ensure!(self.0.len() == shape.len(), "the image is {form}");
        let names = [("X + W", "width"), ("Y + H", "height"), ("Z + D", "depth")];
        for ((range, size), (sum, side)) in self.0.iter().zip(shape).rev().zip(names) {
            let end = range.end;
            ensure!(
                end <= *size,
                "the box leaves the image: {sum} is {end}, but its {side} is {size}"
            );
        }
        Ok(&self.0)
    }
}
