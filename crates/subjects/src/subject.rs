//! A table that has been built, with the loops that measure it.

use cacheline_base::Span;
use cacheline_base::terms::Mode;
use cacheline_table::InsertError;
use cacheline_table::raw::Tracer;

use crate::workload::{Action, Cursor, Tally};

/// Each method that is timed runs a whole loop, so that its dynamic call is outside the loop.
pub trait Subject {
    /// Looks up `count` keys, reading the whole value of each hit. A table with no batch call
    /// takes the batched mode for the independent one.
    fn look_up(&self, mode: Mode, keys: Cursor<'_>, count: usize) -> Tally;

    /// Adds or updates each key.
    fn insert_all(&mut self, mode: Mode, keys: &[u64]) -> Result<(), InsertError>;

    /// Its arrays.
    fn spans(&self) -> Vec<Span>;

    fn slots(&self) -> Option<usize>;

    /// The keys that it holds, if it tells.
    fn keys(&self) -> Option<usize> {
        None
    }

    /// Where its keys live, if it has buckets. This reads the whole table.
    fn displaced(&self) -> Option<Displaced> {
        None
    }

    /// Traces one lookup. It does nothing unless the table has `Ability::Trace`.
    fn trace_lookup(&self, _mode: Mode, _key: u64, _tracer: &mut Tracer<'_>) {}

    /// A table with `Ability::Churn` must give one.
    fn churnable(&mut self) -> Option<&mut dyn Churnable> {
        None
    }
}

/// A table whose keys can be replaced. Other threads help to bring it to its steady state.
pub trait Churnable: Send {
    /// Performs each action on the key at its position.
    fn perform(&mut self, actions: &[Action], keys: &[u64]) -> Result<Tally, InsertError>;

    /// The same under `tracer`. Its `buckets_read` are the churn model's, in which removals are free.
    fn trace(
        &mut self,
        actions: &[Action],
        keys: &[u64],
        tracer: &mut Tracer<'_>,
    ) -> Result<Tally, InsertError>;

    /// The keys that found no slot.
    fn overflow_keys(&self) -> usize;
}

/// Counts of the keys that live outside their first bucket.
#[derive(Clone, Copy, Debug)]
pub struct Displaced {
    pub in_second: usize,
    pub in_overflow: usize,
}
