//! Buckets of tags and 32-bit indices into dense records, which kicks never move. Styled after
//! DPDK's hash library.

use crate::bucketing::{Bucketing, View};
use crate::constants::shapes;
use crate::cuckoo::Cuckoo;
use crate::matching::word;
use crate::observe::Observer;
use crate::prefetch::PREFETCH_STEP;
use crate::shape::{Bucket, Place, Shape};
use crate::store::{Extent, Sizes, Store};

const INDEX_BYTES: usize = size_of::<u32>();

#[derive(Default)]
pub struct Indexed {
    /// Records from here on have never been used.
    unused: u32,
    /// How many records are in the list of freed ones, each of which holds the next one's index.
    freed: u32,
    first_freed: u32,
}

/// Padded so that a bucket straddles no more lines than it must.
#[inline(always)]
fn bucket_bytes(shape: Shape) -> usize {
    let needed = shape.header_bytes() + shape.bucket * INDEX_BYTES;
    needed.next_power_of_two().min(needed.next_multiple_of(PREFETCH_STEP))
}

#[inline(always)]
fn record(shape: Shape, index: u32) -> Extent {
    Extent::entries(index as usize * shape.width, shape.width)
}

#[inline(always)]
fn index_in(bytes: &[u8]) -> u32 {
    word(&bytes[..INDEX_BYTES]) as u32
}

// SAFETY: a bucket holds its header and every index. An index is 0 or came from `stow`, whose write
// to that record is bounds-checked.
unsafe impl Bucketing for Indexed {
    const HOLDS_FILTER: bool = true;
    const INDIRECT: bool = true;

    fn sizes(shape: Shape) -> Sizes {
        // One record more, for the key in hand while a full table tries to place it.
        Sizes {
            tags: shape.buckets() * bucket_bytes(shape),
            entries: (shape.slots() + 1) * shape.width,
        }
    }

    #[inline(always)]
    fn head(shape: Shape, bucket: Bucket) -> Extent {
        Extent::tags(bucket.index() * bucket_bytes(shape), shape.header_bytes())
    }

    #[inline(always)]
    fn cell(shape: Shape, place: Place) -> Extent {
        let head = Self::head(shape, place.bucket);
        Extent::tags(head.start + head.len + place.slot * INDEX_BYTES, INDEX_BYTES)
    }

    #[inline(always)]
    fn entry_start(shape: Shape, _: Place, cell: &[u8], observer: &mut impl Observer) -> usize {
        observer.read(cell);
        record(shape, index_in(cell)).start
    }

    #[inline(always)]
    fn prefetch_head(view: View<'_, Self>, bucket: Bucket, observer: &mut impl Observer) {
        let whole = Extent { len: bucket_bytes(view.shape()), ..Self::head(view.shape(), bucket) };
        view.prefetch(whole, true, observer);
    }

    fn stow(
        &mut self,
        store: &mut Store,
        shape: Shape,
        cargo: &mut [u8],
        observer: &mut impl Observer,
    ) {
        let index = if self.freed > 0 { self.first_freed } else { self.unused };
        let record = store.write(record(shape, index), observer);
        if self.freed > 0 {
            (self.freed, self.first_freed) = (self.freed - 1, index_in(record));
        } else {
            self.unused += 1;
        }
        record.copy_from_slice(&cargo[..shape.width]);
        cargo[..INDEX_BYTES].copy_from_slice(&index.to_le_bytes());
    }

    fn unstow(
        &mut self,
        store: &mut Store,
        shape: Shape,
        cargo: &mut [u8],
        observer: &mut impl Observer,
    ) {
        let index = index_in(cargo);
        let record = store.write(record(shape, index), observer);
        cargo[..shape.width].copy_from_slice(record);
        record[..INDEX_BYTES].copy_from_slice(&self.first_freed.to_le_bytes());
        (self.freed, self.first_freed) = (self.freed + 1, index);
    }
}

// (bucket, tag bits) => [widths]
shapes! {
    Indexed => Cuckoo<Indexed>,
    lookups: {
        (8, 8) => [32 NARROW WIDE],
    },
    changes: {
        (8, 8) => [WIDE],
    },
}
