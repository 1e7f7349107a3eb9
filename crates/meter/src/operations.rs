//! What the meters ask of the thing that they measure.

use std::ops::Range;

use cacheline_base::Span;
use cacheline_base::footprint::Footprint;

/// An endless stream of operations on one table, in one mode.
///
/// # Safety
/// The probe loads and flushes the addresses that it is given here, so:
///
/// - each of `spans` must be readable memory, and stay so until an operation changes the table;
/// - each range passed to `before_touch` must be readable memory during that call;
/// - `rewind` must always give the same answer, and if that is true no operation changes the table.
pub unsafe trait Operations {
    /// The table's arrays. Only an insertion may change them.
    fn spans(&self) -> Vec<Span>;

    /// Performs the next `operations` with the timed code.
    fn run(&mut self, operations: usize);

    /// Performs the next operation alone, calling `before_touch` just before each access to the
    /// table. `None`, with nothing done, if the table has no trace.
    fn trace(&mut self, before_touch: &mut dyn FnMut(Range<usize>)) -> Option<Footprint>;

    /// Steps back, so that the last `operations` come again. False, with nothing done, if this
    /// workload's operations change the table.
    fn rewind(&mut self, operations: usize) -> bool;
}
