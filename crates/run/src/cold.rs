//! Timing and counting a case with none of its table cached.
//!
//! Operations bring lines back, so they are timed in bursts, and an array is flushed again before a
//! burst would find too much of it cached. Starting and ending a burst takes time of its own. Long
//! and short bursts therefore alternate, and only the difference between them counts.

use std::collections::BTreeMap;
use std::time::Duration;

use cacheline_base::stats::{Estimate, median};
use cacheline_base::terms::{Array, Mode};
use cacheline_meter::{CountingWindow, Probe, Sibling, flush};
use cacheline_record::{ArrayFacts, Metric};
use itertools::Itertools;

use crate::failure::Failure;
use crate::pace::operations_in;
use crate::workload::Workload;

/// The most that the probe may find cached of the touched lines of any array.
const MOST_CACHED: f64 = 0.05;

/// The share of an array that operations may touch between two flushes. Half as much is cached on
/// average, and prefetchers may double that.
const TOUCHED_SHARE: f64 = 0.03;

/// The lines of each array that an operation is taken to touch if there is no trace.
const UNTRACED_LINES: f64 = 2.0;

/// A sample has about this many operations in its long bursts, unless they would take too long.
const SAMPLE: usize = 6144;
const LONGEST_SAMPLE: Duration = Duration::from_millis(1);

/// One length for nearly all tables, so that what remains of a burst's own cost is the same in each.
const LONG_BURST: usize = 256;
const SHORT_IN_LONG: usize = 4;

/// A sample counts if the core was not shared in at least one pair of bursts in this many.
const PAIRS_PER_KEPT: usize = 3;

/// Operations that are traced for the probe, and the share of a burst's length that it then times.
const TRACED: usize = 2048;
const PROBED_IN_LONG: usize = 8;

/// The share of each array's touched lines that was cached.
pub type Proof = BTreeMap<Array, Estimate>;

/// Why a case has no cold time.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum NotCold {
    #[error("the table has an array so small that a few operations would cache it again")]
    TooSmall,
    #[error("the probe found over 5% of the touched lines cached, even in the shortest bursts")]
    Unproven,
    #[error("this machine's timer cannot tell a cached line from a flushed one")]
    CoarseTimer,
}

/// When a case's arrays are flushed.
pub struct Bursts {
    /// The operations that may run on each array between two flushes.
    allowances: BTreeMap<Array, usize>,
    /// The operations of one sample.
    operations: usize,
    line_bytes: usize,
}

impl Bursts {
    /// Bursts for a table with `arrays`, whose operations take about `each`.
    pub fn new(arrays: &[ArrayFacts], each: Duration, line_bytes: usize) -> Self {
        let allowance = |facts: &ArrayFacts| {
            let touched = facts.metrics.get(&Metric::LinesTouched).and_then(|lines| lines.value);
            let lines = facts.bytes.0 as f64 / line_bytes as f64;
            let operations = TOUCHED_SHARE * lines / touched.unwrap_or(UNTRACED_LINES);
            // An array that no traced operation touched is flushed once in each sample.
            (facts.array, operations.min(4.0 * SAMPLE as f64) as usize)
        };
        let allowances = arrays.iter().filter(|facts| facts.bytes.0 > 0).map(allowance).collect();
        Self { allowances, operations: SAMPLE.min(operations_in(LONGEST_SAMPLE, each)), line_bytes }
    }

    /// Has the probe watch these bursts, and flushes more often until it finds every array cold.
    pub fn prove(
        &mut self,
        workload: &mut Workload,
        mode: Mode,
        probe: &mut Probe,
    ) -> Result<Result<Proof, NotCold>, Failure> {
        const TRIES: usize = 6;
        if self.allowance() < least_allowance(mode) {
            return Ok(Err(NotCold::TooSmall));
        }
        for _ in 0..TRIES {
            if self.allowance() < shortest_long_burst(mode) {
                break;
            }
            let Some(proof) = self.watch(workload, probe)? else {
                return Ok(Err(NotCold::CoarseTimer));
            };
            let mut warm = proof.iter().filter(|(_, cached)| cached.value > MOST_CACHED).peekable();
            if warm.peek().is_none() {
                return Ok(Ok(proof));
            }
            for (array, _) in warm {
                self.allowances
                    .entry(*array)
                    .and_modify(|allowance| *allowance = *allowance * 2 / 3);
            }
        }
        Ok(Err(NotCold::Unproven))
    }

    fn watch(&self, workload: &mut Workload, probe: &mut Probe) -> Result<Option<Proof>, Failure> {
        let mut census = probe.census_of_touched(workload, TRACED.min(self.operations));
        // Between the ends of the short and the long bursts lies the part that counts.
        self.each(workload, &mut self.spent(), |workload, operations| {
            workload.perform(operations, &mut |work| work())?;
            probe.count(workload, &mut census, self.long().div_ceil(PROBED_IN_LONG));
            Ok(())
        })?;
        Ok(census.cached_shares())
    }

    /// The nanoseconds per operation of `count` samples, but for those that `sibling` spoilt. The
    /// table was last flushed `since_flush` operations ago.
    pub fn samples(
        &self,
        workload: &mut Workload,
        sibling: &mut Sibling,
        count: usize,
        since_flush: usize,
    ) -> Result<Vec<f64>, Failure> {
        let (mut left, mut samples) = (self.left_after(since_flush), Vec::new());
        let mut is_hopeless = false;
        for _ in 0..count {
            let mut bursts = Vec::new();
            self.each(workload, &mut left, |workload, operations| {
                is_hopeless = is_hopeless || !sibling.falls_idle();
                let burst = || Workload::timed(|clock| workload.perform(operations, clock));
                let elapsed = (!is_hopeless).then(burst).transpose()?.filter(|_| sibling.is_idle());
                bursts.push(elapsed.map(|elapsed| (operations as f64, elapsed.as_nanos() as f64)));
                Ok(())
            })?;
            samples.extend(cost_of_one_more(&bursts));
        }
        Ok(samples)
    }

