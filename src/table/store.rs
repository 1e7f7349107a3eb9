//! The two arrays in which a cuckoo layout arranges its buckets.

use std::io;

use super::memory::{Region, prefetch};
use super::observe::Observer;
use super::shape::Shape;
use crate::terms::Pages;

/// The smallest line in use, and so the step that prefetches every line of a range.
pub(super) const PREFETCH_STEP: usize = 64;

/// One of the two arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Tags,
    Entries,
}

/// A run of bytes in one of the arrays.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub side: Side,
    pub start: usize,
    pub len: usize,
}

impl Extent {
    #[inline(always)]
    pub fn tags(start: usize, len: usize) -> Self {
        Self { side: Side::Tags, start, len }
    }

    #[inline(always)]
    pub fn entries(start: usize, len: usize) -> Self {
        Self { side: Side::Entries, start, len }
    }
}

/// The sizes of the arrays in bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub tags: usize,
    pub entries: usize,
}

pub(super) struct Store {
    pub tags: Region,
    pub entries: Region,
}

impl Store {
    pub fn new(sizes: Sizes, pages: Pages) -> io::Result<Self> {
        Ok(Self {
            tags: Region::resident(sizes.tags, pages)?,
            entries: Region::resident(sizes.entries, pages)?,
        })
    }

    #[inline(always)]
    pub fn view(&self, shape: Shape) -> View<'_> {
        View { shape, store: self }
    }

    /// The bytes of `extent`, about to be written.
    #[inline(always)]
    pub fn write(&mut self, extent: Extent, observer: &mut impl Observer) -> &mut [u8] {
        let array = match extent.side {
            Side::Tags => &mut self.tags,
            Side::Entries => &mut self.entries,
        };
        let bytes = &mut array[extent.start..][..extent.len];
        observer.touch(bytes);
        bytes
    }
}

/// A store with the shape that it was sized for.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub shape: Shape,
    store: &'a Store,
}

impl<'a> View<'a> {
    /// The bytes of `extent`, which a layout worked out from this shape.
    #[inline(always)]
    pub fn bytes(self, extent: Extent) -> &'a [u8] {
        let array = match extent.side {
            Side::Tags => &self.store.tags,
            Side::Entries => &self.store.entries,
        };
        // SAFETY: extents come only from layouts, for buckets and slots below the shape's counts,
        // and `Layout` requires those to lie inside the sizes that it gave for that shape. Debug
        // builds check each one.
        unsafe { array.bytes_at(extent.start, extent.len) }
    }

    /// The bytes of `entry` after its key.
    #[inline(always)]
    pub fn value(self, entry: Extent) -> &'a [u8] {
        // SAFETY: an entry is never narrower than its key.
        unsafe { self.bytes(entry).get_unchecked(self.shape.key_bytes..) }
    }
}

/// Prefetches every line of `bytes`. Those that are `aligned` to their length need no prefetch for
/// a straddled end.
#[inline(always)]
pub(super) fn prefetch_all(bytes: &[u8], aligned: bool, observer: &mut impl Observer) {
    observer.touch(bytes);
    prefetch(bytes.as_ptr());
    if !aligned || bytes.len() > PREFETCH_STEP {
        prefetch(bytes.as_ptr().wrapping_add(bytes.len() - 1));
        let mut offset = PREFETCH_STEP;
        while offset + if aligned { PREFETCH_STEP } else { 0 } < bytes.len() {
            prefetch(bytes.as_ptr().wrapping_add(offset));
            offset += PREFETCH_STEP;
        }
    }
}
