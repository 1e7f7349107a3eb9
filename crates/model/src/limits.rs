//! What the line and churn models accept.

use std::fmt::Display;
use std::ops::RangeInclusive;

use cacheline_base::terms::Bytes;
use cacheline_table::{InsertError, TableError};

/// The range of a model's slots.
pub const SLOTS: RangeInclusive<usize> = 1..=1 << 24;
/// The range of a model's load.
pub const LOADS: RangeInclusive<f64> = 0.001..=1.0;
/// The range of lookups an insertion.
pub const MIXES: RangeInclusive<f64> = 0.0..=1e6;
/// The range of the lines in the line model's cache.
pub const CACHE_LINES: RangeInclusive<usize> = 1..=1 << 20;
/// The range of the runs in an estimate.
pub const RUNS: RangeInclusive<usize> = 1..=10_000;
/// The line sizes that a table's arrays are aligned to.
pub const LINE_SIZES: [usize; 4] = [16, 32, 64, 128];

/// The memory that the tables of all threads may take together.
pub(crate) const MOST_MEMORY: Bytes = Bytes::gib(1);

/// Why a model gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// A field is past its limits, or two do not go together.
    #[error("{0}")]
    Invalid(String),
    /// The table could not be made.
    #[error(transparent)]
    Table(#[from] TableError),
    /// The table could not take a key that it had to.
    #[error(transparent)]
    Insert(#[from] InsertError),
}

pub(crate) fn require(holds: bool, complaint: impl Display) -> Result<(), ModelError> {
    if holds { Ok(()) } else { Err(ModelError::Invalid(complaint.to_string())) }
}

pub(crate) fn within<T: PartialOrd + Display>(
    field: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), ModelError> {
    let (start, end) = (range.start(), range.end());
    require(range.contains(&value), format_args!("{field} is {value}, outside {start} to {end}"))
}
