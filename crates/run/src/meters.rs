//! What goes into a case's row, in order: the facts of its table, its trace, its time, its counts, and
//! then the probe's and the models' figures.

use std::time::Duration;

use cacheline_base::terms::{Ability, Bytes};
use cacheline_meter::Counters;
use cacheline_record::{Case as Row, Metric, Params};
use cacheline_subjects::workload::ChurnOp;

use crate::blueprint::Blueprint;
use crate::case::{Case, Work};
use crate::counting::{Counting, leave_uncounted};
use crate::explain::{self, Explainer, leave_unexplained};
use crate::extremes::{Extremes, FEWEST_VISITS, Instruments};
use crate::failure::Failure;
use crate::pace::operations_in;
use crate::sampler::{Sampler, Warmth};
use crate::workload::Workload;
use crate::{churn, lines};

/// A table with no trace that takes longer than this per operation is taken to touch more than a line.
const SLOWEST_LINE: Duration = Duration::from_nanos(500);

/// The fewest lines that a removal and an insertion touch between them.
const CHURN_CYCLE_LINES: f64 = 6.0;

/// The instruments of a run, on the pinned thread.
pub struct Meters {
    /// `None` if the run leaves them out.
    pub counters: Option<Counters>,
    /// `None` if the run measures time only.
    pub explainer: Option<Explainer>,
    pub instruments: Instruments,
    /// The part of the LLC that this core can fill, and so that a warm-up must turn over.
    pub usable_llc: Bytes,
    pub quick: bool,
}

/// A case under way.
pub struct Measuring {
    workload: Workload,
    pub sampler: Sampler,
    pub extremes: Extremes,
    counting: Counting,
    /// Roughly what an operation takes. Zero for a build, whose samples are whole tables.
    pace: Duration,
    row: Row,
}

impl Meters {
    /// Describes the table of `case`, traces it, and works out how long samples and warm-ups must be.
    pub fn begin(&mut self, case: &Case, mut workload: Workload) -> Result<Measuring, Failure> {
        let (traced, sample_ms) =
            if self.quick { (lines::TRACED / 3, 5) } else { (lines::TRACED, 8) };
        let mut row = Row::new(case.params());
        let (blueprint, table_bytes) = {
            let built = workload.table.borrow();
            row.table = built
                .can(Ability::Hold)
                .then(|| built.facts(case.work.loop_kind(), self.instruments.llc));
            (built.blueprint, built.bytes_at_most())
        };
        row.chosen = chosen(&blueprint).map(|design| Params { op: row.params.op, ..design });
        let is_build = matches!(case.work, Work::Build { .. });
        let pace = if is_build { Duration::ZERO } else { workload.pace()? };
        lines::count(&mut workload, case, &mut row, self.instruments.line_bytes, traced);
        let extremes = Extremes::begin(&mut self.instruments, case, &mut workload, pace, &mut row)?;
        workload.failure.take().map_or(Ok(()), Err)?;
        let sampler = if is_build {
            Sampler::of(blueprint.held as usize, 0)
        } else {
            let warm_up =
                self.warm_up(case.work, row.value(Metric::LinesTouched), table_bytes, pace);
            Sampler::lasting(Duration::from_millis(sample_ms), pace, warm_up, &mut workload)?
        };
        Ok(Measuring { workload, sampler, extremes, counting: Counting::default(), pace, row })
    }

    /// Operations that turn the LLC over twice, or touch each line of a smaller table many times.
    fn warm_up(&self, work: Work, touched: Option<f64>, table: Bytes, pace: Duration) -> usize {
        let lines =
            (2 * self.usable_llc.0).min(8 * table.0) as f64 / self.instruments.line_bytes as f64;
        let touched = touched.unwrap_or_default();
        let lines_each = match work {
            Work::Churn { timed: ChurnOp::Mix(_), .. } => touched,
            // Each comes with the other, and all their lines are written.
            Work::Churn { .. } => touched.max(CHURN_CYCLE_LINES),
            // One line of each lookup is taken to be a tag's that is cached already.
            _ => touched - 1.0,
        };
        let affordable = operations_in(SLOWEST_LINE.mul_f64(lines), pace);
        affordable.min((lines / lines_each.max(1.0)) as usize)
    }

