//! The tagged layout with no tag reserved for empty slots. A word a bucket, after the tags, says
//! which slots are in use. The line model charges nothing for it; the trace shows it.

use super::tagged::Tagged;
use super::{Bucketing, slots_tagged, write_tag};
use crate::table::hash::Hashed;
use crate::table::matching::{Packing, Slots, word};
use crate::table::observe::Observer;
use crate::table::registry::pins;
use crate::table::shape::{ANY, Place, Shape};
use crate::table::store::{Extent, Sizes, Store, View};

#[derive(Default)]
pub(in crate::table) struct Unreserved;

#[inline(always)]
fn occupancy(shape: Shape, bucket: usize) -> Extent {
    let len = shape.bucket.div_ceil(8);
    Extent::tags(Tagged::sizes(shape).tags + bucket * len, len)
}

#[inline(always)]
fn occupied(view: View<'_>, bucket: usize, observer: &mut impl Observer) -> Slots {
    let bytes = view.bytes(occupancy(view.shape, bucket));
    observer.touch(bytes);
    Slots(word(bytes) as u32)
}

// SAFETY: the extents are those of `Tagged`, and the tag array extends past the last occupancy word.
unsafe impl Bucketing for Unreserved {
    pins! { all: ; lookups: (8, ANY, 8, 8) }

    fn sizes(shape: Shape) -> Sizes {
        Sizes { tags: occupancy(shape, shape.buckets).start, ..Tagged::sizes(shape) }
    }

    #[inline(always)]
    fn head(shape: Shape, bucket: usize) -> Extent {
        Tagged::head(shape, bucket)
    }

    #[inline(always)]
    fn packing(shape: Shape, bucket: usize) -> Packing {
        Tagged::packing(shape, bucket)
    }

    #[inline(always)]
    fn candidates(
        view: View<'_>,
        bucket: usize,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> Slots {
        let equal = slots_tagged::<Self>(view, bucket, view.shape.raw_tag(key), observer);
        if equal.any() { equal.and(occupied(view, bucket, observer)) } else { equal }
    }

    #[inline(always)]
    fn vacancies(view: View<'_>, bucket: usize, observer: &mut impl Observer) -> Slots {
        Slots::below(view.shape.bucket).without(occupied(view, bucket, observer))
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
