//! The project's own tasks, run as `cargo xtask`.

#![allow(
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "this is a command"
)]

mod bench;
mod datasets;
mod system;
mod table;
mod toml_file;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compare solvers, print tables and write a report; see docs/experiments.md
    Bench(Box<bench::Arguments>),
    /// List, download or check the public benchmark sets
    Datasets(datasets::Arguments),
    /// One run of one of our solvers, in a process of its own
    #[command(hide = true)]
    Worker { request: PathBuf },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Datasets(arguments) => datasets::run(&arguments),
        Task::Worker { request } => bench::work(&request),
    }
}
