//! Results for a terminal of 100 columns.

use cacheline_record::Record;
use itertools::Itertools;

use super::results::Results;
use super::sheet::Sheet;
use super::text::paragraph;
use super::{names, tables};

/// Every case of `record` in tables, then the controls and the reasons for missing values.
pub fn results(record: &Record) -> String {
    let mut head = paragraph("", &names::machine(record));
    head.extend(names::cautions(record).iter().map(|caution| paragraph("note: ", caution)));
    let sheets = tables::sheets(&Results::new(record));
    [head].into_iter().chain(sheets.iter().map(Sheet::terminal)).join("\n")
}
