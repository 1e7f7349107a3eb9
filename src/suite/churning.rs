//! Insertions, removals and their mixes on a table that stays at one load.

use std::ops::Range;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::pace;
use super::specimen::{Failure, Specimen};
use super::subject::Ours;
use super::trial::Window;
use crate::machine::share_out;
use crate::record::{Metric, Metrics, Reading, Source};
use crate::stats::{median, quantile};
use crate::table::Design;
use crate::table::observe::Tracer;
use crate::terms::Operation;
use crate::workload::{Action, Churn, Script, Tally, write_value};
use cacheline_base::fence;

/// The most operations drawn at a time. Their script stays in the inner caches.
const LONGEST_BURST: usize = 4096;

/// The clock would be too much of a shorter burst, which must not lower the load by over 1%.
const SHORTEST_BURST: usize = 32;
pub(super) const FEWEST_IN_BURSTS: u64 = 100 * SHORTEST_BURST as u64;

/// A table is steady when replacing as many keys as it holds moves the share in overflow by less
/// than this much of itself, plus `STEADY_FLOOR`.
const STEADY_CHANGE: f64 = 0.03;
const STEADY_FLOOR: f64 = 0.0005;
const TURNOVERS: std::ops::RangeInclusive<u32> = 2..=10;

/// Insertions timed one by one: batches, which give the intervals, and their length.
const TAIL_BATCHES: usize = 7;
const TAIL_BATCH: usize = 20_000;

/// Slow insertions get shorter batches.
const LONGEST_TAIL_BATCH: Duration = Duration::from_millis(250);

/// Which operations are measured, and where in their cycle the last burst ended.
pub(super) struct Rhythm {
    pub operation: Operation,
    /// Lookups an insertion.
    pub mix: f64,
    /// Lookups due before the next insertion.
    pub owed: f64,
}

pub(super) struct Churning<'a> {
    table: &'a mut dyn Ours,
    churn: &'a mut Churn,
    held: usize,
    value_bytes: usize,
}

/// Brings those of `tables` that churn to their steady state. That is most of a churn suite's time
/// and none of its measuring, so a few `spare_cores` help.
pub(super) fn age(tables: &mut [Result<Specimen, Failure>], spare_cores: &[usize]) {
    const MOST_HELPERS: usize = 4;
    let churns =
        |table: &&mut Result<Specimen, _>| table.as_ref().is_ok_and(|table| table.churn.is_some());
    let mut churning = tables.iter_mut().filter(churns).collect_vec();
    let jobs =
        churning.iter_mut().filter_map(|table| table.as_mut().ok()).map(Churning::of).collect();
    let helpers = &spare_cores[..spare_cores.len().min(MOST_HELPERS)];
    let outcomes = share_out(jobs, helpers, |mut table| table.age());
    for (table, outcome) in churning.into_iter().zip(outcomes) {
        if let Err(failure) = outcome {
            *table = Err(failure);
        }
    }
}

impl<'a> Churning<'a> {
    /// # Panics
    /// If `specimen` does not churn.
    pub fn of(specimen: &'a mut Specimen) -> Self {
        let (table, churn) =
            specimen.subject.ours().zip(specimen.churn.as_mut()).expect("a churned table");
        Self {
            table,
            value_bytes: churn.value_bytes(),
            churn,
            held: specimen.blueprint.held as usize,
        }
    }

    /// Churns a freshly filled table until its overflow share is steady.
    pub fn age(&mut self) -> Result<(), Failure> {
        let mut rhythm = Rhythm { operation: Operation::Mix, mix: 0.0, owed: 0.0 };
        let mut before = 0.0;
        for turnovers in 1..=*TURNOVERS.end() {
            pace::AGEING.hold(self.held as u64, |some| {
                self.perform(&mut rhythm, some.count(), &mut |work| work())
            })?;
            let share = self.table.plain().overflow_len() as f64 / self.held as f64;
            if turnovers >= *TURNOVERS.start()
                && (share - before).abs() <= STEADY_CHANGE * share + STEADY_FLOOR
            {
                break;
            }
            before = share;
        }
        Ok(())
    }

