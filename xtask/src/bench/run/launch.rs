//! One run: a request goes to a new process, and a labelling and a report come back.

use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Command;

use super::process::{End, watch};
use super::protocol::{PLACEHOLDERS, Report, Request, fill_placeholders};
use crate::bench::experiment::Program;
use crate::bench::peers;
use crate::bench::results::{Run, Status};

/// The caps of a process.
#[derive(Clone, Copy)]
pub(crate) struct Caps {
    pub(crate) seconds: f64,
    pub(crate) memory_bytes: u64,
}

impl Request {
    /// Its answer goes to `folder`, which must be empty.
    pub(crate) fn answered_in(folder: &Path) -> Self {
        Self {
            labels: folder.join("labels.npy"),
            report: folder.join("report.json"),
            ..Self::default()
        }
    }

    /// `program` as a command that reads this request.
    pub(crate) fn given_to(&self, mut program: Command) -> anyhow::Result<Command> {
        let path = self.report.with_file_name("request.json");
        fs::write(&path, serde_json::to_string(self)?)?;
        program.arg(path);
        Ok(program)
    }

    pub(super) fn command(&self, program: &Program, folder: &Path) -> anyhow::Result<Command> {
        match program {
            Program::Ours(_) => {
                let mut worker = Command::new(std::env::current_exe()?);
                // The readers have no setting of their own for this.
                worker
                    .arg("worker")
                    .env("RAYON_NUM_THREADS", self.threads.to_string());
                // A backtrace would push the cause out of its last words.
                worker.env("RUST_BACKTRACE", "0");
                self.given_to(worker)
            }
            Program::Peer(peer) => self.given_to(peers::adapter(peer.name)),
            Program::Command(words) => {
                let paths = [&self.model, &self.labels, &self.report]
                    .map(|path| path.display().to_string());
                let own = paths
                    .into_iter()
                    .chain([self.time_limit.to_string(), self.threads.to_string()]);
                let mut values = self.options.clone();
                values.extend(PLACEHOLDERS.map(String::from).into_iter().zip(own));
                let value = |name: &str| values.get(name).cloned();
                let words = words.iter().map(|word| fill_placeholders(word, value));
                let words = words.collect::<anyhow::Result<Vec<_>>>()?;
                let is_path = words[0].contains(std::path::is_separator);
                let mut command =
                    Command::new(if is_path { folder } else { Path::new("") }.join(&words[0]));
                command.args(&words[1..]).current_dir(folder);
                Ok(command)
            }
        }
    }

    /// The report, with what was seen from outside where it is silent; or the row of a run without one.
    pub(crate) fn launch(
        &self,
        command: Command,
        caps: Caps,
    ) -> anyhow::Result<Result<Report, Run>> {
        let (log, program) = (
            self.report.with_file_name("log"),
            command.get_program().to_owned(),
        );
        let watched = watch(command, &log, caps.seconds, caps.memory_bytes)?;
        let unanswered = |status, note: String| {
            Ok(Err(Run {
                peak_bytes: watched.peak_bytes,
                ..Run::unanswered(status, note)
            }))
        };
        match &watched.end {
            End::Exited(status) if status.success() => {}
            End::Exited(status) => {
                return unanswered(
                    Status::Failed,
                    format!("{status}; its last words: {}", last_words(&log)?),
                );
            }
            End::NotStarted(error) => {
                return unanswered(
                    Status::Failed,
                    format!("cannot run {}: {error}", program.display()),
                );
            }
            End::TimedOut => {
                return unanswered(Status::TimedOut, format!("ended after {} s", caps.seconds));
            }
            End::OutOfMemory => {
                return unanswered(
                    Status::OutOfMemory,
                    format!("ended above {} GB", caps.memory_bytes as f64 / 1e9),
                );
            }
        }
        let text = if self.report.exists() {
            fs::read(&self.report)?
        } else {
            b"{}".into()
        };
        let mut report = match Report::parse(&String::from_utf8_lossy(&text)) {
            Ok(report) => report,
            Err(error) => {
                return unanswered(
                    Status::Failed,
                    format!("its report cannot be read: {error}"),
                );
            }
        };
        if let Some(reason) = report.unsupported {
            return Ok(Err(Run::unanswered(Status::Unsupported, reason)));
        }
        let phases = [report.read, report.build, report.solve];
        if phases
            .iter()
            .flatten()
            .any(|seconds| !(0.0..=watched.seconds).contains(seconds))
        {
            return unanswered(
                Status::Wrong,
                format!(
                    "it reports a time that does not fit its {:.3} s of life",
                    watched.seconds
                ),
            );
        }
        if phases == [None; 3] {
            *(if self.read_only {
                &mut report.read
            } else {
                &mut report.solve
            }) = Some(watched.seconds);
        }
        report.peak_bytes = report.peak_bytes.or(watched.peak_bytes);
        Ok(Ok(report))
    }
}

fn last_words(log: &Path) -> std::io::Result<String> {
    let (mut file, mut tail) = (fs::File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(300)))?;
    file.read_to_end(&mut tail)?;
    let words = Vec::from_iter(
        String::from_utf8_lossy(&tail)
            .split_whitespace()
            .map(str::to_owned),
    );
    Ok(if words.is_empty() {
        "none".into()
    } else {
        words.join(" ")
    })
}