    /// Counts one sample in `window`, and returns the operations that the counts are of. It uses up
    /// what is `left` of the allowances.
    pub fn count(
        &self,
        workload: &mut Workload,
        left: &mut [usize],
        window: &mut CountingWindow,
    ) -> Result<usize, Failure> {
        let mut net = 0;
        self.each(workload, left, |workload, operations| {
            if operations == self.long() {
                net += operations;
                workload.perform(operations, &mut |work| window.count(work))
            } else {
                net -= operations;
                workload.perform(operations, &mut |work| window.discount(work))
            }
        })?;
        Ok(net)
    }

    /// Allowances of which nothing is left, so that every array is flushed before the next burst.
    pub fn spent(&self) -> Vec<usize> {
        self.left_after(usize::MAX)
    }

    /// What remains of each allowance, `operations` after a flush.
    fn left_after(&self, operations: usize) -> Vec<usize> {
        self.allowances.values().map(|allowance| allowance.saturating_sub(operations)).collect()
    }

    /// Calls `burst` with the length of each burst of one sample, and flushes each array that has too
    /// little `left` of its allowance for that.
    fn each(
        &self,
        workload: &mut Workload,
        left: &mut [usize],
        mut burst: impl FnMut(&mut Workload, usize) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut flush_for = |workload: &Workload, operations: usize| {
            for ((&array, &allowance), left) in self.allowances.iter().zip(&mut *left) {
                if *left < operations {
                    flush::array(workload, array, self.line_bytes);
                    *left = allowance;
                }
                *left -= operations;
            }
        };
        let long = self.long();
        // The first burst wakes the memory system and trains the branch predictor.
        flush_for(workload, long);
        workload.perform(long, &mut |work| work())?;
        for operations in [long, long / SHORT_IN_LONG].repeat(self.operations.div_ceil(long)) {
            flush_for(workload, operations);
            burst(workload, operations)?;
        }
        Ok(())
    }

    fn allowance(&self) -> usize {
        self.allowances.values().copied().min().unwrap_or_default()
    }

    fn long(&self) -> usize {
        self.allowance().min(LONG_BURST).min(self.operations.max(SHORT_IN_LONG))
    }
}

/// Each further operation adds the same time only once a burst is longer than all that can be in
/// flight together.
fn shortest_long_burst(mode: Mode) -> usize {
    match mode {
        Mode::Dependent => SHORT_IN_LONG,
        Mode::Independent => 24,
        Mode::Batched => 192,
    }
}

/// The shortest independent bursts leave nearly 5% cached, so a proof that began with them would pass in
/// one run and fail in the next. They are kept for a second try.
fn least_allowance(mode: Mode) -> usize {
    let shortest = shortest_long_burst(mode);
    if mode == Mode::Independent { shortest * 3 / 2 } else { shortest }
}

/// From the operations and nanoseconds of long and short bursts in turn, which are `None` where the
/// core was shared. The median leaves out the pairs that an interrupt hit.
fn cost_of_one_more(bursts: &[Option<(f64, f64)>]) -> Option<f64> {
    let (pairs, _) = bursts.as_chunks();
    let kept = pairs.iter().filter_map(|&[long, short]| long.zip(short));
    let slopes = kept.map(|(long, short)| (long.1 - short.1) / (long.0 - short.0)).collect_vec();
    let is_enough = slopes.len() * PAIRS_PER_KEPT >= pairs.len();
    median(slopes).map(|slope| slope.value).filter(|_| is_enough)
}

#[cfg(test)]
mod tests {
    use cacheline_base::terms::Bytes;
    use cacheline_record::{Reading, Source};

    use super::*;

    fn five_pairs() -> Vec<Option<(f64, f64)>> {
        [256.0, 64.0].map(|operations| Some((operations, 500.0 + 7.0 * operations))).repeat(5)
    }

    #[test]
    fn neither_the_cost_of_starting_a_burst_nor_an_interrupt_counts() {
        let mut bursts = five_pairs();
        bursts[2] = Some((256.0, 20_000.0));
        assert_eq!(cost_of_one_more(&bursts), Some(7.0));
    }

    #[test]
    fn a_sample_needs_a_third_of_its_pairs_whole() {
        let mut bursts = five_pairs();
        bursts[1..5].fill(None);
        assert_eq!(cost_of_one_more(&bursts), Some(7.0));
        bursts[9] = None;
        assert_eq!(cost_of_one_more(&bursts), None);
    }

    #[test]
    fn the_array_that_fills_soonest_sets_the_length_of_a_burst() {
        let array = |array, kib, touched: Option<f64>| ArrayFacts {
            array,
            bytes: Bytes::kib(kib),
            metrics: (touched.iter())
                .map(|&lines| (Metric::LinesTouched, Reading::exact(lines, Source::Trace)))
                .collect(),
        };
        let long = |tags| {
            let arrays = [array(Array::Entries, 1 << 17, Some(1.0)), tags];
            Bursts::new(&arrays, Duration::from_nanos(50), 64).long()
        };
        assert_eq!(long(array(Array::Tags, 4096, Some(2.0))), LONG_BURST);
        assert_eq!(long(array(Array::Tags, 128, Some(1.0))), 61);
        assert_eq!(long(array(Array::Tags, 128, None)), 30);
        assert_eq!(long(array(Array::Policy, 1, Some(0.0))), LONG_BURST);
    }
}
