//! Work that causes a known number of each event.

use std::hint::black_box;
use std::io;

use cacheline_base::terms::{Bytes, Pages};
use cacheline_base::{Region, prefetch};
use memmap2::{Advice, MmapMut};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::window::CountingWindow;
use crate::lines::{chain, flush_all, scatter, touched_region};
use crate::machine::Caches;
use crate::timer;

/// The lines or pages of a chase. Any core's TLB holds this many small pages, so walks add no misses.
const LINKS: usize = 512;
const LINE_BYTES: usize = 64;
/// Hardware prefetchers keep within this distance, so each line has a block to itself.
const BLOCK_BYTES: usize = 4096;
/// A TLB entry can cover up to this many neighbouring pages.
const PAGE_STRIDE: usize = 8;
/// Few enough prefetches that no core runs out of fill buffers and drops one.
const BATCH: usize = 4;
/// The steps of the kernels that read a line in L1 or beyond L2.
const READS: usize = 4096;

/// A kernel whose counts are known beforehand, shown as what one of its steps is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum KnownAnswer {
    #[strum(to_string = "read of a flushed line")]
    Cold,
    #[strum(to_string = "prefetch and later read of a flushed line")]
    Prefetched,
    #[strum(to_string = "random read of a set that is larger than L2")]
    BeyondL2,
    #[strum(to_string = "random read of a set that fits L2 but not L1")]
    InL2,
    #[strum(to_string = "read of a line in L1")]
    Hot,
    #[strum(to_string = "read of a page that is in no TLB")]
    Untranslated,
    #[strum(to_string = "instruction of a tight loop")]
    Loop,
    #[strum(to_string = "branch on a random bit")]
    CoinToss,
}

/// The sets of lines that tell one level of cache from the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SetSizes {
    pub in_l2: Bytes,
    /// `None` if the size of L2 is unknown, or so large that the check would take long.
    pub beyond_l2: Option<Bytes>,
    /// Whether that set is a small part of the last level.
    pub llc_holds_beyond_l2: bool,
}

impl SetSizes {
    pub fn of(caches: &Caches) -> Self {
        const USUAL_L1: Bytes = Bytes::kib(64);
        const USUAL_L2: Bytes = Bytes::kib(512);
        const LARGEST: Bytes = Bytes::mib(4);
        let size = |level| caches.levels.iter().find(|cache| cache.level == level)?.bytes;
        let (l1, l2) = (size(1).unwrap_or(USUAL_L1).0, size(2).unwrap_or(USUAL_L2).0);
        let beyond_l2 = size(2).filter(|&l2| l2 <= LARGEST).map(|l2| Bytes(3 * l2.0));
        Self {
            in_l2: Bytes((l2 / 2).clamp(2 * l1, 8 * l1)).clamp(Bytes::kib(16), LARGEST),
            beyond_l2,
            llc_holds_beyond_l2: beyond_l2
                .zip(caches.llc)
                .is_some_and(|(set, llc)| 4 * set.0 <= llc.0),
        }
    }
}

/// The memory that the kernels read: at most about 14 MiB.
///
/// Some cores learn a sequence of lines that they have seen before, so no run repeats one.
pub struct KnownAnswers {
    sizes: SetSizes,
    lines: Region,
    pages: MmapMut,
    random: Xoshiro256PlusPlus,
}

impl KnownAnswers {
    pub fn new(sizes: SetSizes) -> io::Result<Self> {
        if !timer::SUPPORTED {
            return Err(io::Error::other("the kernels are written for x86-64 and AArch64"));
        }
        let largest_set = sizes.beyond_l2.unwrap_or_default().max(sizes.in_l2).0 as usize;
        let lines = touched_region(largest_set.max(LINKS * BLOCK_BYTES), Pages::Huge)?;
        let stride = cacheline_base::PageSizes::of_this_kernel().small * PAGE_STRIDE;
        let pages = MmapMut::map_anon(LINKS * stride)?;
        // A kernel without huge pages refuses the advice, and does not need it.
        let _ = pages.advise(Advice::NoHugePage);
        Ok(Self { sizes, lines, pages, random: Xoshiro256PlusPlus::seed_from_u64(0) })
    }

