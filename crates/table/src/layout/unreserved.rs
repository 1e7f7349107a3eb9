//! The tagged layout with no tag reserved for empty slots. A word a bucket, after the tags, says
//! which slots are in use. The line model charges nothing for it; the trace shows it.

use super::tagged::Tagged;
use crate::bucketing::{Bucketing, View, slots_tagged, write_tag};
use crate::constants::shapes;
use crate::cuckoo::Cuckoo;
use crate::hash::Hashed;
use crate::matching::{Packing, Slots, word};
use crate::observe::Observer;
use crate::shape::{Bucket, Place, Shape};
use crate::store::{Extent, Sizes, Store};

#[derive(Default)]
pub struct Unreserved;

#[inline(always)]
fn occupancy(shape: Shape, bucket: Bucket) -> Extent {
    let len = shape.bucket.div_ceil(8);
    Extent::tags(Tagged::sizes(shape).tags + bucket.index() * len, len)
}

#[inline(always)]
fn occupied(view: View<'_, Unreserved>, bucket: Bucket, observer: &mut impl Observer) -> Slots {
    // SAFETY: `sizes` ends the tag array after the word of the last bucket.
    let bytes = unsafe { view.bytes_unchecked(occupancy(view.shape(), bucket)) };
    observer.touch(bytes);
    Slots(word(bytes) as u32)
}

// SAFETY: the extents and candidates are those of `Tagged`, or fewer, in a longer tag array.
unsafe impl Bucketing for Unreserved {
    fn sizes(shape: Shape) -> Sizes {
        let words = occupancy(shape, Bucket::LOWEST);
        Sizes { tags: words.start + shape.buckets() * words.len, ..Tagged::sizes(shape) }
    }

    #[inline(always)]
    fn head(shape: Shape, bucket: Bucket) -> Extent {
        Tagged::head(shape, bucket)
    }

    #[inline(always)]
    fn packing(shape: Shape, bucket: Bucket) -> Packing {
        Tagged::packing(shape, bucket)
    }

    #[inline(always)]
    fn candidates(
        view: View<'_, Self>,
        bucket: Bucket,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> Slots {
        let equal = slots_tagged(view, bucket, view.shape().raw_tag(key), observer);
        if equal.any() { equal.and(occupied(view, bucket, observer)) } else { equal }
    }

    #[inline(always)]
    fn vacancies(view: View<'_, Self>, bucket: Bucket, observer: &mut impl Observer) -> Slots {
        Slots::below(view.shape().bucket).without(occupied(view, bucket, observer))
    }

    #[inline(always)]
    fn occupy(
        store: &mut Store,
        shape: Shape,
        place: Place,
        key: Hashed,
        observer: &mut impl Observer,
    ) {
        write_tag::<Self>(store, shape, place, shape.raw_tag(key), observer);
        store.write(occupancy(shape, place.bucket), observer)[place.slot / 8] |=
            1 << (place.slot % 8);
    }

    #[inline(always)]
    fn vacate(
        &mut self,
        store: &mut Store,
        shape: Shape,
        place: Place,
        observer: &mut impl Observer,
    ) {
        store.write(occupancy(shape, place.bucket), observer)[place.slot / 8] &=
            !(1 << (place.slot % 8));
    }
}

// (bucket, tag bits) => [widths]
shapes! {
    Unreserved => Cuckoo<Unreserved>,
    lookups: {
        (8, 8) => [32 WIDE],
    },
    changes: {
        (8, 8) => [WIDE],
    },
}
