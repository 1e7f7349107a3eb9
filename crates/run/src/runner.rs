//! A run from start to end: plan, pin, calibrate, measure each set, and keep the record current.

use std::io;
use std::time::{Duration, Instant};

use cacheline_base::terms::{Bytes, Pages};
use cacheline_meter::machine::{Host, MachineError};
use cacheline_meter::{Contradiction, Counters, GivenEvents, Probe, Reference, Sibling, check_llc};
use cacheline_record::{Case as Row, Record, Run};
use cacheline_subjects::workload::Random;
use itertools::Itertools;
use rand::SeedableRng;

use crate::case::{Case, InvalidCase};
use crate::explain::Explainer;
use crate::extremes::Instruments;
use crate::failure::Failure;
use crate::ledger::{add_row, failed_row, warn};
use crate::meters::Meters;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::ranges::was_shared;
use crate::rounds::Rounds;
use crate::settings::Settings;
use crate::to_record;

/// The most that calibration may take unless the LLC needs more.
const CALIBRATION: Bytes = Bytes::mib(1700);

/// What a warm-up turns over when the size of the LLC is known to be wrong.
const UNKNOWN_LLC: Bytes = Bytes::mib(32);

/// A huge-page table with less than this share of them is reported.
const ENOUGH_HUGE_PAGES: f64 = 0.9;

