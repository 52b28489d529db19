//! Other people's solvers, run through the adapters in `benches/peers/`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, bail};
use mrf_benches::workspace_root;
use mrfopt::io::Format;

use super::run::Options;
use crate::system::{read_text, succeed};

/// Its adapter is `benches/peers/NAME_adapter.py`.
#[derive(Debug, PartialEq)]
pub(crate) struct Peer {
    pub(super) name: &'static str,
    /// The model files that the adapter reads, the preferred one first.
    pub(super) formats: &'static [Format],
    /// It reads a generated network's own arrays too.
    pub(super) takes_networks: bool,
    options: &'static [&'static str],
}

const fn on_arrays(name: &'static str, options: &'static [&'static str]) -> Peer {
    Peer {
        name,
        formats: &[Format::Npz],
        takes_networks: false,
        options,
    }
}

const fn on_networks(name: &'static str, options: &'static [&'static str]) -> Peer {
    Peer {
        takes_networks: true,
        ..on_arrays(name, options)
    }
}

/// Our own Python package, which is built from this repository.
const OUR_PACKAGE: &str = "python";

static PEERS: &[Peer] = &[
    on_networks("pymaxflow", &[]),
    on_networks("thinhpf", &["label_order", "root_order"]),
    on_arrays("thinqpbo", &["improvements"]),
    on_arrays("bkgco", &["move"]),
    on_arrays("highspy", &["program"]),
    Peer {
        formats: &[Format::Wcsp, Format::Lg, Format::Uai],
        ..on_arrays("pytoulbar2", &["vac"])
    },
    on_arrays(OUR_PACKAGE, &["solver"]),
];

impl Peer {
    pub(super) fn named(name: &str) -> anyhow::Result<&'static Self> {
        let all = || Vec::from_iter(PEERS.iter().map(|peer| peer.name)).join(", ");
        let peer = PEERS.iter().find(|peer| peer.name == name);
        peer.with_context(|| format!("there is no peer {name:?}; the peers are {}", all()))
    }

    pub(super) fn check(&self, options: &Options) -> anyhow::Result<()> {
        match options
            .keys()
            .find(|name| !self.options.contains(&name.as_str()))
        {
            Some(name) => bail!(
                "{} has no option {name:?}; its options are {:?}",
                self.name,
                self.options
            ),
            None => Ok(()),
        }
    }
}

fn environment() -> PathBuf {
    workspace_root().join("target/peers")
}

fn python() -> Command {
    Command::new(environment().join(if cfg!(windows) {
        "Scripts/python"
    } else {
        "bin/python"
    }))
}

/// The command that runs an adapter, once the path of a request is added.
pub(super) fn adapter(name: &str) -> Command {
    let mut command = python();
    command.arg(workspace_root().join(format!("benches/peers/{name}_adapter.py")));
    // NumPy's idle threads would spin beside the solver.
    command.env("OPENBLAS_NUM_THREADS", "1");
    command
}

/// Installs the pinned packages in a virtual environment under `target/`, and returns their pins.
pub(super) fn install(names: &[&str]) -> anyhow::Result<Vec<String>> {
    let pip = |arguments: &[&str]| {
        succeed(
            python()
                .args(["-m", "pip", "install"])
                .args(arguments)
                .current_dir(workspace_root()),
        )
    };
    let has_pip = python().args(["-c", "import pip"]).output();
    if !has_pip.is_ok_and(|output| output.status.success()) {
        eprintln!("Installing the peers in {}", environment().display());
        let system = if cfg!(windows) { "python" } else { "python3" };
        succeed(Command::new(system).args(["-m", "venv"]).arg(environment()))?;
    }
    const REQUIREMENTS: &str = "benches/peers/requirements.txt";
    pip(&["--requirement", REQUIREMENTS])?;
    if names.contains(&OUR_PACKAGE) {
        eprintln!("Building and installing our Python package, which takes minutes the first time");
        pip(&["--force-reinstall", "--no-deps", "."])?;
    }
    let pins = read_text(&workspace_root().join(REQUIREMENTS))?;
    let is_used = |pin: &&str| {
        names
            .iter()
            .any(|name| pin.to_lowercase().starts_with(name))
    };
    Ok(pins
        .lines()
        .filter(is_used)
        .map(|pin| pin.replace("==", " "))
        .collect())
}
