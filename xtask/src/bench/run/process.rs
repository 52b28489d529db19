//! Running a program under a time and a memory cap, together with whatever it starts.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anstream::eprintln;
use anyhow::ensure;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use wait_timeout::ChildExt;

use crate::bench::machine::bytes;

/// How often the memory is looked at. An exit is noticed at once.
const WATCH: Duration = Duration::from_millis(10);

const INTERRUPTION: &str = "interrupted; the same command resumes an experiment";

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on the first signal is only noted, so that a run can be ended and its files removed.
pub(crate) fn catch_signals() -> std::io::Result<()> {
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGHUP, INTERRUPTED.clone())?;
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, INTERRUPTED.clone())?;
        flag::register(signal, INTERRUPTED.clone())?;
    }
    // Making or reading a large instance takes long, and never asks. A run has been ended by then.
    std::thread::spawn(|| {
        while unless_interrupted().is_ok() {
            std::thread::sleep(10 * WATCH);
        }
        std::thread::sleep(70 * WATCH);
        eprintln!("error: {INTERRUPTION}");
        std::process::exit(1);
    });
    Ok(())
}

pub(crate) fn unless_interrupted() -> anyhow::Result<()> {
    ensure!(!INTERRUPTED.load(Ordering::SeqCst), INTERRUPTION);
    Ok(())
}

pub(super) enum End {
    Exited(ExitStatus),
    NotStarted(std::io::Error),
    TimedOut,
    OutOfMemory,
}

pub(super) struct Watched {
    pub(super) end: End,
    pub(super) seconds: f64,
    /// As last seen, so short of what it gained in its last moments.
    pub(super) peak_bytes: Option<u64>,
}

/// The leader of a process group, which ends when this is dropped.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        // Each of these fails only if there is nothing left to end.
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::KILL,
        );
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The peak resident sets of a process and its living descendants, added up.
fn peak_of_tree(process: &str) -> Option<u64> {
    let own = bytes(&format!("/proc/{process}/status"), "VmHWM")?;
    let threads = fs::read_dir(format!("/proc/{process}/task"))
        .ok()?
        .flatten();
    let children = String::from_iter(
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()),
    );
    Some(
        own + children
            .split_whitespace()
            .filter_map(peak_of_tree)
            .sum::<u64>(),
    )
}

/// Its output goes to the file `log`.
pub(super) fn watch(
    mut command: Command,
    log: &Path,
    seconds: f64,
    memory_bytes: u64,
) -> anyhow::Result<Watched> {
    let log = File::create(log)?;
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    unless_interrupted()?;
    let start = Instant::now();
    let watched = |end, peak_bytes| {
        Ok(Watched {
            end,
            seconds: start.elapsed().as_secs_f64(),
            peak_bytes,
        })
    };
    let mut group = match command.spawn() {
        Ok(child) => Group(child),
        Err(error) => return watched(End::NotStarted(error), None),
    };
    let mut peak = None;
    loop {
        if let Some(status) = group.0.wait_timeout(WATCH)? {
            return watched(End::Exited(status), peak);
        }
        unless_interrupted()?;
        peak = peak.max(peak_of_tree(&group.0.id().to_string()));
        if peak > Some(memory_bytes) {
            return watched(End::OutOfMemory, peak);
        }
        // If this process was suspended, the other may have ended in time.
        if start.elapsed().as_secs_f64() > seconds && group.0.try_wait()?.is_none() {
            return watched(End::TimedOut, peak);
        }
    }
}
