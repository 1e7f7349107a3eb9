//! What one traced operation did.

use std::ops::Range;

/// The memory behind one operation of the timed code.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// What it read or wrote, in program order.
    pub touched: Vec<Touch>,
    /// The tags and entries of the key's two buckets, read or not.
    pub candidates: Vec<Range<usize>>,
    /// Whether the key was held.
    pub found: bool,
    /// Buckets read: 1, 2, or 3 when it went on to overflow. 0 if a filter ended it first.
    pub buckets_read: u32,
    /// Entries read on a matching tag that held another key.
    pub false_matches: u32,
}

/// One access.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touch {
    /// Its addresses.
    pub bytes: Range<usize>,
    /// Touches of one step can be in flight together. A later step needs an earlier one's data.
    pub step: u32,
}
