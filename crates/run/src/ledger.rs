//! Keeping a record current while its run goes on.

use std::time::SystemTime;

use cacheline_record::{Build, Case as Row, FORMAT_VERSION, Machine, Record, Run};
use cacheline_subjects::Registry;

use crate::case::Case;
use crate::failure::Failure;

/// `build` with what its `tables` registered.
pub fn with_tables(mut build: Build, tables: &Registry) -> Build {
    for table in tables.all() {
        let name = || table.name().to_owned();
        build.tables.extend(table.version().map(|version| (name(), version.to_owned())));
        build.abilities.insert(name(), table.abilities().to_vec());
    }
    build.baselines = Registry::names(Registry::rivals()).into_iter().map(Into::into).collect();
    build
}

/// The record of a run that starts now.
pub fn blank_record(build: Build, machine: Machine, run: Run) -> Record {
    let started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    Record {
        format_version: FORMAT_VERSION,
        build,
        machine,
        run: Run { started, ..run },
        counters: Vec::new(),
        calibration: None,
        cases: Vec::new(),
    }
}

/// Moves a case from pending to done.
pub fn add_row(record: &mut Record, row: Row) {
    let pending = &mut record.run.pending;
    if let Some(place) = pending.iter().position(|params| *params == row.params) {
        pending.remove(place);
    }
    record.run.partial = !pending.is_empty();
    record.cases.push(row);
}

/// The row of a case that has no results.
pub fn failed_row(case: &Case, failure: &Failure) -> Row {
    Row { failure: Some(failure.to_string()), ..Row::new(case.params()) }
}

/// Adds a warning, unless it is there.
pub fn warn(run: &mut Run, warning: &str) {
    if !run.warnings.iter().any(|known| known == warning) {
        run.warnings.push(warning.to_owned());
    }
}