    /// Takes one steady sample, and then its counts and the machine's state on the same memory.
    pub fn sample(
        &mut self,
        case: &Case,
        Measuring { workload, sampler, extremes, counting, .. }: &mut Measuring,
        warmth: Warmth,
        may_retake: bool,
    ) -> Result<(), Failure> {
        sampler.sample(workload, warmth, may_retake)?;
        extremes.observe_steady(&mut self.instruments, workload);
        if let Some(counters) = &self.counters {
            counting.sample(counters, workload, sampler)?;
        }
        if let Some(explainer) = &mut self.explainer
            && case.work.is_lookups()
            && case.table.can(Ability::Hold)
        {
            explainer.check_machine(workload.table.borrow().largest_array(), case.pages);
        }
        Ok(())
    }

    /// Takes cold and warm samples, and now and then the costs that predict the cold ones.
    pub fn visit(
        &mut self,
        case: &Case,
        Measuring { workload, extremes, .. }: &mut Measuring,
    ) -> Result<(), Failure> {
        if let Some(explainer) = &mut self.explainer
            && case.work.is_lookups()
            && !extremes.is_shared()
            && extremes.visits().is_some_and(|visits| visits % FEWEST_VISITS == 0)
        {
            let (table, sibling) = (workload.table.borrow(), &mut self.instruments.sibling);
            explainer.check_unshared(table.largest_array(), case.pages, sibling);
        }
        extremes.visit(&mut self.instruments, workload)
    }

    /// Adds what needs the table to itself: cold counts, the latency tail, the probe and predictions.
    pub fn finish(&mut self, case: &Case, timed: Measuring, set: usize) -> Result<Row, Failure> {
        let Measuring { mut workload, sampler, extremes, counting, pace, mut row } = timed;
        let era = self.instruments.sibling.era();
        sampler.report(set, &mut row);
        match &self.counters {
            Some(counters) => {
                counting.finish(counters, &mut workload, extremes.bursts(), &mut row)?
            }
            None => leave_uncounted(&mut row),
        }
        extremes.report(&mut row);
        if case.table.can(Ability::Hold) {
            row.metrics.extend(workload.table.borrow_mut().metrics());
        }
        if let Some(reason) = lines::nothing_to_trace(case) {
            leave_unexplained(&mut row, reason);
            return Ok(row);
        }
        sampler.warm(&mut workload, Warmth::Lost)?;
        if let Work::Churn { timed: ChurnOp::Insertions, .. } = case.work
            && let Some((table, keys)) = workload.table.borrow_mut().churning()
        {
            row.metrics.extend(churn::insert_tail(table, keys, pace)?);
        }
        let obstacle = explain::obstacle(&row, pace, workload.table.borrow().arrays());
        match (&mut self.explainer, obstacle) {
            (None, _) => leave_unexplained(&mut row, "the run measured time only"),
            (_, Some(reason)) => leave_unexplained(&mut row, reason),
            (Some(explainer), None) => explainer.explain(&mut workload, case, era, &mut row),
        }
        workload.failure.map_or(Ok(row), Err)
    }

    /// Forgets what the machine was like during the cases that took turns.
    pub fn end_set(&mut self) {
        self.explainer.iter_mut().for_each(Explainer::end_set);
    }
}

/// The design that a table chose for itself, in the fields of a case.
fn chosen(blueprint: &Blueprint) -> Option<Params> {
    let (design, load) = blueprint.chosen()?;
    Some(Params {
        layout: Some(design.layout.to_string()),
        bucket: Some(design.bucket),
        tag_bits: design.layout.features().tag_bits.then_some(design.tag_bits),
        load: Some(load),
        insert: Some(design.insert),
        ..Params::default()
    })
}
