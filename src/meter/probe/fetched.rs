//! Lines fetched: what an operation brings into a flushed cache, whether it asked for it or not.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::estimate::{Latencies, References, bounded, lines_from_coverage, over_rounds};
use super::timer::{self, PAGE};
use super::{Probe, ROUNDS, SETTLING_CYCLES, repeat_for};
use crate::meter::workload::Workload;
use crate::stats::Estimate;
use crate::table::memory::Span;
use crate::table::observe::Footprint;
use crate::terms::Array;

/// How many lines to either side count as neighbours.
const REACH: usize = 4;

/// Operations traced before the first of them is repeated, so that the prefetchers have forgotten it.
const BATCH: usize = 128;

/// A survey's operations and its timed lines in one trial. All that they bring in must stay cached.
const MOST_IN_A_TRIAL: usize = 4096;

/// Lines fetched an operation. `None` where samples were too few.
#[derive(Clone, Copy, Debug)]
pub struct Fetched {
    pub total: Option<Estimate>,
    pub touched: Option<Estimate>,
    /// Untouched lines of the candidate buckets.
    pub buckets: Option<Estimate>,
    /// Other lines within `REACH` of those.
    pub neighbours: Option<Estimate>,
}

/// Lines fetched an operation, as a survey of the whole table finds them.
#[derive(Clone, Debug)]
pub struct Surveyed {
    pub total: Option<Estimate>,
    pub arrays: BTreeMap<Array, Option<Estimate>>,
}

/// Touched lines, other lines of the buckets, and neighbours.
type Kinds<T> = [T; 3];

impl Probe {
    /// Repeats traced operations one at a time, with their surroundings flushed, for about `time`.
    /// `None` if `workload` has no trace or cannot repeat an operation.
    pub fn fetched(&mut self, workload: &mut dyn Workload, time: Duration) -> Option<Fetched> {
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

    fn fetched_round(&mut self, workload: &mut dyn Workload, time: Duration) -> Kinds<f64> {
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
                // SAFETY: `surroundings` keeps to the table's spans.
                let ticks = unsafe {
                    self.run_flushed(workload, 1, lines.iter().flatten().copied());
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
    fn around(
        &self,
        lines: RangeInclusive<usize>,
        reach: usize,
        span: &Span,
    ) -> RangeInclusive<usize> {
        let all = self.lines(&(span.start..span.start + span.len));
        (lines.start() - reach).max(*all.start())..=(lines.end() + reach).min(*all.end())
    }

    /// Flushes `lines`, performs `operations`, and waits for all that they set going.
    ///
    /// # Safety
    /// The lines must be in readable pages.
    unsafe fn run_flushed(
        &self,
        workload: &mut dyn Workload,
        operations: usize,
        lines: impl Iterator<Item = usize>,
    ) {
        // SAFETY: the caller's promise.
        lines.for_each(|line| unsafe { timer::flush(line * self.line_bytes) });
        timer::drain();
        workload.run(operations);
        timer::fence();
        timer::spin(SETTLING_CYCLES);
    }

    /// Finds the lines fetched with no trace, in about `time`: flushes random lines of each array,
    /// performs lookups, and sees what share came back. The lookups must be evenly spread. Only
    /// every `spacing`th line is counted.
    pub fn survey(
        &mut self,
        workload: &mut dyn Workload,
        spacing: usize,
        time: Duration,
    ) -> Surveyed {
        let spans = workload.spans().into_iter().filter(|span| span.len > 0).collect_vec();
        // Returning lines are rarest in the largest array, so it needs the most samples.
        let weight = |span: &Span| (span.len as f64).sqrt();
        let all_weight: f64 = spans.iter().map(weight).sum();
        let mut arrays = BTreeMap::<Array, [f64; ROUNDS as usize]>::new();
        for span in &spans {
            let time = time.mul_f64(weight(span) / all_weight) / ROUNDS;
            for round in arrays.entry(span.array).or_default() {
                *round += self.survey_round(workload, span, spacing, time);
            }
        }
        let totals = (0..ROUNDS as usize).map(|at| arrays.values().map(|rounds| rounds[at]).sum());
        let estimate = |rounds| over_rounds(rounds).map(|lines| bounded(lines, f64::INFINITY));
        Surveyed {
            total: estimate(totals.collect_vec()),
            arrays: arrays.iter().map(|(&array, all)| (array, estimate(all.to_vec()))).collect(),
        }
    }

    fn survey_round(
        &mut self,
        workload: &mut dyn Workload,
        span: &Span,
        spacing: usize,
        time: Duration,
    ) -> f64 {
        let all = self.lines(&(span.start..span.start + span.len));
        let places = all.clone().count().div_ceil(spacing);
        // Several accesses to a page would start a stream prefetcher, whether they are the
        // workload's or the probe's.
        let pages = span.len.div_ceil(PAGE);
        let (operations, samples) =
            ((pages / 4).clamp(1, MOST_IN_A_TRIAL), (pages / 2).clamp(1, MOST_IN_A_TRIAL));
        let mut references = References::default();
        let mut latencies = Latencies::default();
        let mut trials = 0;
        repeat_for(time, || {
            if trials % (MOST_IN_A_TRIAL / 16).div_ceil(samples) == 0 {
                self.time_references(&mut references, 4, (samples / 32).max(16));
            }
            trials += 1;
            let mut lines = (0..samples)
                .map(|part| places * part / samples..places * (part + 1) / samples)
                .map(|part| all.start() + self.random.random_range(part) * spacing)
                .collect_vec();
            lines.shuffle(&mut self.random);
            let flushed = lines.iter().flat_map(|&line| self.around(line..=line, REACH, span));
            // SAFETY: all these lines are in `span`.
            unsafe {
                self.run_flushed(workload, operations, flushed);
                lines.iter().for_each(|line| latencies.add(self.time(line * self.line_bytes)));
            }
        });
        lines_from_coverage(references.cached_share(&latencies), places, operations)
    }
}
