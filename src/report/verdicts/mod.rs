//! What a record says of each claim.

use super::results::Results;
use super::text::{paragraph, times};
use crate::record::Record;

/// The verdicts in words, for a terminal.
pub fn text(record: &Record) -> String {
    Results::new(record).twins().map(|(_, ratio)| paragraph("A/A: ", &times(ratio))).collect()
}
