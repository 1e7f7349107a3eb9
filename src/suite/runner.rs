//! A run from start to end: plan, pin, calibrate, measure each set, and keep the record current.

use std::io;
use std::time::{Duration, Instant, SystemTime};

use rand::SeedableRng;

use super::custom::Entrant;
use super::explain::{Explainer, Pulses};
use super::hashbrown;
use super::heat::{Bench, Effort};
use super::plan::{Allowance, Constraints, LEAST_MULTIPLE, Plan};
use super::progress::Progress;
use crate::build::executable_hash;
use crate::machine::{Host, MachineError, available_memory};
use crate::meter::Counters;
use crate::meter::{Contradiction, check_llc};
use crate::record::layouts::HASHBROWN;
use crate::record::{Build, Case, FORMAT_VERSION, Params, Record, Run};
use crate::terms::{Bytes, Pages};
use crate::workload::Random;

/// Kept back for the program itself: its threads' stacks and heaps, the probe and the record.
const RESERVE: Bytes = Bytes::mib(160);

/// The most that calibration may take unless the LLC needs more.
const CALIBRATION: Bytes = Bytes::mib(1700);

/// What a warm-up turns over when the size of the LLC is known to be wrong.
const UNKNOWN_LLC: Bytes = Bytes::mib(32);

/// A huge-page table with less than this share of them is reported.
const ENOUGH_HUGE_PAGES: f64 = 0.9;

/// How to measure, apart from what the record itself says.
#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    pub max_memory: Option<Bytes>,
    /// Whether one table set may take all the memory that there is.
    pub takes_all_memory: bool,
    /// How long to time a set before making do with fewer samples.
    pub patience: Option<Duration>,
    pub require_counters: bool,
    pub custom: Option<Entrant>,
}

/// Why a run ended early.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RunError {
    #[error("nothing can be measured: {0}")]
    NoTables(String),
    #[error("your table cannot be measured: {0}")]
    NoCustomTable(String),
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

/// This program, with a user's table if it has one.
pub(crate) fn this_build(custom: Option<Entrant>) -> Build {
    let custom = custom.and_then(|custom| Some((custom.name, custom.version?)));
    let tables = [(HASHBROWN, hashbrown::VERSION)].into_iter().chain(custom);
    let tables = tables.map(|(name, version)| (name.to_owned(), version.to_owned())).collect();
    Build { executable: executable_hash(), tables, ..crate::build::build() }
}

/// A record with all of `cases` still to measure.
pub(crate) fn blank_record(
    host: &Host,
    custom: Option<Entrant>,
    run: Run,
    cases: Vec<Params>,
) -> Record {
    let started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    Record {
        format_version: FORMAT_VERSION,
        build: this_build(custom),
        machine: crate::suite::saved::machine(host.description()),
        run: Run { started, partial: true, pending: cases, ..run },
        counters: Vec::new(),
        calibration: None,
        cases: Vec::new(),
    }
}

/// Checks the LLC's size by measurement, and warns in `run` of whatever may spoil it. A size that
/// fails is refused, unless it is the user's own.
pub(crate) fn examine(host: &Host, run: &mut Run, options: &Options) -> Result<(), RunError> {
    host.warnings().iter().for_each(|warning| run.warn(&warning.to_string()));
    let (caches, memory) = (host.caches(), room(options).bytes);
    match host.run_pinned(|| check_llc(caches, memory))?.map_err(RunError::Calibration)? {
        Some(contradiction) if !caches.llc_overridden => {
            return Err(RunError::WrongLlc(contradiction));
        }
        Some(contradiction) if !run.llc_contradicted => {
            run.llc_contradicted = true;
            run.warn(&format!("No table counts as out of cache, because {contradiction}."));
        }
        _ => {}
    }
    Ok(())
}

/// A run that is known to be possible.
pub(crate) struct Runner<'a> {
    host: &'a Host,
    plan: Plan,
    memory: Bytes,
    patience: Option<Duration>,
}

