//! What can go wrong with a table.

use std::io;
use std::ops::RangeInclusive;

/// Why a table could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// A field of the design is past its limits.
    #[error("{field} is {value}, outside {} to {}", range.start(), range.end())]
    OutOfRange {
        /// The field's name.
        field: &'static str,
        /// Its value.
        value: usize,
        /// Its limits.
        range: RangeInclusive<usize>,
    },
    /// The width is not a multiple of 4.
    #[error("width is {0}, which is not a multiple of 4")]
    UnalignedWidth(usize),
    /// The kernel refused the memory.
    #[error("cannot allocate the table: {0}")]
    Memory(#[from] io::Error),
}

/// Why a key was not inserted. The table still holds every key that it held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InsertError {
    /// No slot was found within the kick limit.
    #[error("no slot was found within the kick limit")]
    Full,
    /// The overflow block could not grow.
    #[error("the overflow block could not grow")]
    OutOfMemory,
    /// Entries under 16 bytes have 32-bit keys, and this key is larger.
    #[error("entries under 16 bytes have 32-bit keys")]
    KeyTooWide,
}

/// Where a batched insert stopped. The keys before `position` are in, and no others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("key {position} of the batch: {cause}")]
pub struct BatchError {
    /// The position of the key that failed.
    pub position: usize,
    /// Why it did.
    pub cause: InsertError,
}
