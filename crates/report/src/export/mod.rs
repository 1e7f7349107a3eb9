//! Records in other tools' formats, a file each.

pub mod bencher;
pub mod csv;
pub mod github_action;
pub mod markdown;
mod selection;

use cacheline_record::Record;

use super::results::Results;
use super::{figures, names};

/// Each figure of `record` as a stable name and a whole SVG file.
pub fn svg(record: &Record) -> Vec<(String, String)> {
    let (figures, machine) = (figures::figures(&Results::new(record)), names::machine(record));
    figures.iter().map(|figure| (figure.name.clone(), figure.svg(&machine))).collect()
}
