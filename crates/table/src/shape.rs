//! The dimensions of a table.

use std::hint::select_unpredictable;

use cacheline_base::terms::Filter;

use crate::hash::{Hashed, KeyHasher};

/// The most bytes in an entry.
pub const WIDEST: usize = 256;

/// The key of an empty slot, in a layout that has no tags to mark one.
pub const EMPTY_KEY: u64 = 0;

/// The bytes of an entry of `width` bytes that hold its key: 4 under 16 bytes, else 8.
#[inline]
pub const fn key_bytes(width: usize) -> usize {
    if width < 16 { 4 } else { 8 }
}

/// The largest key that an entry of `width` bytes holds.
pub const fn largest_key(width: usize) -> u64 {
    u64::MAX >> (64 - 8 * key_bytes(width))
}

/// Everything that turns a key into addresses. It is passed by value into inlined code, so that
/// the fields that are constants there fold away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub key_bytes: usize,
    pub width: usize,
    pub bucket: usize,
    pub tag_bits: usize,
    /// How far the hash turns left before its top bits make the tag.
    pub tag_rotation: u32,
    pub filter: Filter,
    /// Under 2^32 in a cuckoo table, and at least 1. It is private because a [`Bucket`] is trusted
    /// to be below it.
    buckets: usize,
    pub hasher: KeyHasher,
}

impl Shape {
    /// Room for `slots` entries of `width` bytes, in buckets of `bucket`, with 8-bit tags and no
    /// filter. The numbers must be within a design's limits.
    pub fn new(width: usize, bucket: usize, slots: usize, hasher: KeyHasher) -> Self {
        Self {
            key_bytes: key_bytes(width),
            width,
            bucket,
            tag_bits: 8,
            tag_rotation: 0,
            filter: Filter::None,
            buckets: slots.div_ceil(bucket),
            hasher,
        }
    }

    /// The same entries in `slots` buckets of one, for linear probing.
    pub fn with_single_slots(self, slots: usize) -> Self {
        Self { bucket: 1, buckets: slots, ..self }
    }

    #[inline(always)]
    pub fn buckets(self) -> usize {
        self.buckets
    }

    pub fn each_bucket(self) -> impl DoubleEndedIterator<Item = Bucket> {
        (0..self.buckets).map(Bucket)
    }

    #[inline(always)]
    pub fn slots(self) -> usize {
        self.buckets * self.bucket
    }

    #[inline(always)]
    pub fn first(self, key: Hashed) -> Bucket {
        Bucket(((u64::from(key.hash as u32) * self.buckets as u64) >> 32) as usize)
    }

    #[inline(always)]
    pub fn second(self, key: Hashed) -> Bucket {
        Bucket(key.pick(0, self.buckets))
    }

    /// The bucket of `key` that is not `bucket`, unless its two coincide. An exclusive or of the
    /// three would leave the table if `bucket` were neither.
    #[inline(always)]
    pub fn other(self, key: Hashed, bucket: Bucket) -> Bucket {
        let first = self.first(key);
        select_unpredictable(bucket == first, self.second(key), first)
    }

    /// The tag, which may be 0.
    #[inline(always)]
    pub fn raw_tag(self, key: Hashed) -> u16 {
        (key.hash.rotate_left(self.tag_rotation) >> (64 - self.tag_bits)) as u16
    }

    /// The bytes that one bucket's tags fill when they start on a byte.
    #[inline(always)]
    pub fn tag_bytes(self) -> usize {
        (self.bucket * self.tag_bits).div_ceil(8)
    }

    /// The bytes of a bucket's tags and a filter byte, padded so as never to straddle a line.
    #[inline(always)]
    pub fn header_bytes(self) -> usize {
        (self.tag_bytes() + 1).next_power_of_two()
    }

    /// The position of a slot among all slots.
    #[inline(always)]
    pub fn index(self, place: Place) -> usize {
        place.bucket.0 * self.bucket + place.slot
    }

    /// The key at the start of `entry`.
    #[inline(always)]
    pub fn key_of(self, entry: &[u8]) -> u64 {
        crate::matching::word(&entry[..self.key_bytes])
    }

    /// Writes `key` at the start of `entry`, and returns the rest.
    #[inline(always)]
    pub fn write_key(self, entry: &mut [u8], key: u64) -> &mut [u8] {
        let (start, value) = entry.split_at_mut(self.key_bytes);
        match start.len() {
            4 => start.copy_from_slice(&(key as u32).to_le_bytes()),
            _ => start.copy_from_slice(&key.to_le_bytes()),
        }
        value
    }
}

/// A bucket that the table has. Only its shape can make one, so reading it needs no bounds check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bucket(usize);

impl Bucket {
    /// Every table has this one.
    pub const LOWEST: Self = Self(0);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0
    }
}

/// A slot of a bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub bucket: Bucket,
    pub slot: usize,
}
