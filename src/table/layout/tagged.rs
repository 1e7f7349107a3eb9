//! Tags packed without padding in an array of their own.

use super::Bucketing;
use crate::table::matching::Packing;
use crate::table::registry::pins;
use crate::table::shape::{ANY, Bucket, Shape};
use crate::table::store::{Extent, Sizes};

#[derive(Default)]
pub(in crate::table) struct Tagged;

// SAFETY: the last head ends in the byte that holds the last tag's last bit.
unsafe impl Bucketing for Tagged {
    pins! {
        all: (8, ANY, 8, 8) [32];
        lookups:
            (4, ANY, 4, 8) (4, ANY, 8, 8) (4, ANY, 16, 8) (4, ANY, 8, 4) (4, ANY, 8, 12) (4, ANY, 8, 16)
            (8, ANY, 2, 8) (8, ANY, 4, 8) (8, ANY, 16, 8) (8, ANY, 32, 8)
            (8, ANY, 8, 4) (8, ANY, 8, 12) (8, ANY, 8, 16)
    }

    fn sizes(shape: Shape) -> Sizes {
        Sizes {
            tags: (shape.slots() * shape.tag_bits).div_ceil(8),
            entries: shape.slots() * shape.width,
        }
    }

    #[inline(always)]
    fn head(shape: Shape, bucket: Bucket) -> Extent {
        let bits = shape.bucket * shape.tag_bits;
        if bits.is_multiple_of(8) {
            return Extent::tags(bucket.index() * (bits / 8), bits / 8);
        }
        Extent::tags(bucket.index() * bits / 8, (bucket.index() * bits % 8 + bits).div_ceil(8))
    }

    #[inline(always)]
    fn packing(shape: Shape, bucket: Bucket) -> Packing {
        let skipped = bucket.index() * shape.bucket * shape.tag_bits % 8;
        Packing { skipped, bits: shape.tag_bits, count: shape.bucket }
    }
}
