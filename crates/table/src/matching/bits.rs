//! Sets of slots, and where the tags and keys that they stand for lie.

/// A set of slots of one bucket, which yields them lowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slots(pub u32);

impl Slots {
    pub const NONE: Self = Self(0);

    /// Slots 0 to `count - 1`, for a count of 1 to 32.
    #[inline(always)]
    pub fn below(count: usize) -> Self {
        Self(u32::MAX >> (32 - count))
    }

    /// The slots below `count` that pass `test`, found without a branch.
    #[inline(always)]
    pub fn passing(count: usize, mut test: impl FnMut(usize) -> bool) -> Self {
        // A `fold` here is not inlined, and then costs twenty instructions a slot.
        let (mut found, mut slot) = (0, count);
        while slot > 0 {
            slot -= 1;
            found = found * 2 + u32::from(test(slot));
        }
        Self(found)
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.0 != 0
    }

    #[inline(always)]
    pub fn lowest(mut self) -> Option<usize> {
        self.next()
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl Iterator for Slots {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lowest = std::num::NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lowest as usize)
    }

    fn count(self) -> usize {
        self.0.count_ones() as usize
    }
}

/// Where a bucket's keys lie: at the start of each of `count` entries of `width` bytes.
#[derive(Clone, Copy, Debug)]
pub struct Spacing {
    pub key_bytes: usize,
    pub width: usize,
    pub count: usize,
}

/// Where a bucket's tags lie in the bytes that hold them. Tags are packed from the lowest bit up.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    /// Bits before the first tag, 0 to 7.
    pub skipped: usize,
    pub bits: usize,
    pub count: usize,
}

impl Packing {
    /// The bytes that hold the tag of `slot`, and its first bit in them.
    #[inline(always)]
    pub fn locate(self, slot: usize) -> (std::ops::Range<usize>, usize) {
        let start = self.skipped + slot * self.bits;
        (start / 8..(start + self.bits).div_ceil(8), start % 8)
    }

    #[inline(always)]
    pub fn read(self, bytes: &[u8], slot: usize) -> u16 {
        let (range, shift) = self.locate(slot);
        ((word(&bytes[range]) >> shift) & ((1 << self.bits) - 1)) as u16
    }

    #[inline(always)]
    pub fn write(self, bytes: &mut [u8], slot: usize, tag: u16) {
        if self.bits == 8 && self.skipped == 0 {
            bytes[slot] = tag as u8;
            return;
        }
        let (range, shift) = self.locate(slot);
        let kept = word(&bytes[range.clone()]) & !(((1 << self.bits) - 1) << shift);
        let merged = kept | u64::from(tag) << shift;
        bytes[range].iter_mut().zip(merged.to_le_bytes()).for_each(|(byte, new)| *byte = new);
    }
}

/// The first eight of `bytes` as a little-endian number, padded with zeros if there are fewer.
#[inline(always)]
pub fn word(bytes: &[u8]) -> u64 {
    /// Two overlapping loads cover any length from `N` to twice that.
    #[inline(always)]
    fn ends<const N: usize>(bytes: &[u8], load: impl Fn([u8; N]) -> u64) -> Option<u64> {
        Some(load(*bytes.first_chunk()?) | load(*bytes.last_chunk()?) << (8 * (bytes.len() - N)))
    }
    if let Some(&whole) = bytes.first_chunk() {
        u64::from_le_bytes(whole)
    } else if let Some(value) = ends(bytes, |four| u32::from_le_bytes(four).into()) {
        value
    } else if let Some(value) = ends(bytes, |two| u16::from_le_bytes(two).into()) {
        value
    } else {
        bytes.first().map_or(0, |&byte| byte.into())
    }
}

/// `word(&bytes[start..])`, but in one load wherever `bytes` has eight.
#[inline(always)]
pub fn word_from(bytes: &[u8], start: usize) -> u64 {
    let loaded_from = start.min(bytes.len().saturating_sub(8));
    word(&bytes[loaded_from..]) >> (8 * (start - loaded_from))
}
