//! Open counters, and the stretches of work that they count.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{FromRawFd, IntoRawFd};

use super::cause::Cause;
use super::events::Selector;

/// The kernel's running totals for one counter.
#[derive(Clone, Copy, Debug, Default)]
struct Totals {
    count: u64,
    enabled_ns: u64,
    running_ns: u64,
}

/// One counter of the calling thread, in user mode, that runs until it is dropped.
pub struct Counter {
    /// Read directly, because the crate's `read` asserts on times that kernels do get wrong.
    file: File,
    start: Totals,
    counted: Totals,
    lost: bool,
}

impl Counter {
    /// It is pinned, so the kernel never multiplexes it, and bound to `core`, which picks the
    /// right PMU on big.LITTLE and shows up a thread that has strayed.
    pub fn open(selector: Selector, core: usize) -> io::Result<Self> {
        let mut builder = perf_event::Builder::new().one_cpu(core);
        builder.pinned(true).enabled(true);
        builder.attrs_mut().type_ = selector.kind;
        builder.attrs_mut().config = selector.config;
        // SAFETY: `into_raw_fd` gives up an open descriptor, so the file is its only owner.
        let file = unsafe { File::from_raw_fd(builder.build()?.into_raw_fd()) };
        Ok(Self { file, start: Totals::default(), counted: Totals::default(), lost: false })
    }

    /// A pinned counter that has no slot reads as an empty file.
    fn read(&mut self) -> Totals {
        let mut words = [[0; 8]; 3];
        self.lost |= self.file.read_exact(words.as_flattened_mut()).is_err();
        let [count, enabled_ns, running_ns] = words.map(u64::from_ne_bytes);
        Totals { count, enabled_ns, running_ns }
    }

    fn begin(&mut self) {
        self.start = self.read();
    }

    fn end(&mut self) {
        let (start, end) = (self.start, self.read());
        self.counted.count += end.count.saturating_sub(start.count);
        self.counted.enabled_ns += end.enabled_ns.saturating_sub(start.enabled_ns);
        self.counted.running_ns += end.running_ns.saturating_sub(start.running_ns);
    }

    /// The count, if the counter ran throughout. It is never scaled up from a part.
    fn total(&self) -> Result<u64, Cause> {
        let Totals { count, enabled_ns, running_ns } = self.counted;
        if self.lost || running_ns == 0 {
            Err(Cause::NotScheduled)
        } else if running_ns < enabled_ns - enabled_ns / 1000 {
            Err(Cause::PartlyCounted)
        } else {
            Ok(count)
        }
    }
}

/// The counters of one pass. Only work done inside [`CountingWindow::count`] adds to them.
pub struct CountingWindow {
    /// For each event, the counters whose sum it is.
    events: Vec<Result<Vec<Counter>, Cause>>,
}

impl CountingWindow {
    pub(super) fn new(events: Vec<Result<Vec<Counter>, Cause>>) -> Self {
        Self { events }
    }

    /// Counts `work`, and with it a few hundred instructions that read the counters. So `work`
    /// should be thousands of operations.
    pub fn count<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.counters().for_each(Counter::begin);
        let outcome = std::hint::black_box(work());
        self.counters().for_each(Counter::end);
        outcome
    }

    fn counters(&mut self) -> impl Iterator<Item = &mut Counter> {
        self.events.iter_mut().flatten().flatten()
    }

    /// Each event's count.
    pub(super) fn totals(self) -> Vec<Result<u64, Cause>> {
        self.events.into_iter().map(|counters| counters?.iter().map(Counter::total).sum()).collect()
    }
}
