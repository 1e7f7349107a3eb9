//! Entries alone: a search compares the keys themselves.

use crate::bucketing::{Bucketing, View};
use crate::constants::shapes;
use crate::cuckoo::Cuckoo;
use crate::hash::Hashed;
use crate::matching::{Slots, Spacing, match_keys};
use crate::observe::Observer;
use crate::prefetch::{PREFETCH_STEP, prefetch_all};
use crate::shape::{Bucket, EMPTY_KEY, Place, Shape};
use crate::store::{Extent, Sizes, Store};

#[derive(Default)]
pub struct Inline;

/// Compares every key of a bucket whose head is its entries. Stopping early would read fewer lines,
/// but at the price of a mispredicted branch that waits for memory.
#[inline(always)]
pub fn slots_keyed<O: Observer>(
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
pub fn slots_holding(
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
pub fn prefetch_keys<L: Bucketing>(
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

// (bucket, tag bits) => [widths]
shapes! {
    Inline => Cuckoo<Inline>,
    lookups: {
        (2, ANY) => [32 WIDE],
        (4, ANY) => [4 8 16 32 64 128 NARROW WIDE],
        (8, ANY) => [4 8 12 16 24 32 64 128 NARROW WIDE],
        (16, ANY) => [4 8 16 32 64 128 NARROW WIDE],
        (32, ANY) => [32 WIDE],
    },
    changes: {
        (8, ANY) => [8 32 NARROW WIDE],
    },
}
