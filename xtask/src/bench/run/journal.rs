//! The runs of an unfinished experiment, written as they end so that it can be resumed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::bench::results::{Instance, Run};

/// A fingerprint on the first line, and then an instance with one run on each.
pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    earlier: HashMap<String, Instance>,
}

impl Journal {
    /// Keeps the runs that are there if they have this fingerprint.
    pub(super) fn open(folder: &Path, fingerprint: &str, is_restart: bool) -> anyhow::Result<Self> {
        let path = folder.join("unfinished.jsonl");
        let mut file = File::options().append(true).create(true).open(&path)?;
        file.try_lock()
            .with_context(|| format!("another experiment is writing to {}", folder.display()))?;
        let text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
        let mut earlier: HashMap<String, Instance> = HashMap::new();
        if !is_restart && text.lines().next() == Some(fingerprint) {
            // A line that was cut short is not an instance.
            for mut line in text.lines().flat_map(serde_json::from_str::<Instance>) {
                let runs = std::mem::take(&mut line.runs);
                earlier
                    .entry(line.name.clone())
                    .or_insert(line)
                    .runs
                    .extend(runs);
            }
            let count: usize = earlier.values().map(|instance| instance.runs.len()).sum();
            eprintln!("Resuming after {count} runs; --restart would discard them.");
        } else {
            if !is_restart && text.lines().nth(1).is_some() {
                eprintln!(
                    "Starting again: the experiment, its files or the code changed since it was interrupted."
                );
            }
            file.set_len(0)?;
            file.write_all(fingerprint.as_bytes())?;
        }
        Ok(Self {
            path,
            file,
            earlier,
        })
    }

    /// The instance with the runs that it has had.
    pub(super) fn take(&mut self, name: &str) -> Option<Instance> {
        self.earlier.remove(name)
    }

    pub(super) fn add(&mut self, instance: &mut Instance, run: Run) -> anyhow::Result<()> {
        let earlier = std::mem::replace(&mut instance.runs, vec![run]);
        let line = serde_json::to_string(instance)?;
        instance.runs.splice(..0, earlier);
        Ok(self.file.write_all(format!("\n{line}").as_bytes())?)
    }

    pub(crate) fn discard(self) -> std::io::Result<()> {
        fs::remove_file(&self.path)
    }
}
