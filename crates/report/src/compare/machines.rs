//! What differs between two machines, builds and runs.

use std::collections::{BTreeMap, BTreeSet};

use cacheline_record::{Build, Record};
use itertools::Itertools;
use serde_json::{Value, json};

use super::Comparison;
use crate::results::layout;
use crate::sheet::Sheet;
use crate::text::{DASH, number};

pub(super) fn differences(comparison: &Comparison) -> Sheet {
    let [old, new] = [comparison.old.record, comparison.new.record].map(facts);
    let row = |name: &String| {
        let [old, new] = [&old, &new].map(|facts| facts.get(name).map_or(DASH, String::as_str));
        (old != new).then(|| vec![name.clone(), old.to_owned(), new.to_owned()])
    };
    let mut rows = old.keys().merge(new.keys()).dedup().filter_map(row).collect_vec();
    rows.extend(tables(comparison, "version", |build, table| build.tables.get(table).cloned()));
    rows.extend(tables(comparison, "abilities", |build, table| {
        Some(build.abilities.get(table)?.iter().sorted().join(", "))
    }));
    Sheet {
        title: "What differs between the machines, builds and runs".to_owned(),
        caption: if rows.is_empty() { "nothing".to_owned() } else { String::new() },
        headings: vec![String::new(), "A".to_owned(), comparison.name.clone()],
        word_columns: 3,
        rows,
        notes: Vec::new(),
    }
}

/// A row for each change in `fact` among the tables that both records measured. A record that does
/// not state the fact is no evidence of a change.
fn tables(
    comparison: &Comparison,
    name: &str,
    fact: fn(&Build, &str) -> Option<String>,
) -> Vec<Vec<String>> {
    let sides = [&comparison.old, &comparison.new];
    let [in_old, in_new] = sides.map(|side| {
        let measured = side.tables.iter().filter(|case| case.failure.is_none());
        measured.map(|case| layout(case)).collect::<BTreeSet<_>>()
    });
    let change = |&table: &&str| {
        let [old, new] = sides.map(|side| fact(&side.record.build, table));
        Some((old.zip(new).filter(|(old, new)| old != new)?, table.to_owned()))
    };
    let changes = in_old.intersection(&in_new).filter_map(change).into_group_map();
    let row = |((old, new), tables): (_, Vec<String>)| {
        vec![format!("{name} of {}", tables.join(", ")), old, new]
    };
    changes.into_iter().map(row).sorted().collect()
}

/// Taken from the JSON where it can be, so that a field added to the record is compared too.
fn facts(record: &Record) -> BTreeMap<String, String> {
    let Record { machine, build, run, .. } = record;
    let run =
        json!({ "seed": run.seed, "suite": run.suite, "quick": run.quick, "partial": run.partial });
    let mut facts = BTreeMap::new();
    for part in [json!(machine), json!(build), run] {
        for (name, value) in part.as_object().into_iter().flatten() {
            let text = match value {
                Value::Null => continue,
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            facts.insert(name.replace('_', " "), text);
        }
    }
    let told_otherwise = ["caches", "llc bytes", "tables", "abilities"];
    facts.retain(|name, _| !told_otherwise.contains(&name.as_str()));
    facts.insert("baselines".to_owned(), build.baselines().join(", "));
    facts.extend(machine.llc_bytes.map(|bytes| ("LLC".to_owned(), bytes.to_string())));
    for cache in &machine.caches {
        facts.extend(
            cache.bytes.map(|bytes| (format!("L{} reported", cache.level), bytes.to_string())),
        );
    }
    for counter in record.counters.iter().filter(|counter| counter.unusable.is_none()) {
        facts.extend(
            counter.event.clone().map(|event| (format!("event for {}", counter.metric), event)),
        );
    }
    if let Some(calibration) = &record.calibration {
        for level in &calibration.levels {
            facts.insert(format!("L{} effective", level.level), level.effective_bytes.to_string());
        }
        if let Some(far) = calibration.curve.last() {
            let [alone, overlapped] = [far.dependent_ns, far.independent_ns].map(number);
            facts.insert(
                "ns a missed line".to_owned(),
                format!("{alone}, or {overlapped} overlapped"),
            );
        }
    }
    facts
}
