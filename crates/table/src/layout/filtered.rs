//! Tags in an array of their own, each bucket's followed by its filter byte.

use crate::bucketing::Bucketing;
use crate::constants::shapes;
use crate::cuckoo::Cuckoo;
use crate::shape::{Bucket, Shape};
use crate::store::{Extent, Sizes};

#[derive(Default)]
pub struct Filtered;

// SAFETY: the arrays have a header for every bucket and a cell for every slot.
unsafe impl Bucketing for Filtered {
    const HOLDS_FILTER: bool = true;

    fn sizes(shape: Shape) -> Sizes {
        Sizes { tags: shape.buckets() * shape.header_bytes(), entries: shape.slots() * shape.width }
    }

    #[inline(always)]
    fn head(shape: Shape, bucket: Bucket) -> Extent {
        Extent::tags(bucket.index() * shape.header_bytes(), shape.header_bytes())
    }
}

// (bucket, tag bits) => [widths]
shapes! {
    Filtered => Cuckoo<Filtered>,
    lookups: {
        (7, 8) => [4 8 12 16 24 32 64 128 NARROW WIDE],
        (15, 8) => [4 8 12 16 24 32 64 128 NARROW WIDE],
        (7, 16) => [4 8 16 32 64 128 NARROW WIDE],
        (8, 8) => [32 NARROW WIDE],
    },
    changes: {
        (7, 8) => [8 32 128 NARROW WIDE],
        (15, 8) => [8 32 128 NARROW WIDE],
        (7, 16) => [WIDE],
        (8, 8) => [NARROW WIDE],
    },
}
