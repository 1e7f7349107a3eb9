//! Counting more events than the PMU has counters, by doing the work again.

use cacheline_base::stats::{self, Estimate};
use itertools::Itertools;

use super::cause::{Access, Cause};
use super::counter::Counter;
use super::events::Selector;
use super::window::CountingWindow;

/// The most counters in a pass. No core in use has fewer, and a hypervisor that offers more may
/// multiplex them unseen.
pub const MOST_COUNTERS: usize = 4;

/// Work that prepares, counts inside the window, and returns the operations that it did there.
pub type Work<'a> = dyn FnMut(&mut CountingWindow) -> u64 + 'a;

/// An event's count for an operation, in one repeat of the work.
pub type Sample = Result<f64, Cause>;

/// The PMU of the pinned core, as far as this process may use it.
pub struct Bank {
    pub core: usize,
    pub access: Access,
}

impl Bank {
    /// Whether `events` all open and get counters at once. How many counters there are, and which
    /// events each can take, is known only by trying.
    pub fn fits(&self, events: &[&[Selector]]) -> Result<(), Cause> {
        if events.concat().len() > MOST_COUNTERS {
            return Err(Cause::NotScheduled);
        }
        // A coarse kernel clock would show no running time if nothing were done.
        let mut linger = |_: &mut _| (0..20_000).map(std::hint::black_box).max().unwrap_or(1);
        self.sample(events, &mut linger).into_iter().try_for_each(|sample| sample.map(drop))
    }

    /// A sample of each of `events`. The counters are opened afresh, so a lost slot spoils no other.
    pub fn sample(&self, events: &[&[Selector]], work: &mut Work) -> Vec<Sample> {
        let open = |&selector| {
            Counter::open(selector, self.core).map_err(|error| self.access.explain(&error))
        };
        let mut window = CountingWindow::new(
            events.iter().map(|selectors| selectors.iter().map(open).collect()),
        );
        let operations = work(&mut window) as f64;
        window.totals().into_iter().map_ok(|count| count as f64 / operations).collect()
    }
}

/// The median of one or more `samples`, most of which must be whole.
pub fn summarise(samples: impl IntoIterator<Item = Sample>) -> Result<Estimate, Cause> {
    let (whole, causes): (Vec<f64>, Vec<Cause>) = samples.into_iter().partition_result();
    let estimate = (whole.len() > causes.len()).then(|| stats::median(whole)).flatten();
    estimate.ok_or_else(|| causes[0].clone())
}
