//! Measuring one table set: its cases take turns, so that drift falls on all alike.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::blueprint::Life;
use super::churning::{self, Churning};
use super::explain::{self, Explainer, Pulses, leave_unexplained};
use super::lines;
use super::pace::operations_in;
use super::plan::{TableSet, failed};
use super::progress::Progress;
use super::sampling::{Caches, Sampler};
use super::specimen::{Failure, Specimen};
use super::trial::Stream;
use crate::meter::Counters;
use crate::record::{Case, Metric, Params};
use crate::terms::{Bytes, Operation};
use crate::workload::Random;

/// How much sampling a case gets.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub rounds: usize,
    /// Rounds for builds, which take a whole table each.
    pub build_rounds: usize,
    pub churn_rounds: usize,
    pub sample: Duration,
    pub traced: usize,
    /// Once a set has been timed for this long, it gets no retakes and no more than the fewest rounds.
    pub patience: Duration,
}

impl Effort {
    pub const USUAL: Self = Self {
        rounds: 21,
        build_rounds: 7,
        churn_rounds: 15,
        sample: Duration::from_millis(8),
        traced: lines::TRACED,
        patience: Duration::MAX,
    };
    pub const QUICK: Self = Self {
        rounds: 11,
        build_rounds: 3,
        churn_rounds: 11,
        sample: Duration::from_millis(5),
        traced: lines::TRACED / 3,
        patience: Duration::MAX,
    };
}

/// The instruments of a run, on the pinned thread.
pub(super) struct Bench {
    pub effort: Effort,
    pub llc: Bytes,
    /// The part of the LLC that this core can fill, and so that a warm-up must turn over.
    pub usable_llc: Bytes,
    pub line_bytes: usize,
    pub spare_cores: Vec<usize>,
    pub counters: Counters,
    pub explainer: Option<Explainer>,
    pub pulses: Pulses,
    pub progress: Progress,
    pub random: Random,
    /// The number of the next group of interleaved cases.
    pub next_set: usize,
}

/// A case under way.
struct Entry {
    case: Case,
    table: usize,
    stream: Stream,
    sampler: Sampler,
    /// Roughly what an operation takes. Zero for a build, whose samples are whole tables.
    pace: Duration,
}

impl Bench {
    /// Builds and measures `set`, passing each case to `finished` as it ends, or else the reason
    /// why it stays pending.
    pub fn measure<E>(
        &mut self,
        set: &TableSet,
        finished: &mut impl FnMut(&Self, Result<Case, String>) -> Result<(), E>,
    ) -> Result<(), E> {
        let build = |&blueprint| {
            self.progress.say("building tables");
            Specimen::new(blueprint)
        };
        let mut tables = set.tables.iter().map(build).collect_vec();
        churning::age(&mut tables, &self.spare_cores);
        set.tables.iter().for_each(|table| self.progress.built(table));
        // Lookups come last, because their keys are drawn from the table as it then stands.
        let (lookups, changes): (Vec<_>, Vec<_>) =
            set.cases.iter().partition(|(params, _)| params.op == Operation::Lookup);
        for cases in [changes, lookups].into_iter().filter(|cases| !cases.is_empty()) {
            let mut entries = cases
                .iter()
                .map(|(params, table)| self.enter(params, *table, &mut tables))
                .collect_vec();
            self.interleave(&mut entries, &mut tables);
            for ((params, _), entry) in cases.into_iter().zip(entries) {
                self.progress.say("probing");
                let case = entry.and_then(|entry| self.finish(entry, &mut tables));
                self.progress.advance(Progress::FINISH);
                let ending = case.or_else(|failure| match failure {
                    Failure::NoMemory => Err(failure.to_string()),
                    own => Ok(failed(params, &own)),
                });
                finished(self, ending)?;
            }
            self.next_set += 1;
            self.pulses = Pulses::default();
        }
        Ok(())
    }

    fn enter(
        &mut self,
        params: &Params,
        table: usize,
        tables: &mut [Result<Specimen, Failure>],
    ) -> Result<Entry, Failure> {
        self.progress.say("tracing");
        let specimen = specimen(tables, table)?;
        let blueprint = specimen.blueprint;
        let mut case = Case { chosen: blueprint.chosen(params), ..Case::new(params.clone()) };
        case.table = (!specimen.is_control()).then(|| specimen.facts(self.llc));
        let mut stream = Stream::new(params, specimen, self.random.random());
        let mut trial = stream.on(specimen);
        let is_build = blueprint.life == Life::Rebuilt;
        let pace = if is_build { Duration::ZERO } else { trial.pace()? };
        lines::count(&mut trial, &mut case, self.line_bytes, self.effort.traced);
        trial.failure.take().map_or(Ok(()), Err)?;
        let sampler = if is_build {
            Sampler::of(blueprint.held as usize, 0)
        } else {
            let warm_up = self.warm_up(&case, trial.specimen.bytes_at_most(), pace);
            Sampler::lasting(self.effort.sample, pace, warm_up, &mut trial)?
        };
        Ok(Entry { case, table, stream, sampler, pace })
    }

