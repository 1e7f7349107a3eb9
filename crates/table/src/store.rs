//! The two arrays in which a cuckoo layout arranges its buckets. Every access here checks its bounds.

use std::io;

use cacheline_base::terms::{Array, Pages};
use cacheline_base::{Region, Span};

use crate::observe::Observer;

/// One of the two arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Tags,
    Entries,
}

/// A run of bytes in one of the arrays.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub side: Side,
    pub start: usize,
    pub len: usize,
}

impl Extent {
    #[inline(always)]
    pub fn tags(start: usize, len: usize) -> Self {
        Self { side: Side::Tags, start, len }
    }

    #[inline(always)]
    pub fn entries(start: usize, len: usize) -> Self {
        Self { side: Side::Entries, start, len }
    }
}

/// The sizes of the arrays in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub tags: usize,
    pub entries: usize,
}

impl Sizes {
    pub fn hold(self, extent: Extent) -> bool {
        let size = match extent.side {
            Side::Tags => self.tags,
            Side::Entries => self.entries,
        };
        extent.start <= size && extent.len <= size - extent.start
    }
}

/// Its arrays keep the sizes that they were made with.
pub struct Store {
    tags: Region,
    entries: Region,
}

impl Store {
    pub fn new(sizes: Sizes, pages: Pages) -> io::Result<Self> {
        Ok(Self {
            tags: Region::resident(sizes.tags, pages)?,
            entries: Region::resident(sizes.entries, pages)?,
        })
    }

    pub fn spans(&self) -> [Span; 2] {
        [self.entries.span(Array::Entries), self.tags.span(Array::Tags)]
    }

    #[inline(always)]
    pub fn array(&self, side: Side) -> &Region {
        match side {
            Side::Tags => &self.tags,
            Side::Entries => &self.entries,
        }
    }

    #[inline(always)]
    pub fn read(&self, extent: Extent) -> &[u8] {
        &self.array(extent.side)[extent.start..][..extent.len]
    }

    /// The bytes of `extent`, about to be written.
    #[inline(always)]
    pub fn write(&mut self, extent: Extent, observer: &mut impl Observer) -> &mut [u8] {
        let array = match extent.side {
            Side::Tags => &mut self.tags,
            Side::Entries => &mut self.entries,
        };
        let bytes = &mut array[extent.start..][..extent.len];
        observer.touch(bytes);
        bytes
    }
}
