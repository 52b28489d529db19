//! Solvers that lie, crash, hang or take too much memory.

use crate::folder::{Folder, ON_CHAIN, answering, shell, texts};

const EXACT: &str = "[[solvers]]\nname = 'brute-force'\n";

#[test]
fn each_false_claim_fails_the_experiment() {
    let cases = [
        (
            "0 0 0",
            r#"{"energy": 5}"#,
            "claims the energy 5, but its labelling has 19",
        ),
        (
            "0 0 0",
            r#"{"lower_bound": 6}"#,
            "its bound 6 exceeds the optimum of brute-force, 5",
        ),
        (
            "0 0 0",
            r#"{"optimal": true}"#,
            "claims the optimum 19, but the optimum of brute-force is 5",
        ),
        (
            "0 0 0",
            r#"{"stop": "infeasible"}"#,
            "claims that nothing is feasible",
        ),
        (
            "1 0 1",
            r#"{"trace": [[0, null, 7], [0, 5, 5]]}"#,
            "its bound 7 exceeds",
        ),
        (
            "0 0 0",
            r#"{"trace": [[0, 5, null]]}"#,
            "claims the energy 5",
        ),
        (
            "1 0 1",
            r#"{"solve": -1}"#,
            "reports a time that does not fit",
        ),
        ("1 0 2", "{}", "its labelling does not fit"),
        ("1 0", "{}", "its labelling does not fit"),
    ];
    for (labels, report, complaint) in cases {
        let folder = Folder::new();
        let experiment = [ON_CHAIN, EXACT, &answering("liar", labels, report)].concat();
        folder
            .bench(&experiment, "--repeats 1")
            .fails()
            .says("liar on chain.LG: WRONG")
            .says(complaint);
        assert_eq!(texts(&folder.runs(), "status"), ["answered", "wrong"]);
        assert!(folder.read("out/test/report.html").contains(complaint));
    }
}

#[test]
fn true_claims_stand_and_the_harness_finds_the_energy() {
    let folder = Folder::new();
    let poor = answering("poor", "0 0 0", r#"{"lower_bound": 5}"#);
    let best = answering("best", "1 0 1", r#"{"energy": 5, "optimal": true}"#);
    folder
        .bench(&[ON_CHAIN, EXACT, &poor, &best].concat(), "--repeats 1")
        .succeeds();
    let energies = Vec::from_iter(folder.runs().iter().map(|run| run["energy"].as_f64()));
    assert_eq!(energies, [5.0, 19.0, 5.0].map(Some));
}

#[test]
fn a_report_may_have_pythons_infinities_and_a_time_of_zero() {
    let report = r#"{"solve": 0, "lower_bound": -Infinity, "trace": [[0, Infinity, -Infinity]]}"#;
    let folder = Folder::new();
    let outcome = folder.bench(
        &[
            "strict = true\n",
            ON_CHAIN,
            &answering("python", "1 0 1", report),
        ]
        .concat(),
        "",
    );
    assert!(!outcome.succeeds().text.contains("NaN"));
}

#[test]
fn a_crash_a_hang_and_silence_are_rows() {
    let folder = Folder::new();
    let experiment = [
        "time_limit = 0.5\ngrace = 2\n",
        ON_CHAIN,
        &shell("crashing", "echo the end is near >&2; kill -SEGV $$"),
        // It leaves a child behind, which holds the pipe open for as long as it lives.
        &shell("hanging", "mkfifo alive; sleep 600 3<> alive & sleep 600"),
        &shell("silent", "true"),
        "[[solvers]]\ncommand = ['./absent']\n",
        EXACT,
    ];
    folder
        .bench(&experiment.concat(), "--repeats 2")
        .succeeds()
        .says("Runs that failed");
    let runs = folder.runs();
    assert_eq!(
        texts(&runs, "status"),
        [
            "failed",
            "timed_out",
            "failed",
            "failed",
            "answered",
            "answered"
        ]
    );
    let causes = ["the end is near", "2.5 s", "no labelling", "cannot run"];
    for (note, cause) in texts(&runs, "note").into_iter().zip(causes) {
        assert!(note.contains(cause), "{note}");
    }
    let pipe = rustix::fs::open(
        folder.path("alive"),
        rustix::fs::OFlags::WRONLY | rustix::fs::OFlags::NONBLOCK,
        0.into(),
    );
    assert_eq!(
        pipe.err(),
        Some(rustix::io::Errno::NXIO),
        "the child lives on"
    );
}

#[test]
fn a_strict_experiment_fails_on_a_crash() {
    let experiment = ["strict = true\n", ON_CHAIN, &shell("crashing", "exit 3")].concat();
    Folder::new()
        .bench(&experiment, "")
        .fails()
        .says("crashing on chain.LG: failed: exit status: 3");
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_cap_covers_a_solvers_children() {
    let folder = Folder::new();
    // `tail` keeps a line whole, and this one is 200 MB long.
    let greedy = shell(
        "greedy",
        "(head -c 200000000 /dev/zero; sleep 600) | tail -n 1",
    );
    let experiment = [
        "memory_limit = 0.05\ngrace = 120\n",
        ON_CHAIN,
        &greedy,
        EXACT,
    ]
    .concat();
    folder.bench(&experiment, "--repeats 1").succeeds();
    assert_eq!(
        texts(&folder.runs(), "status"),
        ["out_of_memory", "answered"]
    );
}

#[test]
fn an_unreadable_instance_is_a_row() {
    let folder = Folder::new();
    folder.write("broken.LG", "MARKOV 3 2");
    folder
        .bench(&["[[instances]]\nfiles = ['*.LG']\n", EXACT].concat(), "")
        .succeeds()
        .says("broken.LG");
    assert_eq!(texts(&folder.runs(), "status"), ["failed"]);
    assert_eq!(folder.instances()[1]["runs"][0]["energy"], 5.0);
}
