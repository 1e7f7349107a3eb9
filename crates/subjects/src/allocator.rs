//! An allocator of one [`Region`], which gives an outside table the pages that ours have.

use std::cell::OnceCell;
use std::ptr::NonNull;

use allocator_api2::alloc::{AllocError, Allocator, Layout};
use cacheline_base::terms::Pages;
use cacheline_base::{LINE_ALIGNMENT, Region};

/// Grants one allocation, which lasts as long as the allocator.
pub struct RegionAllocator {
    pages: Pages,
    region: OnceCell<Region>,
}

impl RegionAllocator {
    pub fn new(pages: Pages) -> Self {
        Self { pages, region: OnceCell::new() }
    }

    /// The allocation.
    ///
    /// # Safety
    /// Nothing may write it while it is borrowed, and it must hold no padding.
    pub unsafe fn bytes(&self) -> &[u8] {
        self.region.get().map_or(&[], |region| region)
    }
}

// SAFETY: the block is line-aligned, at least as long as asked, handed out once, and stays where it
// is until the allocator is dropped.
unsafe impl Allocator for RegionAllocator {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        if self.region.get().is_some() || layout.align() > LINE_ALIGNMENT {
            return Err(AllocError);
        }
        let region = Region::resident(layout.size(), self.pages).map_err(|_| AllocError)?;
        Ok(NonNull::slice_from_raw_parts(self.region.get_or_init(|| region).start(), layout.size()))
    }

    unsafe fn deallocate(&self, _: NonNull<u8>, _: Layout) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_too_large_for_memory_is_an_error() {
        let largest = Layout::array::<u8>(isize::MAX as usize).unwrap();
        assert!(RegionAllocator::new(Pages::Huge).allocate(largest).is_err());
    }
}
