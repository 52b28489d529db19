//! The runs of an unfinished experiment, written as they end so that it can be resumed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anstream::eprintln;
use anyhow::Context;

use crate::bench::results::{Instance, Run};
use crate::system::write_text;

/// A fingerprint on the first line, and then an instance with one run on each.
pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    earlier: HashMap<String, Instance>,
}

impl Journal {
    /// Takes up the runs that have this fingerprint. Those of another are put aside for their own command.
    pub(super) fn open(folder: &Path, fingerprint: &str, is_restart: bool) -> anyhow::Result<Self> {
        let path = folder.join("unfinished.jsonl");
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)?;
        file.try_lock()
            .with_context(|| format!("another experiment is writing to {}", folder.display()))?;
        let aside = |fingerprint: &str| {
            let name =
                String::from_iter(fingerprint.chars().filter(char::is_ascii_hexdigit).take(12));
            folder.join(format!("unfinished-{name}.jsonl"))
        };
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        if is_restart || text.lines().next() != Some(fingerprint) {
            if let Some((other, _)) = text.split_once('\n').filter(|_| !is_restart) {
                write_text(&aside(other), &text)?;
                eprintln!(
                    "The interrupted runs here are of other settings, files or code. They are put aside."
                );
            }
            let own = fs::read_to_string(aside(fingerprint)).ok();
            text = own
                .filter(|_| !is_restart)
                .unwrap_or_else(|| fingerprint.into());
            file.set_len(0)?;
            file.write_all(text.as_bytes())?;
            if aside(fingerprint).exists() {
                fs::remove_file(aside(fingerprint))?;
            }
        }
        let mut earlier: HashMap<String, Instance> = HashMap::new();
        // Neither the fingerprint nor a line that was cut short is an instance.
        for mut line in text.lines().flat_map(serde_json::from_str::<Instance>) {
            let runs = std::mem::take(&mut line.runs);
            earlier
                .entry(line.name.clone())
                .or_insert(line)
                .runs
                .extend(runs);
        }
        if let count @ 1.. = earlier
            .values()
            .map(|instance| instance.runs.len())
            .sum::<usize>()
        {
            eprintln!("Resuming after {count} runs; --restart would discard them.");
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
