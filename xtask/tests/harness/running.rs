//! Sweeps, filters, taking turns and resuming.

use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::folder::{Folder, ON_CHAIN, shell, texts};

#[test]
fn sweeps_expand_and_flags_filter() {
    let experiment = "[[instances]]\ngenerator = 'tree'\noptions = { variables = [5, 6], labels = 3, seed = [1, 2] }\n\
        [[solvers]]\nname = 'elimination'\noptions = { effort = [1, 2] }\nthreads = [1, 2]\n\
        [[solvers]]\nname = 'icm'\n[[solvers]]\npeer = 'highspy'\n";
    let folder = Folder::new();
    let flags = "--repeats 1 --instances *variables=6 --solvers *effort=2* --solvers high*";
    folder
        .bench(experiment, flags)
        .succeeds()
        .says("add --peers");
    let names = [
        "tree labels=3 seed=1 variables=6",
        "tree labels=3 seed=2 variables=6",
    ];
    assert_eq!(texts(&folder.instances(), "name"), names);
    assert_eq!(
        texts(&folder.runs(), "solver"),
        [
            "elimination effort=2 threads=1",
            "elimination effort=2 threads=2"
        ]
    );
    for field in ["read", "build", "solve", "lower_bound"] {
        assert!(folder.runs()[0][field].as_f64() > Some(0.0), "{field}");
    }
    folder
        .bench(experiment, "--instances none")
        .fails()
        .says("no instance");
}

#[test]
fn repeats_come_from_the_flag_the_group_or_the_experiment() {
    let experiment = format!(
        "repeats = 1\n{ON_CHAIN}repeats = 2\n[[instances]]\nsamples = ['*.uai']\n[[solvers]]\nname = 'icm'\n"
    );
    for (flags, expected) in [("", [2, 1]), ("--repeats 3", [3, 3])] {
        let folder = Folder::new();
        folder.bench(&experiment, flags).succeeds();
        let count = |instance: &serde_json::Value| instance["runs"].as_array().unwrap().len();
        assert_eq!(
            Vec::from_iter(folder.instances().iter().map(count)),
            expected
        );
    }
}

#[test]
fn a_generator_gives_the_same_instance_for_the_same_seed_only() {
    let generators = [
        ("regions", "shape = '3x2x2', labels = 3"),
        ("stereo", "shape = '3x3', labels = 3"),
        ("spin-glass", "shape = '4x3'"),
        ("nearest", "variables = 12, labels = 2"),
        ("nearest", "variables = 12"),
        ("stereo-pair", "pixels = 12, labels = 3"),
        ("stereo-move", "pixels = 24, labels = 3"),
        ("surface", "shape = '2x2x4'"),
        ("levels", "shape = '4x3'"),
        ("video", "pixels = 6, frames = 2"),
        ("classes", "pixels = 12, labels = 3"),
        ("superpixels", "variables = 12, labels = 3"),
        ("tree", "variables = 8, labels = 3"),
        ("qubo", "variables = 12, degree = 30"),
        ("tables", "variables = 7, labels = 3, degree = 3"),
    ];
    let groups = generators.map(|(name, options)| {
        format!("[[instances]]\ngenerator = '{name}'\noptions = {{ {options}, seed = [1, 2] }}\n")
    });
    let experiment = format!(
        "strict = true\n{}[[solvers]]\nname = 'elimination'\n",
        groups.concat()
    );
    let [first, second] = [(); 2].map(|()| {
        let folder = Folder::new();
        folder.bench(&experiment, "--repeats 1").succeeds();
        Vec::from_iter(
            folder
                .instances()
                .iter()
                .map(|instance| instance["runs"][0]["energy"].as_f64().unwrap()),
        )
    });
    assert_eq!((first.len(), &first), (2 * generators.len(), &second));
    assert!(
        first.chunks(2).all(|seeds| seeds[0] != seeds[1]),
        "{first:?}"
    );
}

#[test]
fn a_network_is_one_problem_as_arrays_as_dimacs_and_as_a_model_file() {
    let experiment = "strict = true\ntables = ['memory']\n\
        [[instances]]\ngenerator = 'stereo-move'\noptions = { pixels = 24, labels = 3, occlusions = [false, true] }\n\
        [[solvers]]\nname = 'elimination'\n\
        [[solvers]]\nname = 'graphcut'\n\
        [[solvers]]\nname = 'graphcut'\nlabel = 'DIMACS'\nformats = ['dimacs']\n\
        [[solvers]]\ncommand = ['sh', '-c', 'grep -q unary \"$0\" && echo \\{\\\"stop\\\":\\\"seen\\\"} > {report}', '{model}']\n";
    let folder = Folder::new();
    folder
        .bench(experiment, "--repeats 1")
        .succeeds()
        .says("Bytes an arc");
    assert_eq!(
        texts(&folder.runs(), "stop"),
        ["optimal", "optimal", "optimal", "seen"]
    );
}

