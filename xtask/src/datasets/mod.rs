//! `cargo xtask datasets`.

mod download;
mod manifest;

use std::path::Path;

use anstream::{eprintln, print, println};
use anyhow::{Context, ensure};
use manifest::Set;
pub(crate) use manifest::{DataArguments, Entry, Known, Manifest};

use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// By default the sets are listed, and a data folder is checked if one is given
    action: Option<Action>,
    /// The sets to act on; all by default
    sets: Vec<String>,
    #[command(flatten)]
    data: DataArguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Show each set's credit and terms
    List,
    /// Fetch the files that the data folder lacks
    Download,
    /// Compare the data folder with the checksums; a set that is named must also be complete
    Check,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let mut sets = arguments.data.manifest()?.sets;
    let names = Vec::from_iter(sets.iter().map(|set| set.name.clone()));
    for name in &arguments.sets {
        ensure!(
            names.contains(name),
            "there is no set {name:?}; the sets are {}",
            names.join(", ")
        );
    }
    let are_named = !arguments.sets.is_empty();
    sets.retain(|set| !are_named || arguments.sets.contains(&set.name));

    const NO_FOLDER: &str = "give the data folder as --data DIR or in MRFOPT_DATA";
    match arguments.action {
        None | Some(Action::List) => {
            sets.iter().for_each(describe);
            if arguments.action.is_none()
                && let Some(folder) = arguments.data.existing_folder()?
            {
                check(&sets, &folder, false)?;
            }
            Ok(())
        }
        Some(Action::Download) => download(&sets, arguments.data.folder().context(NO_FOLDER)?),
        Some(Action::Check) => check(
            &sets,
            &arguments.data.existing_folder()?.context(NO_FOLDER)?,
            are_named,
        ),
    }
}

fn describe(set: &Set) {
    let count =
        |holds: &dyn Fn(&Entry) -> bool| set.files.iter().filter(|entry| holds(entry)).count();
    println!("{}: {}", set.name, set.about);
    println!(
        "  Credit: {}\n  Terms:  {}\n  Home:   {}",
        set.credit, set.terms, set.home
    );
    println!(
        "  Files:  {}, of which {} can be downloaded and {} have a best known value\n",
        set.files.len(),
        count(&|entry| set.address_of(entry).is_some()),
        count(&|entry| entry.known.is_some()),
    );
}

/// A file that is there is never replaced.
fn download(sets: &[Set], folder: &Path) -> anyhow::Result<()> {
    let (client, mut failures) = (download::client(), 0);
    for set in sets {
        describe(set);
        for entry in &set.files {
            let name = entry.name.get_ref();
            let outcome = match (entry.locate(folder), set.address_of(entry)) {
                (Some(path), _) => entry.verify(&path).map(|()| "is there already"),
                (None, None) => Ok("has no address, and is left out"),
                (None, Some(address)) => download::download(&client, &address, entry, folder)
                    .map(|()| "downloaded")
                    .with_context(|| format!("cannot download {address}")),
            };
            failures += usize::from(outcome.is_err());
            match outcome {
                Ok(outcome) => eprintln!("{name} {outcome}"),
                Err(error) => eprintln!("{name}: {error:#}"),
            }
        }
    }
    ensure!(failures == 0, "{failures} of the files failed");
    Ok(())
}

fn check(sets: &[Set], folder: &Path, must_be_complete: bool) -> anyhow::Result<()> {
    let mut table = Table::new(
        &folder.display().to_string(),
        &["Set"],
        &["Right", "Different", "Missing"],
    );
    let (mut faults, mut found) = (Vec::new(), 0);
    for set in sets {
        let [mut right, mut different, mut missing] = [0; 3];
        for entry in &set.files {
            match entry.locate(folder).map(|path| entry.verify(&path)) {
                Some(Ok(())) => right += 1,
                Some(Err(error)) => {
                    different += 1;
                    faults.push(format!("{error:#}"));
                }
                None => {
                    missing += 1;
                    faults.extend(
                        must_be_complete.then(|| format!("{} is missing", entry.name.get_ref())),
                    );
                }
            }
        }
        found += right + different;
        let counts = [right, different, missing].map(|count: usize| count.to_string());
        table
            .rows
            .push([set.name.clone()].into_iter().chain(counts).collect());
    }
    print!("{}", table.for_terminal());
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    ensure!(found > 0, "{} holds none of the files", folder.display());
    Ok(())
}
