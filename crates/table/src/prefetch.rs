//! Prefetching runs of bytes.

use cacheline_base::prefetch;

use crate::observe::Observer;

/// The smallest line in use, and so the step that prefetches every line of a range.
pub const PREFETCH_STEP: usize = 64;

/// Prefetches every line of `bytes`. Those that are `aligned` to their length need no prefetch for
/// a straddled end.
#[inline(always)]
pub fn prefetch_all(bytes: &[u8], aligned: bool, observer: &mut impl Observer) {
    observer.touch(bytes);
    prefetch_lines(bytes.as_ptr(), bytes.len(), aligned);
}

/// The same for the `len` bytes at `start`, which need not exist.
#[inline(always)]
pub fn prefetch_lines(start: *const u8, len: usize, aligned: bool) {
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
