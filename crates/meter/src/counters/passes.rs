//! Counting more events than the PMU has counters, by doing the work again.

use cacheline_base::stats::{self, Estimate};
use itertools::Itertools;

use super::cause::{Access, Cause};
use super::events::Selector;
use super::window::{Counter, CountingWindow};

/// No core in use has fewer, and a hypervisor that offers more may multiplex them unseen.
const MOST_COUNTERS: usize = 4;

/// How often each pass is done.
pub const REPEATS: usize = 5;

/// Work that prepares, counts inside the window, and returns the operations that it did there.
pub type Work<'a> = dyn FnMut(&mut CountingWindow) -> u64 + 'a;

/// The PMU of the pinned core, as far as this process may use it.
pub struct Bank {
    pub core: usize,
    pub access: Access,
}

impl Bank {
    fn open(&self, events: &[&[Selector]]) -> CountingWindow {
        let open = |&selector| {
            Counter::open(selector, self.core).map_err(|error| self.access.explain(&error))
        };
        CountingWindow::new(
            events.iter().map(|selectors| selectors.iter().map(open).collect()).collect(),
        )
    }

    /// Whether `events` all open and get counters at once. How many counters there are, and which
    /// events each can take, is known only by trying.
    pub fn fits(&self, events: &[&[Selector]]) -> Result<(), Cause> {
        if events.concat().len() > MOST_COUNTERS {
            return Err(Cause::NotScheduled);
        }
        let mut window = self.open(events);
        // A coarse kernel clock would show no running time for an empty window.
        window.count(|| (0..20_000).map(std::hint::black_box).max());
        window.totals().into_iter().try_for_each(|total| total.map(drop))
    }

    /// The median count of each of `events` for an operation. The counters are opened afresh for
    /// each repeat, so a lost slot spoils only that one; most repeats must be whole.
    pub fn sample(&self, events: &[&[Selector]], work: &mut Work) -> Vec<Result<Estimate, Cause>> {
        let mut samples = vec![Vec::new(); events.len()];
        for _ in 0..REPEATS {
            let mut window = self.open(events);
            let operations = work(&mut window) as f64;
            for (samples, total) in samples.iter_mut().zip(window.totals()) {
                samples.push(total.map(|count| count as f64 / operations));
            }
        }
        samples.into_iter().map(summarise).collect()
    }
}

fn summarise(samples: Vec<Result<f64, Cause>>) -> Result<Estimate, Cause> {
    let (whole, causes): (Vec<f64>, Vec<Cause>) = samples.into_iter().partition_result();
    let estimate = (whole.len() > causes.len()).then(|| stats::median(whole)).flatten();
    estimate.ok_or_else(|| causes[0].clone())
}
