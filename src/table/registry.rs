//! The list of layouts, and the one dispatch from a design to code compiled for it.

use std::io;
use std::ops::Range;

use super::cuckoo::Cuckoo;
use super::hash::Hashed;
use super::layout::*;
use super::map::Map;
use super::memory::Span;
use super::observe::Observer;
use super::probing::Probing;
use super::shape::Shape;
use super::{Design, InsertError, Residence, TableError};
use crate::terms::Filter;
use cacheline_base::term;

macro_rules! layouts {
    ($(#[doc = $meaning:literal] $name:ident = $word:literal => $structure:ty,)*) => {
        term! {
            /// How a table lies in memory.
            #[non_exhaustive]
            Layout (default Tagged) { $(#[doc = $meaning] $name = $word,)* }
        }

        impl Layout {
            pub(crate) fn features(self) -> Features {
                match self { $(Self::$name => <$structure>::FEATURES,)* }
            }

            pub(super) fn arrays(self, design: &Design, shape: Shape) -> Vec<usize> {
                match self { $(Self::$name => <$structure>::arrays(design, shape),)* }
            }
        }

        /// Builds an empty table and hands it to `visitor`.
        pub(crate) fn build<V: Visitor>(design: &Design, visitor: V) -> Result<V::Output, TableError> {
            let shape = design.shape()?;
            Ok(match design.layout {
                $(Layout::$name => <$structure>::new(design, shape)?.specialise(visitor),)*
            })
        }
    };
}

layouts! {
    /// Cuckoo buckets of whole entries.
    Inline = "inline" => Cuckoo<inline::Inline>,
    /// Cuckoo buckets with a separate packed tag array.
    Tagged = "tagged" => Cuckoo<tagged::Tagged>,
    /// Tagged, with a filter byte after each bucket's tags. Best with buckets of 7 or 15.
    Filtered = "filtered" => Cuckoo<filtered::Filtered>,
    /// Tags and a filter byte in the bucket with the entries, after F14.
    Chunked = "chunked" => Cuckoo<chunked::Chunked>,
    /// Tags, a filter byte and indices into dense records, after DPDK.
    Indexed = "indexed" => Cuckoo<indexed::Indexed>,
    /// Tagged, in tag order, with a scan that stops early.
    Ordered = "ordered" => Cuckoo<ordered::Ordered>,
    /// Tagged, with no tag value reserved for empty slots.
    Unreserved = "unreserved" => Cuckoo<unreserved::Unreserved>,
    /// Inline, behind a blocked Bloom filter.
    Bloom = "bloom" => Cuckoo<bloom::Bloom>,
    /// Linear probing.
    Probing = "probing" => Probing,
}

/// Which fields of a design bear on a layout.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Features {
    /// Whether it is a cuckoo table, with buckets, kicks and an insertion rule.
    pub buckets: bool,
    pub tag_bits: bool,
    /// The filter that it has unless told otherwise.
    pub filter: Filter,
}

/// Code that wants a table's concrete type, so that its loops are compiled for it.
pub(crate) trait Visitor {
    type Output;

    fn visit<M: Map>(self, map: M) -> Self::Output;
}

/// Writes a `specialise` that tries each (key bytes, width, bucket, tag bits) in turn. Those under
/// `all` pin every operation, and lookups further for each width in brackets. The others pin lookups
/// alone. Every pin compiles the measured loops once more, so the lists hold only what the suites
/// compare and `auto` chooses.
macro_rules! pins {
    (
        all: $(($key:tt, $width:tt, $bucket:tt, $tag:tt) $([$($exact:tt)*])?)*;
        lookups: $(($($lookups:tt),*))*
    ) => {
        fn specialise<S: $crate::table::registry::Structure, V: $crate::table::registry::Visitor>(
            mut table: S,
            visitor: V,
        ) -> V::Output {
            use $crate::table::{map::Pinned, shape, shape::Pin};
            macro_rules! offer {
                ($for_lookups:ty, $for_changes:ty) => {
                    table = match Pinned::<S, $for_lookups, $for_changes>::new(table) {
                        Ok(pinned) => return visitor.visit(pinned),
                        Err(table) => table,
                    }
                };
            }
            $(
                $($(offer!(Pin<$key, $exact, $bucket, $tag>, Pin<$key, $width, $bucket, $tag>);)*)?
                offer!(Pin<$key, $width, $bucket, $tag>, Pin<$key, $width, $bucket, $tag>);
            )*
            $(offer!(Pin<$($lookups),*>, shape::Unpinned);)*
            visitor.visit(Pinned::unpinned(table))
        }
    };
}
pub(super) use pins;

/// How near an insertion is when its memory is asked for. Each stage reads what the last fetched.
#[derive(Clone, Copy, Debug)]
pub(super) enum Lookahead {
    Far,
    Middle,
    Near,
}

/// A kind of table. Each `shape` argument equals `self.shape()`, with some fields constant.
pub(super) trait Structure: Sized + Send + Sync + 'static {
    const FEATURES: Features;

    /// The length of each array that `new` allocates, the overflow block aside.
    fn arrays(design: &Design, shape: Shape) -> Vec<usize>;

    fn new(design: &Design, shape: Shape) -> io::Result<Self>;

    fn specialise<V: Visitor>(self, visitor: V) -> V::Output;

    fn shape(&self) -> Shape;

    fn len(&self) -> usize;

    fn overflow_len(&self) -> usize;

    fn spans(&self) -> Vec<Span>;

    /// The addresses at which `key` could be found.
    fn candidates(&self, key: Hashed) -> Vec<Range<usize>>;

    fn for_each(&self, visit: &mut dyn FnMut(u64, &[u8], Residence));

    /// The value of `key`.
    fn get(&self, shape: Shape, key: Hashed, observer: &mut impl Observer) -> Option<&[u8]>;

    fn get_mut(
        &mut self,
        shape: Shape,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> Option<&mut [u8]>;

    /// Draws `count` keys, and calls `found` with the position and value of each held one.
    fn get_each<'a>(
        &'a self,
        shape: Shape,
        count: usize,
        next_key: impl FnMut() -> u64,
        found: impl FnMut(usize, &'a [u8]),
        observer: &mut impl Observer,
    );

    /// Adds a key that is not held. `write` fills in its value.
    fn insert_new(
        &mut self,
        shape: Shape,
        key: Hashed,
        write: impl FnOnce(&mut [u8]),
        observer: &mut impl Observer,
    ) -> Result<(), InsertError>;

    /// False if later stages have nothing to add.
    fn prefetch_insert(&self, shape: Shape, key: Hashed, stage: Lookahead) -> bool;

    fn remove(&mut self, shape: Shape, key: Hashed, observer: &mut impl Observer) -> bool;
}
