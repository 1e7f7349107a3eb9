//! Kernels that show how the core runs code like a lookup's: a missed load among plain work.

use std::hint::black_box;

use crate::meter::probe::scatter;
use crate::record::Pipeline;
use crate::table::memory::prefetch;

/// The instructions of a kernel's loop apart from its filler: the counter, `scatter` and the load.
const LOOP_INSTRUCTIONS: usize = 12;

/// Rounds of filler in an operation. A round is one instruction on each of four chains.
const ROUNDS: usize = 16;
const CHAINS: usize = 4;

/// Lines in each run of the kernel that reads neighbours, and how many runs ahead it prefetches.
const RUN: usize = 4;
const RUNS_AHEAD: u64 = 16;

/// Measures the pipeline on `memory`, a `touched_region` far beyond the caches. `time` gives the
/// nanoseconds for each operation that a kernel is asked for.
pub fn measure(
    memory: &[u8],
    line_bytes: usize,
    time: impl Fn(&mut dyn FnMut(usize)) -> f64,
) -> Pipeline {
    let mut done = 0;
    let mut cost = |kernel: Kernel, memory: &[u8]| {
        time(&mut |operations| {
            let first = done;
            done += operations as u64;
            black_box(kernel(memory, line_bytes, first..done));
        })
    };
    let cached = &memory[..4096];
    let instructions = (LOOP_INSTRUCTIONS + ROUNDS * CHAINS) as f64;
    let busy = cost(overlapping::<false>, cached);
    let (alone, in_runs) = (cost(runs::<1>, memory), cost(runs::<RUN>, memory));
    Pipeline {
        instruction_ns: busy / instructions,
        cycle_ns: cost(waiting, cached) / (ROUNDS * CHAINS) as f64,
        mispredict_ns: 2.0 * (cost(overlapping::<true>, cached) - busy).max(0.0),
        window: instructions * cost(chasing, memory) / cost(overlapping::<false>, memory),
        following_line_ns: (in_runs - alone).max(0.0) / (RUN - 1) as f64,
    }
}

type Operations = std::ops::Range<u64>;
type Kernel = fn(&[u8], usize, Operations) -> usize;

/// One instruction that the compiler can neither fold nor remove.
#[inline(always)]
fn work(value: usize) -> usize {
    let mut value = value.rotate_left(1);
    // SAFETY: it is empty.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) value, options(nomem, nostack, preserves_flags));
    }
    value
}

#[inline(always)]
fn line(memory: &[u8], line_bytes: usize, number: u64) -> usize {
    scatter(number, memory.len()) & !(line_bytes - 1)
}

/// Independent loads, each with work before it and work that needs its value. With `BRANCHING`,
/// each also ends in a branch that goes either way at random.
fn overlapping<const BRANCHING: bool>(memory: &[u8], line_bytes: usize, all: Operations) -> usize {
    all.fold(0, |sum, number| {
        let mut chains = [number as usize; CHAINS];
        (0..ROUNDS / 2).for_each(|_| chains = chains.map(work));
        let offset = line(memory, line_bytes, number);
        let loaded = usize::from(memory[offset]);
        chains = [loaded; CHAINS];
        (0..ROUNDS / 2).for_each(|_| chains = chains.map(work));
        if BRANCHING && (offset + loaded) & line_bytes == 0 { work(sum) } else { sum }
    })
}

/// Each load waits for the one before.
fn chasing(memory: &[u8], line_bytes: usize, all: Operations) -> usize {
    all.fold(0, |zero, number| usize::from(memory[line(memory, line_bytes, number) + zero]))
}

/// Each instruction waits for the one before.
fn waiting(_: &[u8], _: usize, all: Operations) -> usize {
    all.fold(1, |value, _| (0..ROUNDS * CHAINS).fold(value, |value, _| work(value)))
}

/// Prefetches and later reads aligned runs of `LINES` lines.
fn runs<const LINES: usize>(memory: &[u8], line_bytes: usize, all: Operations) -> usize {
    let run = |number| {
        let start = line(memory, LINES * line_bytes, number);
        (0..LINES).map(move |index| &memory[start + index * line_bytes])
    };
    all.fold(0, |sum, number| {
        run(number + RUNS_AHEAD).for_each(|byte| prefetch(byte));
        run(number).fold(sum, |sum, &byte| sum + usize::from(byte))
    })
}
