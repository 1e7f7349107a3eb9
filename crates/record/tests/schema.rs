//! Records against their schema, by an independent validator.

use std::fs;
use std::path::Path;

use cacheline_base::stats::Estimate;
use cacheline_base::terms::{Ability, Compiled, Term};
use cacheline_record::*;
use serde_json::{Value, json};

/// Checks a record, and says what is wrong with it.
fn validator() -> impl Fn(&Value) -> Result<(), String> {
    const NAME: &str = "urn:cacheline-bench:record";
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource(NAME, serde_json::from_str(&Record::schema()).unwrap()).unwrap();
    let schema = compiler.compile(NAME, &mut schemas).unwrap();
    move |record| schemas.validate(record, schema).map_err(|error| format!("{error:#}"))
}

fn every_parameter() -> Params {
    let params: Params = serde_json::from_value(json!({
        "op": "mix", "layout": "tagged", "mode": "batched", "width": 32, "bucket": 8,
        "tag_bits": 8, "load": 0.9, "hashbrown_load": 0.6, "absent": 0.5, "size": 4096,
        "keys": 100, "slots": 128, "pages": "huge", "key_set": "strided", "skew": "zipf",
        "insert": "try-second", "kick": "oldest", "cap": 2, "spare": 1, "mix": 1.0,
        "filter": "flag", "tag_source": "index-bits", "max_kicks": 500, "sorted": true,
        "zero_tag": "fold", "line_bytes": 64, "cache_lines": 8, "runs": 20, "twin": true,
    }))
    .unwrap();
    assert_eq!(params.fields().len(), FIELD_ORDER.len(), "give the new parameter a value here");
    params
}

/// A record with every optional part, and a case with none.
fn full() -> Record {
    let text = || Some("text".to_owned());
    let metrics = Metrics::from([
        (
            Metric::Ns,
            Reading::estimated(Estimate { value: 2.0, low: 1.0, high: 3.0 }, Source::Clock),
        ),
        (Metric::LinesTouched, Reading::exact(2.0, Source::Trace)),
        (Metric::LlcMisses, Reading::missing("no PMU")),
    ]);
    let case = Case {
        chosen: Some(every_parameter()),
        table: Some(TableFacts {
            load: Some(0.9),
            llc_ratio: Some(4.0),
            huge_page_share: Some(1.0),
            compiled: Some(Compiled::AnyWidth),
            arrays: vec![ArrayFacts { metrics: metrics.clone(), ..ArrayFacts::default() }],
            ..TableFacts::default()
        }),
        metrics,
        samples: Some(Samples { ns: vec![2.0], ..Samples::default() }),
        pipeline: Some(Pipeline::default()),
        failure: text(),
        noisy: text(),
        ..Case::new(every_parameter())
    };
    // The fixture has a real machine and calibration.
    let mut record = Record::read(&workspace().join("tests/fixtures/format-1.json")).unwrap();
    assert!(record.calibration.is_some());
    record.cases = vec![case, Case::default()];
    record.build = Build {
        target_cpu: text(),
        executable: text(),
        tables: [("oak".to_owned(), "1.0".to_owned())].into(),
        abilities: [("oak".to_owned(), Ability::ALL.to_vec())].into(),
        baselines: vec!["oak".to_owned()],
        ..record.build
    };
    (record.machine.core_type, record.machine.governor) = (Some(CoreType::Efficiency), text());
    record.run = Run {
        llc_multiple: Some(4),
        pending: vec![every_parameter()],
        pending_because: text(),
        llc_contradicted: true,
        warnings: Vec::from_iter(text()),
        ..record.run
    };
    record.counters.push(CounterEvent {
        metric: Metric::Cycles,
        event: text(),
        counts: text(),
        unusable: text(),
        selectors: vec![Selector { kind: 4, config: u64::MAX }],
        checks: vec![CounterCheck { step: "add".to_owned(), counted: 1.0, least: 0.5, most: 2.0 }],
    });
    record
}

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

#[test]
fn the_schema_accepts_a_record_and_refuses_a_damaged_one() {
    let (validate, record) = (validator(), json!(full()));
    validate(&record).unwrap();
    for (pointer, damage) in [
        ("/cases/0/metrics/ns/value", json!("fast")),
        ("/cases/0/table/compiled", json!("well")),
        ("/build/abilities/oak/0", json!(1)),
    ] {
        let mut record = record.clone();
        *record.pointer_mut(pointer).unwrap() = damage;
        assert!(validate(&record).is_err(), "{pointer}");
    }
}

#[test]
fn every_kept_record_meets_the_schema() {
    let validate = validator();
    let directories = ["analysis/machines", "analysis/suites", "tests/fixtures"];
    let entries = directories.iter().flat_map(|name| fs::read_dir(workspace().join(name)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|ending| ending == "json")) {
        let json = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        validate(&json).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    }
}
