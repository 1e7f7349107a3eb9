//! The dimensions of a table, and their compile-time forms.

use super::hash::{Hashed, KeyHasher};
use crate::terms::Filter;

/// The bytes of an entry of `width` bytes that hold its key: 4 under 16 bytes, else 8.
pub const fn key_bytes(width: usize) -> usize {
    if width < 16 { 4 } else { 8 }
}

/// Everything that turns a key into addresses. It is passed by value into inlined code, so that
/// fields fixed by a [`Pin`] fold into constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub key_bytes: usize,
    pub width: usize,
    pub bucket: usize,
    pub tag_bits: usize,
    /// How far the hash turns left before its top bits make the tag.
    pub tag_rotation: u32,
    pub filter: Filter,
    /// At least 1, and under 2^32.
    pub buckets: usize,
    pub hasher: KeyHasher,
}

impl Shape {
    #[inline(always)]
    pub fn slots(self) -> usize {
        self.buckets * self.bucket
    }

    #[inline(always)]
    pub fn first(self, key: Hashed) -> usize {
        ((u64::from(key.hash as u32) * self.buckets as u64) >> 32) as usize
    }

    #[inline(always)]
    pub fn second(self, key: Hashed) -> usize {
        key.pick(0, self.buckets)
    }

    /// The bucket of `key` that is not `bucket`, unless its two coincide.
    #[inline(always)]
    pub fn other(self, key: Hashed, bucket: usize) -> usize {
        self.first(key) ^ self.second(key) ^ bucket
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
        place.bucket * self.bucket + place.slot
    }

    /// The key at the start of `entry`.
    #[inline(always)]
    pub fn key_of(self, entry: &[u8]) -> u64 {
        super::matching::word(&entry[..self.key_bytes])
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

/// A slot of a bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub bucket: usize,
    pub slot: usize,
}

/// A dimension that a [`Pin`] leaves to run time.
pub(super) const ANY: usize = 0;

/// Dimensions known at compile time.
pub(super) trait Pinning: Send + Sync + 'static {
    /// Whether anything is fixed.
    const SPECIALISED: bool;

    /// `shape` with the fixed dimensions in place of its own. `filter` is the layout's default.
    fn apply(shape: Shape, filter: Filter) -> Shape;
}

/// Fixes the dimensions that are not [`ANY`] and, with the key size, the default tags and filter.
pub(super) struct Pin<const KEY: usize, const WIDTH: usize, const BUCKET: usize, const TAG: usize>;

pub(super) type Unpinned = Pin<ANY, ANY, ANY, ANY>;

impl<const KEY: usize, const WIDTH: usize, const BUCKET: usize, const TAG: usize> Pinning
    for Pin<KEY, WIDTH, BUCKET, TAG>
{
    const SPECIALISED: bool = KEY != ANY;

    #[inline(always)]
    fn apply(shape: Shape, filter: Filter) -> Shape {
        if !Self::SPECIALISED {
            return shape;
        }
        Shape {
            key_bytes: KEY,
            width: if WIDTH == ANY { shape.width } else { WIDTH },
            bucket: if BUCKET == ANY { shape.bucket } else { BUCKET },
            tag_bits: if TAG == ANY { shape.tag_bits } else { TAG },
            tag_rotation: 0,
            filter,
            ..shape
        }
    }
}
