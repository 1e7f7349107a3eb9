//! A design chosen by rule, before anything is timed.

use super::{Design, Layout};
use crate::terms::{Bytes, InsertRule};

/// The slots that hashbrown allocates for `keys`: a power of two, at most seven eighths full.
pub(crate) fn hashbrown_slots(keys: usize) -> usize {
    (keys * 8 / 7).next_power_of_two().max(16)
}

/// The memory that hashbrown takes for `keys`: an entry and a control byte a slot.
pub(crate) fn hashbrown_bytes(width: usize, keys: usize) -> Bytes {
    Bytes((hashbrown_slots(keys) * (width + 1)) as u64)
}

impl Design {
    /// A fast design for `keys` entries of `width` bytes when a share `absent` of lookups fail. It
    /// takes no more memory than hashbrown would.
    pub fn auto(width: usize, absent: f64, keys: usize) -> Self {
        let _ = absent;
        let mut design = Self {
            bucket: 15,
            insert: InsertRule::TrySecond,
            ..Self::new(Layout::Filtered, width, 1)
        };
        let bucket_bytes = design.bytes().map_or(1, |bytes| bytes.0);
        let affordable = (hashbrown_bytes(width, keys).0 / bucket_bytes) as usize * design.bucket;
        design.slots = affordable.min((keys as f64 / 0.7) as usize).max(keys);
        design
    }
}
