//! The instructions that the meters need: time one load, flush a line, stop speculation.

/// Lines of one such block share a translation, whatever the page size.
pub const PAGE: usize = 4096;

/// How many lengths of padding `time_load` offers. Each is about three cycles longer than the last,
/// so together they span the 10 ns step of AMD's time-stamp counter.
pub const PADDINGS: usize = 12;

/// Whether this architecture lets user code time and flush a line.
pub const SUPPORTED: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

/// The timer ticks that one load of `address` takes, with a fixed overhead and `padding`.
///
/// # Safety
/// `address` must be in a readable page.
#[inline(always)]
pub unsafe fn time_load(address: usize, padding: usize) -> u32 {
    // One function a length: a loop's exit would be a branch inside the timed stretch.
    const PADDED: [unsafe fn(usize) -> u32; PADDINGS] = {
        use arch::time_load as at;
        [
            at::<0>, at::<1>, at::<2>, at::<3>, at::<4>, at::<5>, at::<6>, at::<7>, at::<8>,
            at::<9>, at::<10>, at::<11>,
        ]
    };
    // SAFETY: the caller's promise.
    unsafe { PADDED[padding](address) }
}

pub use arch::{load, ticks};
pub use cacheline_base::fence;

/// Removes the lines at `addresses` from every cache, and waits until they have gone.
///
/// # Safety
/// The addresses must be in readable pages.
#[inline(always)]
pub unsafe fn flush(addresses: impl IntoIterator<Item = usize>) {
    // SAFETY: the caller's promise.
    addresses.into_iter().for_each(|address| unsafe { arch::flush(address) });
    arch::drain();
}

/// Spends about `cycles` without touching memory.
#[inline(always)]
pub fn spin(cycles: usize) {
    for _ in 0..cycles {
        arch::nothing();
    }
}

/// Waits for longer than a read from memory, so that prefetches and abandoned loads have landed.
pub fn settle() {
    fence();
    spin(1500);
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::asm;
    use std::arch::x86_64::{__cpuid_count, _mm_mfence, _rdtsc};
    use std::sync::LazyLock;

    /// Intel orders each `clflush` after the one before, which makes it many times slower.
    static HAS_CLFLUSHOPT: LazyLock<bool> =
        LazyLock::new(|| __cpuid_count(0, 0).eax >= 7 && __cpuid_count(7, 0).ebx & (1 << 23) != 0);

    #[inline(never)]
    pub unsafe fn time_load<const PADDING: usize>(address: usize) -> u32 {
        let (start, end): (u32, u32);
        // SAFETY: the caller keeps `address` readable, and nothing is written.
        unsafe {
            asm!(
                ".p2align 6",
                "lfence", "rdtsc", "lfence",
                "mov {start:e}, eax",
                ".rept {padding}", "imul {address}, {address}, 1", ".endr",
                "movzx eax, byte ptr [{address}]",
                "lfence", "rdtsc", "lfence",
                address = inout(reg) address => _,
                start = out(reg) start,
                padding = const PADDING,
                out("eax") end,
                out("edx") _,
                options(nostack),
            );
        }
        end.wrapping_sub(start)
    }

    /// Loads the line at `address`.
    ///
    /// # Safety
    /// `address` must be in a readable page.
    #[inline(always)]
    pub unsafe fn load(address: usize) {
        // SAFETY: the caller's promise.
        unsafe { asm!("movzx {0:e}, byte ptr [{0}]", inout(reg) address => _, options(nostack)) }
    }

    /// Starts to remove the line at `address` from every cache. `drain` waits for it.
    ///
    /// # Safety
    /// `address` must be in a readable page.
    #[inline(always)]
    pub unsafe fn flush(address: usize) {
        // SAFETY: the caller's promise. A flush changes no value.
        unsafe {
            if *HAS_CLFLUSHOPT {
                asm!("clflushopt [{}]", in(reg) address, options(nostack));
            } else {
                asm!("clflush [{}]", in(reg) address, options(nostack));
            }
        }
    }

    /// A `fence` that also waits for stores and flushes.
    #[inline(always)]
    pub fn drain() {
        // SAFETY: as above.
        unsafe { _mm_mfence() };
        cacheline_base::fence();
    }

    /// The timer's reading.
    pub fn ticks() -> u64 {
        // SAFETY: every x86-64 CPU has a time-stamp counter.
        unsafe { _rdtsc() }
    }

    #[inline(always)]
    pub fn nothing() {
        // SAFETY: it is empty.
        unsafe { asm!("", options(nomem, nostack, preserves_flags)) }
    }
}

/// The same on Arm, where Linux opens the virtual counter and cache cleaning to user mode.
#[cfg(target_arch = "aarch64")]
mod arch {
    use std::arch::asm;

    #[inline(never)]
    pub unsafe fn time_load<const PADDING: usize>(address: usize) -> u32 {
        let (start, end): (u64, u64);
        // SAFETY: the caller keeps `address` readable, and nothing is written.
        unsafe {
            asm!(
                "dsb ld", "isb", "mrs {start}, cntvct_el0", "isb",
                ".rept {padding}", "mul {address}, {address}, {one}", ".endr",
                "ldrb {address:w}, [{address}]",
                "dsb ld", "isb", "mrs {end}, cntvct_el0", "isb",
                address = inout(reg) address => _,
                one = in(reg) 1_u64,
                start = out(reg) start,
                end = out(reg) end,
                padding = const PADDING,
                options(nostack),
            );
        }
        end.wrapping_sub(start) as u32
    }

    #[inline(always)]
    pub unsafe fn load(address: usize) {
        // SAFETY: the caller keeps `address` readable.
        unsafe { asm!("ldrb {0:w}, [{0}]", inout(reg) address => _, options(nostack)) }
    }

    #[inline(always)]
    pub unsafe fn flush(address: usize) {
        // SAFETY: the caller keeps `address` readable. A dirty line is written back first.
        unsafe { asm!("dc civac, {}", in(reg) address, options(nostack)) }
    }

    #[inline(always)]
    pub fn drain() {
        // SAFETY: as above.
        unsafe { asm!("dsb sy", "isb", options(nostack)) }
    }

    pub fn ticks() -> u64 {
        let ticks;
        // SAFETY: it only reads the counter.
        unsafe { asm!("isb", "mrs {}, cntvct_el0", out(reg) ticks, options(nostack)) };
        ticks
    }

    #[inline(always)]
    pub fn nothing() {
        // SAFETY: it is empty.
        unsafe { asm!("", options(nomem, nostack, preserves_flags)) }
    }
}

/// Elsewhere the probe refuses to start, so none of this runs.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod arch {
    pub unsafe fn time_load<const PADDING: usize>(_: usize) -> u32 {
        0
    }
    pub unsafe fn load(_: usize) {}
    pub unsafe fn flush(_: usize) {}
    pub fn drain() {}
    pub fn ticks() -> u64 {
        0
    }
    pub fn nothing() {}
}
