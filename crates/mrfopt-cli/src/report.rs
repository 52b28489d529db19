//! A command's result, as text or as JSON.

use mrfopt::Solution;
use serde_json::{Value, json};

pub(crate) struct Report {
    lines: Vec<(&'static str, String)>,
    json: Value,
}

impl Report {
    pub(crate) fn of(solution: &Solution) -> Self {
        let optimal = if solution.optimal {
            "yes: no labelling has a lower energy".to_owned()
        } else {
            format!("not proved (stopped: {})", solution.stop)
        };
        let bound = solution
            .lower_bound
            .map_or("none".to_owned(), |bound| bound.to_string());
        Self {
            lines: vec![
                ("energy", solution.energy.to_string()),
                ("lower bound", bound),
                ("optimal", optimal),
                (
                    "solver",
                    format!("{}, {:.3} s", solution.solver, solution.seconds),
                ),
            ],
            // An infinite energy becomes null.
            json: json!({
                "energy": solution.energy,
                "lower_bound": solution.lower_bound,
                "optimal": solution.optimal,
                "stop": solution.stop.name(),
                "solver": solution.solver,
                "iterations": solution.iterations,
                "seconds": solution.seconds,
            }),
        }
    }

    /// Adds a line to the text and a field to the JSON.
    pub(crate) fn add(&mut self, name: &'static str, text: String, value: Value) {
        self.lines.push((name, text));
        self.json[name] = value;
    }

    pub(crate) fn text(&self) -> String {
        let lines: Vec<_> = self
            .lines
            .iter()
            .map(|(name, text)| format!("{name:<12} {text}"))
            .collect();
        lines.join("\n")
    }

    pub(crate) fn json(&self) -> String {
        self.json.to_string()
    }
}
