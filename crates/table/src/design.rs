//! The choices that make a table.

use std::ops::RangeInclusive;

use cacheline_base::PageSizes;
use cacheline_base::terms::{Bytes, Compiled, Filter, InsertRule, Pages, TagSource};

use crate::constants::{Dimensions, LoopKind, Loops};
use crate::error::TableError;
use crate::hash::KeyHasher;
use crate::kick::Kick;
use crate::layout::Layout;
use crate::plain::Plain;
use crate::policy::KickLimit;
use crate::shape::{Shape, WIDEST, key_bytes};
use crate::structure::Config;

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
    pub const WIDTHS: RangeInclusive<usize> = 4..=WIDEST;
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
        Ok(self.layout.arrays(&self.config()?).into_iter().map(|len| Bytes(len as u64)).sum())
    }

    /// The most memory, and address space, that the table can take while its overflow block is
    /// empty: the sum over its arrays, each rounded up to its pages.
    #[doc(hidden)]
    pub fn footprint(&self) -> Result<Bytes, TableError> {
        self.footprint_on(PageSizes::of_this_kernel())
    }

    pub(crate) fn footprint_on(&self, sizes: PageSizes) -> Result<Bytes, TableError> {
        // Even an empty overflow block has the one slot that is kept for key 0.
        let overflow = self.layout.features().buckets.then_some(self.width);
        let arrays = self.layout.arrays(&self.config()?).into_iter().chain(overflow);
        Ok(arrays.map(|len| sizes.footprint(len, self.pages)).sum())
    }

    /// An empty table with no specialised loops, for traces and models.
    #[doc(hidden)]
    pub fn new_plain(&self) -> Result<Box<dyn Plain>, TableError> {
        Ok(self.layout.new_table(&self.config()?)?)
    }

    /// How the best loops that it has for `kind` are compiled, of those up to `most`.
    #[doc(hidden)]
    pub fn compiled(&self, kind: LoopKind, most: Compiled) -> Result<Compiled, TableError> {
        Ok(self.best_dimensions(kind, most)?.0)
    }

    /// Those loops.
    #[doc(hidden)]
    pub fn loops<L: Loops>(&self, most: Compiled) -> Result<L, TableError> {
        Ok(self.layout.loops(self.best_dimensions(L::KIND, most)?.1))
    }

    fn best_dimensions(
        &self,
        kind: LoopKind,
        most: Compiled,
    ) -> Result<(Compiled, Dimensions), TableError> {
        let (shape, features) = (self.config()?.shape, self.layout.features());
        let listed = |compiled| {
            let dimensions = Dimensions::of(shape, features, compiled)?;
            (compiled <= most && self.layout.has(kind, dimensions))
                .then_some((compiled, dimensions))
        };
        let best = listed(Compiled::Exact).or_else(|| listed(Compiled::AnyWidth));
        Ok(best.unwrap_or((Compiled::Generic, Dimensions::NONE)))
    }

    pub(crate) fn config(&self) -> Result<Config, TableError> {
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
        let features = self.layout.features();
        let bucket = if features.buckets { self.bucket } else { 1 };
        let mut shape = Shape::new(self.width, bucket, self.slots, KeyHasher::new(self.seed));
        shape.tag_bits = self.tag_bits;
        shape.filter = self.filter.unwrap_or(features.filter);
        shape.tag_rotation = match self.tag_source {
            TagSource::IndexBits => 32,
            TagSource::BelowIndex => 32 + shape.buckets().next_power_of_two().ilog2(),
            _ => 0,
        };
        let Self { insert: rule, limit, spare, pages, .. } = *self;
        Ok(Config { shape, rule, policy: self.kick.policy(), limit, spare, pages })
    }
}
