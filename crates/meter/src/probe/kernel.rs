//! A workload with no table in it, whose lines and misses are known beforehand.

use std::ops::Range;

use cacheline_base::footprint::{Footprint, Touch};
use cacheline_base::terms::{Array, Mode};
use cacheline_base::{Span, prefetch};

use crate::lines::{chain, flush_all, scatter};
use crate::operations::Operations;

/// How many reads ahead the batched mode prefetches.
const LOOKAHEAD: u64 = 64;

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
    pub(super) fn reading(self, lines: usize) -> Self {
        Self { lines, ..self }
    }

    /// The same, but no line is cached when an operation comes to it, however small the memory.
    pub(super) fn always_missing(self) -> Self {
        Self { flushing: true, ..self }
    }

    /// Goes on in another mode.
    pub(crate) fn set_mode(&mut self, mode: Mode) {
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
                let offsets = reads.map(|read| self.offset(read));
                // SAFETY: `chain` passes on the offsets unchanged, and they are from `Self::offset`.
                chain(offsets, |offset| unsafe { self.read(offset) });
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
                flush_all([&self.memory[offset]]);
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
