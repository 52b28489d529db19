//! Solvers by name. The command line, Python and the benchmarks all go through this table.

mod auto;
mod options;

use dualdecomp::{Bundle, Decomposition, Subgradient, Trws};
use graphcut::{Expansion, GraphCut, Swap};
use mrf_core::{BruteForce, Control, Icm, Model, Solution, SolveError, Solver};
use mrf_exact::Elimination;
use qpbo::{Fusion, Qpbo};
use relax::Relax;

pub use auto::Auto;
use options::Given;
pub use options::{ChoiceError, SolverOption};

/// A solver that can be chosen by name.
#[derive(Debug)]
#[non_exhaustive]
pub struct SolverEntry {
    /// Its name in every interface.
    pub name: &'static str,
    /// The models that it takes.
    pub takes: &'static str,
    /// What it promises.
    pub gives: &'static str,
    /// Its own options, beside those of [`Control`].
    pub options: &'static [SolverOption],
    build: fn(&Given<'_>) -> Result<Box<dyn Candidate>, ChoiceError>,
}

/// A solver that can tell, without solving, whether it takes a model.
trait Candidate: Solver + Send + Sync {
    /// An estimate of the bytes that solving takes beside the model, or the solver's refusal.
    fn memory(&self, model: &Model) -> Result<usize, SolveError>;

    fn decomposition(&mut self) -> Option<&mut Decomposition> {
        None
    }

    fn as_trws(&self) -> Option<Trws> {
        None
    }

    fn as_qpbo(&self) -> Option<Qpbo> {
        None
    }

    fn as_fusion(&self) -> Option<&Fusion> {
        None
    }
}

/// Every solver.
pub static SOLVERS: &[SolverEntry] = &[
    SolverEntry {
        name: "auto",
        takes: "any model",
        gives: "the answer of the first solver below that takes the model",
        options: &[],
        build: |_| Ok(Box::new(Auto)),
    },
    SolverEntry {
        name: "graphcut",
        takes: "submodular or convex terms on any graph; with two labels, also robust Potts and third-order ones",
        gives: "the optimum",
        options: &[],
        build: |_| Ok(Box::new(GraphCut)),
    },
    SolverEntry {
        name: "elimination",
        takes: "chains, trees and other models of low tree-width, without label costs",
        gives: "the optimum",
        options: &[SolverOption {
            name: "effort",
            default: "64",
            meaning: "the most work, in millions of table entries",
        }],
        build: |given| {
            Ok(Box::new(Elimination {
                effort: given.count("effort")?,
            }))
        },
    },
    SolverEntry {
        name: "brute-force",
        takes: "at most 2^26 labellings",
        gives: "the optimum",
        options: &[],
        build: |_| Ok(Box::new(BruteForce)),
    },
    SolverEntry {
        name: "qpbo",
        takes: "any model of two labels, such as a QUBO",
        gives: "the labels that roof duality and probing prove, a local search for the rest, and a bound",
        options: &[
            SolverOption {
                name: "probing",
                default: "16",
                meaning: "the most work of probing, in millions of arcs",
            },
            SolverOption {
                name: "search",
                default: "true",
                meaning: "whether to search among the undecided variables",
            },
            SolverOption {
                name: "quadratization",
                default: "auto",
                meaning: "how factors become quadratic: auto, ishikawa or fix",
            },
        ],
        build: |given| {
            Ok(Box::new(Qpbo {
                probing: given.count("probing")?,
                search: given.switch("search")?,
                quadratization: given.quadratization("quadratization")?,
            }))
        },
    },
    SolverEntry {
        name: "expansion",
        takes: "any pairwise terms, label costs and robust Potts terms",
        gives: "a labelling that, with metric terms, no expansion improves; a loose bound",
        options: &[],
        build: |_| Ok(Box::new(Expansion)),
    },
    SolverEntry {
        name: "swap",
        takes: "the same as expansion",
        gives: "a labelling that no exchange between two labels improves; a loose bound",
        options: &[],
        build: |_| Ok(Box::new(Swap)),
    },
    SolverEntry {
        name: "fusion",
        takes: "any model",
        gives: "a labelling fused from built-in proposals and your own; a loose bound",
        options: &[
            SolverOption {
                name: "moves",
                default: "expansion,jump,random",
                meaning: "the built-in proposals, or none",
            },
            SolverOption {
                name: "tolerance",
                default: "1e-3",
                meaning: "the relative gain of a cycle below which a kind of move is dropped",
            },
        ],
        build: |given| {
            Ok(Box::new(Fusion {
                moves: given.moves("moves")?,
                tolerance: given.share("tolerance")?,
            }))
        },
    },
    SolverEntry {
        name: "trws",
        takes: "any model",
        gives: "a labelling, and a bound that is usually close to it",
        options: &[SolverOption {
            name: "tighten",
            default: "false",
            meaning: "whether to add triplets and frustrated cycles once the bound stalls",
        }],
        build: |given| {
            Ok(Box::new(Trws {
                tighten: given.switch("tighten")?,
            }))
        },
    },
    SolverEntry {
        name: "bundle",
        takes: "any model",
        gives: "a labelling, and the bound of the linear relaxation",
        options: &[
            SolverOption {
                name: "decomposition",
                default: "factors",
                meaning: "the subproblems: factors, chains or trees",
            },
            SolverOption {
                name: "tolerance",
                default: "4e-5",
                meaning: "how near the relaxation's optimum it aims, relatively",
            },
        ],
        build: |given| {
            Ok(Box::new(Bundle {
                decomposition: given.decomposition("decomposition")?,
                tolerance: given.share("tolerance")?,
            }))
        },
    },
    SolverEntry {
        name: "subgradient",
        takes: "any model",
        gives: "a labelling, and a bound that approaches that of the linear relaxation",
        options: &[
            SolverOption {
                name: "decomposition",
                default: "trees",
                meaning: "the subproblems: factors, chains or trees",
            },
            SolverOption {
                name: "tolerance",
                default: "1e-4",
                meaning: "the relative gain below which doubling the work is not worth it",
            },
        ],
        build: |given| {
            Ok(Box::new(Subgradient {
                decomposition: given.decomposition("decomposition")?,
                tolerance: given.share("tolerance")?,
            }))
        },
    },
    SolverEntry {
        name: "relax",
        takes: "any model",
        gives: "a local minimum from annealed probabilities, and no bound",
        options: &[SolverOption {
            name: "cooling",
            default: "30",
            meaning: "the iterations over which the temperature falls",
        }],
        build: |given| {
            Ok(Box::new(Relax {
                cooling: given.count("cooling")?,
            }))
        },
    },
    SolverEntry {
        name: "icm",
        takes: "any model",
        gives: "a local minimum, and no bound",
        options: &[],
        build: |_| Ok(Box::new(Icm)),
    },
];

impl Candidate for Icm {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        // Two labellings and a flag for each variable, and an index of the terms that are listed.
        let edges = model
            .as_grid()
            .map_or_else(|| model.weights()[0].len(), |_| 0);
        let members: usize = model
            .factors()
            .iter()
            .map(|factor| factor.scope().len())
            .sum();
        let index = 8 * (2 * edges + members);
        Ok(index + model.variable_count() * if index > 0 { 25 } else { 9 })
    }
}

