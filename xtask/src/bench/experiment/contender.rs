//! A solver as it is run.

use glob::Pattern;
use mrfopt::io::Format;

use crate::bench::peers::Peer;
use crate::bench::results::SolverInfo;
use crate::bench::run::Options;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Program {
    /// A name in [`mrfopt::SOLVERS`].
    Ours(&'static str),
    Peer(&'static Peer),
    /// The program and its arguments, with placeholders.
    Command(Vec<String>),
}

impl Program {
    /// Whether it reads a generated network's own arrays.
    pub(crate) fn takes_networks(&self) -> bool {
        matches!(
            self,
            Self::Ours(_)
                | Self::Peer(Peer {
                    takes_networks: true,
                    ..
                })
        )
    }
}

/// One solver with one choice of its options.
#[derive(Debug)]
pub(crate) struct Contender {
    pub(crate) info: SolverInfo,
    pub(crate) program: Program,
    pub(crate) options: Options,
    pub(crate) threads: usize,
    /// Those that it reads, the preferred one first.
    pub(crate) formats: Vec<Format>,
    /// The relative error that its claims may have.
    pub(crate) tolerance: f64,
    /// The instances or families that it is run on.
    pub(crate) only: Vec<Pattern>,
}