#[test]
fn a_command_gets_its_format_and_options() {
    let folder = Folder::new();
    let experiment = "time_limit = 7\n[[instances]]\nsamples = ['noisy-disc.npz']\n[[solvers]]\nformats = ['lg']\noptions = { Depth2 = 4 }\n\
        command = ['sh', '-c', 'head -n 1 \"$0\" > seen; echo ${unset}{Depth2} {time_limit} {threads} >> seen', '{model}']\n";
    folder.bench(experiment, "--threads 2").succeeds();
    assert_eq!(
        folder.read("seen").split_whitespace().collect::<Vec<_>>(),
        ["MARKOV", "4", "7", "2"]
    );
}

#[test]
fn a_command_gets_a_compressed_file_unpacked_and_a_glob_skips_hidden_files() {
    let folder = Folder::new();
    let model = mrfopt::io::read_model(folder.path("chain.LG"), &Default::default())
        .unwrap()
        .model;
    mrfopt::io::write_model(&model, folder.path("packed.LG.gz"), None).unwrap();
    folder.write("._packed.LG.gz", "no model");
    let experiment = "strict = true\n[[instances]]\nfiles = ['*.gz']\n[[solvers]]\nformats = ['lg']\n\
        command = ['sh', '-c', 'grep -q MARKOV \"$0\" && echo 1 0 1 > \"$1\"', '{model}', '{labels}']\n";
    folder.bench(experiment, "--repeats 1").succeeds();
    assert_eq!(texts(&folder.instances(), "name"), ["packed.LG.gz"]);
}

#[test]
fn an_interruption_acts_while_an_instance_is_read() {
    let folder = Folder::new();
    // The manifest's file is a pipe that never delivers.
    let about = "name = 's'\nabout = ''\ncredit = ''\nterms = ''\nhome = ''";
    folder.write(
        "manifest.toml",
        &format!("[[sets]]\n{about}\nfiles = [{{ name = 'slow.LG', sha256 = '' }}]"),
    );
    folder.write("test.toml", "[[instances]]\ndata = ['slow.LG']");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(folder.path("slow.LG"))
            .status()
            .unwrap()
            .success()
    );
    let mut command =
        folder.command("bench test.toml --output out --manifest manifest.toml --data .");
    let child = command.stderr(Stdio::piped()).spawn().unwrap();
    // This waits until the other end is open.
    let _writer = std::fs::File::create(folder.path("slow.LG")).unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("interrupted")
    );
}

#[test]
fn repeats_take_turns_and_an_interrupted_experiment_resumes() {
    let folder = Folder::new();
    let noting = |name| {
        shell(
            name,
            &format!(
                "printf {name} >> order; echo 1 0 1 > \"$1\"; [ $(cat order) != abab ] || sleep 600"
            ),
        )
    };
    let experiment = ["grace = 600\n", ON_CHAIN, &noting("a"), &noting("b")].concat();
    folder.write("test.toml", &experiment);
    let interrupt = || {
        folder.write("order", "");
        let mut child = folder
            .command("bench test.toml --output out")
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while folder.read("order") != "abab" {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(5));
        }
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        assert!(!child.wait().unwrap().success());
    };

    interrupt();
    // As a sudden end would leave it.
    folder.write(
        "out/test/unfinished.jsonl",
        &(folder.read("out/test/unfinished.jsonl") + "\n{\"name\":\"cha"),
    );
    folder
        .bench(&experiment, "")
        .succeeds()
        .says("Resuming after 3 runs");
    assert_eq!(folder.read("order"), "ababbab");
    assert_eq!(
        texts(&folder.runs(), "solver"),
        ["a", "b", "a", "b", "a", "b"]
    );

    // A finished experiment is measured afresh, and so is one that has changed.
    interrupt();
    folder
        .bench(&experiment, "--time-limit 9")
        .succeeds()
        .says("put aside");
    assert_eq!(folder.read("order"), "ababababab");
    // That other command lost none of the interrupted one's runs.
    folder
        .bench(&experiment, "")
        .succeeds()
        .says("Resuming after 3 runs");
    let is_left = |file: std::io::Result<std::fs::DirEntry>| {
        file.unwrap()
            .file_name()
            .to_string_lossy()
            .starts_with("unfinished")
    };
    assert!(!folder.path("out/test").read_dir().unwrap().any(is_left));
}

#[test]
fn the_shipped_experiments_are_valid() {
    let shipped = mrf_benches::workspace_root().join("benches/experiments");
    for file in shipped.read_dir().unwrap() {
        let name = file.unwrap().path().with_extension("");
        let name = name.file_name().unwrap().display();
        // The filter is applied once the whole file has been checked.
        Folder::new()
            .run(&format!("bench {name} --instances none"))
            .fails()
            .says("is left to run");
    }
}
