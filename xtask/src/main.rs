//! The project's own tasks, run as `cargo xtask`.

mod bench;
mod datasets;
mod system;
mod table;
mod toml_file;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

// Unlike those of `std`, these macros go on when a pipe's reader has left.
use anstream::eprintln;
use anyhow::{Context, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compare solvers, print tables and write a report; see docs/experiments.md
    Bench(Box<bench::Arguments>),
    /// List, download or check the public benchmark sets
    Datasets(datasets::Arguments),
    /// Run .ci/run: everything that a change must pass
    Ci,
    /// One run of one of our solvers, in a process of its own
    #[command(hide = true)]
    Worker { request: PathBuf },
}

fn ci() -> anyhow::Result<()> {
    let script = mrf_benches::workspace_root().join(".ci/run");
    let status = Command::new("bash")
        .arg(script)
        .status()
        .context("cannot run bash")?;
    ensure!(status.success(), ".ci/run failed ({status})");
    Ok(())
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Datasets(arguments) => datasets::run(&arguments),
        Task::Ci => ci(),
        Task::Worker { request } => bench::work(&request),
    };
    let outcome = outcome.inspect_err(|error| eprintln!("error: {error:#}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
