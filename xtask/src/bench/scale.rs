//! How time and memory grow with a volume that has a data term.

use std::process::Command;

use anyhow::{Context as _, bail, ensure};
use mrfopt::stencil;

use super::Context;
use super::data::Data;
use super::peers::succeed;
use super::table::{header, milliseconds, ratio, row};
use super::timing::{median, timed_cut};

/// The second cube has ten times the voxels of the first.
const SIDES: [usize; 3] = [128, 276, 512];

pub(super) fn run(context: &Context<'_>) -> anyhow::Result<()> {
    let columns = [
        "Volume",
        "Voxels over the first",
        "One thread, ms",
        "Time over the first",
        "Bytes a voxel beyond the input",
        "Peak with the input, GB",
    ];
    header("Volumes of growing size", &columns);
    let mut first_seconds = None;
    for side in SIDES {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([
            "scale-row".into(),
            side.to_string(),
            context.repeats.to_string(),
        ]);
        command.envs(
            context
                .data
                .folder
                .iter()
                .map(|folder| ("MRFOPT_DATA", folder)),
        );
        let output = String::from_utf8(succeed(&mut command)?)?;
        let figures = output
            .split_whitespace()
            .map(str::parse)
            .collect::<Result<Vec<f64>, _>>()?;
        let [seconds, before, peak] = figures[..] else {
            bail!("a row printed {output:?}")
        };
        let voxels = side.pow(3) as f64;
        row([
            format!("{side}³"),
            ratio(voxels / SIDES[0].pow(3) as f64),
            milliseconds(seconds),
            ratio(seconds / *first_seconds.get_or_insert(seconds)),
            format!("{:.1}", (peak - before) / voxels),
            format!("{:.2}", peak / 1e9),
        ]);
    }
    Ok(())
}

#[derive(clap::Args)]
pub(crate) struct ScaleRow {
    side: usize,
    repeats: usize,
    #[command(flatten)]
    data: Data,
}

impl ScaleRow {
    /// Prints the median seconds, and the resident bytes before the first solve and at its peak.
    pub(crate) fn run(&self) -> anyhow::Result<()> {
        let problem = self
            .data
            .volume()?
            .mirrored(self.side)
            .tissue_problem::<i32>(stencil::axes(3));
        let _ballast = take_idle_memory()?;
        // Writing 5 there resets the peak.
        std::fs::write("/proc/self/clear_refs", "5").context("cannot reset the peak memory")?;
        let before = status_bytes("VmRSS:")?;
        let (mut seconds, mut peak) = (Vec::new(), None);
        for _ in 0..self.repeats {
            let (solution, elapsed) = timed_cut(&problem, 1)?;
            ensure!(solution.optimal, "a cut was not proved optimal");
            seconds.push(elapsed);
            peak.get_or_insert(status_bytes("VmHWM:")?);
        }
        let (seconds, peak) = median(seconds).zip(peak).context("nothing was run")?;
        println!("{seconds} {before} {peak}");
        Ok(())
    }
}

/// Allocates until the process grows. The solve could otherwise reuse, unseen, what the allocator
/// has kept from building the instance.
fn take_idle_memory() -> anyhow::Result<Vec<Vec<u8>>> {
    const PIECE: usize = 64 << 10;
    let (mut pieces, start) = (Vec::new(), status_bytes("VmSize:")?);
    while status_bytes("VmSize:")? <= start {
        pieces.push(vec![1; PIECE]);
    }
    Ok(pieces)
}

fn status_bytes(field: &str) -> anyhow::Result<usize> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix(field))
        .context("no memory figures")?;
    Ok(line.trim_end_matches("kB").trim().parse::<usize>()? << 10)
}
