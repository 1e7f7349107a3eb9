//! Reading a store without bounds checks.
//!
//! The safe reads take no offsets. They take a [`Bucket`], which only a shape can make, or an
//! [`Entry`], which only a view can, and ask the store's own layout where that lies.

use std::marker::PhantomData;

use super::hash::Hashed;
use super::layout::Bucketing;
use super::memory::prefetch_lines;
use super::observe::Observer;
use super::shape::{Bucket, Place, Shape};
use super::store::{Extent, Store};

/// A store, with the layout and the shape that it was sized for.
pub(super) struct View<'a, L> {
    shape: Shape,
    store: &'a Store,
    layout: PhantomData<L>,
}

impl<L> Clone for View<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> Copy for View<'_, L> {}

/// Where a whole entry starts in the array of entries.
#[derive(Clone, Copy)]
pub(super) struct Entry(usize);

impl Entry {
    /// An array that holds any entry has as many bytes at its start.
    pub const LOWEST: Self = Self(0);

    /// # Safety
    /// `start` must be the [`Entry::start`] of an entry of the table that this will be read from.
    #[inline(always)]
    pub unsafe fn at(start: usize) -> Self {
        Self(start)
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn extent(self, shape: Shape) -> Extent {
        Extent::entries(self.0, shape.width)
    }
}

impl<'a, L: Bucketing> View<'a, L> {
    /// # Safety
    /// `store` must have the sizes that `L` gives for `shape`, and the view must be given no
    /// [`Bucket`] or [`Entry`] of another table.
    #[inline(always)]
    pub unsafe fn new(store: &'a Store, shape: Shape) -> Self {
        Self { shape, store, layout: PhantomData }
    }

    #[inline(always)]
    pub fn shape(self) -> Shape {
        self.shape
    }

    /// # Safety
    /// `extent` must lie inside its array. Debug builds check that.
    #[inline(always)]
    pub unsafe fn bytes_unchecked(self, extent: Extent) -> &'a [u8] {
        // SAFETY: the caller's promise.
        unsafe { self.store.array(extent.side).bytes_at(extent.start, extent.len) }
    }

    #[inline(always)]
    pub fn head(self, bucket: Bucket) -> &'a [u8] {
        // SAFETY: `Bucketing` promises that the head of each bucket is inside.
        unsafe { self.bytes_unchecked(L::head(self.shape, bucket)) }
    }

    #[inline(always)]
    pub fn gate(self, key: Hashed) -> &'a [u8] {
        // SAFETY: `Bucketing` promises that the gate of any key is inside.
        unsafe { self.bytes_unchecked(L::gate(self.shape, key)) }
    }

    /// Panics if the bucket has no such slot.
    #[inline(always)]
    pub fn cell(self, place: Place) -> &'a [u8] {
        assert!(place.slot < self.shape.bucket, "the bucket has no such slot");
        // SAFETY: `Bucketing` promises that the cell of each slot is inside.
        unsafe { self.bytes_unchecked(L::cell(self.shape, place)) }
    }

    /// Panics if the bucket has no such slot.
    #[inline(always)]
    pub fn entry(self, place: Place, observer: &mut impl Observer) -> Entry {
        assert!(place.slot < self.shape.bucket, "the bucket has no such slot");
        // SAFETY: that was just checked.
        unsafe { self.entry_unchecked(place, observer) }
    }

    /// # Safety
    /// The slot must be below the shape's `bucket`.
    #[inline(always)]
    pub unsafe fn entry_unchecked(self, place: Place, observer: &mut impl Observer) -> Entry {
        debug_assert!(place.slot < self.shape.bucket);
        // SAFETY: the slot exists, and `Bucketing` promises that the cell of each slot is inside.
        let cell = unsafe { self.bytes_unchecked(L::cell(self.shape, place)) };
        Entry(L::entry_start(self.shape, place, cell, observer))
    }

    #[inline(always)]
    pub fn bytes(self, entry: Entry) -> &'a [u8] {
        // SAFETY: `Bucketing` promises a whole entry at each `entry_start`.
        unsafe { self.bytes_unchecked(entry.extent(self.shape)) }
    }

    /// The bytes of `entry` that hold its key.
    #[inline(always)]
    pub fn key(self, entry: Entry) -> &'a [u8] {
        // SAFETY: an entry is never narrower than its key.
        unsafe { self.bytes(entry).get_unchecked(..self.shape.key_bytes) }
    }

    /// The bytes of `entry` after its key.
    #[inline(always)]
    pub fn value(self, entry: Entry) -> &'a [u8] {
        // SAFETY: an entry is never narrower than its key.
        unsafe { self.bytes(entry).get_unchecked(self.shape.key_bytes..) }
    }

    /// Prefetches every line of `extent`. Any extent is safe, since a prefetch reads nothing.
    #[inline(always)]
    pub fn prefetch<O: Observer>(self, extent: Extent, aligned: bool, observer: &mut O) {
        if O::WATCHING {
            observer.touch(self.store.read(extent));
        }
        let start = self.store.array(extent.side).as_ptr().wrapping_add(extent.start);
        prefetch_lines(start, extent.len, aligned);
    }
}
