//! Reading a counter with no system call, as `perf_event_mmap_page` in `perf_event.h` describes.

use std::fs::File;

use cacheline_base::{PageSizes, fence};
use memmap2::{MmapOptions, MmapRaw};

/// The start of the page.
#[repr(C)]
struct Header {
    _versions: [u32; 2],
    /// Changes whenever the kernel writes to the page.
    lock: u32,
    /// One more than the counter's number, or 0 if it has none just now.
    index: u32,
    offset: i64,
    _times: [u64; 2],
    capabilities: u64,
    width: u16,
}

const MAY_USE_RDPMC: u64 = 1 << 2;

/// What the kernel shows a process of one counter.
pub struct UserPage(MmapRaw);

impl UserPage {
    /// Only on x86: Arm's kernels forbid such reads unless root has allowed them.
    pub fn of(counter: &File) -> Option<Self> {
        let len = cfg!(target_arch = "x86_64").then(|| PageSizes::of_this_kernel().small)?;
        MmapOptions::new().len(len).map_raw_read_only(counter).ok().map(Self)
    }

    /// The count, if the kernel allows it to be read this way and did not move the counter meanwhile.
    pub fn count(&self) -> Option<u64> {
        let header = self.0.as_ptr().cast::<Header>();
        macro_rules! field {
            ($name:ident) => {
                // SAFETY: the mapping is a whole, aligned page. The kernel writes to it at any time.
                unsafe { (&raw const (*header).$name).read_volatile() }
            };
        }
        let lock = field!(lock);
        let number = field!(index).checked_sub(1)?;
        let (offset, spare_bits) = (field!(offset), 64 - u32::from(field!(width)));
        let register = (field!(capabilities) & MAY_USE_RDPMC != 0).then(|| rdpmc(number))??;
        let count = offset.wrapping_add(register.wrapping_shl(spare_bits).wrapping_shr(spare_bits));
        (field!(lock) == lock).then_some(count as u64)
    }
}

/// The instruction waits for nothing, so fences keep work on its own side of it.
fn rdpmc(_number: u32) -> Option<i64> {
    fence();
    let register = cfg_select! {
        target_arch = "x86_64" => {{
            let (low, high): (u32, u32);
            // SAFETY: the kernel has said that this process may read this counter.
            unsafe {
                std::arch::asm!("rdpmc", in("ecx") _number, out("eax") low, out("edx") high, options(nostack, preserves_flags));
            }
            Some(i64::from(high) << 32 | i64::from(low))
        }}
        _ => None,
    };
    fence();
    register
}