impl<'a> Runner<'a> {
    /// Plans the pending cases of `record`. It allocates no table and takes no time.
    pub fn new(host: &'a Host, record: &Record, options: Options) -> Result<Self, RunError> {
        let constraints = constraints(host, &record.run, &options);
        let plan = Plan::new(&record.run.pending, &constraints);
        // A resumed run may have only failures left to record.
        let is_new = record.cases.is_empty();
        if let Some(reason) = plan.obstacle().filter(|_| is_new || plan.shortage.is_some()) {
            return Err(RunError::NoTables(reason));
        }
        if let Some(reason) =
            options.custom.filter(|_| is_new).and_then(|custom| plan.obstacle_to(custom.name))
        {
            return Err(RunError::NoCustomTable(reason));
        }
        if options.require_counters {
            let counters = host.run_pinned(|| Counters::open(host))?;
            if !counters.counts_misses() {
                return Err(RunError::NoCounters(counters.advice().unwrap_or_default()));
            }
        }
        Ok(Self { host, plan, memory: constraints.allowance.bytes, patience: options.patience })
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
        self.plan.warning.iter().for_each(|warning| record.run.warn(warning));
        record.run.llc_multiple = Some(self.plan.llc_multiple);
        record.run.pending_because = self.plan.shortage.clone();
        self.plan.refused.iter().for_each(|case| record.add(case.clone()));
        save(record)?;
        self.host.run_pinned(|| {
            let mut bench = self.bench(record)?;
            note_instruments(&bench, record);
            save(record)?;
            for set in &self.plan.sets {
                if let Some(explainer) = &mut bench.explainer {
                    explainer.check_drift(seconds());
                }
                bench.measure(set, &mut |bench, ending| {
                    note_instruments(bench, record);
                    record.run.seconds = seconds();
                    match ending {
                        Ok(case) => record.add(case),
                        Err(reason) => {
                            record.run.pending_because.get_or_insert(reason);
                            return Ok(());
                        }
                    }
                    save(record)
                })?;
            }
            if let Some(explainer) = &mut bench.explainer {
                explainer.measure_drift(seconds());
            }
            note_instruments(&bench, record);
            if record.cases.iter().any(lacks_huge_pages) {
                record.run.warn(
                    "some tables did not get the huge pages that they asked for; `doctor` says why",
                );
            }
            Ok(())
        })?
    }

    fn bench(&self, record: &Record) -> Result<Bench, RunError> {
        let progress = Progress::new(&self.plan, true);
        progress.say("checking counters");
        let counters = Counters::open(self.host);
        counters.advice().iter().chain(&record.run.warnings).for_each(|text| progress.note(text));
        progress.say("calibrating");
        let (llc, quick) = (self.host.llc(), record.run.quick);
        let memory = self.memory.min(CALIBRATION.max(Bytes(8 * llc.0)));
        let explainer =
            (!record.run.time_only).then(|| Explainer::new(self.host.caches(), record, memory));
        let explainer = explainer.transpose().map_err(RunError::Calibration)?;
        let effective = explainer
            .as_ref()
            .and_then(|explainer| Some(explainer.calibration().levels.last()?.effective_bytes));
        let next_set = record
            .cases
            .iter()
            .filter_map(|case| Some(case.samples.as_ref()?.set + 1))
            .max()
            .unwrap_or(0);
        let effort = if quick { Effort::QUICK } else { Effort::USUAL };
        Ok(Bench {
            effort: Effort { patience: self.patience.unwrap_or(effort.patience), ..effort },
            llc,
            usable_llc: match effective {
                _ if record.run.llc_contradicted => llc.max(UNKNOWN_LLC),
                // A neighbour that held some of the cache during calibration may give it back.
                Some(effective) => llc.min(Bytes(2 * effective.0)),
                None => llc,
            },
            line_bytes: self.host.line_bytes(),
            spare_cores: self.host.neighbours().to_vec(),
            counters,
            explainer,
            pulses: Pulses::default(),
            progress,
            random: Random::seed_from_u64(record.run.seed.wrapping_add(next_set as u64)),
            next_set,
        })
    }
}

/// The memory that tables may take.
pub(crate) fn room(options: &Options) -> Allowance {
    let available = available_memory();
    let asked = options.max_memory.filter(|&asked| asked <= available.bytes);
    let origin = match asked {
        Some(_) => "--max-memory".to_owned(),
        None => format!("{} (to lift it, {})", available.limited_by, available.limited_by.remedy()),
    };
    let bytes = Bytes(asked.unwrap_or(available.bytes).0.saturating_sub(RESERVE.0));
    Allowance { bytes, asked_for: options.takes_all_memory || options.max_memory.is_some(), origin }
}

pub(super) fn constraints(host: &Host, run: &Run, options: &Options) -> Constraints {
    let (allowance, custom) = (room(options), options.custom);
    let llc_multiple = run.llc_multiple.or(run.quick.then_some(LEAST_MULTIPLE));
    Constraints { llc: host.llc(), allowance, llc_multiple, seed: run.seed, custom }
}

/// Brings the record's calibration and counters up to date. A resumed run only adds to them: its
/// earlier cases rest on what is there, and it may have less memory or fewer rights than they had.
fn note_instruments(bench: &Bench, record: &mut Record) {
    match (&mut record.calibration, bench.explainer.as_ref().map(Explainer::calibration)) {
        (Some(first), Some(latest)) => first.drift = latest.drift,
        (first, latest) => *first = latest,
    }
    for event in super::saved::counter_events(&bench.counters) {
        match record.counters.iter_mut().find(|known| known.metric == event.metric) {
            Some(known) if known.unusable.is_some() => *known = event,
            Some(_) => {}
            None => record.counters.push(event),
        }
    }
}

fn lacks_huge_pages(case: &Case) -> bool {
    let large = case.table.as_ref().filter(|table| table.llc_ratio > Some(1.0));
    case.params.pages == Some(Pages::Huge)
        && large
            .and_then(|table| table.huge_page_share)
            .is_some_and(|share| share < ENOUGH_HUGE_PAGES)
}

#[cfg(test)]
mod tests;
