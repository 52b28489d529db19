//! Tables, the page, comparisons, and the benchmarks' page.

use serde_json::{Value, json};

use crate::folder::{CHAIN, Folder, ON_CHAIN, answering, shell, texts};

#[test]
fn names_stay_text() {
    const NAME: &str = "=1+1 <b>&|a_b \"c\" 'd'.LG";
    let folder = Folder::new();
    folder.write(NAME, CHAIN);
    let experiment = "title = '<b>'\n[[instances]]\nfiles = ['=*']\nfamily = '<b>'\n[[solvers]]\nname = 'auto'\nlabel = '<b>'\n";
    folder
        .bench(experiment, "--repeats 1")
        .succeeds()
        .says(NAME);
    assert_eq!(texts(&folder.instances(), "name"), [NAME]);
    let expected = [
        (
            "report.html",
            "=1+1 &#60;b&#62;&#38;|a_b &#34;c&#34; &#39;d&#39;.LG",
        ),
        ("tables.md", r#"| =1+1 \<b\>\&\|a\_b "c" 'd'.LG |"#),
        (
            "tables.tex",
            r"=1+1 \textless{}b\textgreater{}\&\textbar{}a\_b \textquotedbl{}c\textquotedbl{} ",
        ),
        ("runs.csv", r#""'=1+1 <b>&|a_b ""c"" 'd'.LG",<b>,"#),
    ];
    for (file, text) in expected {
        let content = folder.read(&format!("out/test/{file}"));
        assert!(content.contains(text), "{content}");
    }
    assert!(!folder.read("out/test/report.html").contains("<b>"));
}

#[test]
fn the_overview_stresses_the_quickest_at_the_best_energy() {
    let experiment = [
        ON_CHAIN,
        &answering("α", "0 0 0", r#"{"solve": 1e-5}"#),
        &answering("slow", "1 0 1", r#"{"solve": 3e-5, "optimal": true}"#),
        &answering("quick", "1 0 1", r#"{"solve": 2e-5, "lower_bound": -1}"#),
        &shell("broken", "false"),
    ];
    let folder = Folder::new();
    folder.bench(&experiment.concat(), "--repeats 1").succeeds();
    for (file, text) in [
        (
            "tables.md",
            r"| 10.0 µs, +280% | 30.0 µs\* | **20.0 µs** | failed |",
        ),
        ("tables.tex", r"\textbf{20.0 µs}"),
        ("tables.tex", r"& $-$1 &"),
        ("tables.tex", r"α\else(U+03B1)\fi"),
        ("report.html", "<strong>20.0 µs</strong>"),
    ] {
        let content = folder.read(&format!("out/test/{file}"));
        assert!(content.contains(text), "{content}");
    }
}

#[test]
fn an_experiment_goes_on_when_nobody_reads_its_output() {
    let folder = Folder::new();
    folder.write("test.toml", ON_CHAIN);
    let (_, closed) = std::io::pipe().unwrap();
    let mut command = folder.command("bench test.toml --output out --repeats 1");
    command.stdout(closed.try_clone().unwrap()).stderr(closed);
    assert!(command.status().unwrap().success());
    assert_eq!(folder.runs()[0]["energy"], 5.0);
}

#[test]
fn the_page_has_plots_and_pictures_and_loads_nothing() {
    let folder = Folder::new();
    folder
        .bench(
            "[[instances]]\nsamples = ['noisy-disc.npz']\n",
            "--repeats 1",
        )
        .succeeds();
    let page = folder.read("out/test/report.html");
    for part in [
        "Proved optimal",
        "graphcut: bound",
        "icm: energy",
        "data:image/png;base64,iVBOR",
    ] {
        assert!(page.contains(part), "{part}");
    }
    for part in ["://", "<script", "NaN", "url("] {
        let is_in_text = page
            .lines()
            .filter(|line| !line.contains("base64"))
            .any(|line| line.contains(part));
        assert!(!is_in_text, "{part}");
    }
}

#[test]
fn a_table_has_the_median_the_spread_and_a_loss() {
    let folder = Folder::new();
    // Each run reports the next of these times.
    folder.write("times", "1e-5\n4e-5\n2e-5\n");
    let script = r#"echo 1 0 1 > "$1"; echo "{\"solve\": $(head -n 1 times)}" > "$2"; tail -n +2 times > rest; mv rest times"#;
    let steady = answering("steady", "1 0 1", r#"{"solve": 1e-5}"#);
    let experiment = [
        "tables = ['runs', 'families']\nratios = [['steady', 'uneven']]\n",
        ON_CHAIN,
        &steady,
        &shell("uneven", script),
    ];
    folder
        .bench(&experiment.concat(), "")
        .succeeds()
        .says("20.0 µs ±75%")
        .says("0.50x");
}

#[test]
fn a_ratio_says_when_the_answers_are_unequal() {
    let ratios = |second| {
        let experiment =
            format!("tables = ['ratios', 'families']\nratios = [['auto', '{second}']]\n{ON_CHAIN}");
        let text = Folder::new()
            .bench(&experiment, "--repeats 1")
            .succeeds()
            .text;
        text.matches("with unequal answers on 1").count()
    };
    assert_eq!([ratios("brute-force"), ratios("icm")], [0, 2]);
}

#[test]
fn ratios_take_the_fastest_of_a_group_and_quoted_times_follow_the_yardstick() {
    let settings = "tables = ['duels', 'quoted']\nratios = [['peers', 'ours']]\nfastest = { peers = ['peer *'] }\n\
        [quoted]\nlabel = 'Old'\nagainst = ['ours']\nyardstick = { solver = 'peer a', instance = 'chain.LG' }\n\
        instances = { 'chain.LG' = { energy = 20, time = 0.5 } }\n";
    let experiment = [
        settings,
        ON_CHAIN,
        &answering("peer a", "1 0 1", r#"{"solve": 8e-5}"#),
        &answering("peer b", "0 0 0", r#"{"solve": 6e-5}"#),
        &answering(
            "ours",
            "1 0 1",
            r#"{"solve": 2e-5, "trace": [[1e-6, 21, null], [5e-6, 19, null]]}"#,
        ),
    ];
    let folder = Folder::new();
    folder.bench(&experiment.concat(), "--repeats 1").succeeds();
    let tables = folder.read("out/test/tables.md");
    for row in [
        "| peers / ours | 60.0 µs | 20.0 µs | 3.0x | 5 | -74% |",
        "| ours | 40.0 µs | 5.00 µs | 8.0x | 20.0 µs | 2.0x | -75% |",
    ] {
        assert!(tables.contains(row), "{tables}");
    }
}

#[test]
fn compare_shows_what_changed_and_only_that() {
    let folder = Folder::new();
    let write = |name, runs: Value| {
        let solvers = ["steady", "slower", "better", "broken", "gone", "added"]
            .map(|label| json!({"label": label}));
        let results = json!({
            "title": "t", "command": "c", "settings": "s", "machine": {}, "solvers": solvers,
            "instances": [{"name": "one", "runs": runs}],
        });
        folder.write(name, &results.to_string());
    };
    let run =
        |solver, seconds, energy| json!({"solver": solver, "seconds": seconds, "energy": energy});
    write(
        "a.json",
        json!(["steady", "slower", "better", "broken", "gone"].map(|solver| run(solver, 1.0, 9))),
    );
    let broken = json!({"solver": "broken", "status": "timed_out"});
    write(
        "b.json",
        json!([
            run("steady", 1.05, 9),
            run("slower", 3.0, 9),
            run("better", 1.0, 7),
            broken,
            run("added", 1.0, 9)
        ]),
    );

    let text = folder.run("bench compare a.json b.json").succeeds().text;
    let rows = text.lines().filter(|line| line.starts_with("one"));
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split_whitespace()).join(" ")));
    let expected = [
        "one slower time 1.00 s 3.00 s 3.0x slower",
        "one better energy 9 7 better",
        "one broken outcome answered timed out worse",
        "one gone run answered - gone",
        "one added run - answered new",
    ];
    assert_eq!(rows, expected);
    folder
        .run("bench compare a.json a.json")
        .succeeds()
        .says("Nothing changed");
    folder
        .run("bench compare a.json chain.LG")
        .fails()
        .says("chain.LG is not a result file");
}

#[test]
fn the_benchmarks_page_matches_the_result_files() {
    Folder::new().run("bench page --check").succeeds();
}
