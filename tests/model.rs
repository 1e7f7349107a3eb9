//! `model lines` and `model churn` as a user runs them.

use std::process::{Command, Output};

use cacheline_base::terms::Operation;
use cacheline_record::{Metric, Record};

fn model(arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cacheline-bench"));
    command.arg("model").args(arguments.split(' ')).output().unwrap()
}

fn record(arguments: &str) -> Record {
    let output = model(&format!("{arguments} --slots 512 --runs 2 --json -"));
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn lists_give_each_combination_once() {
    let record = record("lines --width 8,64,8 --layout bloom,chunked --seed 5 --label desk");
    let asked = record.cases.iter().map(|case| (case.params.width, case.params.layout.as_deref()));
    let expected = [(8, "bloom"), (8, "chunked"), (64, "bloom"), (64, "chunked")];
    itertools::assert_equal(asked, expected.map(|(width, layout)| (Some(width), Some(layout))));
    assert_eq!((record.run.seed, record.machine.label.as_str()), (5, "desk"));
    for case in &record.cases {
        assert_eq!(case.params.op, Operation::ModelLines);
        let lines = [Metric::InlineHitLines, Metric::TaggedHitLines, Metric::HitLines];
        assert!(lines.iter().all(|&metric| case.value(metric) > Some(1.0)), "{case:?}");
    }
}

#[test]
fn mixes_share_their_runs() {
    let record = record("churn --kick oldest --age-from-arrival --mix 0,10");
    let [inserts, mixed] = record.cases.as_slice() else { panic!("{:?}", record.cases) };
    assert_eq!(inserts.params.kick.as_deref(), Some("oldest-arrival"));
    assert_eq!(inserts.value(Metric::OpCost), mixed.value(Metric::InsertReads));
    assert_eq!(mixed.value(Metric::OpCost), inserts.value(Metric::OpCostAt10));
    assert!(mixed.metrics[&Metric::BitAccuracy].reason.is_some());
}

#[test]
fn a_file_gets_the_record_and_the_terminal_a_table() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("churn.json");
    let sweep = "churn --kick oldest,oldest-spare,room-bit --spare 1,9 --cap 0,2,8 --slots 256";
    let output = model(&format!("{sweep} --json {}", path.display()));
    assert_eq!(Record::read(&path).unwrap().cases.len(), 12);
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    assert_eq!(text.matches("kick room-bit").count(), 3, "{text}");
    assert!(text.contains("no key was kicked"), "{text}");
}

#[test]
fn what_cannot_be_done_is_refused() {
    let ten = "4,5,6,7,8,9,10,11,12,13";
    let product = format!("lines --bucket {ten} --tag-bits {ten} --max-kicks {ten} --width 4,8");
    let refusals = [
        ("lines --width 30", "multiple of 4"),
        ("lines --bucket 33", "from 2 to 32"),
        ("lines --line-bytes 48", "16, 32, 64, 128"),
        ("lines --slots 8 --load 0.1", "not one key"),
        ("lines --slots 16M --width 256", "the limit is 1 GiB"),
        ("lines --sorted --zero-tag allowed", "zero tag"),
        ("lines --slots 1M --load 0.9999 --layout probing", "ten minutes"),
        (&product, "more than 1000 cases"),
        ("churn --runs 0", "from 1 to 10000"),
        ("churn --load 0", "from 0.001 to 1"),
        ("churn --cap 100000 --load 1", "ten minutes"),
        ("churn --spare 4", "--kick oldest-spare"),
        ("churn --age-from-arrival yes", "--kick oldest"),
        ("claims --runs 1", "from 10 to 500"),
    ];
    for (arguments, complaint) in refusals {
        let output = model(arguments);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{arguments}");
        assert!(stderr.contains(complaint), "{arguments}: {stderr}");
    }
}
