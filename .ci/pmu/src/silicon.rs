//! The one question that the real machine must answer: whether a line is in any cache. Flushes and
//! warm-ups run at full speed, so the simulation never sees them.

use std::arch::naked_asm;
use std::arch::x86_64::{_mm_clflush, _mm_lfence, _mm_mfence, _rdtsc};

/// It may fault, since the program can prefetch any address. The handler then skips its two bytes.
#[unsafe(naked)]
extern "C" fn load(_address: u64) {
    naked_asm!("mov al, [rdi]", "ret")
}

pub fn is_its_load(instruction: usize) -> bool {
    instruction == load as *const () as usize
}

fn ticks_to_load(address: u64) -> u64 {
    // SAFETY: every x86-64 CPU has these.
    let now = || unsafe { (_mm_lfence(), _rdtsc(), _mm_lfence()).1 };
    let start = now();
    load(address);
    now() - start
}

pub struct Silicon {
    slow_ticks: u64,
}

impl Silicon {
    pub fn new() -> Self {
        let memory = vec![1u8; 1 << 20];
        let quartile = |flushed: bool| {
            let time = |page: &[u8]| {
                ticks_to_load(page.as_ptr() as u64);
                if flushed {
                    // SAFETY: the line is ours.
                    unsafe { (_mm_clflush(page.as_ptr()), _mm_mfence()) };
                }
                ticks_to_load(page.as_ptr() as u64)
            };
            let mut ticks: Vec<u64> = memory.chunks(4096).map(time).collect();
            ticks.sort();
            ticks[ticks.len() / 4]
        };
        let (cached, flushed) = (quartile(false), quartile(true));
        Self { slow_ticks: cached + (flushed - cached) * 2 / 3 }
    }

    pub fn is_in_memory(&self, address: u64) -> bool {
        ticks_to_load(address) > self.slow_ticks
    }
}