    /// Performs `operations`, with only those of the rhythm inside `window`.
    pub fn perform(
        &mut self,
        rhythm: &mut Rhythm,
        operations: usize,
        window: Window<'_>,
    ) -> Result<(), Failure> {
        // A burst of removals lowers the load until the insertions follow, so it is kept short.
        let longest = match rhythm.operation {
            Operation::Mix => LONGEST_BURST,
            _ => (self.held / 1000).clamp(SHORTEST_BURST, LONGEST_BURST),
        };
        let mut left = operations;
        while left > 0 {
            let count = left.min(longest);
            let (script, measured) = self.draw(rhythm, count);
            let (mut tally, mut timed) =
                (self.table.perform(&script, 0..measured.start)?, Ok(Tally::default()));
            window(&mut || timed = self.table.perform(&script, measured.clone()));
            tally += timed?;
            tally += self.table.perform(&script, measured.end..script.keys.len())?;
            check(tally, &script)?;
            left -= count;
        }
        Ok(())
    }

    /// A script with `count` operations of the rhythm, and the part of it that they make up.
    fn draw(&mut self, rhythm: &mut Rhythm, count: usize) -> (Script, Range<usize>) {
        let mut script = Script::default();
        if rhythm.operation != Operation::Mix {
            for action in [Action::Remove, Action::Insert] {
                (0..count).for_each(|_| self.churn.draw(action, &mut script));
            }
            let start = if rhythm.operation == Operation::Insert { count } else { 0 };
            return (script, start..start + count);
        }
        for _ in 0..count {
            if rhythm.owed >= 1.0 {
                rhythm.owed -= 1.0;
                self.churn.draw(Action::Lookup, &mut script);
            } else {
                rhythm.owed += rhythm.mix;
                self.churn.draw(Action::Remove, &mut script);
                self.churn.draw(Action::Insert, &mut script);
            }
        }
        let all = 0..script.keys.len();
        (script, all)
    }

    /// Traces one operation. Its `buckets_read` are the churn model's, in which removals are free.
    pub fn trace(&mut self, rhythm: &mut Rhythm, tracer: &mut Tracer<'_>) -> Result<(), Failure> {
        let (script, measured) = self.draw(rhythm, 1);
        self.table.perform(&script, 0..measured.start)?;
        for position in measured.clone() {
            let (table, key) = (self.table.plain(), script.keys[position]);
            match script.actions[position] {
                Action::Lookup => _ = table.trace_get(key, tracer),
                Action::Remove => {
                    table.trace_remove(key, tracer);
                    tracer.footprint.buckets_read = 0;
                }
                Action::Insert => {
                    let value = &mut [0; *Design::WIDTHS.end()][..self.value_bytes];
                    write_value(key, value);
                    table.trace_insert_new(key, value, tracer)?;
                }
            }
        }
        self.table.perform(&script, measured.end..script.keys.len())?;
        Ok(())
    }

    /// Quantiles of the time of single insertions, less the clock's own cost. They take about `each`.
    pub fn insert_tail(&mut self, each: Duration) -> Result<Metrics, Failure> {
        let length = pace::operations_in(LONGEST_TAIL_BATCH, each).min(TAIL_BATCH);
        let mut rhythm = Rhythm { operation: Operation::Mix, mix: 0.0, owed: 0.0 };
        let mut batches = Vec::new();
        for _ in 0..TAIL_BATCHES {
            let (script, _) = self.draw(&mut rhythm, length);
            let mut tally = Tally::default();
            let mut time = |part| {
                let start = Instant::now();
                tally += self.table.perform(&script, part)?;
                fence();
                Ok::<_, Failure>(start.elapsed().as_nanos() as f64)
            };
            let (idle, inserts): (Vec<f64>, Vec<f64>) = (0..script.keys.len())
                .step_by(2)
                .map(|removal| {
                    time(removal..removal + 1)?;
                    Ok((time(removal..removal)?, time(removal + 1..removal + 2)?))
                })
                .collect::<Result<_, Failure>>()?;
            check(tally, &script)?;
            let idle = median(idle).map_or(0.0, |idle| idle.value);
            batches.push(
                inserts
                    .into_iter()
                    .map(|ns| (ns - idle).max(0.0))
                    .sorted_by(f64::total_cmp)
                    .collect_vec(),
            );
        }
        let shares = [(Metric::NsP50, 0.5), (Metric::NsP99, 0.99), (Metric::NsP999, 0.999)];
        let reading = |(metric, share): (Metric, f64)| {
            if (1.0 - share) * (length as f64) < 2.0 {
                return Some((
                    metric,
                    Reading::missing("insertions are too slow to time enough of them"),
                ));
            }
            let estimate = median(batches.iter().filter_map(|sorted| quantile(sorted, share)))?;
            Some((metric, Reading::estimated(estimate, Source::Clock)))
        };
        Ok(shares.into_iter().filter_map(reading).collect())
    }
}

fn check(tally: Tally, script: &Script) -> Result<(), Failure> {
    if tally == script.expected { Ok(()) } else { Err(Failure::WrongAnswers) }
}
