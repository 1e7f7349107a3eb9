//! What can go wrong with a table.

use std::error::Error;
use std::ops::RangeInclusive;
use std::{fmt, io};

/// Why a table could not be made.
#[derive(Debug)]
#[non_exhaustive]
pub enum TableError {
    /// A field of the design is past its limits.
    OutOfRange {
        /// The field's name.
        field: &'static str,
        /// Its value.
        value: usize,
        /// Its limits.
        range: RangeInclusive<usize>,
    },
    /// The width is not a multiple of 4.
    UnalignedWidth(usize),
    /// The kernel refused the memory.
    Memory(io::Error),
}

/// Why a key was not inserted. The table still holds every key that it held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InsertError {
    /// No slot was found within the kick limit.
    Full,
    /// The overflow block could not grow.
    OutOfMemory,
    /// Entries under 16 bytes have 32-bit keys, and this key is larger.
    KeyTooWide,
}

/// Where a batched insert stopped. The keys before `position` are in, and no others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchError {
    /// The position of the key that failed.
    pub position: usize,
    /// Why it did.
    pub cause: InsertError,
}

impl From<io::Error> for TableError {
    fn from(cause: io::Error) -> Self {
        Self::Memory(cause)
    }
}

impl fmt::Display for TableError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfRange { field, value, range } => {
                write!(out, "{field} is {value}, outside {} to {}", range.start(), range.end())
            }
            Self::UnalignedWidth(width) => {
                write!(out, "width is {width}, which is not a multiple of 4")
            }
            Self::Memory(cause) => write!(out, "cannot allocate the table: {cause}"),
        }
    }
}

impl fmt::Display for InsertError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Full => "no slot was found within the kick limit",
            Self::OutOfMemory => "the overflow block could not grow",
            Self::KeyTooWide => "entries under 16 bytes have 32-bit keys",
        })
    }
}

impl fmt::Display for BatchError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "key {} of the batch: {}", self.position, self.cause)
    }
}

impl Error for TableError {}
impl Error for InsertError {}
impl Error for BatchError {}
