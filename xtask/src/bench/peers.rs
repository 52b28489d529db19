//! Other people's solvers, run through the adapters in `benches/peers/`.

use std::fs::File;
use std::io::BufWriter;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, ensure};
use mrf_benches::workspace_root;
use mrfopt::ndarray::{Array0, Array1};
use ndarray_npy::{NpzReader, NpzWriter, WriteNpzError};
use tempfile::TempDir;

pub(super) type ProblemWriter = NpzWriter<BufWriter<File>>;

pub(super) struct Peers {
    python: PathBuf,
    scratch: TempDir,
}

pub(super) struct Answer {
    /// The time of the peer's solving call alone.
    pub(super) seconds: f64,
    pub(super) labels: Array1<u8>,
}

pub(super) fn succeed(command: &mut Command) -> anyhow::Result<Vec<u8>> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed ({}):\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(output.stdout)
}

impl Peers {
    /// Installs the pinned versions into a virtual environment under `target/`.
    pub(super) fn install() -> anyhow::Result<Self> {
        let environment = workspace_root().join("target/peers");
        let (system, inner) = if cfg!(windows) {
            ("python", "Scripts/python")
        } else {
            ("python3", "bin/python")
        };
        let python = environment.join(inner);
        eprintln!("Installing the peers in {}", environment.display());
        succeed(Command::new(system).args(["-m", "venv"]).arg(&environment))?;
        let requirements = workspace_root().join("benches/peers/requirements.txt");
        succeed(
            Command::new(&python)
                .args(["-m", "pip", "install", "--requirement"])
                .arg(requirements),
        )?;
        Ok(Self {
            python,
            scratch: TempDir::new()?,
        })
    }

    /// Writes the problem that the next calls of [`Self::solve`] are for.
    pub(super) fn pose(
        &self,
        write: impl FnOnce(&mut ProblemWriter) -> Result<(), WriteNpzError>,
    ) -> anyhow::Result<()> {
        let mut arrays = NpzWriter::new(BufWriter::new(File::create(
            self.scratch.path().join("problem.npz"),
        )?));
        write(&mut arrays)?;
        arrays.finish()?.into_inner()?;
        Ok(())
    }

    pub(super) fn solve(&self, adapter: &str) -> anyhow::Result<Answer> {
        let [problem, answer] =
            ["problem.npz", "answer.npz"].map(|name| self.scratch.path().join(name));
        succeed(
            Command::new(&self.python)
                .arg(workspace_root().join("benches/peers").join(adapter))
                .args([&problem, &answer]),
        )?;
        let mut arrays = NpzReader::new(File::open(answer)?)?;
        let seconds: Array0<f64> = arrays.by_name("seconds")?;
        Ok(Answer {
            seconds: seconds.into_scalar(),
            labels: arrays.by_name("labels")?,
        })
    }
}
