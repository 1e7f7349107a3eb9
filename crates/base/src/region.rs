//! Zeroed, line-aligned memory with a chosen page size.

use std::cell::Cell;
use std::io;
use std::ops::{Deref, DerefMut};

use memmap2::{Advice, MmapMut};

use crate::paging::{Backing, LINE_ALIGNMENT, PageSizes};
use crate::span::Span;
use crate::terms::{Array, Bytes, Pages};

const SMALLEST_PAGE: usize = 4 << 10;

/// An owned run of zeroed bytes that starts on a cache line.
pub struct Region {
    start: std::ptr::NonNull<u8>,
    len: usize,
    /// Holds the bytes, unless they are on the heap.
    mapping: Option<MmapMut>,
}

// SAFETY: a region owns its bytes and lends them only through `&self` and `&mut self`.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

impl Region {
    /// Allocates `len` bytes, whose pages are faulted in on first touch.
    #[doc(hidden)]
    pub fn new(len: usize, pages: Pages) -> io::Result<Self> {
        let backing = PageSizes::of_this_kernel().backing(len, pages);
        let region = match backing.ok_or(io::ErrorKind::OutOfMemory)? {
            Backing::Heap => {
                // SAFETY: the layout is never empty.
                let start = unsafe { std::alloc::alloc_zeroed(heap_layout(len)) };
                let start = std::ptr::NonNull::new(start).ok_or(io::ErrorKind::OutOfMemory)?;
                Self { start, len, mapping: None }
            }
            Backing::Mapping { len: mapped, alignment, pages } => {
                let mut mapping = MmapMut::map_anon(mapped)?;
                // A kernel without huge pages refuses the advice. The record holds the share granted.
                let _ = mapping.advise(match pages {
                    Pages::Huge => Advice::HugePage,
                    Pages::Small => Advice::NoHugePage,
                });
                let skipped = mapping.as_ptr().align_offset(alignment);
                // Slicing checks that the region is inside the mapping, however that was sized.
                let start = std::ptr::NonNull::from(&mut mapping[skipped..][..len]).cast();
                Self { start, len, mapping: Some(mapping) }
            }
        };
        let Allocated { asked, taken } = ALLOCATED.get();
        let whole = region.mapping.as_ref().map_or(len, |mapping| mapping.len());
        ALLOCATED.set(Allocated { asked: asked + len as u64, taken: taken + whole as u64 });
        Ok(region)
    }

    /// The most memory, and address space, that a region of `len` bytes can take. It is `u64::MAX`
    /// for a length that no address space could hold.
    #[doc(hidden)]
    pub fn footprint(len: usize, pages: Pages) -> Bytes {
        PageSizes::of_this_kernel().footprint(len, pages)
    }

    /// Allocates `len` bytes and faults them in. An untouched page would read as the kernel's one
    /// shared page of zeros, which is always cached.
    ///
    /// # Errors
    /// If the memory is refused, or `len` is more than an address space holds.
    pub fn resident(len: usize, pages: Pages) -> io::Result<Self> {
        let mut region = Self::new(len, pages)?;
        if region.mapping.is_some() {
            region.iter_mut().step_by(SMALLEST_PAGE).for_each(|byte| *byte = 0);
        }
        Ok(region)
    }

    /// The first byte, for an allocator that hands the region out whole.
    #[doc(hidden)]
    pub fn start(&self) -> std::ptr::NonNull<u8> {
        self.start
    }

    /// Where this region is, as a part of a table.
    #[doc(hidden)]
    pub fn span(&self, array: Array) -> Span {
        Span::of(array, self)
    }

    /// The `len` bytes at `offset`.
    ///
    /// # Safety
    /// They must lie inside the region.
    #[inline(always)]
    #[doc(hidden)]
    pub unsafe fn bytes_at(&self, offset: usize, len: usize) -> &[u8] {
        debug_assert!(offset + len <= self.len, "{offset} + {len} is past {}", self.len);
        // SAFETY: the caller keeps the range inside the region.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr().add(offset), len) }
    }
}

fn heap_layout(len: usize) -> std::alloc::Layout {
    std::alloc::Layout::from_size_align(len.max(1), LINE_ALIGNMENT).expect("a small size fits")
}

impl Drop for Region {
    fn drop(&mut self) {
        if self.mapping.is_none() {
            // SAFETY: `new` allocated these bytes with this layout.
            unsafe { std::alloc::dealloc(self.start.as_ptr(), heap_layout(self.len)) }
        }
    }
}

impl Deref for Region {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: this is the whole region.
        unsafe { self.bytes_at(0, self.len) }
    }
}

impl DerefMut for Region {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the region owns `len` initialised bytes at `start`, and is borrowed mutably.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

/// The memory of some regions.
#[derive(Clone, Copy, Default)]
pub struct Allocated {
    /// Their lengths.
    pub asked: u64,
    /// The same, but for a mapped region the length of its mapping.
    pub taken: u64,
}

thread_local!(static ALLOCATED: Cell<Allocated> = Cell::default());

/// Every region that `work` makes on this thread, whether or not its owner reports it.
pub fn allocated_by<T>(work: impl FnOnce() -> T) -> Allocated {
    ALLOCATED.take();
    work();
    ALLOCATED.take()
}
