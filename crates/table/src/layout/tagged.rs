//! Tags packed without padding in an array of their own.

use crate::bucketing::Bucketing;
use crate::constants::shapes;
use crate::cuckoo::Cuckoo;
use crate::matching::Packing;
use crate::shape::{Bucket, Shape};
use crate::store::{Extent, Sizes};

#[derive(Default)]
pub struct Tagged;

// SAFETY: the last head ends in the byte that holds the last tag's last bit.
unsafe impl Bucketing for Tagged {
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

// (bucket, tag bits) => [widths]
shapes! {
    Tagged => Cuckoo<Tagged>,
    lookups: {
        (2, 8) => [32 WIDE],
        (4, 8) => [4 8 16 32 64 128 NARROW WIDE],
        (8, 8) => [4 8 12 16 24 32 64 128 NARROW WIDE],
        (16, 8) => [4 8 16 32 64 128 NARROW WIDE],
        (32, 8) => [32 WIDE],
        (8, 4) => [32 NARROW WIDE],
        (8, 12) => [32 NARROW WIDE],
        (8, 16) => [4 8 16 32 64 128 NARROW WIDE],
        (8, 8, ANY_TAG_SOURCE) => [32 WIDE],
    },
    changes: {
        (8, 8) => [8 32 NARROW WIDE],
    },
}
