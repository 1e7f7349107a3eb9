//! A workload with no table in it, whose lines and misses are known beforehand.

use std::hint::black_box;
use std::io;
use std::ops::Range;

use super::timer::{self, PAGE};
use crate::operations::Operations;
use cacheline_base::footprint::{Footprint, Touch};
use cacheline_base::terms::{Array, Mode, Pages};
use cacheline_base::{Region, Span, prefetch};

/// How many reads ahead the batched mode prefetches.
const LOOKAHEAD: u64 = 64;

/// Memory with a frame of its own behind every page, and a zero at the start of every line.
pub fn touched_region(len: usize, pages: Pages) -> io::Result<Region> {
    let mut region = Region::new(len, pages)?;
    // A host may merge pages that are equal.
    for (number, page) in region.chunks_exact_mut(PAGE).enumerate() {
        page[8..16].copy_from_slice(&(number as u64 + 1).to_le_bytes());
    }
    Ok(region)
}

/// The `number`th of an endless series of random places under `places`.
#[inline(always)]
pub fn scatter(number: u64, places: usize) -> usize {
    let product = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (product ^ product >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    ((u128::from(mixed) * places as u128) >> 64) as usize
}

/// Reads random lines of a `touched_region`.
pub struct RandomLines<'a> {
    memory: &'a [u8],
    /// Bytes between the lines that may be read.
    spacing: usize,
    mode: Mode,
    lines: usize,
    flushing: bool,
    reads_done: u64,
}

impl<'a> RandomLines<'a> {
    /// One line an operation, from those `spacing` bytes apart in `memory`.
    pub fn new(memory: &'a [u8], spacing: usize, mode: Mode) -> Self {
        assert!(spacing > 0 && memory.len() >= spacing);
        Self { memory, spacing, mode, lines: 1, flushing: false, reads_done: 0 }
    }

    /// The same with `lines` lines an operation.
    pub fn reading(self, lines: usize) -> Self {
        Self { lines, ..self }
    }

    /// The same, but no line is cached when an operation comes to it, however small the memory.
    pub fn always_missing(self) -> Self {
        Self { flushing: true, ..self }
    }

    /// Goes on in another mode.
    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
    }

    #[inline(always)]
    fn offset(&self, read: u64) -> usize {
        scatter(read, self.memory.len() / self.spacing) * self.spacing
    }

    /// # Safety
    /// `offset` must be 0 or come from [`Self::offset`].
    #[inline(always)]
    unsafe fn read(&self, offset: usize) -> usize {
        debug_assert!(offset < self.memory.len());
        // SAFETY: `new` saw to it that `memory` is not empty, and `Self::offset` stays inside it.
        usize::from(unsafe { self.memory.as_ptr().add(offset).read_volatile() })
    }

    fn next_reads(&mut self, operations: usize) -> Range<u64> {
        let first = self.reads_done;
        self.reads_done += (operations * self.lines) as u64;
        first..self.reads_done
    }
}

// SAFETY: every address is in `memory`, which is borrowed for as long as this lives.
unsafe impl Operations for RandomLines<'_> {
    fn spans(&self) -> Vec<Span> {
        let start = self.memory.as_ptr().expose_provenance();
        vec![Span { array: Array::Entries, start, len: self.memory.len() }]
    }

    fn run(&mut self, operations: usize) {
        let reads = self.next_reads(operations);
        match self.mode {
            Mode::Dependent => {
                // The mask is zero, but the CPU has to wait for the byte anyway.
                let mask = black_box(0);
                // SAFETY: nothing is added to the offset.
                reads.fold(0, |byte, read| unsafe { self.read(self.offset(read) + (byte & mask)) });
            }
            Mode::Independent => reads.for_each(|read| {
                // SAFETY: the offset is from `Self::offset`.
                unsafe { self.read(self.offset(read)) };
            }),
            Mode::Batched => {
                let mut ahead = [0; LOOKAHEAD as usize];
                for read in reads.start..reads.end + LOOKAHEAD {
                    let slot = &mut ahead[(read % LOOKAHEAD) as usize];
                    // SAFETY: a slot holds 0 or an offset from `Self::offset`.
                    unsafe { self.read(*slot) };
                    if read < reads.end {
                        *slot = self.offset(read);
                        prefetch(self.memory.as_ptr().wrapping_add(*slot));
                    }
                }
            }
        }
    }

    fn trace(&mut self, before_touch: &mut dyn FnMut(Range<usize>)) -> Option<Footprint> {
        let mut footprint = Footprint::default();
        for read in self.next_reads(1) {
            let offset = self.offset(read);
            let address = self.memory.as_ptr().expose_provenance() + offset;
            if self.flushing {
                // SAFETY: the address is inside `memory`.
                unsafe { timer::flush(address) };
                timer::drain();
            }
            before_touch(address..address + 1);
            // SAFETY: the offset is from `Self::offset`.
            unsafe { self.read(offset) };
            footprint.touched.push(Touch { bytes: address..address + 1, step: 0 });
        }
        Some(footprint)
    }

    fn rewind(&mut self, operations: usize) -> bool {
        self.reads_done -= (operations * self.lines) as u64;
        true
    }
}
