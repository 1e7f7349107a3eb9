//! Zeroed, line-aligned memory with a chosen page size.

use std::io;
use std::ops::{Deref, DerefMut};

use itertools::Itertools;
use memmap2::{Advice, MmapMut};

use super::observe::Observer;
use super::paging::{Backing, LINE_ALIGNMENT, PageSizes};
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
    pub(crate) fn new(len: usize, pages: Pages) -> io::Result<Self> {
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
        #[cfg(test)]
        tally::add(&region);
        Ok(region)
    }

    /// The most memory, and address space, that a region of `len` bytes can take. It is `u64::MAX`
    /// for a length that no address space could hold.
    pub(crate) fn footprint(len: usize, pages: Pages) -> Bytes {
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
    pub(super) fn start(&self) -> std::ptr::NonNull<u8> {
        self.start
    }

    /// Where this region is, as a part of a table.
    pub(crate) fn span(&self, array: Array) -> Span {
        Span::of(array, self)
    }

    /// The `len` bytes at `offset`.
    ///
    /// # Safety
    /// They must lie inside the region.
    #[inline(always)]
    pub(crate) unsafe fn bytes_at(&self, offset: usize, len: usize) -> &[u8] {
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

/// The addresses of one array of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// Which array.
    pub array: Array,
    /// Its first address, with exposed provenance.
    pub start: usize,
    /// Its length in bytes.
    pub len: usize,
}

impl Span {
    /// Where `bytes` are.
    pub fn of(array: Array, bytes: &[u8]) -> Self {
        Self { array, start: bytes.as_ptr().expose_provenance(), len: bytes.len() }
    }

    /// Whether any byte is in two of `spans`, none of which is empty.
    pub(crate) fn any_overlap(spans: &[Self]) -> bool {
        let in_order = spans.iter().sorted_by_key(|span| span.start);
        in_order.tuple_windows().any(|(lower, higher)| lower.contains(higher.start))
    }

    /// The array itself.
    ///
    /// # Safety
    /// It must stay alive and unchanged for `'a`.
    pub(crate) unsafe fn bytes<'a>(&self) -> &'a [u8] {
        // SAFETY: the span was made from a slice, and the caller vouches for that since.
        unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.start), self.len)
        }
    }

    /// Whether `address` lies in the array.
    pub fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.len
    }
}

/// Asks for the line at `address` to be brought into L1. Any address is allowed.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing that the program can see, and never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// The smallest line in use, and so the step that prefetches every line of a range.
pub(super) const PREFETCH_STEP: usize = 64;

/// Prefetches every line of `bytes`. Those that are `aligned` to their length need no prefetch for
/// a straddled end.
#[inline(always)]
pub(super) fn prefetch_all(bytes: &[u8], aligned: bool, observer: &mut impl Observer) {
    observer.touch(bytes);
    prefetch_lines(bytes.as_ptr(), bytes.len(), aligned);
}

/// The same for the `len` bytes at `start`, which need not exist.
#[inline(always)]
pub(super) fn prefetch_lines(start: *const u8, len: usize, aligned: bool) {
    prefetch(start);
    if !aligned || len > PREFETCH_STEP {
        prefetch(start.wrapping_add(len - 1));
        let mut offset = PREFETCH_STEP;
        while offset + if aligned { PREFETCH_STEP } else { 0 } < len {
            prefetch(start.wrapping_add(offset));
            offset += PREFETCH_STEP;
        }
    }
}

#[cfg(test)]
pub(super) use tally::allocated_by;

/// Lets tests see every region that is made, whether or not its owner reports it.
#[cfg(test)]
mod tally {
    use std::cell::Cell;

    use super::Region;

    #[derive(Clone, Copy, Default)]
    pub struct Allocated {
        /// The lengths of the regions.
        pub asked: u64,
        /// The same, but for a mapped region the length of its mapping.
        pub taken: u64,
    }

    thread_local!(static SO_FAR: Cell<Allocated> = Cell::default());

    pub fn add(region: &Region) {
        let Allocated { asked, taken } = SO_FAR.get();
        let whole = region.mapping.as_ref().map_or(region.len, |mapping| mapping.len());
        SO_FAR.set(Allocated { asked: asked + region.len as u64, taken: taken + whole as u64 });
    }

    pub fn allocated_by<T>(work: impl FnOnce() -> T) -> Allocated {
        SO_FAR.take();
        work();
        SO_FAR.take()
    }
}
