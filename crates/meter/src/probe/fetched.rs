//! Lines fetched: what an operation brings into a flushed cache, whether it asked for it or not.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use cacheline_base::Span;
use cacheline_base::footprint::Footprint;
use cacheline_base::stats::Estimate;
use itertools::Itertools;
use rand::RngExt;

use super::estimate::{References, bounded, over_rounds};
use super::{Probe, ROUNDS, repeat_for};
use crate::operations::Operations;
use crate::timer;

/// How many lines to either side count as neighbours.
pub(super) const REACH: usize = 4;

/// Operations traced before the first of them is repeated, so that the prefetchers have forgotten it.
const BATCH: usize = 128;

/// Lines fetched an operation. `None` where samples were too few.
#[derive(Clone, Copy, Debug)]
pub struct Fetched {
    /// The three kinds together.
    pub total: Option<Estimate>,
    /// Lines that the code touched.
    pub touched: Option<Estimate>,
    /// Untouched lines of the candidate buckets.
    pub buckets: Option<Estimate>,
    /// Other lines within four of those.
    pub neighbours: Option<Estimate>,
}

/// Touched lines, other lines of the buckets, and neighbours.
type Kinds<T> = [T; 3];

impl Probe {
    /// Repeats traced operations one at a time, with their surroundings flushed, for about `time`.
    /// `None` if `workload` has no trace or cannot repeat an operation.
    pub fn fetched(&mut self, workload: &mut dyn Operations, time: Duration) -> Option<Fetched> {
        workload.trace(&mut |_| ())?;
        workload.rewind(1).then_some(())?;
        let rounds = (0..ROUNDS).map(|_| self.fetched_round(workload, time / ROUNDS)).collect_vec();
        let sum = |kinds: Range<usize>| {
            let sums = rounds.iter().map(|round| round[kinds.clone()].iter().sum());
            over_rounds(sums).map(|lines| bounded(lines, f64::INFINITY))
        };
        Some(Fetched {
            total: sum(0..3),
            touched: sum(0..1),
            buckets: sum(1..2),
            neighbours: sum(2..3),
        })
    }

    fn fetched_round(&mut self, workload: &mut dyn Operations, time: Duration) -> Kinds<f64> {
        let spans = workload.spans();
        let mut references = References::default();
        let (mut trials, mut seen) = (Kinds::<usize>::default(), Kinds::<usize>::default());
        let mut timed = Vec::new();
        repeat_for(time, || {
            self.time_references(&mut references, 4, BATCH / 8);
            let footprints = (0..BATCH).map_while(|_| workload.trace(&mut |_| ())).collect_vec();
            workload.rewind(footprints.len());
            for footprint in footprints {
                let lines = self.surroundings(&footprint, &spans);
                // Timing a line fetches others, so a trial times just one.
                let kind = self.random.random_range(0..lines.len());
                trials[kind] += 1;
                let choices = &lines[kind];
                if choices.is_empty() {
                    workload.run(1);
                    continue;
                }
                let address = choices[self.random.random_range(0..choices.len())] * self.line_bytes;
                // SAFETY: `surroundings` keeps to the spans, and `fetched` has seen the workload
                // rewind, so running it leaves them readable.
                let ticks = unsafe {
                    self.flush(lines.iter().flatten().copied());
                    workload.run(1);
                    timer::settle();
                    self.time(address)
                };
                timed.push((kind, choices.len(), ticks));
            }
        });
        let limit = references.cached_limit();
        for (kind, stands_for, _) in timed.into_iter().filter(|&(.., ticks)| ticks <= limit) {
            seen[kind] += stands_for;
        }
        std::array::from_fn(|kind| seen[kind] as f64 / trials[kind] as f64)
    }

    /// The lines of the table that `footprint`'s operation might fetch, each under one kind.
    fn surroundings(&self, footprint: &Footprint, spans: &[Span]) -> Kinds<Vec<usize>> {
        let touched = || footprint.touched.iter().map(|touch| &touch.bytes);
        let mut kinds = Kinds::<Vec<usize>>::default();
        let mut add = |kind: usize, bytes: &Range<usize>, reach: usize| {
            let span = spans.iter().find(|span| span.contains(bytes.start));
            let Some(span) = span.filter(|_| !bytes.is_empty()) else { return };
            for line in self.around(self.lines(bytes), reach, span) {
                if !kinds.iter().any(|lines| lines.contains(&line)) {
                    kinds[kind].push(line);
                }
            }
        };
        touched().for_each(|bytes| add(0, bytes, 0));
        footprint.candidates.iter().for_each(|bytes| add(1, bytes, 0));
        touched().chain(&footprint.candidates).for_each(|bytes| add(2, bytes, REACH));
        kinds
    }

    /// `lines` and `reach` more to either side, as far as `span` goes.
    pub(super) fn around(
        &self,
        lines: RangeInclusive<usize>,
        reach: usize,
        span: &Span,
    ) -> RangeInclusive<usize> {
        let all = self.lines(&(span.start..span.start + span.len));
        (lines.start() - reach).max(*all.start())..=(lines.end() + reach).min(*all.end())
    }

    /// Removes `lines` from every cache.
    ///
    /// # Safety
    /// The lines must be in readable pages.
    pub(super) unsafe fn flush(&self, lines: impl Iterator<Item = usize>) {
        // SAFETY: the caller's promise.
        unsafe { timer::flush(lines.map(|line| line * self.line_bytes)) }
    }
}

#[cfg(test)]
mod tests {
    use cacheline_base::footprint::Touch;
    use cacheline_base::terms::Array;

    use super::*;

    #[test]
    fn each_line_has_one_kind_and_none_lies_outside_the_table() {
        let lines = |first: usize, count: usize| first * 64..(first + count) * 64;
        let span = Span { array: Array::Entries, start: 100 * 64, len: 100 * 64 };
        let footprint = Footprint {
            touched: vec![Touch { bytes: 102 * 64 - 4..102 * 64 + 4, step: 0 }],
            candidates: vec![lines(100, 4), lines(197, 2), lines(500, 2), lines(150, 0)],
            ..Footprint::default()
        };
        let kinds = Probe::new(64).unwrap().surroundings(&footprint, &[span]);
        let [touched, buckets, neighbours] = kinds.map(|lines| lines.into_iter().sorted());
        assert!(touched.eq([101, 102]));
        assert!(buckets.eq([100, 103, 197, 198]));
        assert!(neighbours.eq((104..=107).chain(193..=196).chain([199])));
    }
}
