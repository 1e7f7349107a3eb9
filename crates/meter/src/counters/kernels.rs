//! Work that causes a known number of each event.

use std::hint::black_box;
use std::io;

use cacheline_base::terms::Pages;
use cacheline_base::{Region, prefetch};
use memmap2::{Advice, MmapMut};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::window::CountingWindow;
use crate::lines::flush_all;
use crate::timer;

/// Together these lines overflow any L1, and fit in any last level.
const LINES: usize = 4096;
/// Hardware prefetchers keep within this distance, so each line has a block to itself.
const BLOCK_BYTES: usize = 4096;
const PAGES: usize = 512;
/// A TLB entry can cover up to this many neighbouring pages.
const PAGE_STRIDE: usize = 8;
/// Few enough prefetches that no core runs out of fill buffers and drops one.
const BATCH: usize = 4;

/// A kernel whose counts are known beforehand, shown as what one of its steps is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum KnownAnswer {
    #[strum(to_string = "read of a flushed line")]
    Cold,
    #[strum(to_string = "prefetch and later read of a flushed line")]
    Prefetched,
    #[strum(to_string = "read of a line cached outside L1")]
    Warm,
    #[strum(to_string = "read of a line in L1")]
    Hot,
    #[strum(to_string = "read of a page that is in no TLB")]
    Untranslated,
    #[strum(to_string = "instruction of a tight loop")]
    Loop,
    #[strum(to_string = "branch on a random bit")]
    CoinToss,
}

/// The memory that the kernels read: about 18 MiB.
pub struct KnownAnswers {
    lines: Region,
    /// The lines' offsets, shuffled. Each line holds the offset of the next.
    order: Vec<u32>,
    pages: MmapMut,
    page_order: Vec<u32>,
    random: Xoshiro256PlusPlus,
}

impl KnownAnswers {
    pub fn new() -> io::Result<Self> {
        if !timer::SUPPORTED {
            return Err(io::Error::other("the kernels are written for x86-64 and AArch64"));
        }
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut lines = Region::new(LINES * BLOCK_BYTES, Pages::Huge)?;
        let order = link(&mut lines, BLOCK_BYTES, &mut random);
        let stride = cacheline_base::PageSizes::of_this_kernel().small * PAGE_STRIDE;
        let mut pages = MmapMut::map_anon(PAGES * stride)?;
        // A kernel without huge pages refuses the advice, and does not need it.
        let _ = pages.advise(Advice::NoHugePage);
        let page_order = link(&mut pages, stride, &mut random);
        Ok(Self { lines, order, pages, page_order, random })
    }

    /// Counts `kernel` in `window`, and returns its steps.
    pub fn run(&mut self, kernel: KnownAnswer, window: &mut CountingWindow) -> u64 {
        let (lines, order) = (&*self.lines, &self.order);
        let steps = match kernel {
            KnownAnswer::Cold => {
                flush(lines, order);
                window.count(|| chase(lines, order))
            }
            KnownAnswer::Prefetched => {
                flush(lines, order);
                window.count(|| prefetch_then_read(lines, order))
            }
            KnownAnswer::Warm => {
                chase(lines, order);
                window.count(|| chase(lines, order))
            }
            KnownAnswer::Hot => window.count(|| reread(lines, order[0])),
            KnownAnswer::Untranslated => {
                forget_translations(&mut self.pages);
                window.count(|| chase(&self.pages, &self.page_order))
            }
            KnownAnswer::Loop => window.count(|| tight_loop(500_000)),
            KnownAnswer::CoinToss => window.count(|| toss(&mut self.random, 50_000)),
        };
        steps as u64
    }
}

/// Links one random line of each `stride` bytes into a cycle, and returns their offsets in order.
fn link(memory: &mut [u8], stride: usize, random: &mut Xoshiro256PlusPlus) -> Vec<u32> {
    let mut order: Vec<u32> = (0..memory.len() as u32)
        .step_by(stride)
        .map(|block| block + 64 * random.random_range(0..BLOCK_BYTES as u32 / 64))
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

fn reread(memory: &[u8], offset: u32) -> usize {
    for _ in 0..LINES {
        black_box(next(black_box(memory), offset));
    }
    LINES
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
