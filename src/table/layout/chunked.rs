//! Tags and a filter byte at the start of each bucket, before its entries. Styled after F14.

use super::Bucketing;
use crate::table::registry::pins;
use crate::table::shape::{ANY, Bucket, Place, Shape};
use crate::table::store::{Extent, Sizes};

#[derive(Default)]
pub(in crate::table) struct Chunked;

/// A whole number of headers, so that no header straddles a line.
#[inline(always)]
fn chunk_bytes(shape: Shape) -> usize {
    let header = shape.header_bytes();
    (header + shape.bucket * shape.width + header - 1) & !(header - 1)
}

// SAFETY: the array has a chunk for every bucket, and a chunk holds the header and every cell.
unsafe impl Bucketing for Chunked {
    const HOLDS_FILTER: bool = true;

    pins! { all: (4, 8, 7, 8); lookups: (4, 4, 12, 8) (4, ANY, 8, 8) (8, ANY, 8, 8) (8, ANY, 14, 8) }

    fn sizes(shape: Shape) -> Sizes {
        Sizes { tags: 0, entries: shape.buckets() * chunk_bytes(shape) }
    }

    #[inline(always)]
    fn head(shape: Shape, bucket: Bucket) -> Extent {
        Extent::entries(bucket.index() * chunk_bytes(shape), shape.header_bytes())
    }

    #[inline(always)]
    fn cell(shape: Shape, place: Place) -> Extent {
        let head = Self::head(shape, place.bucket);
        Extent::entries(head.start + head.len + place.slot * shape.width, shape.width)
    }

    #[inline(always)]
    fn entries_aligned(shape: Shape) -> bool {
        shape.width.is_power_of_two() && shape.width <= shape.header_bytes()
    }
}
