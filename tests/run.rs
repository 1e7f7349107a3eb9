//! `run` and `advise` as a user types them, up to the point where they would measure.

use std::process::{Command, Output, Stdio};

use itertools::Itertools;
use tempfile::TempDir;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.json");

fn command(directory: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cacheline-bench"));
    let arguments = arguments.split(' ').map(|word| if word == "FIXTURE" { FIXTURE } else { word });
    command.current_dir(directory).args(arguments);
    command
}

fn output(arguments: &str) -> Output {
    let directory = TempDir::new().unwrap();
    let output = command(&directory, arguments).output().unwrap();
    assert_eq!(directory.path().read_dir().unwrap().count(), 0, "`{arguments}` left a file");
    output
}

fn stdout(arguments: &str) -> String {
    let output = output(arguments);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_refused(arguments: &str, status: i32, words: &[&str]) {
    let output = output(arguments);
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{arguments}: {message}");
    assert!(words.iter().all(|words| message.contains(words)), "{arguments}: {message}");
}

#[test]
fn a_value_out_of_range_is_refused_with_its_flag_and_range() {
    let ranges = [
        ("run --width", "4 to 256"),
        ("run --bucket", "2 to 32"),
        ("run --tag-bits", "4 to 16"),
        ("run --load", "0.01 to 1"),
        ("run --hashbrown-load", "0.44 to 0.875"),
        ("run --absent", "0 to 1"),
        ("run --size", "1 KiB to 953 GiB"),
        ("run --keys", "1 to 2000000000"),
        ("run --cap", "0 to 100000"),
        ("run --spare", "1 to 256"),
        ("run --mix", "0 to 10000"),
        ("run --core", "0 to 65535"),
        ("run --max-memory", "192 MiB to 64 TiB"),
        ("run --llc", "64 KiB to 16 GiB"),
        ("advise --width 8 --keys", "1 to 2000000000"),
        ("advise --width 8 --keys 9 --writes", "0 to 1"),
        ("advise --width 8 --keys 9 --max-table", "1 KiB to 64 TiB"),
    ];
    for ((start, range), value) in
        ranges.into_iter().cartesian_product(["NaN", "-1", "1PB", "1e30"])
    {
        let flag = start.rsplit(' ').next().unwrap();
        assert_refused(&format!("{start} {value}"), 2, &[flag, range]);
    }
}

#[test]
fn what_cannot_be_done_is_refused_before_anything_is_built() {
    assert_refused("run --llc 1MiB --core 60000", 2, &["--core 60000", "allowed range"]);
    assert_refused("run --llc 1MiB --layout cuckoo", 2, &["--layout", "tagged"]);
    assert_refused("run --llc 1MiB no-such-case", 2, &["no case matches"]);
    assert_refused(
        "run --llc 1MiB --size 64GiB --max-memory 192MiB",
        1,
        &["needs 66", "--max-memory"],
    );
    assert_refused("run --llc 1MiB --size 900GiB", 1, &["--size", "1 to 4000000000"]);
    assert_refused("run --resume FIXTURE", 1, &["nothing to resume"]);
    assert_refused("advise --width 32 --keys 20M --max-table 100MiB", 2, &["--max-table", "610"]);
    let hundred = (1..=100).join(",");
    let million = format!("run --llc 1MiB --cap {hundred} --mix {hundred} --spare {hundred}");
    assert_refused(&million, 2, &["2000000 cases", "1 to 10000"]);
}

#[test]
#[cfg(debug_assertions)]
fn an_unoptimised_build_refuses_to_measure() {
    assert_refused("run --llc 1MiB --quick", 1, &["not optimised"]);
    assert_refused("advise --llc 1MiB --width 8 --keys 100", 1, &["not optimised"]);
}

#[test]
fn a_partial_record_of_another_build_is_not_resumed() {
    let directory = TempDir::new().unwrap();
    let partial = std::fs::read_to_string(FIXTURE)
        .unwrap()
        .replace("\"partial\": false", "\"partial\": true");
    std::fs::write(directory.path().join("a.json"), partial).unwrap();
    let output = command(&directory, "run --resume a.json").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("a.json was begun by another build"));
}

#[test]
fn values_as_people_type_them_name_the_same_cases() {
    let clean = stdout("run --list --layout tagged --width 32 --absent 0.7 --size 268435456");
    assert!(clean.starts_with(
        "lookup/tagged/independent/width=32/bucket=8/tag_bits=8/load=0.9/absent=0.7/"
    ));
    assert_eq!(stdout("run --list --layout Tagged --width 32B --absent 70% --size 256m"), clean);
}

#[test]
fn a_closed_pipe_is_quiet() {
    for arguments in ["run --list --suite full", "completions zsh", "report FIXTURE --text"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let directory = TempDir::new().unwrap();
        let output = command(&directory, arguments).stdout(writer).stderr(Stdio::piped()).output();
        let Output { status, stderr, .. } = output.unwrap();
        assert!(status.success() && stderr.is_empty(), "{arguments}: {stderr:?}");
    }
}

