//! Where, and on what code, figures were taken. Memory and the processor's name are known on Linux.

use std::fmt;
use std::fs;
use std::process::Command;

use mrf_benches::workspace_root;
use serde::{Deserialize, Serialize};

use crate::system::succeed;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Machine {
    pub(super) processor: String,
    pub(super) cores: usize,
    system: String,
    memory_bytes: Option<u64>,
    /// The load average at the start. Near the number of cores, the times are worth little.
    load: Option<f64>,
    rustc: String,
    pub(super) commit: String,
    debug_build: bool,
}

/// The value of `name` in a file of `/proc`.
fn field(path: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    Some(fields.find(|field| field.0.trim() == name)?.1.trim().into())
}

/// The same, for a size.
pub(super) fn bytes(path: &str, name: &str) -> Option<u64> {
    Some(
        field(path, name)?
            .strip_suffix(" kB")?
            .parse::<u64>()
            .ok()?
            << 10,
    )
}

fn commit() -> anyhow::Result<String> {
    let git = |arguments: &[&str]| {
        succeed(
            Command::new("git")
                .args(arguments)
                .current_dir(workspace_root()),
        )
    };
    let changes = git(&["status", "--porcelain", "--", ":!benches/results", ":!*.md"])?;
    Ok(git(&["rev-parse", "--short", "HEAD"])?
        + if changes.is_empty() {
            ""
        } else {
            " with changes"
        })
}

impl Machine {
    pub(super) fn this() -> Self {
        let rustc = succeed(Command::new("rustc").arg("--version")).unwrap_or_default();
        let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
        Self {
            processor: field("/proc/cpuinfo", "model name")
                .unwrap_or_else(|| std::env::consts::ARCH.into()),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            system: std::env::consts::OS.into(),
            memory_bytes: bytes("/proc/meminfo", "MemTotal"),
            load: load.split(' ').next().and_then(|load| load.parse().ok()),
            rustc: rustc.split(' ').nth(1).unwrap_or("unknown").into(),
            commit: commit().unwrap_or_else(|_| "unknown".into()),
            debug_build: cfg!(debug_assertions),
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, {} cores", self.processor, self.cores)?;
        if let Some(load) = self.load {
            write!(formatter, " (load {load:.1} at the start)")?;
        }
        let build = if self.debug_build {
            ", debug build"
        } else {
            ""
        };
        write!(
            formatter,
            ", {}; Rust {}{build}; commit {}",
            self.system, self.rustc, self.commit
        )
    }
}
