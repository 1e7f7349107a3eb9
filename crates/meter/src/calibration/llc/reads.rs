//! Times dependent reads of one footprint, as cached as it gets and flushed.

use std::hint::black_box;
use std::io;
use std::time::Instant;

use cacheline_base::Region;
use cacheline_base::terms::{Bytes, Pages};

use crate::lines::{chain, flush_all, scatter, touched_region};
use crate::timer::PAGE;

/// Few enough that a TLB holds their pages, and that most timings see no interrupt.
const TIMED_READS: usize = 512;

/// The time of one dependent read of a footprint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReadTimes {
    /// With as much of the footprint cached as will stay.
    pub warm_ns: f64,
    pub flushed_ns: f64,
}

pub struct Reads {
    memory: Region,
    line_bytes: usize,
    /// No order of lines is used twice, since some prefetchers learn them.
    lines_drawn: u64,
}

impl Reads {
    pub fn over(footprint: Bytes, line_bytes: usize) -> io::Result<Self> {
        let len = usize::try_from(footprint.0).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let memory = touched_region((len - len % PAGE).max(PAGE), Pages::Huge)?;
        let mut reads = Self { memory, line_bytes, lines_drawn: 0 };
        reads.warm();
        Ok(reads)
    }

    pub fn round(&mut self) -> ReadTimes {
        self.warm();
        // A flush also brings its page into the TLB. So that page walks favour neither timing, the
        // warm one flushes another line of each page.
        ReadTimes {
            warm_ns: self.time(|line| line ^ (PAGE / 2)),
            flushed_ns: self.time(|line| line),
        }
    }

    /// Reads every line once. The pages come in no order, as some caches do not keep a long stream.
    fn warm(&mut self) {
        /// A prime that is larger than any number of pages, so that its multiples reach each once.
        const STEP: u64 = 2_654_435_761;
        let pages = (self.memory.len() / PAGE) as u64;
        for page in (0..pages).map(|turn| (turn * STEP % pages) as usize) {
            let lines = self.memory[page * PAGE..][..PAGE].iter().step_by(self.line_bytes);
            black_box(lines.fold(0, |all, byte| all | byte));
        }
    }

    /// Draws lines, flushes the one that `flushed` gives for each, and times a chain of reads.
    fn time(&mut self, flushed: fn(usize) -> usize) -> f64 {
        let lines = self.memory.len() / self.line_bytes;
        // Few lines may come twice, or be flushed on behalf of another.
        let count = (lines / 16).clamp(1, TIMED_READS);
        let numbers = self.lines_drawn..self.lines_drawn + count as u64;
        self.lines_drawn = numbers.end;
        let offsets: Vec<_> =
            numbers.map(|number| scatter(number, lines) * self.line_bytes).collect();
        flush_all(offsets.iter().map(|&offset| &self.memory[flushed(offset)]));

        let memory = &self.memory[..];
        let began = Instant::now();
        black_box(chain(offsets.iter().copied(), |offset| memory[offset].into()));
        began.elapsed().as_nanos() as f64 / count as f64
    }
}
