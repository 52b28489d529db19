//! Other people's solvers, run through the adapters in `benches/peers/`.

use std::path::PathBuf;
use std::process::Command;

use anstream::eprintln;
use anyhow::{Context, ensure};
use mrf_benches::workspace_root;
use mrfopt::SOLVERS;
use mrfopt::io::Format;

use super::run::Options;
use crate::system::{read_text, succeed};

/// Each option with its values. Where none is listed, it is a whole number.
type Choices = &'static [(&'static str, &'static [&'static str])];

/// Its adapter is `benches/peers/NAME_adapter.py`.
#[derive(Debug, PartialEq)]
pub(crate) struct Peer {
    pub(super) name: &'static str,
    /// The model files that the adapter reads, the preferred one first.
    pub(super) formats: &'static [Format],
    /// It reads a generated network's own arrays too.
    pub(super) takes_networks: bool,
    options: Choices,
}

const fn on_arrays(name: &'static str, options: Choices) -> Peer {
    Peer {
        name,
        formats: &[Format::Npz],
        takes_networks: false,
        options,
    }
}

const fn on_networks(name: &'static str, options: Choices) -> Peer {
    Peer {
        takes_networks: true,
        ..on_arrays(name, options)
    }
}

/// Our own Python package, which is built from this repository.
const OUR_PACKAGE: &str = "python";

static OUR_SOLVERS: [&str; SOLVERS.len()] = {
    let (mut names, mut at) = ([""; SOLVERS.len()], 0);
    while at < names.len() {
        names[at] = SOLVERS[at].name;
        at += 1;
    }
    names
};

static PEERS: &[Peer] = &[
    on_networks("pymaxflow", &[]),
    on_networks(
        "thinhpf",
        &[
            ("label_order", &["hf", "lf"]),
            ("root_order", &["lifo", "fifo"]),
        ],
    ),
    on_arrays("thinqpbo", &[("improvements", &[])]),
    on_arrays("bkgco", &[("move", &["expansion", "swap"])]),
    on_arrays(
        "highspy",
        &[
            ("program", &["integer", "linear"]),
            ("method", &["choose", "simplex", "ipm"]),
        ],
    ),
    Peer {
        formats: &[Format::Wcsp, Format::Lg, Format::Uai],
        ..on_arrays("pytoulbar2", &[("vac", &[])])
    },
    on_arrays(OUR_PACKAGE, &[("solver", &OUR_SOLVERS)]),
];

impl Peer {
    pub(super) fn named(name: &str) -> anyhow::Result<&'static Self> {
        let all = || Vec::from_iter(PEERS.iter().map(|peer| peer.name)).join(", ");
        let peer = PEERS.iter().find(|peer| peer.name == name);
        peer.with_context(|| format!("there is no peer {name:?}; the peers are {}", all()))
    }

    pub(super) fn check(&self, options: &Options) -> anyhow::Result<()> {
        for (name, value) in options {
            let (_, values) = self
                .options
                .iter()
                .find(|option| option.0 == name)
                .with_context(|| {
                    let all = Vec::from_iter(self.options.iter().map(|option| option.0));
                    format!(
                        "{} has no option {name:?}; its options are {all:?}",
                        self.name
                    )
                })?;
            match values {
                [] => ensure!(
                    value.parse::<u32>().is_ok(),
                    "{name} is {value:?}, not a whole number"
                ),
                _ => ensure!(
                    values.contains(&value.as_str()),
                    "{name} is {value:?}, not one of {values:?}"
                ),
            }
        }
        Ok(())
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
    let pins = read_text(&workspace_root().join(REQUIREMENTS))?;
    let is_used = |pin: &&str| {
        names
            .iter()
            .any(|name| pin.to_lowercase().starts_with(name))
    };
    let used = Vec::from_iter(pins.lines().filter(is_used));
    // Only those, as another may not exist for this platform.
    pip(&[&["--constraint", REQUIREMENTS, "numpy"], used.as_slice()].concat())?;
    if names.contains(&OUR_PACKAGE) {
        eprintln!("Building and installing our Python package, which takes minutes the first time");
        pip(&["--force-reinstall", "--no-deps", "."])?;
    }
    Ok(used.iter().map(|pin| pin.replace("==", " ")).collect())
}
