//! Matching with 16-byte vectors, for the widths that fit their lanes.

use super::bits::{Packing, Slots, Spacing, word, word_from};
#[cfg(target_arch = "aarch64")]
use super::neon::Vector;
use super::portable;
#[cfg(target_arch = "x86_64")]
use super::sse2::Vector;

/// The slots whose tag is `tag`.
#[inline(always)]
pub fn match_tags(bytes: &[u8], packing: Packing, tag: u16) -> Slots {
    let count = packing.count;
    match (packing.skipped, packing.bits) {
        (0, 4) => in_steps(count, 16, |slot| {
            Vector::from_words(word_from(bytes, slot / 2), 0).spread_nibbles().equal_8(tag as u8)
        }),
        (0, 8) => in_steps(count, 16, |slot| load(bytes, slot).equal_8(tag as u8)),
        (0, 16) => in_steps(count, 8, |slot| load(bytes, slot * 2).equal_16(tag)),
        _ => portable::match_tags(bytes, packing, tag),
    }
}

/// The slots of `entries` whose entry starts with `key`, which must fit the width.
#[inline(always)]
pub fn match_keys(entries: &[u8], spacing: Spacing, key: u64) -> Slots {
    let count = spacing.count;
    match (spacing.key_bytes, spacing.width) {
        (4, 4) => in_steps(count, 4, |slot| load(entries, slot * 4).equal_32(key as u32)),
        (4, 8) => in_steps(count, 4, |slot| {
            load(entries, slot * 8).even_32(load(entries, slot * 8 + 16)).equal_32(key as u32)
        }),
        _ => portable::match_keys(entries, spacing, key),
    }
}

/// Joins the masks that `compare` gives for `lanes` slots at a time.
#[inline(always)]
fn in_steps(count: usize, lanes: usize, compare: impl Fn(usize) -> u32) -> Slots {
    let mut found = 0;
    let mut slot = 0;
    while slot < count {
        found |= compare(slot) << slot;
        slot += lanes;
    }
    Slots(found).and(Slots::below(count))
}

/// Sixteen bytes from `start`, padded with zeros past the end.
#[inline(always)]
fn load(bytes: &[u8], start: usize) -> Vector {
    let rest = &bytes[start.min(bytes.len())..];
    match rest.first_chunk() {
        Some(whole) => Vector::load(whole),
        None => Vector::from_words(word(rest), if rest.len() > 8 { word_from(rest, 8) } else { 0 }),
    }
}
