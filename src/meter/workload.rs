//! What the meters ask of the thing that they measure.

use std::ops::Range;

use crate::table::memory::Span;
use crate::table::observe::Footprint;

/// An endless stream of operations on one table, in one mode.
pub trait Workload {
    /// The table's arrays. Only an insertion may change them.
    fn spans(&self) -> Vec<Span>;

    /// Performs the next `operations` with the timed code.
    fn run(&mut self, operations: usize);

    /// Performs the next operation alone, calling `before_touch` just before each access to the
    /// table. `None`, with nothing done, if the table has no trace.
    fn trace(&mut self, before_touch: &mut dyn FnMut(Range<usize>)) -> Option<Footprint>;

    /// Steps back, so that the last `operations` come again. False, with nothing done, if they
    /// changed the table.
    fn rewind(&mut self, operations: usize) -> bool;
}