impl Candidate for Relax {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        Ok(Relax::memory(self, model))
    }
}

impl Candidate for GraphCut {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        self.check(model)?;
        GraphCut::memory(self, model)
    }
}

impl Candidate for Expansion {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        Expansion::memory(self, model)
    }
}

impl Candidate for Swap {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        Swap::memory(self, model)
    }
}

impl Candidate for Qpbo {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        Qpbo::memory(self, model)
    }

    fn as_qpbo(&self) -> Option<Qpbo> {
        Some(*self)
    }
}

impl Candidate for Fusion {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        Ok(Fusion::memory(self, model))
    }

    fn as_fusion(&self) -> Option<&Fusion> {
        Some(self)
    }
}

impl Candidate for Trws {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        Ok(Trws::memory(self, model))
    }

    fn as_trws(&self) -> Option<Trws> {
        Some(*self)
    }
}

impl Candidate for Bundle {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        Bundle::memory(self, model)
    }

    fn decomposition(&mut self) -> Option<&mut Decomposition> {
        Some(&mut self.decomposition)
    }
}

impl Candidate for Subgradient {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        Subgradient::memory(self, model)
    }

    fn decomposition(&mut self) -> Option<&mut Decomposition> {
        Some(&mut self.decomposition)
    }
}

impl Candidate for Elimination {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        Elimination::memory(self, model)
    }
}

impl Candidate for BruteForce {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        self.solve(model, &mut Control::new().max_iterations(0))?;
        Ok(12 * model.variable_count())
    }
}

/// A solver from [`SOLVERS`], with its options set.
///
/// ```
/// use mrfopt::ndarray::array;
/// use mrfopt::{Control, Model, NamedSolver, Pairwise, Solver};
///
/// let model = Model::graph(&array![[9, 1], [1, 9], [9, 1]], [[0, 1], [1, 2]], Pairwise::potts()).build()?;
/// let solver = NamedSolver::new("elimination", &[("effort", "10")])?;
/// assert_eq!(solver.solve(&model, &mut Control::new())?.labels, [1, 0, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct NamedSolver(Box<dyn Candidate>);

impl NamedSolver {
    /// The solver called `name`. Each option is a name and a value, as text.
    pub fn new(name: &str, options: &[(&str, &str)]) -> Result<Self, ChoiceError> {
        let entry = SOLVERS.iter().find(|entry| entry.name == name);
        let entry = entry.ok_or_else(|| ChoiceError::UnknownSolver(name.to_owned()))?;
        (entry.build)(&Given::new(entry, options)?).map(Self)
    }

    /// The decomposition of `bundle` or `subgradient`, which can take subproblems of your own.
    pub fn decomposition(&mut self) -> Option<&mut Decomposition> {
        self.0.decomposition()
    }

    /// Its options if it is `trws`, for a [`dualdecomp::Dual`].
    pub fn as_trws(&self) -> Option<Trws> {
        self.0.as_trws()
    }

    /// Its options if it is `qpbo`, which can also return its partial labelling.
    pub fn as_qpbo(&self) -> Option<Qpbo> {
        self.0.as_qpbo()
    }

    /// Its options if it is `fusion`, which can take proposals of your own.
    pub fn as_fusion(&self) -> Option<&Fusion> {
        self.0.as_fusion()
    }

    /// Fails as [`Solver::solve`] would on a model that the solver cannot take, without solving it.
    pub fn check(&self, model: &Model) -> Result<(), SolveError> {
        self.0
            .memory(model)
            .map(drop)
            .map_err(|error| with_best_alternative(error, model))
    }
}

impl Solver for NamedSolver {
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
        self.0
            .solve(model, control)
            .map_err(|error| with_best_alternative(error, model))
    }
}

/// A solver's own crate does not know the others.
fn with_best_alternative(mut error: SolveError, model: &Model) -> SolveError {
    if let SolveError::Unsupported { alternative, .. } = &mut error {
        *alternative = Auto::choice(model);
    }
    error
}
