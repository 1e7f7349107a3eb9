//! Lookups one call at a time.

use std::hint::black_box;

use cacheline_base::fence;
use cacheline_base::terms::Mode;

use crate::workload::{Cursor, Tally, digest};

/// What a loop of single lookups needs of a table.
pub(crate) trait Lookup {
    fn value_of(&self, key: u64) -> Option<&[u8]>;
}

/// Lookups one call at a time, which is all that a table with no batch call offers.
pub(crate) fn one_at_a_time(
    table: &impl Lookup,
    mode: Mode,
    keys: Cursor<'_>,
    count: usize,
) -> Tally {
    match mode {
        Mode::Dependent => dependent(table, keys, count),
        Mode::Independent | Mode::Batched => independent(table, keys, count),
    }
}

#[inline(never)]
fn independent(table: &impl Lookup, keys: Cursor<'_>, count: usize) -> Tally {
    let (mut keys, mut tally) = (keys, Tally::default());
    for _ in 0..count {
        if let Some(value) = table.value_of(keys.next_key()) {
            tally.add(digest(value));
        }
    }
    tally
}

/// Each key is computed from the value before it. A lookup that yields no bytes has only a branch
/// to show for its loads, and the CPU would predict its way past that, so it ends in a fence.
#[inline(never)]
fn dependent(table: &impl Lookup, keys: Cursor<'_>, count: usize) -> Tally {
    let (mut keys, mut tally) = (keys, Tally::default());
    let hidden_zero = black_box(0);
    let mut link = 0;
    for _ in 0..count {
        let value = table.value_of(keys.next_key() ^ link);
        if let Some(value) = value {
            let digest = digest(value);
            tally.add(digest);
            link = digest & hidden_zero;
        }
        if value.is_none_or(<[u8]>::is_empty) {
            fence();
        }
    }
    tally
}
