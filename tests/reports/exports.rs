use std::collections::HashMap;
use std::fs;

use serde_json::{Value, json};

use crate::synthetic::*;
use crate::{HOSTILE, assert_says, run};

const ID: &str =
    "lookup/tagged/independent/width=32/bucket=8/tag_bits=8/load=0.9/absent=0/pages=huge";

#[test]
fn csv_is_tidy_keeps_gaps_empty_and_holds_no_formula() {
    let text = run("export", &[&single(30.0), &labelled(HOSTILE)], &["--format", "csv"]).stdout;
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let rows: Vec<HashMap<String, String>> = reader.deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 5 + 4 * 5 + 1);
    let cells = |metric, names: [&str; 3]| {
        names.map(|name| rows.iter().find(|row| row["metric"] == metric).unwrap()[name].as_str())
    };
    assert_eq!(cells("ns", ["id", "value", "source"]), [ID, "30", "clock"]);
    assert_eq!(
        cells("llc_misses", ["width", "value", "reason"]),
        ["32", "", "this machine exposes no PMU"]
    );
    assert_eq!(
        cells("ns", ["built_keys", "built_load", "built_huge_page_share"]),
        ["0", "0.9", "1"]
    );
    assert!(rows.iter().flat_map(HashMap::values).all(|cell| !cell.starts_with('=')));
}

#[test]
fn trackers_get_what_was_measured_and_no_noisy_time() {
    let mut record = single(100.0);
    record.cases.push(case(base("inline"), 4.8, 1.0));
    record.cases[1].noisy = Some("preempted".to_owned());
    let export = |format| -> Value {
        let flags = ["--format", format, "--metric", "ns,llc_misses"];
        serde_json::from_str(&run("export", &[&record], &flags).stdout).unwrap()
    };
    let latency = json!({ "value": 100.0, "lower_value": 99.0, "upper_value": 101.0 });
    assert_eq!(export("bencher"), json!({ ID: { "latency": latency } }));
    let entries = export("github-action-benchmark");
    let expected = json!({ "name": format!("{ID} ns"), "unit": "ns", "value": 100.0, "range": "± 1.00", "extra": "made-up, 32 MiB LLC" });
    assert_eq!(entries, json!([expected]));
}

#[test]
fn markdown_keeps_labels_as_text() {
    let text = run("export", &[&labelled(HOSTILE)], &["--format", "markdown"]).stdout;
    assert_says(&text, r"| =1+1 \<script\>\|\*x\*");
    assert!(!text.contains("<script>"));
}

#[test]
fn figures_have_stable_names_and_bytes() {
    let export = || {
        let ran = run("export", &[&full()], &["--format", "svg", "--out", "figures"]);
        let files = fs::read_dir(ran.directory.path().join("figures")).unwrap().map(Result::unwrap);
        let named = files.map(|file| {
            (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())
        });
        named.collect::<HashMap<_, _>>()
    };
    let figures = export();
    let names = "width tag-bits bucket load absent size designs fetched kicks-by-cap kicks-by-mix hashbrown \
                 predicted-misses predicted-time latency";
    for name in names.split(' ') {
        assert!(figures.contains_key(&format!("0-{name}.svg")), "{name}");
    }
    assert_says(&figures["0-width.svg"], "cross at 16 B");
    assert_says(&figures["0-bucket.svg"], "no room at load 0.9");
    assert!(figures == export());
}

#[test]
fn requests_that_would_lose_something_are_refused() {
    let record = single(30.0);
    assert_eq!(run("export", &[&record, &record], &["--format", "bencher"]).status, 2);
    assert_eq!(run("export", &[&record], &["--format", "svg"]).status, 2);
    assert_eq!(run("report", &[&record], &["--out", "0.json"]).status, 2);
}
