//! Records that a later release has added to.

use cacheline_record::Record;
use serde_json::{Value, json};

use crate::files::read;
use crate::synthetic::*;
use crate::{assert_says, run_on};

fn known() -> Record {
    Record { calibration: Some(calibration(1.0)), ..single(30.0) }
}

/// `known`, with `value` put at `pointer`, or added to the list there.
fn later(pointer: &str, value: Value) -> Value {
    let mut json = json!(known());
    let (holder, name) = pointer.rsplit_once('/').unwrap();
    match &mut json.pointer_mut(holder).unwrap()[name] {
        Value::Array(items) => items.push(value),
        other => *other = value,
    }
    json
}

#[test]
fn what_is_unknown_is_named_and_the_rest_is_whole() {
    let reading = |source| json!({ "value": 1.0, "source": source });
    let check = json!({ "part": "cold", "kernel": "", "least": 0, "most": 1, "retried": false });
    for (pointer, value, named) in [
        ("/extra", json!(1), "extra"),
        ("/machine/numa_node", json!(0), "machine.numa_node"),
        ("/machine/core_type", json!("dense"), "machine.core_type=dense"),
        ("/counters", json!({ "metric": "l9_misses" }), "counters.metric=l9_misses"),
        ("/calibration/probe/checks", check, "calibration.probe.checks.part=cold"),
        ("/calibration/pipeline/pages", json!("giant"), "calibration.pipeline.pages=giant"),
        ("/cases/0/metrics/ns_lunar", reading("clock"), "cases.metrics.ns_lunar"),
        ("/cases/0/metrics/cycles", reading("oracle"), "cases.metrics.cycles.source=oracle"),
        ("/cases/0/metrics/ns/spread", json!(2), "cases.metrics.ns.spread"),
        (
            "/cases/0/table/arrays",
            json!({ "array": "text", "bytes": 1 }),
            "cases.table.arrays.array=text",
        ),
    ] {
        let mut record = read(later(pointer, value).to_string()).unwrap();
        let skipped = std::mem::take(&mut record.run.skipped);
        assert_eq!(
            (Vec::from_iter(skipped.parts), skipped.cases.len()),
            (vec![named.to_owned()], 0)
        );
        assert_eq!(record, known(), "{pointer}");
    }
}

#[test]
fn a_case_with_an_unknown_parameter_is_skipped_and_not_taken_for_another() {
    for (name, value) in [("batch", json!(32)), ("op", json!("count")), ("key_set", json!("text"))]
    {
        let mut case = json!(known().cases[0]);
        (case["id"], case["params"][name]) = (json!("the later case"), value);
        let mut json = later("/cases", case.clone());
        json["run"]["pending"] = json!([case["params"]]);
        let record = read(json.to_string()).unwrap();
        assert_eq!((record.cases, record.run.pending), (known().cases, Vec::new()));
        assert_eq!(record.run.skipped.cases, ["the later case"]);

        let texts = [json.to_string(), known().to_json()];
        let gated = run_on("compare", &texts, &["--fail-over", "5"]);
        assert_eq!(gated.status, 1);
        assert_says(&gated.stderr, "only a later release reads them: the later case");
    }
}

#[test]
fn every_verb_says_what_it_skipped() {
    let texts = [
        later("/cases/0/metrics/ns_lunar", json!({ "value": 1.0 })).to_string(),
        known().to_json(),
    ];
    for (verb, flags) in
        [("report", &["--out", "-"][..]), ("compare", &[]), ("export", &["--format", " CSV"])]
    {
        let ran = run_on(verb, &texts, flags);
        assert_eq!(ran.status, 0, "{}", ran.stderr);
        assert_says(
            &ran.stderr,
            "0.json: Skipped, because only a later release knows them: cases.metrics.ns_lunar",
        );
        assert_eq!(ran.stdout.contains("ns_lunar"), verb == "report");
    }
}

#[test]
fn damage_is_not_taken_for_an_addition() {
    for (pointer, value, place) in [
        ("/cases/0/metrics/ns/value", json!("fast"), "cases.metrics"),
        ("/cases/0/params/width", json!(-1), "cases.params.width"),
    ] {
        let refusal = read(later(pointer, value).to_string()).unwrap_err();
        assert_says(&refusal, &format!("a damaged record: {place}"));
    }
}
