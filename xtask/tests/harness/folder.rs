//! A folder to run the command in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A chain of three variables whose optimum is 1 0 1, at energy 5. All zeros have energy 19.
pub(crate) const CHAIN: &str =
    "MARKOV 3 2 2 2 5 1 0 1 1 1 2 2 0 1 2 1 2 2 -9 -1 2 -1 -9 2 -9 -1 4 0 -1 -1 0 4 0 -1 -1 0\n";
pub(crate) const ON_CHAIN: &str = "[[instances]]\nfiles = ['chain.LG']\n";

pub(crate) struct Folder(TempDir);

pub(crate) struct Outcome {
    pub(crate) succeeded: bool,
    /// Standard output, then standard error.
    pub(crate) text: String,
}

/// A solver whose `script` has the labelling's path in `$1`, and the report's in `$2`.
pub(crate) fn shell(label: &str, script: &str) -> String {
    format!(
        "[[solvers]]\nlabel = '{label}'\ncommand = ['sh', '-c', '''{script} ''', 'sh', '{{labels}}', '{{report}}']\n"
    )
}

pub(crate) fn answering(label: &str, labels: &str, report: &str) -> String {
    shell(
        label,
        &format!("echo {labels} > \"$1\"; echo '{report}' > \"$2\""),
    )
}

impl Folder {
    /// With `chain.LG` in it.
    pub(crate) fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("chain.LG", CHAIN);
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        command
            .env_remove("MRFOPT_DATA")
            .env("NO_PROXY", "127.0.0.1");
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        Outcome {
            succeeded: output.status.success(),
            text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        }
    }

    /// Runs `experiment`, whose report is then in `out/test`.
    pub(crate) fn bench(&self, experiment: &str, flags: &str) -> Outcome {
        self.write("test.toml", experiment);
        self.run(&format!("bench test.toml --output out {flags}"))
    }

    pub(crate) fn instances(&self) -> Vec<Value> {
        let results: Value = serde_json::from_str(&self.read("out/test/results.json")).unwrap();
        results["instances"].as_array().unwrap().clone()
    }

    /// The runs on the first instance.
    pub(crate) fn runs(&self) -> Vec<Value> {
        self.instances()[0]["runs"].as_array().unwrap().clone()
    }
}

/// One text field of each.
pub(crate) fn texts<'a>(items: &'a [Value], field: &str) -> Vec<&'a str> {
    items
        .iter()
        .map(|item| item[field].as_str().unwrap_or_default())
        .collect()
}

impl Outcome {
    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        assert!(
            self.text.contains(words),
            "{words:?} is not in:\n{}",
            self.text
        );
        self
    }

    #[track_caller]
    pub(crate) fn succeeds(self) -> Self {
        assert!(self.succeeded, "{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn fails(self) -> Self {
        assert!(!self.succeeded, "{}", self.text);
        self
    }
}
