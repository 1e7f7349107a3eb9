use std::fs;
use std::path::Path;

use cacheline_record::Record;
use cacheline_report::{html, verdicts};

use crate::run;

const SCHEMA: &str = include_str!("../../docs/record.schema.json");

#[test]
fn the_published_schema_is_that_of_the_types() {
    let current = run("schema", &[], &[]).stdout == SCHEMA;
    assert!(current, "run `cargo run -- schema > docs/record.schema.json`");
}

#[test]
fn every_kept_record_reads_whole_and_reports() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    // A packaged crate has no analysis directory.
    let directories = ["analysis/machines", "analysis/suites", "tests/fixtures"]
        .map(|name| fs::read_dir(root.join(name)));
    let paths = directories.into_iter().flatten().flatten().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|ending| ending == "json")) {
        let record = Record::read(&path).unwrap();
        assert_eq!(record.run.skipped, Default::default(), "{}", path.display());
        assert!(verdicts::text(&record).contains("In short"), "{}", path.display());
        assert!(html::page(&[record]).contains("<table"), "{}", path.display());
    }
}
