//! The subcommands, one module each.

mod segment;

use crate::report::Report;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Separate an object from its background in a photo or volume, given scribbles or a box
    Segment(segment::Arguments),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Report> {
        match self {
            Self::Segment(arguments) => segment::run(&arguments),
        }
    }
}
