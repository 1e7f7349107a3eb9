//! Word-parallel matching, for any tag width on any CPU. It has no false positives.

use super::bits::{Packing, Slots, Spacing, word, word_from};

/// The constants for comparing several tags of one width in a word.
#[derive(Clone, Copy)]
struct Lanes {
    count: usize,
    /// The lowest bit of each lane.
    ones: u64,
    /// Multiplying by this lines those bits up side by side.
    gather: u64,
}

/// By tag width. A word keeps seven bits spare for tags that start inside a byte, and holds no more
/// lanes than a lane has bits, so that the gathering product never carries.
const LANES: [Lanes; 17] = {
    let mut table = [Lanes { count: 0, ones: 0, gather: 0 }; 17];
    let mut bits = 1;
    while bits < table.len() {
        let lanes = &mut table[bits];
        while lanes.count < bits && (lanes.count + 1) * bits <= 57 {
            lanes.ones |= 1 << (lanes.count * bits);
            lanes.gather |= 1 << (lanes.count * (bits - 1));
            lanes.count += 1;
        }
        bits += 1;
    }
    table
};

/// The slots whose tag is `tag`.
#[inline(always)]
pub fn match_tags(bytes: &[u8], packing: Packing, tag: u16) -> Slots {
    let Lanes { count, ones, gather } = LANES[packing.bits];
    let top = packing.bits - 1;
    let below_top = (ones << top) - ones;
    let mut found = 0;
    let mut slot = 0;
    while slot < packing.count {
        let start = packing.skipped + slot * packing.bits;
        let differing = (word_from(bytes, start / 8) >> (start % 8)) ^ (ones * u64::from(tag));
        let equal = (!(((differing & below_top) + below_top) | differing) >> top) & ones;
        found |= ((equal.wrapping_mul(gather) >> ((count - 1) * top)) & ((1 << count) - 1)) << slot;
        slot += count;
    }
    Slots(found as u32).and(Slots::below(packing.count))
}

/// The slots of `entries` whose entry starts with `key`.
#[inline(always)]
pub fn match_keys(entries: &[u8], spacing: Spacing, key: u64) -> Slots {
    let Spacing { key_bytes, width, count } = spacing;
    assert!(key_bytes <= width && width.checked_mul(count) == Some(entries.len()));
    Slots::passing(
        count,
        #[inline(always)]
        |slot| {
            // SAFETY: by the assertion, each slot below `count` has its key inside `entries`.
            word(unsafe { entries.get_unchecked(slot * width..slot * width + key_bytes) }) == key
        },
    )
}
