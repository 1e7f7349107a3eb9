//! Everything that works from records alone, on made-up records whose answers are known.

mod baselines;
mod compare;
mod compiled;
mod counted;
mod exports;
mod files;
mod gate;
mod later;
mod page;
mod schema;
mod states;
mod synthetic;
mod tables;
mod verdicts;

use std::process::Command;

use cacheline_record::Record;
use tempfile::TempDir;

/// A label that is markup, a formula and a terminal escape at once.
const HOSTILE: &str = "=1+1 <script>|*x*\u{1b}[2J\n</svg>";

/// What the binary did.
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
    directory: TempDir,
}

/// Runs `verb` on `records`, saved as `0.json`, `1.json` and so on, in a new directory.
fn run(verb: &str, records: &[&Record], flags: &[&str]) -> Ran {
    run_on(verb, &Vec::from_iter(records.iter().map(|record| record.to_json())), flags)
}

/// The same on the texts of records.
fn run_on(verb: &str, records: &[String], flags: &[&str]) -> Ran {
    let directory = TempDir::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cacheline-bench"));
    command.current_dir(&directory).arg(verb);
    for (index, record) in records.iter().enumerate() {
        let name = format!("{index}.json");
        std::fs::write(directory.path().join(&name), record).unwrap();
        command.arg(name);
    }
    let output = command.args(flags).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: output.status.code().unwrap(), stdout, stderr, directory }
}

/// Asserts that `text` holds `words`, however they are spaced or wrapped.
#[track_caller]
fn assert_says(text: &str, words: &str) {
    let flat = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(flat.contains(words), "{words:?} is not in:\n{text}");
}
