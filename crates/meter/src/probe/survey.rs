//! Lines fetched by a table that has no trace: flush random lines, look keys up, and see what
//! share came back.

use std::collections::BTreeMap;
use std::time::Duration;

use cacheline_base::Span;
use cacheline_base::stats::Estimate;
use cacheline_base::terms::Array;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::estimate::{Latencies, References, bounded, lines_from_coverage, over_rounds};
use super::fetched::REACH;
use super::{Probe, ROUNDS, repeat_for};
use crate::operations::Operations;
use crate::timer::{self, PAGE};

/// The size of a trial. All that it brings in has to fit in L2, because a prefetched line that
/// leaves L2 unused may never enter the last level.
const MOST_OPERATIONS: usize = 512;
const MOST_SAMPLES: usize = 1024;

/// One in this many lines is loaded on purpose, to show what share of fetched lines is still seen
/// when its turn comes.
const CONTROL_SPACING: usize = 16;

/// One in this many trials has no operations, to show what share of lines is seen without cause.
const BLANK_SPACING: usize = 8;

/// Lines fetched an operation. `None` where samples were too few.
#[derive(Clone, Debug, Default)]
pub struct Surveyed {
    /// Of the whole table.
    pub total: Option<Estimate>,
    /// Of each kind of array.
    pub arrays: BTreeMap<Array, Option<Estimate>>,
}

impl Probe {
    /// Surveys `workload`, whose lookups must be evenly spread, for about `time`. Only every
    /// `spacing`th line is counted. There is no total if the workload changes its table, or if its
    /// arrays are all empty or overlap.
    pub fn survey(
        &mut self,
        workload: &mut dyn Operations,
        spacing: usize,
        time: Duration,
    ) -> Surveyed {
        let spans = workload.spans().into_iter().filter(|span| span.len > 0).collect_vec();
        // A table that changes could free the very lines that are about to be timed.
        if !workload.rewind(0) || spans.is_empty() || Span::any_overlap(&spans) {
            return Surveyed::default();
        }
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
        workload: &mut dyn Operations,
        span: &Span,
        spacing: usize,
        time: Duration,
    ) -> f64 {
        let all = self.lines(&(span.start..span.start + span.len));
        let places = all.clone().count().div_ceil(spacing);
        // Several accesses to a page would start a stream prefetcher, whether they are the
        // workload's or the probe's.
        let pages = span.len.div_ceil(PAGE);
        let operations = (pages / 4).clamp(1, MOST_OPERATIONS);
        let samples = (pages / 2).clamp(1, MOST_SAMPLES);

        let mut references = References::default();
        let [mut after_lookups, mut blanks, mut controls] = <[Latencies; 3]>::default();
        repeat_for(time, || {
            self.time_references(&mut references, 1, (samples / 16).max(2));
            for trial in 0..BLANK_SPACING {
                let (latencies, operations) =
                    if trial == 0 { (&mut blanks, 0) } else { (&mut after_lookups, operations) };
                let mut lines = (0..samples)
                    .map(|part| places * part / samples..places * (part + 1) / samples)
                    .map(|part| all.start() + self.random.random_range(part) * spacing)
                    .collect_vec();
                lines.shuffle(&mut self.random);
                let is_control = |index| index % CONTROL_SPACING == CONTROL_SPACING / 2;
                let flushed = lines.iter().flat_map(|&line| self.around(line..=line, REACH, span));
                // SAFETY: all these lines are in `span`, which stays readable because `survey` has
                // seen the workload rewind.
                unsafe { self.flush(flushed) };
                run_singly(workload, operations / 2);
                for (_, line) in lines.iter().enumerate().filter(|&(index, _)| is_control(index)) {
                    // SAFETY: as above.
                    unsafe { timer::load(line * self.line_bytes) };
                }
                run_singly(workload, operations - operations / 2);
                timer::settle();
                for (index, line) in lines.iter().enumerate() {
                    // SAFETY: as above. The controls pay for the same page walks.
                    let ticks = unsafe { self.time_bare(line * self.line_bytes) };
                    match is_control(index) {
                        false => latencies.add(ticks),
                        true if operations > 0 => controls.add(ticks),
                        true => (),
                    }
                }
            }
        });
        let cached = references.corrected_share(&after_lookups, &blanks, &controls);
        lines_from_coverage(cached, places, operations)
    }
}

/// Performs `operations` one at a time, as traced tables do theirs. At full speed the prefetchers
/// hold back, and the two counts could not be compared.
fn run_singly(workload: &mut dyn Operations, operations: usize) {
    for _ in 0..operations {
        workload.run(1);
        timer::fence();
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use cacheline_base::footprint::Footprint;

    use super::*;

    /// Names `arrays`, and counts its operations.
    struct Listed<'a> {
        arrays: &'a [&'a [u8]],
        rewinds: bool,
        operations: usize,
    }

    // SAFETY: the arrays are borrowed for as long as this lives, and nothing is traced.
    unsafe impl Operations for Listed<'_> {
        fn spans(&self) -> Vec<Span> {
            self.arrays.iter().map(|bytes| Span::of(Array::Entries, bytes)).collect()
        }

        fn run(&mut self, operations: usize) {
            self.operations += operations;
        }

        fn trace(&mut self, _: &mut dyn FnMut(Range<usize>)) -> Option<Footprint> {
            None
        }

        fn rewind(&mut self, _: usize) -> bool {
            self.rewinds
        }
    }

    #[test]
    fn only_distinct_arrays_of_a_table_that_stays_put_are_surveyed() {
        let is_surveyed = |arrays: &[&[u8]], rewinds| {
            let mut workload = Listed { arrays, rewinds, operations: 0 };
            let lines = Probe::new(64).unwrap().survey(&mut workload, 1, Duration::ZERO);
            assert!(workload.operations > 0 || (lines.total.is_none() && lines.arrays.is_empty()));
            workload.operations > 0
        };
        let memory = [0; 300];
        assert!(is_surveyed(&[&memory[1..], &[], &memory[..1]], true));
        assert!(!is_surveyed(&[&memory], false));
        assert!(!is_surveyed(&[], true) && !is_surveyed(&[&[]], true));
        assert!(!is_surveyed(&[&memory[99..], &memory[..100]], true));
        assert!(!is_surveyed(&[&memory, &memory], true));
    }

    #[test]
    fn a_line_size_that_would_lead_outside_an_array_is_refused() {
        assert!([0, 96, 2 * PAGE].into_iter().all(|line_bytes| Probe::new(line_bytes).is_err()));
    }
}
