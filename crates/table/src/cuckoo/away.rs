//! Each bucket's filter of its own keys that live elsewhere.
//!
//! Counts in a side array keep the filter exact under removals. Where the layout has a byte for it,
//! lookups read that byte and never the counts.

use std::io;

use cacheline_base::terms::{Array, Filter, Pages};
use cacheline_base::{Region, Span, prefetch};

use crate::bucketing::{Bucketing, View};
use crate::hash::Hashed;
use crate::matching::word;
use crate::observe::Observer;
use crate::shape::{Bucket, Shape};
use crate::store::Store;

/// One bucket's counts: eight of 4 bits, or for a flag one of 32.
const COUNTS_BYTES: usize = size_of::<u32>();

pub(super) struct Away {
    counts: Region,
}

#[derive(Clone, Copy)]
pub(super) enum Change {
    Remember,
    Forget,
}

/// The filter bit of `key`, and the largest value of its count.
#[inline(always)]
fn field(shape: Shape, key: Hashed) -> (u32, u32) {
    match shape.filter {
        Filter::Byte => ((key.hash >> 32) as u32 % 8, 0xf),
        _ => (0, u32::MAX),
    }
}

impl Away {
    pub fn bytes(shape: Shape) -> usize {
        if shape.filter == Filter::None { 0 } else { shape.buckets() * COUNTS_BYTES }
    }

    pub fn new(shape: Shape, pages: Pages) -> io::Result<Self> {
        Ok(Self { counts: Region::resident(Self::bytes(shape), pages)? })
    }

    pub fn span(&self) -> Span {
        self.counts.span(Array::Policy)
    }

    /// False if `key` is certainly nowhere but in `first`, its first bucket, which has been read.
    #[inline(always)]
    pub fn may_include<L: Bucketing>(
        &self,
        view: View<'_, L>,
        first: Bucket,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> bool {
        if view.shape().filter == Filter::None {
            return true;
        }
        let (bit, largest) = field(view.shape(), key);
        if L::HOLDS_FILTER {
            let head = view.head(first);
            // SAFETY: this reads through a reference. It is volatile because the compiler would
            // otherwise take the byte from the tags' vector, by way of the stack, on every lookup.
            let filter = unsafe { std::ptr::read_volatile(&head[head.len() - 1]) };
            return u32::from(filter) >> bit & 1 == 1;
        }
        let counts = &self.counts[first.index() * COUNTS_BYTES..][..COUNTS_BYTES];
        observer.touch(counts);
        (word(counts) as u32 >> (4 * bit)) & largest != 0
    }

    #[inline(always)]
    pub fn prefetch(&self, shape: Shape, first: Bucket) {
        if shape.filter != Filter::None {
            prefetch(self.counts.as_ptr().wrapping_add(first.index() * COUNTS_BYTES));
        }
    }

    /// Notes that `key` has begun or ceased to live outside its first bucket.
    #[inline(always)]
    pub fn count<L: Bucketing>(
        &mut self,
        store: &mut Store,
        shape: Shape,
        key: Hashed,
        change: Change,
        observer: &mut impl Observer,
    ) {
        if shape.filter == Filter::None {
            return;
        }
        let first = shape.first(key);
        let (bit, largest) = field(shape, key);
        let bytes = &mut self.counts[first.index() * COUNTS_BYTES..][..COUNTS_BYTES];
        observer.touch(bytes);
        let counts = word(bytes) as u32;
        // A count that reaches its largest value stays there, since it may have missed keys.
        let step = u32::from((counts >> (4 * bit)) & largest != largest) << (4 * bit);
        let (counts, set) = match change {
            Change::Remember => (counts + step, true),
            Change::Forget => (counts - step, ((counts - step) >> (4 * bit)) & largest != 0),
        };
        bytes.copy_from_slice(&counts.to_le_bytes());
        if L::HOLDS_FILTER
            && let Some(filter) = store.write(L::head(shape, first), observer).last_mut()
        {
            *filter = *filter & !(1 << bit) | u8::from(set) << bit;
        }
    }
}
