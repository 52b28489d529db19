//! The project's own tasks, run as `cargo xtask`.

#![allow(
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "this is a command"
)]

mod bench;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure speed, memory and accuracy, and print Markdown tables
    Bench(bench::Arguments),
    /// One row of `bench scale`, in a process of its own so that the peak memory is the row's
    #[command(hide = true)]
    ScaleRow(bench::ScaleRow),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(arguments) => bench::run(&arguments),
        Task::ScaleRow(row) => row.run(),
    }
}
