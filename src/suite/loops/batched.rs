//! Lookups through the prefetch pipeline.

use crate::table::map::Map;
use crate::workload::{Cursor, Tally, digest};

#[inline(never)]
pub(in crate::suite) fn batched(table: &impl Map, keys: Cursor<'_>, count: usize) -> Tally {
    let (mut keys, mut tally) = (keys, Tally::default());
    table.get_each(
        count,
        #[inline(always)]
        || keys.next_key(),
        #[inline(always)]
        |_, value| tally.add(digest(value)),
    );
    tally
}
