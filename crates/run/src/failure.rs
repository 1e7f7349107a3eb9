//! Why a case ends without results.

use std::io;

use cacheline_subjects::workload::KeysError;
use cacheline_table::{Design, InsertError, TableError};

use crate::pace::TooSlow;

/// All but `NoMemory` are the case's own fault, and go into its row.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// The machine's fault, so the case stays pending.
    #[error("the kernel refused memory for a table")]
    NoMemory,
    #[error("{0:?} is not compiled for entries of {1} bytes")]
    OtherWidth(&'static str, usize),
    #[error("{0:?} cannot be churned")]
    CannotChurn(&'static str),
    #[error("this size and load leave no room for a key")]
    NoKeys,
    #[error("insertions and removals are timed apart only with {0} keys or more; use --op mix")]
    TooFewKeys(u64),
    #[error("--size or --keys asks for {0} slots, and a table has 1 to {most}", most = Design::SLOTS.end())]
    TooManySlots(usize),
    #[error(transparent)]
    Keys(#[from] KeysError),
    #[error("{0}")]
    Unmade(String),
    #[error(transparent)]
    TooSlow(#[from] TooSlow),
    #[error("the build stopped at load {load:.3}: {cause}")]
    Build { load: f64, cause: InsertError },
    #[error("the table gave wrong answers")]
    WrongAnswers,
}

impl From<TableError> for Failure {
    fn from(error: TableError) -> Self {
        match error {
            TableError::Memory(cause) if cause.kind() == io::ErrorKind::OutOfMemory => {
                Self::NoMemory
            }
            other => Self::Unmade(other.to_string()),
        }
    }
}

impl From<InsertError> for Failure {
    /// A churned table has an overflow block, so it has no other reason to turn a key away.
    fn from(error: InsertError) -> Self {
        if error == InsertError::OutOfMemory { Self::NoMemory } else { Self::WrongAnswers }
    }
}
