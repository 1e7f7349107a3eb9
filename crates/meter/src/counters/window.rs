//! The stretches of work that a set of open counters count.

use super::cause::Cause;
use super::counter::Counter;

/// The counters of one pass. Only work that is given to it changes their totals.
pub struct CountingWindow {
    /// For each event, the counters whose sum it is, each with its total.
    events: Vec<Result<Vec<(Counter, i64)>, Cause>>,
}

impl CountingWindow {
    pub(super) fn new(events: impl Iterator<Item = Result<Vec<Counter>, Cause>>) -> Self {
        let from_zero = |counters: Vec<_>| counters.into_iter().map(|it| (it, 0)).collect();
        Self { events: events.map(|counters| counters.map(from_zero)).collect() }
    }

    /// Adds what `work` causes. Reading the counters causes events too, so as many as an empty stretch
    /// has are taken off.
    pub fn count(&mut self, work: &mut dyn FnMut()) {
        self.stretch(1, work);
        self.stretch(-1, &mut || ());
    }

    /// Takes off what `work` causes.
    pub fn discount(&mut self, work: &mut dyn FnMut()) {
        self.stretch(-1, work);
        self.stretch(1, &mut || ());
    }

    /// There is one copy of this, so that all stretches run the same instructions around their work.
    #[inline(never)]
    fn stretch(&mut self, sign: i64, work: &mut dyn FnMut()) {
        self.add_readings(-sign);
        std::hint::black_box(work)();
        self.add_readings(sign);
    }

    fn add_readings(&mut self, sign: i64) {
        for (counter, total) in self.events.iter_mut().flatten().flatten() {
            *total = total.wrapping_add(sign.wrapping_mul(counter.read() as i64));
        }
    }

    /// Each event's count. Where there is next to nothing to count, more may have been taken off.
    pub(super) fn totals(self) -> Vec<Result<u64, Cause>> {
        let total = |counters: Result<Vec<(Counter, i64)>, Cause>| {
            let parts =
                counters?.into_iter().map(|(counter, total)| counter.close().map(|()| total));
            parts.sum::<Result<i64, Cause>>().map(|sum| sum.max(0) as u64)
        };
        self.events.into_iter().map(total).collect()
    }
}
