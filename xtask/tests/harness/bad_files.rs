//! A bad experiment file gets an error with its line, and nothing is run.

use crate::folder::{Folder, ON_CHAIN};

#[test]
fn each_mistake_is_named_with_its_line() {
    let solver = |text: &str| format!("{ON_CHAIN}[[solvers]]\n{text}");
    let instance = |text: &str| format!("title = 'x'\n[[instances]]\n{text}");
    let cases = [
        ("title = 'x'\nrepeats = = 2".into(), 2, ""),
        (
            format!("\ntime_limt = 2\n{ON_CHAIN}"),
            2,
            "unknown field `time_limt`",
        ),
        (format!("\n\nrepeats = 0\n{ON_CHAIN}"), 3, "nonzero"),
        (
            format!("\ntime_limit = nan\n{ON_CHAIN}"),
            2,
            "must be above 0",
        ),
        (
            format!("\ntables = ['pie']\n{ON_CHAIN}"),
            2,
            "unknown variant `pie`",
        ),
        (
            format!("\nratios = [['auto', 'fast']]\n{ON_CHAIN}"),
            2,
            "no solver has the label \"fast\"",
        ),
        (ON_CHAIN.repeat(2), 3, "listed twice"),
        (instance("family = 'none'"), 2, "exactly one of generator"),
        (
            instance("files = [\n'chain.LG',\n'*.gone']"),
            5,
            "no file matches \"*.gone\"",
        ),
        (instance("data = ['uia/*']"), 3, "no model in the manifest"),
        (
            instance("files = ['chain.LG']\nformat = 'doc'"),
            4,
            "no format \"doc\"",
        ),
        (
            instance("generator = 'maze'\noptions = { seed = 1 }"),
            3,
            "unknown variant `maze`",
        ),
        (
            instance("generator = 'tree'"),
            3,
            "missing field `variables`",
        ),
        (
            instance("generator = 'tree'\noptions = { variables = 9, labels = 0 }"),
            4,
            "0 is not from 2",
        ),
        (
            instance("generator = 'spin-glass'\noptions = { shape = '3x3', sed = 1 }"),
            4,
            "unknown field `sed`",
        ),
        (
            instance("generator = 'spin-glass'\noptions = { shape = '3 by 3' }"),
            4,
            "the shape",
        ),
        (
            instance("generator = 'volume'\noptions = { side = 1048576 }"),
            4,
            "over memory_limit",
        ),
        (solver("name = 'icn'"), 4, "no solver \"icn\""),
        (solver("peer = 'gco'"), 4, "no peer \"gco\""),
        (
            solver("peer = 'bkgco'\noptions = { moves = 'swap' }"),
            5,
            "no option \"moves\"",
        ),
        (
            solver("name = 'elimination'\noptions = { effort = [1, -1] }"),
            5,
            "effort is \"-1\"",
        ),
        (
            solver("name = 'icm'\noptions = { seed = [] }"),
            5,
            "is empty",
        ),
        (
            solver("name = 'icm'\nthreads = [1, 0]"),
            5,
            "threads must be",
        ),
        (
            solver("peer = 'bkgco'\noptions = { move = 'swop' }"),
            5,
            "not one of",
        ),
        (solver("name = 'icm'\ntimed = []"), 5, "one or more of"),
        (
            solver("command = ['mine']\noptions = { depth = [1, 2] }"),
            5,
            "would do nothing",
        ),
        (
            solver("command = ['mine', '{labels}']\noptions = { labels = 2 }"),
            5,
            "a placeholder already",
        ),
        (
            format!("\nfastest = {{ best = ['fast*'] }}\n{ON_CHAIN}"),
            2,
            "no solver has the label \"fast*\"",
        ),
        (solver("command = ['mine', '{modle}']"), 4, "{modle}"),
        (
            solver("name = 'icm'\n[[solvers]]\nname = 'icm'"),
            5,
            "two solvers have the label",
        ),
    ];
    for (experiment, line, complaint) in cases {
        let folder = Folder::new();
        folder
            .bench(&experiment, "")
            .fails()
            .says(&format!("test.toml, line {line}: "))
            .says(complaint);
        assert!(!folder.path("out").exists());
    }
}

#[test]
fn a_file_saved_on_windows_is_read() {
    let experiment = format!("\u{feff}repeats = 1\n{ON_CHAIN}").replace('\n', "\r\n");
    Folder::new()
        .bench(&experiment, "")
        .succeeds()
        .says("optimal");
}

#[test]
fn a_glob_that_selects_nothing_gets_a_notice() {
    let experiment = format!("{ON_CHAIN}[[solvers]]\nname = 'icm'\nonly = ['chain*', 'chian*']\n");
    Folder::new()
        .bench(&experiment, "--repeats 1 --solvers icm --solvers imc")
        .succeeds()
        .says(r#"No instance or family matches "chian*". Among them are ["chain.LG"]"#)
        .says(r#"No solver matches "imc""#);
}

#[test]
fn an_error_is_its_message_alone_and_an_empty_variable_names_no_folder() {
    let folder = Folder::new();
    folder.write("test.toml", "title = 1");
    let mut command = folder.command("bench test.toml");
    let output = command
        .env("RUST_BACKTRACE", "1")
        .env("MRFOPT_DATA", "")
        .output()
        .unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(
        text.starts_with("error: test.toml, line 1") && text.lines().count() == 1,
        "{text}"
    );
}