    /// Counts `kernel` in `window`, and returns its steps.
    pub fn run(&mut self, kernel: KnownAnswer, window: &mut CountingWindow) -> u64 {
        let Self { sizes, lines, pages, random } = self;
        let mut steps = 0;
        let mut count = |work: &mut dyn FnMut() -> usize| window.count(&mut || steps = work());
        match kernel {
            KnownAnswer::Cold | KnownAnswer::Prefetched => {
                let order = link(&mut lines[..LINKS * BLOCK_BYTES], BLOCK_BYTES, random);
                flush(lines, &order);
                let read = if kernel == KnownAnswer::Cold { chase } else { prefetch_then_read };
                count(&mut || read(lines, &order));
            }
            KnownAnswer::InL2 | KnownAnswer::BeyondL2 => {
                let beyond_l2 = sizes.beyond_l2.filter(|_| kernel == KnownAnswer::BeyondL2);
                let set = &lines[..beyond_l2.unwrap_or(sizes.in_l2).0 as usize];
                let laps = 4 * set.len() / LINE_BYTES;
                read_at_random(set, laps, random);
                count(&mut || read_at_random(set, beyond_l2.map_or(laps, |_| READS), random));
            }
            KnownAnswer::Hot => count(&mut || read_at_random(&lines[..LINE_BYTES], READS, random)),
            KnownAnswer::Untranslated => {
                let stride = pages.len() / LINKS;
                let order = link(pages, stride, random);
                forget_translations(pages);
                count(&mut || chase(pages, &order));
            }
            KnownAnswer::Loop => count(&mut || tight_loop(100_000)),
            KnownAnswer::CoinToss => count(&mut || toss(random, 10_000)),
        }
        steps as u64
    }
}

/// Links one random line of each `stride` bytes into a cycle, and returns their offsets in order.
fn link(memory: &mut [u8], stride: usize, random: &mut Xoshiro256PlusPlus) -> Vec<u32> {
    let mut order: Vec<u32> = (0..memory.len() as u32)
        .step_by(stride)
        .map(|block| block + (LINE_BYTES * random.random_range(0..BLOCK_BYTES / LINE_BYTES)) as u32)
        .collect();
    order.shuffle(random);
    for (&offset, next) in order.iter().zip(order.iter().cycle().skip(1)) {
        memory[offset as usize..][..4].copy_from_slice(&next.to_ne_bytes());
    }
    order
}

fn next(memory: &[u8], offset: u32) -> u32 {
    u32::from_ne_bytes(*memory[offset as usize..].first_chunk().expect("a link is inside"))
}

fn flush(memory: &[u8], order: &[u32]) {
    flush_all(order.iter().map(|&offset| &memory[offset as usize]));
}

/// Each line holds the offset of the next, so no read of `order` adds to the counts.
fn chase(memory: &[u8], order: &[u32]) -> usize {
    black_box((0..order.len()).fold(order[0], |offset, _| next(memory, offset)));
    order.len()
}

/// Whatever a cache's policy, it then serves the share of the reads that it holds of the set.
fn read_at_random(set: &[u8], reads: usize, random: &mut Xoshiro256PlusPlus) -> usize {
    let first = u64::from(random.next_u32());
    let offset = |number| scatter(number, set.len() / LINE_BYTES) * LINE_BYTES;
    black_box(chain((first..first + reads as u64).map(offset), |offset| set[offset].into()));
    reads
}

fn prefetch_then_read(memory: &[u8], order: &[u32]) -> usize {
    for batch in order.chunks(BATCH) {
        batch.iter().for_each(|&offset| prefetch(&memory[offset as usize]));
        // Long enough for the lines to arrive, and for no load to run ahead of the wait.
        tight_loop(4000);
        black_box(batch.iter().fold(0, |sum, &offset| sum ^ next(memory, offset)));
    }
    order.len()
}

/// The kernel must empty the TLB of pages whose protection it narrows.
fn forget_translations(pages: &mut MmapMut) {
    for protection in [libc::PROT_NONE, libc::PROT_READ | libc::PROT_WRITE] {
        // SAFETY: the mapping is borrowed exclusively, and is as it was before the borrow ends.
        let status = unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), protection) };
        assert_eq!(status, 0, "a whole private mapping can always be protected");
    }
}

/// Returns the instructions executed, which only assembly can fix.
fn tight_loop(iterations: usize) -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the loop touches one register and the flags.
    unsafe {
        std::arch::asm!("2: dec {0}", "jnz 2b", inout(reg) iterations => _, options(nostack));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("2: subs {0}, {0}, 1", "b.ne 2b", inout(reg) iterations => _, options(nostack));
    }
    2 * iterations
}

fn toss(random: &mut Xoshiro256PlusPlus, tosses: usize) -> usize {
    for _ in 0..tosses {
        if random.next_u64() >> 63 == 1 {
            // A side effect keeps the branch from becoming a conditional move.
            black_box(tosses);
        }
    }
    tosses
}
