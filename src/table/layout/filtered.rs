//! Tags in an array of their own, each bucket's followed by its filter byte.

use super::Bucketing;
use crate::table::registry::pins;
use crate::table::shape::{ANY, Bucket, Shape};
use crate::table::store::{Extent, Sizes};

#[derive(Default)]
pub(in crate::table) struct Filtered;

// SAFETY: the arrays have a header for every bucket and a cell for every slot.
unsafe impl Bucketing for Filtered {
    const HOLDS_FILTER: bool = true;

    pins! {
        all:
            (4, ANY, 7, 8) [8 12] (4, ANY, 15, 8) [8 12] (8, ANY, 7, 16)
            (8, ANY, 7, 8) [16 24 32 64 128] (8, ANY, 15, 8) [16 24 32 64 128];
        lookups: (4, ANY, 7, 16) (4, ANY, 8, 8) (8, ANY, 8, 8)
    }

    fn sizes(shape: Shape) -> Sizes {
        Sizes { tags: shape.buckets() * shape.header_bytes(), entries: shape.slots() * shape.width }
    }

    #[inline(always)]
    fn head(shape: Shape, bucket: Bucket) -> Extent {
        Extent::tags(bucket.index() * shape.header_bytes(), shape.header_bytes())
    }
}