/// Why a run ended early.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("nothing can be measured: {0}")]
    NoTables(String),
    #[error("your table cannot be measured: {0}")]
    NoCustomTable(String),
    #[error("the run cannot go on: {0}")]
    Invalid(InvalidCase),
    #[error("--require-counters was given, and misses cannot be counted.\n{0}")]
    NoCounters(String),
    #[error(transparent)]
    Machine(#[from] MachineError),
    #[error(transparent)]
    WrongLlc(Contradiction),
    #[error("cannot calibrate")]
    Calibration(#[source] io::Error),
    #[error("cannot write the record")]
    Save(#[source] io::Error),
}

/// Checks the LLC's size by measurement, and warns in `run` of whatever may spoil it. A size that
/// fails is refused, unless it is the user's own.
pub fn examine(host: &Host, run: &mut Run, settings: &Settings) -> Result<(), RunError> {
    host.warnings().iter().for_each(|warning| warn(run, &warning.to_string()));
    let (caches, memory) = (host.caches(), settings.memory().bytes);
    match host.run_pinned(|| check_llc(caches, memory))?.map_err(RunError::Calibration)? {
        Some(contradiction) if !caches.llc_overridden => {
            return Err(RunError::WrongLlc(contradiction));
        }
        Some(contradiction) if !run.llc_contradicted => {
            run.llc_contradicted = true;
            warn(run, &format!("No table counts as out of cache, because {contradiction}."));
        }
        _ => {}
    }
    Ok(())
}

/// A run that is known to be possible. Making one allocates no table and takes no time.
pub struct Runner<'a> {
    host: &'a Host,
    plan: Plan,
    memory: Bytes,
    patience: Duration,
    wait: Duration,
    /// The user's own events. `None` if the run leaves out the counters.
    events: Option<GivenEvents>,
}

impl<'a> Runner<'a> {
    /// Plans `cases`, and lists them as pending in the blank `record`.
    pub fn start(
        host: &'a Host,
        record: &mut Record,
        cases: &[Case],
        settings: &Settings,
    ) -> Result<Self, RunError> {
        (record.run.pending, record.run.partial) = (cases.iter().map(Case::params).collect(), true);
        Self::new(host, record, cases, &[], settings)
    }

    /// Plans the cases that are pending in `record`.
    pub fn resume(host: &'a Host, record: &Record, settings: &Settings) -> Result<Self, RunError> {
        let saved = |params| Case::saved_as(params, &settings.tables).map_err(RunError::Invalid);
        let pending: Vec<_> = record.run.pending.iter().map(saved).try_collect()?;
        let done: Vec<_> = record.cases.iter().map(|row| saved(&row.params)).try_collect()?;
        Self::new(host, record, &pending, &done, settings)
    }

    fn new(
        host: &'a Host,
        Record { run, counters: earlier_events, .. }: &Record,
        pending: &[Case],
        done: &[Case],
        settings: &Settings,
    ) -> Result<Self, RunError> {
        let memory = settings.memory();
        let plan = Plan::new(pending, done, run, host.llc(), &memory);
        // A resumed run may have only failures left to record.
        if let Some(reason) = plan.obstacle().filter(|_| done.is_empty() || plan.shortage.is_some())
        {
            return Err(RunError::NoTables(reason));
        }
        let mut custom = settings.tables.custom().filter(|_| done.is_empty());
        if let Some(failure) = custom.find_map(|table| plan.obstacle_to(table.name())) {
            return Err(RunError::NoCustomTable(failure.to_string()));
        }
        let events = to_record::given_events(&run.events);
        if settings.require_counters {
            let counters = host.run_pinned(|| Counters::open(host, &events))?;
            if !counters.counts_misses() {
                return Err(RunError::NoCounters(counters.advice().unwrap_or_default()));
            }
        }
        let patience = settings.patience.unwrap_or(Duration::MAX);
        let are_asked_for =
            settings.require_counters || !events.is_empty() || !earlier_events.is_empty();
        let events =
            (are_asked_for || !(run.time_only || settings.needs_no_counts)).then_some(events);
        Ok(Self { host, plan, memory: memory.bytes, patience, wait: settings.wait, events })
    }

    /// Measures, calling `save` with the record at the start, once calibrated, and after each case.
    /// Cases that there is no memory for stay pending.
    pub fn run(
        self,
        record: &mut Record,
        mut save: impl FnMut(&Record) -> io::Result<()> + Send,
    ) -> Result<(), RunError> {
        let (began, earlier) = (Instant::now(), record.run.seconds);
        let seconds = || earlier + began.elapsed().as_secs_f64();
        let mut save = |record: &Record| save(record).map_err(RunError::Save);
        self.plan.warning.iter().for_each(|warning| warn(&mut record.run, warning));
        record.run.llc_multiple = Some(self.plan.llc_multiple);
        record.run.pending_because = self.plan.shortage.clone();
        for (case, failure) in &self.plan.refused {
            add_row(record, failed_row(case, failure));
        }
        save(record)?;
        self.host.run_pinned(|| {
            let mut rounds = self.prepare(record)?;
            note_instruments(&rounds.meters, record);
            save(record)?;
            let (first_row, mut era) =
                (record.cases.len(), rounds.meters.instruments.sibling.era());
            for set in &self.plan.sets {
                if let Some(explainer) = &mut rounds.meters.explainer {
                    explainer.check_drift(seconds());
                }
                rounds.measure(set, &mut |meters, case, row| {
                    note_instruments(meters, record);
                    record.run.seconds = seconds();
                    if std::mem::replace(&mut era, meters.instruments.sibling.era()) != era {
                        record.cases[first_row..].iter_mut().for_each(was_shared);
                    }
                    if let Err(failure @ Failure::NoMemory) = &row {
                        record.run.pending_because.get_or_insert(failure.to_string());
                        return Ok(());
                    }
                    add_row(record, row.unwrap_or_else(|failure| failed_row(case, &failure)));
                    save(record)
                })?;
            }
            if let Some(explainer) = &mut rounds.meters.explainer {
                explainer.measure_drift(seconds());
            }
            note_instruments(&rounds.meters, record);
            if record.cases.iter().any(lacks_huge_pages) {
                let warning =
                    "some tables did not get the huge pages that they asked for; `doctor` says why";
                warn(&mut record.run, warning);
            }
            Ok(())
        })?
    }

    /// Checks the counters and calibrates, on the pinned thread.
    fn prepare(&self, record: &Record) -> Result<Rounds, RunError> {
        let progress = Progress::new(&self.plan);
        let mut sibling = Sibling::new(self.host.description().cpu_id);
        progress.say("checking counters");
        let counters = self.events.as_ref().map(|given| Counters::open(self.host, given));
        let advice = counters.as_ref().and_then(Counters::advice);
        advice.iter().chain(&record.run.warnings).for_each(|text| progress.note(text));
        progress.say("calibrating");
        let (llc, quick) = (self.host.llc(), record.run.quick);
        let memory = self.memory.min(CALIBRATION.max(Bytes(8 * llc.0)));
        let explainer =
            (!record.run.time_only).then(|| Explainer::new(self.host.caches(), record, memory));
        let explainer = explainer.transpose().map_err(RunError::Calibration)?;
        // Each look makes it likelier that an idle sibling has been seen before the first sample.
        sibling.falls_idle();
        let usable_llc = match explainer.as_ref().and_then(|found| found.calibration.levels.last())
        {
            _ if record.run.llc_contradicted => llc.max(UNKNOWN_LLC),
            // A neighbour that held some of the cache during calibration may give it back.
            Some(last) => llc.min(Bytes(2 * last.effective_bytes.0)),
            None => llc,
        };
        let sets = record.cases.iter().filter_map(|row| Some(row.samples.as_ref()?.set + 1));
        let (next_set, line_bytes) = (sets.max().unwrap_or(0), self.host.line_bytes());
        let probe = Probe::new(line_bytes).map_err(RunError::Calibration)?;
        let reference = Reference::new(line_bytes).map_err(RunError::Calibration)?;
        let instruments = Instruments { probe, reference, sibling, llc, line_bytes };
        Ok(Rounds {
            meters: Meters { counters, explainer, instruments, usable_llc, quick },
            progress,
            patience: self.patience,
            wait: self.wait,
            spare_cores: self.host.neighbours().to_vec(),
            random: Random::seed_from_u64(record.run.seed.wrapping_add(next_set as u64)),
            next_set,
        })
    }
}

/// Brings the record's calibration and counters up to date. A resumed run only adds to them: its
/// earlier cases rest on what is there, and it may have less memory or fewer rights than they had.
fn note_instruments(meters: &Meters, record: &mut Record) {
    match (&mut record.calibration, meters.explainer.as_ref().map(|it| it.calibration.clone())) {
        (Some(first), Some(latest)) => first.drift = latest.drift,
        (first, latest) => *first = latest,
    }
    for event in meters.counters.iter().flat_map(to_record::counter_events) {
        match record.counters.iter_mut().find(|known| known.metric == event.metric) {
            Some(known) if known.unusable.is_some() => *known = event,
            Some(_) => {}
            None => record.counters.push(event),
        }
    }
}

fn lacks_huge_pages(row: &Row) -> bool {
    let large = row.table.as_ref().filter(|table| table.llc_ratio > Some(1.0));
    row.params.pages == Some(Pages::Huge)
        && large
            .and_then(|table| table.huge_page_share)
            .is_some_and(|share| share < ENOUGH_HUGE_PAGES)
}

#[cfg(test)]
mod tests;
