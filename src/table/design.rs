//! The choices that make a table.

use std::ops::RangeInclusive;

use super::shape::{Shape, key_bytes};
use super::{Kick, Layout, TableError};
use crate::terms::{Bytes, Filter, InsertRule, Pages, TagSource};
use cacheline_base::PageSizes;

/// What happens to a chain of kicks that finds no room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KickLimit {
    /// After this many kicks the chain is undone and the insertion fails.
    Fail(u32),
    /// After this many kicks the key in hand goes to the overflow block.
    Overflow(u32),
}

impl KickLimit {
    /// The most kicks in one chain.
    pub fn kicks(self) -> u32 {
        let (Self::Fail(kicks) | Self::Overflow(kicks)) = self;
        kicks
    }
}

/// A table's layout, dimensions and policies. Start from [`Design::new`] and change fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Design {
    /// How tags and entries lie in memory.
    pub layout: Layout,
    /// Bytes in an entry, key included: a multiple of 4 in [`Design::WIDTHS`].
    pub width: usize,
    /// Slots in the table, which never grows. They are rounded up to whole buckets.
    pub slots: usize,
    /// Slots in a bucket.
    pub bucket: usize,
    /// Bits in a tag.
    pub tag_bits: usize,
    /// Which hash bits make the tag.
    pub tag_source: TagSource,
    /// What a bucket remembers of its keys that live elsewhere. `None` takes the layout's own.
    pub filter: Option<Filter>,
    /// What an insertion tries before it kicks.
    pub insert: InsertRule,
    /// How a victim is chosen.
    pub kick: Kick,
    /// How long a chain of kicks may get.
    pub limit: KickLimit,
    /// The insertions, this one included, for which [`Kick::OldestSpare`] spares a kicked key.
    pub spare: u32,
    /// The page size to ask for.
    pub pages: Pages,
    /// The seed of the hash and of random kicks.
    pub seed: u64,
}

impl Design {
    /// The range of `width`.
    pub const WIDTHS: RangeInclusive<usize> = 4..=256;
    /// The range of `slots`.
    pub const SLOTS: RangeInclusive<usize> = 1..=4_000_000_000;
    /// The range of `bucket`.
    pub const BUCKETS: RangeInclusive<usize> = 2..=32;
    /// The range of `tag_bits`.
    pub const TAG_BITS: RangeInclusive<usize> = 4..=16;
    /// The range of the kicks in `limit`.
    pub const KICKS: RangeInclusive<usize> = 0..=100_000;
    /// The range of `spare`.
    pub const SPARES: RangeInclusive<usize> = 1..=256;

    /// The published defaults: buckets of 8, 8-bit tags, and up to 500 random kicks.
    pub fn new(layout: Layout, width: usize, slots: usize) -> Self {
        Self {
            layout,
            width,
            slots,
            bucket: 8,
            tag_bits: 8,
            tag_source: TagSource::default(),
            filter: None,
            insert: InsertRule::default(),
            kick: Kick::default(),
            limit: KickLimit::Fail(500),
            spare: 1,
            pages: Pages::default(),
            seed: 0,
        }
    }

    /// The bytes of an entry that are not its key.
    pub fn value_bytes(&self) -> usize {
        self.width.saturating_sub(key_bytes(self.width))
    }

    /// The size of the table's arrays while its overflow block is empty. Each array of 64 KiB or
    /// more is also rounded up to whole pages, which this leaves out.
    ///
    /// # Errors
    /// If a field is out of range.
    pub fn bytes(&self) -> Result<Bytes, TableError> {
        Ok(self.layout.arrays(self, self.shape()?).into_iter().map(|len| Bytes(len as u64)).sum())
    }

    /// The most memory, and address space, that the table can take while its overflow block is
    /// empty: the sum of [`super::Region::footprint`] over its arrays.
    pub(crate) fn footprint(&self) -> Result<Bytes, TableError> {
        self.footprint_on(PageSizes::of_this_kernel())
    }

    pub(super) fn footprint_on(&self, sizes: PageSizes) -> Result<Bytes, TableError> {
        // Even an empty overflow block has the one slot that is kept for key 0.
        let overflow = self.layout.features().buckets.then_some(self.width);
        let arrays = self.layout.arrays(self, self.shape()?).into_iter().chain(overflow);
        Ok(arrays.map(|len| sizes.footprint(len, self.pages)).sum())
    }

    pub(super) fn shape(&self) -> Result<Shape, TableError> {
        let fields = [
            ("width", self.width, Self::WIDTHS),
            ("slots", self.slots, Self::SLOTS),
            ("bucket", self.bucket, Self::BUCKETS),
            ("tag_bits", self.tag_bits, Self::TAG_BITS),
            ("limit", self.limit.kicks() as usize, Self::KICKS),
            ("spare", self.spare as usize, Self::SPARES),
        ];
        if let Some((field, value, range)) =
            fields.into_iter().find(|(_, value, range)| !range.contains(value))
        {
            return Err(TableError::OutOfRange { field, value, range });
        }
        if !self.width.is_multiple_of(4) {
            return Err(TableError::UnalignedWidth(self.width));
        }
        Ok(Shape::of(self))
    }
}
