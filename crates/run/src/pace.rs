//! Limits that keep every step of a case bounded in time, however slow its table is.

use std::time::Duration;

use cacheline_meter::on_core;

/// Work may run this far behind its pace before it is stopped.
const GRACE: Duration = Duration::from_secs(3);

/// The slowest average pace that a step may have. Time off the core does not count, so a busy or
/// suspended machine fails no case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    step: &'static str,
    each: Duration,
}

/// Each is several times the slowest pace in the named suites.
pub const FILLING: Limit =
    Limit { step: "an insertion that fills the table", each: Duration::from_micros(10) };
pub const AGEING: Limit = Limit { step: "replacing a key", each: Duration::from_micros(25) };
pub const SAMPLING: Limit = Limit { step: "an operation", each: Duration::from_millis(1) };

/// A step that was stopped.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("too slow to measure: {} takes {each:.0?} on average, and the limit is {:?}", limit.step, limit.each)]
pub struct TooSlow {
    limit: Limit,
    each: Duration,
}

impl Limit {
    /// Fails if `each` is over the limit.
    pub fn admit(self, each: Duration) -> Result<Duration, TooSlow> {
        if each <= self.each { Ok(each) } else { Err(TooSlow { limit: self, each }) }
    }

    /// Does `total` operations through `work`, which is given the next range of them, and stops if
    /// they fall behind the limit.
    pub fn hold<E: From<TooSlow>>(
        self,
        total: u64,
        work: impl FnMut(std::ops::Range<u64>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.hold_by(on_core, total, work)
    }

    fn hold_by<E: From<TooSlow>>(
        self,
        clock: impl Fn() -> Duration,
        total: u64,
        mut work: impl FnMut(std::ops::Range<u64>) -> Result<(), E>,
    ) -> Result<(), E> {
        const LONGEST_STRETCH: u64 = 1024;
        let (began, mut done) = (clock(), 0);
        while done < total {
            // Short stretches first, in case a single operation is slow.
            let end = total.min(done + done.clamp(1, LONGEST_STRETCH));
            work(done..end)?;
            done = end;
            let spent = clock() - began;
            if spent > GRACE + self.each.mul_f64(done as f64) {
                Err(TooSlow { limit: self, each: spent.div_f64(done as f64) })?;
            }
        }
        Ok(())
    }
}

/// How many operations that take `each` fit in `time`.
pub fn operations_in(time: Duration, each: Duration) -> usize {
    time.div_duration_f64(each.max(Duration::from_nanos(1))) as usize
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// Fills a table of a million keys at `micros` each, by a clock that only the work moves.
    fn fill(micros: u64) -> (Result<(), TooSlow>, Duration) {
        let done = Cell::new(0);
        let clock = || Duration::from_micros(done.get() * micros);
        let outcome = FILLING.hold_by(clock, 1_000_000, |keys| {
            assert_eq!(done.replace(keys.end), keys.start);
            Ok(())
        });
        (outcome, clock())
    }

    #[test]
    fn work_at_the_limit_finishes_and_slower_work_stops_within_seconds() {
        assert_eq!(fill(10), (Ok(()), Duration::from_secs(10)));
        for micros in [50, 5000, 1_000_000] {
            let (outcome, spent) = fill(micros);
            assert_eq!(outcome.unwrap_err().each, Duration::from_micros(micros));
            assert!(spent <= 2 * GRACE, "{spent:?}");
        }
    }
}
