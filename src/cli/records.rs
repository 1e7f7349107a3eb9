//! What the verbs that work from records share.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cacheline_record::{Metric, Record};
use cacheline_report::text::paragraph;

use super::exit::Usage;
use super::output;

pub(super) fn read_all(paths: &[PathBuf]) -> anyhow::Result<Vec<Record>> {
    paths.iter().map(|path| read(path)).collect()
}

/// Reads a record, and tells the user what had to be skipped.
pub(super) fn read(path: &Path) -> anyhow::Result<Record> {
    let record = output::read_saved(path)?;
    if let Some(note) = record.run.skipped.note() {
        let _ =
            write!(io::stderr(), "{}", paragraph("note: ", &format!("{}: {note}", path.display())));
    }
    Ok(record)
}

/// Refuses a `--metric` that would select nothing.
pub(super) fn require_metrics(records: &[Record], metrics: &[Metric]) -> Result<(), Usage> {
    let mut cases = records.iter().flat_map(|record| &record.cases);
    let is_nowhere =
        |metric: &&Metric| !cases.clone().any(|case| case.metrics.contains_key(metric));
    match metrics.iter().find(is_nowhere) {
        Some(metric) if cases.next().is_some() => {
            Err(Usage(format!("--metric {metric} is in no case of these records")))
        }
        _ => Ok(()),
    }
}
