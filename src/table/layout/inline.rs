//! Entries alone: a search compares the keys themselves.

use super::Bucketing;
use crate::table::hash::Hashed;
use crate::table::matching::{Slots, Spacing, match_keys};
use crate::table::memory::{PREFETCH_STEP, prefetch_all};
use crate::table::observe::Observer;
use crate::table::registry::pins;
use crate::table::shape::{ANY, Bucket, Place, Shape};
use crate::table::store::{Extent, Sizes, Store};
use crate::table::view::View;

#[derive(Default)]
pub(in crate::table) struct Inline;

/// The key of an empty slot.
pub(in crate::table) const EMPTY_KEY: u64 = 0;

/// Compares every key of a bucket whose head is its entries. Stopping early would read fewer lines,
/// but at the price of a mispredicted branch that waits for memory.
#[inline(always)]
pub(super) fn slots_keyed<O: Observer>(
    view: View<'_, impl Bucketing>,
    bucket: Bucket,
    key: u64,
    observer: &mut O,
) -> Slots {
    let shape = view.shape();
    let entries = view.head(bucket);
    if O::WATCHING {
        observer.charge(entries);
        entries.chunks(shape.width).for_each(|entry| observer.touch(&entry[..shape.key_bytes]));
    }
    let Shape { key_bytes, width, bucket: count, .. } = shape;
    match_keys(entries, Spacing { key_bytes, width, count }, key)
}

/// The slots of such a bucket that hold `key`.
#[inline(always)]
pub(super) fn slots_holding(
    view: View<'_, impl Bucketing>,
    bucket: Bucket,
    key: Hashed,
    observer: &mut impl Observer,
) -> Slots {
    if key.key == EMPTY_KEY {
        return Slots::NONE;
    }
    slots_keyed(view, bucket, key.key, observer)
}

/// Prefetches the lines that hold the keys of such a bucket.
#[inline(always)]
pub(super) fn prefetch_keys<L: Bucketing>(
    view: View<'_, L>,
    bucket: Bucket,
    observer: &mut impl Observer,
) {
    let shape = view.shape();
    let entries = view.head(bucket);
    if shape.width <= PREFETCH_STEP {
        return prefetch_all(entries, entries.len().is_power_of_two(), observer);
    }
    // Entries this wide have keys of this size. As a constant, it keeps a division out of the loop.
    const KEY_BYTES: usize = size_of::<u64>();
    for slot in 0..shape.bucket {
        let key = Extent { len: KEY_BYTES, ..L::cell(shape, Place { bucket, slot }) };
        view.prefetch(key, shape.width.is_multiple_of(KEY_BYTES), observer);
    }
}

// SAFETY: a head is its bucket's cells, and the array has a cell for every slot. `match_keys` gives
// only slots below its count.
unsafe impl Bucketing for Inline {
    const USES_TAG_BITS: bool = false;
    const MATCHES_KEYS: bool = true;

    pins! {
        all: (4, 8, 8, ANY) (8, 32, 8, ANY);
        lookups:
            (4, 4, 4, ANY) (4, 4, 8, ANY) (4, 4, 16, ANY) (4, 8, 4, ANY) (4, 8, 16, ANY)
            (4, 12, 8, ANY) (8, 16, 4, ANY) (8, 16, 8, ANY) (8, 64, 8, ANY) (8, 128, 8, ANY)
            (8, ANY, 2, ANY) (8, ANY, 4, ANY) (8, ANY, 8, ANY) (8, ANY, 16, ANY) (8, ANY, 32, ANY)
    }

    fn sizes(shape: Shape) -> Sizes {
        Sizes { tags: 0, entries: shape.slots() * shape.width }
    }

    #[inline(always)]
    fn head(shape: Shape, bucket: Bucket) -> Extent {
        let len = shape.bucket * shape.width;
        Extent::entries(bucket.index() * len, len)
    }

    #[inline(always)]
    fn prefetch_head(view: View<'_, Self>, bucket: Bucket, observer: &mut impl Observer) {
        prefetch_keys(view, bucket, observer);
    }

    #[inline(always)]
    fn candidates(
        view: View<'_, Self>,
        bucket: Bucket,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> Slots {
        slots_holding(view, bucket, key, observer)
    }

    #[inline(always)]
    fn vacancies(view: View<'_, Self>, bucket: Bucket, observer: &mut impl Observer) -> Slots {
        slots_keyed(view, bucket, EMPTY_KEY, observer)
    }

    #[inline(always)]
    fn occupy(_: &mut Store, _: Shape, _: Place, _: Hashed, _: &mut impl Observer) {}

    #[inline(always)]
    fn vacate(
        &mut self,
        store: &mut Store,
        shape: Shape,
        place: Place,
        observer: &mut impl Observer,
    ) {
        let key = Extent { len: shape.key_bytes, ..Self::cell(shape, place) };
        shape.write_key(store.write(key, observer), EMPTY_KEY);
    }
}