    /// Operations that turn the LLC over twice, or touch each line of a smaller table many times.
    /// One line of each is taken to be a tag's that is cached already.
    fn warm_up(&self, case: &Case, table: Bytes, pace: Duration) -> usize {
        let lines = (2 * self.usable_llc.0).min(8 * table.0) as f64 / self.line_bytes as f64;
        let touched = case.value(Metric::LinesTouched).unwrap_or_default();
        let lines_each = match case.params.op {
            // Each comes with the other, and all their lines are written.
            Operation::Insert | Operation::Remove => touched.max(CHURN_CYCLE_LINES),
            Operation::Mix => touched,
            _ => touched - 1.0,
        };
        let affordable = operations_in(SLOWEST_LINE.mul_f64(lines), pace);
        affordable.min((lines / lines_each.max(1.0)) as usize)
    }

    fn interleave(
        &mut self,
        entries: &mut [Result<Entry, Failure>],
        tables: &mut [Result<Specimen, Failure>],
    ) {
        let any =
            |operation| entries.iter().flatten().any(|entry| entry.case.params.op == operation);
        let rounds = match (any(Operation::Lookup), any(Operation::Build)) {
            (true, _) => self.effort.rounds,
            (_, true) => self.effort.build_rounds,
            _ => self.effort.churn_rounds,
        };
        let (mut order, mut table_order) =
            ((0..entries.len()).collect_vec(), (0..tables.len()).collect_vec());
        let churns = !any(Operation::Lookup) && !any(Operation::Build);
        let mut last_table = None;
        self.progress.say("timing");
        let (began, patience) = (Instant::now(), self.effort.patience);
        for round in 0..rounds {
            // A third of them still gives a median and a range.
            if began.elapsed() > patience && 3 * round >= rounds {
                break;
            }
            order.shuffle(&mut self.random);
            if churns {
                // Warming up by churning is slow, and a table's cases leave it warm for each other.
                table_order.shuffle(&mut self.random);
                order.sort_by_key(|&index| {
                    entries[index].as_ref().ok().map(|entry| table_order[entry.table])
                });
            }
            for &index in &order {
                if let Ok(entry) = &mut entries[index] {
                    let follows_itself = last_table.replace(entry.table) == Some(entry.table);
                    let caches =
                        if churns && follows_itself { Caches::NearlyWarm } else { Caches::Cold };
                    // Once a case is sure to be noisy, retakes would only make the run longer.
                    let may_retake = !entry.sampler.is_noisy(rounds) && began.elapsed() <= patience;
                    if let Err(failure) = self.sample(entry, caches, may_retake, tables) {
                        entries[index] = Err(failure);
                    }
                }
                self.progress.advance(Progress::TIMING / rounds as u64);
            }
        }
    }

    fn sample(
        &mut self,
        entry: &mut Entry,
        caches: Caches,
        may_retake: bool,
        tables: &mut [Result<Specimen, Failure>],
    ) -> Result<(), Failure> {
        let table = specimen(tables, entry.table)?;
        entry.sampler.sample(&mut entry.stream.on(table), caches, may_retake)?;
        if let Some(explainer) = &mut self.explainer
            && entry.case.params.op == Operation::Lookup
            && !table.is_control()
        {
            explainer.take_pulse(table.largest_array(), table.blueprint.pages, &mut self.pulses);
        }
        Ok(())
    }

    /// Adds what needs the table to itself: counters, the latency tail, the probe and predictions.
    fn finish(
        &mut self,
        entry: Entry,
        tables: &mut [Result<Specimen, Failure>],
    ) -> Result<Case, Failure> {
        let Entry { mut case, table, mut stream, sampler, pace } = entry;
        let mut trial = stream.on(specimen(tables, table)?);
        sampler.report(self.next_set, &mut case);
        let mut outcome = Ok(());
        case.metrics.extend(super::saved::counted(self.counters.measure(&mut |window| {
            let counted = sampler
                .warm(&mut trial, Caches::Cold)
                .and_then(|()| trial.perform(sampler.operations, &mut |work| window.count(work)));
            outcome = outcome.clone().and(counted);
            sampler.operations as u64
        })));
        outcome?;
        if trial.specimen.is_control() {
            leave_unexplained(&mut case, "the control has no table");
            return Ok(case);
        }
        case.metrics.extend(trial.specimen.metrics());
        if case.params.op == Operation::Build {
            leave_unexplained(&mut case, "builds are not traced");
            return Ok(case);
        }
        sampler.warm(&mut trial, Caches::Cold)?;
        if case.params.op == Operation::Insert {
            case.metrics.extend(Churning::of(trial.specimen).insert_tail(pace)?);
        }
        let obstacle = explain::obstacle(&case, pace, trial.specimen.arrays());
        match (&mut self.explainer, obstacle) {
            (None, _) => leave_unexplained(&mut case, "the run measured time only"),
            (_, Some(reason)) => leave_unexplained(&mut case, reason),
            (Some(explainer), None) => explainer.explain(&mut trial, &mut case, &self.pulses),
        }
        trial.failure.map_or(Ok(case), Err)
    }
}

/// A table with no trace that takes longer than this per operation is taken to touch more than a line.
const SLOWEST_LINE: Duration = Duration::from_nanos(500);

/// The fewest lines that a removal and an insertion touch between them.
const CHURN_CYCLE_LINES: f64 = 6.0;

fn specimen(
    tables: &mut [Result<Specimen, Failure>],
    index: usize,
) -> Result<&mut Specimen, Failure> {
    tables[index].as_mut().map_err(|failure| failure.clone())
}