#[test]
fn completions_know_the_verbs_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = stdout(&format!("completions {shell}"));
        assert!(script.contains("advise") && script.contains("tag-bits"), "{shell}");
    }
}

#[test]
fn a_prediction_is_labelled_and_follows_the_workload() {
    let advice = |workload: &str| {
        let text = stdout(&format!("advise --from FIXTURE --keys 100M {workload}"));
        assert!(text.starts_with("Predicted, not measured"), "{text}");
        let first = text.lines().find(|line| line.starts_with('1') && line.contains("bucket"));
        first.unwrap().split([' ', ',']).filter(|word| !word.is_empty()).nth(1).unwrap().to_owned()
    };
    assert_eq!(advice("--width 8 --mode batched"), "inline");
    assert_eq!(advice("--width 128 --absent 1 --mode batched"), "filtered");
}

#[test]
fn a_page_never_replaces_a_record_that_this_release_cannot_read() {
    let directory = TempDir::new().unwrap();
    let newer = directory.path().join("newer.json");
    std::fs::write(&newer, r#"{"format_version": 2}"#).unwrap();
    let output = command(&directory, "report FIXTURE --out newer.json").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(std::fs::read_to_string(newer).unwrap(), r#"{"format_version": 2}"#);
}

#[test]
fn a_model_keeps_the_record_whose_name_it_is_given() {
    let directory = TempDir::new().unwrap();
    let measured = std::fs::read(FIXTURE).unwrap();
    std::fs::write(directory.path().join("a.json"), &measured).unwrap();
    let model = "model lines --slots 64 --runs 1 --json a.json";
    assert!(command(&directory, model).output().unwrap().status.success());
    assert_eq!(std::fs::read(directory.path().join("a-2.json")).unwrap(), measured);
}

#[test]
fn a_flag_that_bears_on_no_case_is_refused() {
    for (flags, refused) in [
        ("--op mix --mode batched", "--mode batched"),
        ("--op mix --absent 0.05", "--absent 0.05"),
        ("--op lookup --mix 5", "--mix 5"),
        ("--op build --mode independent,dependent", "--mode dependent"),
        ("--op build --cap 2", "--cap 2"),
        ("--op insert --skew zipf", "--skew zipf"),
        ("--layout hashbrown --mode batched", "--mode batched"),
        ("--layout auto --bucket 4", "--bucket 4"),
        ("--layout auto --keys 1M --load 0.5", "--load 0.5"),
        ("--layout inline --tag-bits 8", "--tag-bits 8"),
        ("--layout probing --kick oldest", "--kick oldest"),
        ("--kick oldest --spare 4", "--spare 4"),
    ] {
        assert_refused(&format!("run --list {flags}"), 2, &[&format!("{refused} bears on none")]);
    }
    for flags in [
        "--op lookup,mix --absent 0.05 --mix 5",
        "--layout hashbrown,tagged --mode batched --kick random",
    ] {
        assert!(stdout(&format!("run --list {flags}")).starts_with("lookup/"));
    }
    assert_refused("run --list --json a.json", 2, &["--list", "--json"]);
    assert_refused("run --list --core 60000", 2, &["--core 60000"]);
}

#[test]
fn a_comma_inside_a_number_is_named_by_every_verb() {
    for arguments in [
        "run --keys 1,234,567",
        "run --cap 1,000",
        "model churn --slots 16,384",
        "model lines --load 0,9",
    ] {
        assert_refused(arguments, 2, &["comma"]);
    }
    assert!(stdout("advise --from FIXTURE --width 8 --keys 1,234,567").contains("1234567 keys"));
}

#[test]
fn every_list_takes_spaces_and_either_case() {
    let typed = |start: &str, flag: &str, list: &str| {
        let output = command(&TempDir::new().unwrap(), start).args([flag, list]).output().unwrap();
        assert!(output.status.success(), "{start} {flag}: {output:?}");
        output.stdout
    };
    for (start, flag, clean, as_typed) in [
        ("run --list", "--mode", "dependent,batched", "dependent, Batched"),
        ("run --list", "--insert", "try-second,kick-first", "TRY_SECOND , kick-first"),
        ("model churn --slots 64 --runs 1", "--kick", "oldest,room-bit", " Oldest, room_bit"),
        ("model lines --slots 64 --runs 1", "--sorted", "yes,no", "Yes, no"),
        ("model lines --slots 64 --runs 1", "--width", "8,16", "8B, 16B"),
        ("export FIXTURE --format CSV", "--metric", "ns,lines_touched", "NS, lines-touched"),
    ] {
        assert_eq!(typed(start, flag, as_typed), typed(start, flag, clean), "{start} {flag}");
    }
}
