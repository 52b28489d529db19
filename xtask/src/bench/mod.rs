//! `cargo xtask bench`.

mod cuts;
mod data;
mod peers;
mod scale;
mod segment;
mod strokes;
mod table;
mod timing;

pub(crate) use scale::ScaleRow;

use data::Data;
use peers::Peers;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// What to measure
    #[arg(default_value = "cuts")]
    suites: Vec<Suite>,
    /// Also run PyMaxflow and OpenCV, which are installed under target/ (needs Python 3.11 or later)
    #[arg(long)]
    peers: bool,
    #[command(flatten)]
    data: Data,
    /// Times to run each instance; the median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Suite {
    /// The six families of grid cuts
    Cuts,
    /// Cuts of other sizes and stencils, from 64 x 64 up
    Sizes,
    /// Time and memory of volumes up to 512³ (Linux; needs 9 GB)
    Scale,
    /// Solving again after one more stroke (needs --data)
    Strokes,
    /// Accuracy and time of `mrfopt segment` (needs --data)
    Segment,
}

struct Context<'a> {
    data: &'a Data,
    peers: Option<Peers>,
    repeats: usize,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let peers = arguments.peers.then(Peers::install).transpose()?;
    let context = Context {
        data: &arguments.data,
        peers,
        repeats: arguments.repeats.into(),
    };
    for suite in &arguments.suites {
        match suite {
            Suite::Cuts => cuts::families(&context),
            Suite::Sizes => cuts::sizes(&context),
            Suite::Scale => scale::run(&context),
            Suite::Strokes => strokes::run(&context),
            Suite::Segment => segment::run(&context),
        }?;
        println!();
    }
    if !arguments.peers {
        eprintln!("Add --peers to run PyMaxflow and OpenCV on the same instances.");
    }
    Ok(())
}
