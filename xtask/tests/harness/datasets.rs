//! Downloading from a server on the loopback address, checking a folder, and known answers.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use sha2::{Digest, Sha256};

use crate::folder::{CHAIN, Folder, answering};

const FLAGS: &str = "--manifest manifest.toml --data data";

/// The address of a server that has `CHAIN`, and three ways not to deliver it.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = stream.unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let (status, body, length) = match request[0].split(' ').nth(1).unwrap() {
                "/chain" => ("200 OK", CHAIN, CHAIN.len()),
                "/moved" => ("302 Found\r\nLocation: /chain", "", 0),
                "/other" => ("200 OK", "other", 5),
                "/cut" => ("200 OK", &CHAIN[..9], CHAIN.len()),
                _ => ("404 Not Found", "", 0),
            };
            write!(
                stream,
                "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
            )
            .unwrap();
        }
    });
    address
}

/// Each of `files` is the fields of an entry whose content is `CHAIN`.
fn with_manifest(address: &str, files: &[&str]) -> Folder {
    let sum = String::from_iter(
        Sha256::digest(CHAIN)
            .iter()
            .map(|byte| format!("{byte:02x}")),
    );
    let files = String::from_iter(
        files
            .iter()
            .map(|fields| format!("{{ {fields}, sha256 = '{sum}' }},\n")),
    );
    let folder = Folder::new();
    let about =
        "name = 'chains'\nabout = 'a'\ncredit = 'the chain makers'\nterms = 'free'\nhome = 'h'";
    folder.write(
        "manifest.toml",
        &format!("[[sets]]\n{about}\naddress = '{address}'\nfiles = [\n{files}]\n"),
    );
    folder
}

#[test]
fn only_whole_and_right_files_are_kept() {
    let files = ["chain", "moved", "other", "cut", "absent"]
        .map(|name| format!("name = 'set/{name}.LG', from = '{name}'"));
    let folder = with_manifest(&serve(), &files.each_ref().map(String::as_str));
    let outcome = folder.run(&format!("datasets download {FLAGS}")).fails();
    outcome
        .says("the chain makers")
        .says("its checksum is")
        .says("404")
        .says("3 of the files failed");
    let mut kept = Vec::from_iter(
        folder
            .path("data/set")
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().file_name()),
    );
    kept.sort();
    assert_eq!(kept, ["chain.LG", "moved.LG"]);
    assert_eq!(folder.read("data/set/moved.LG"), CHAIN);
    folder.run(&format!("datasets check {FLAGS}")).succeeds();
    folder
        .run(&format!("datasets check chains {FLAGS}"))
        .fails()
        .says("set/cut.LG is missing");
}

#[test]
fn a_changed_file_is_reported_and_never_replaced() {
    let folder = with_manifest(&serve(), &["name = 'a.LG', from = 'chain'"]);
    let download = || folder.run(&format!("datasets download {FLAGS}"));
    download().succeeds().says("a.LG downloaded");
    download().succeeds().says("a.LG is there already");
    folder.write("data/a.LG", "mine");
    download().fails().says("a.LG differs");
    assert_eq!(folder.read("data/a.LG"), "mine");
    let output = folder
        .command("datasets --manifest manifest.toml")
        .env("MRFOPT_DATA", "data")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("a.LG differs"));
}

#[test]
fn a_name_cannot_leave_the_data_folder() {
    let folder = with_manifest(&serve(), &["name = '../a.LG', from = 'chain'"]);
    folder
        .run(&format!("datasets download {FLAGS}"))
        .fails()
        .says("manifest.toml, line 9");
    assert!(!folder.path("a.LG").exists());
}

#[test]
fn the_shipped_manifest_is_listed() {
    Folder::new()
        .run("datasets")
        .succeeds()
        .says("toulbar2")
        .says("Terms");
}

#[test]
fn known_answers_are_held_against_the_solvers() {
    let auto = "[[solvers]]\nname = 'auto'\n".to_owned();
    let cases = [
        ("known = { energy = 5, optimal = true }", &auto, None),
        (
            "known = { energy = -29, optimal = true }, maximise = true",
            &auto,
            None,
        ),
        (
            "known = { energy = 4 }",
            &auto,
            Some("claims the optimum 5, but the best known energy is 4"),
        ),
        (
            "known = { energy = 6, optimal = true }",
            &auto,
            Some("below the known bound 6"),
        ),
        (
            "known = { energy = 5 }",
            &answering("x", "0 0 0", r#"{"lower_bound": 6}"#),
            Some("exceeds the best known energy"),
        ),
        (
            "known = { energy = 5, roof_dual = 5, undecided = 0 }",
            &answering("x", "1 0 1", r#"{"lower_bound": 5, "undecided": 1}"#),
            Some("short of the known roof dual"),
        ),
    ];
    for (known, solver, complaint) in cases {
        let folder = with_manifest("", &[&format!("name = 'a.LG', {known}")]);
        folder.write("data/a.LG", CHAIN);
        let outcome = folder.bench(
            &format!("strict = true\n[[instances]]\ndata = ['a*']\n{solver}"),
            FLAGS,
        );
        match complaint {
            None => outcome.succeeds(),
            Some(complaint) => outcome.fails().says(complaint),
        };
    }
}
