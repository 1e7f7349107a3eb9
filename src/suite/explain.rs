//! Explains a case: the misses and lines that the probe sees, and those that the models predict.

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, Instant};

use super::{profile, saved};
use crate::machine::Caches;
use crate::meter::Misses;
use crate::meter::Operations;
use crate::meter::{Calibrator, Pipeline, ProbePart};
use crate::model::predict::{Conditions, Profile};
use crate::record::{Calibration, Case, Machine, Metric, Reading, Record, Source, typical_stay};
use crate::stats::Estimate;
use crate::table::memory::Span;
use crate::terms::{Array, Bytes, Mode, Operation, Pages, Skew};

/// The share of a run that drift checks may take.
const DRIFT_SHARE: f64 = 0.03;

/// More traced operations than this tell the cache model little that is new.
const MOST_TRACED: usize = 200_000;

pub(super) const NO_TRACE: &str = "hashbrown and custom tables have no trace";
const LOOKUPS_ONLY: &str = "this is known only for lookups, which leave the table as it was";

const PULSES_A_STAY: usize = 8;

/// Why a case whose operations take about `pace` cannot be explained, if it cannot. The probe needs
/// some thousands of operations, and some for each array, whatever time it is given.
pub(super) fn obstacle(
    case: &Case,
    pace: Duration,
    arrays: Result<Vec<Span>, &'static str>,
) -> Option<&'static str> {
    const SLOWEST: Duration = Duration::from_micros(20);
    const MOST_LINES: f64 = 256.0;
    const MOST_ARRAYS: usize = 16;
    match arrays {
        Err(reason) => Some(reason),
        Ok(arrays) if arrays.len() > MOST_ARRAYS => Some("the probe takes at most 16 arrays"),
        _ if pace > SLOWEST || case.value(Metric::LinesTouched) > Some(MOST_LINES) => {
            Some("the probe takes operations of at most 20 µs and 256 lines")
        }
        _ => None,
    }
}

/// What the machine was like between the samples of one table set.
#[derive(Default)]
pub(super) struct Pulses {
    count: usize,
    pipelines: Vec<Pipeline>,
    idle_stays_ms: Vec<Option<f64>>,
}

/// Adds the probe's and the models' metrics to cases.
pub(super) struct Explainer {
    calibrator: Calibrator,
    /// What this process calibrated, with the drift of the whole run.
    calibration: Calibration,
    machine: Machine,
    quick: bool,
    /// When the next drift check is due, in seconds of the run.
    next_drift: f64,
    turn: u64,
}

impl Explainer {
    /// Calibrates the calling thread's core and checks the probe, in at most `memory`. The drift
    /// that `record` has seen so far is kept.
    pub fn new(caches: &Caches, record: &Record, memory: Bytes) -> io::Result<Self> {
        let calibrator = Calibrator::new(caches, memory, record.run.quick)?;
        let mut calibration = saved::calibration(calibrator.found(), record.run.seconds);
        if let Some(earlier) = &record.calibration {
            calibration.drift.splice(..0, earlier.drift.iter().cloned());
        }
        Ok(Self {
            calibrator,
            calibration,
            machine: record.machine.clone(),
            quick: record.run.quick,
            next_drift: record.run.seconds + 10.0,
            turn: 0,
        })
    }

    /// Everything calibrated so far.
    pub fn calibration(&self) -> Calibration {
        self.calibration.clone()
    }

    /// Measures drift if that is due.
    pub fn check_drift(&mut self, seconds: f64) {
        if seconds >= self.next_drift {
            self.measure_drift(seconds);
        }
    }

    /// Measures the machine again, `seconds` into the run. No table may be alive.
    pub fn measure_drift(&mut self, seconds: f64) {
        let began = Instant::now();
        // Without the memory for it, the record just has one point fewer.
        if let Ok(drift) = self.calibrator.measure_drift() {
            self.calibration.drift.push(saved::drift(&drift, seconds));
        }
        self.next_drift = seconds + began.elapsed().as_secs_f64() / DRIFT_SHARE;
    }

    /// Measures the machine just after a sample, on the `memory` of its table.
    pub fn take_pulse(&mut self, memory: &[u8], pages: Pages, pulses: &mut Pulses) {
        self.turn += 1;
        if memory.len() >= Pipeline::SMALLEST_MEMORY {
            pulses.pipelines.push(Pipeline::measure(
                memory,
                pages,
                self.machine.line_bytes,
                self.turn,
            ));
        }
        // Waiting for lines to leave is slow, and futile where no other core evicts them.
        if pulses.count.is_multiple_of(PULSES_A_STAY) && self.calibration.idle_stay_ms().is_some() {
            pulses.idle_stays_ms.push(self.calibrator.idle_stay_ms());
        }
        pulses.count += 1;
    }

    /// Probes and predicts `case`, whose `workload` is warm. It leaves the workload cold.
    pub fn explain(&mut self, workload: &mut dyn Operations, case: &mut Case, pulses: &Pulses) {
        let pages = case.params.pages.unwrap_or_default();
        let alike = pulses.pipelines.iter().copied().filter(|pipeline| pipeline.pages == pages);
        case.pipeline = Pipeline::typical(&alike.collect::<Vec<_>>()).as_ref().map(saved::pipeline);
        // In this order, because each step disturbs the caches more than the one before.
        self.sample_misses(workload, case);
        let stays = pulses.idle_stays_ms.iter().copied();
        let idle_stay_ms = typical_stay(stays.chain([self.calibrator.idle_stay_ms()]));
        let profile =
            profile::trace(workload, self.machine.line_bytes, MOST_TRACED, self.budget(case) / 8);
        self.count_fetched(workload, case, profile.is_some());
        let conditions = Conditions {
            machine: &self.machine,
            calibration: &self.calibration,
            pipeline: case.pipeline.unwrap_or(self.calibration.pipeline),
            idle_stay_ms,
            // An insertion's kicks wait for one another.
            mode: case.params.mode.unwrap_or(Mode::Dependent),
            pages,
        };
        predict(&conditions, profile.as_ref(), case);
        let table = workload.spans().iter().map(|span| Bytes(span.len as u64)).sum();
        price_lines(&conditions, table, case);
    }

    /// The time that `case` may take. A churned table has many cases.
    fn budget(&self, case: &Case) -> Duration {
        Duration::from_millis(if self.quick || case.params.cap.is_some() { 220 } else { 450 })
    }

    fn sample_misses(&mut self, workload: &mut dyn Operations, case: &mut Case) {
        type Level = fn(&Misses) -> Option<Estimate>;
        let levels: [(_, _, Level); 2] = [
            (ProbePart::L1Misses, Metric::L1MissesSampled, |misses| misses.l1),
            (ProbePart::LlcMisses, Metric::LlcMissesSampled, |misses| misses.llc),
        ];
        let (mut sampled, time) = (None, self.budget(case).mul_f64(0.45));
        for (part, metric, level) in levels {
            let misses = self.calibrator.probe(part).and_then(|probe| {
                let misses = sampled.get_or_insert_with(|| probe.misses(workload, time));
                misses.as_ref().ok_or(NO_TRACE.into())
            });
            match misses {
                Err(reason) => set_missing(case, &[metric], &reason),
                Ok(misses) => {
                    case.metrics.insert(metric, probed(level(&misses.whole)));
                    set_by_array(case, metric, &misses.arrays, |misses| probed(level(misses)));
                }
            }
        }
    }

    fn count_fetched(&mut self, workload: &mut dyn Operations, case: &mut Case, has_trace: bool) {
        const METRICS: [Metric; 4] = [
            Metric::LinesFetched,
            Metric::LinesFetchedTouched,
            Metric::LinesFetchedBuckets,
            Metric::LinesFetchedNeighbours,
        ];
        let budget = self.budget(case);
        let part = if has_trace { ProbePart::Fetched } else { ProbePart::Survey };
        let probe = match self.calibrator.probe(part) {
            _ if case.params.op != Operation::Lookup => Err(LOOKUPS_ONLY.into()),
            _ if !has_trace && case.params.skew.unwrap_or_default() != Skew::Uniform => {
                Err("with no trace, this is known only for evenly spread lookups".into())
            }
            probe => probe,
        };
        match probe {
            Err(reason) => set_missing(case, &METRICS, &reason),
            Ok(probe) if has_trace => match probe.fetched(workload, budget.mul_f64(0.35)) {
                None => set_missing(case, &METRICS, LOOKUPS_ONLY),
                Some(lines) => {
                    let parts = [lines.total, lines.touched, lines.buckets, lines.neighbours];
                    case.metrics.extend(METRICS.into_iter().zip(parts.map(probed)));
                }
            },
            Ok(probe) => {
                let lines = probe.survey(workload, 1, budget);
                set_missing(case, &METRICS[1..], NO_TRACE);
                case.metrics.insert(Metric::LinesFetched, probed(lines.total));
                set_by_array(case, Metric::LinesFetched, &lines.arrays, |&lines| probed(lines));
            }
        }
    }
}

/// The predictions see the trace and the calibration kernels, and no result of `case`.
fn predict(conditions: &Conditions, profile: Option<&Profile>, case: &mut Case) {
    const MISSES: [Metric; 2] = [Metric::L1MissesPredicted, Metric::LlcMissesPredicted];
    let Some(profile) = profile else {
        return set_missing(case, &[MISSES[0], MISSES[1], Metric::NsPredicted], NO_TRACE);
    };
    let modelled = |&value: &f64| Reading::exact(value, Source::Model);
    let prediction = conditions.predict(profile);
    for (metric, misses) in MISSES.into_iter().zip([&prediction.l1, &prediction.llc]) {
        case.metrics.insert(metric, modelled(&misses.values().sum()));
        set_by_array(case, metric, misses, modelled);
    }
    let ns = match case.params.op {
        Operation::Lookup => modelled(&prediction.ns),
        _ => Reading::missing("the time model covers only lookups"),
    };
    case.metrics.insert(Metric::NsPredicted, ns);
}

/// Prices the modelled lines as if all missed, and the sampled misses as if all were prefetched.
fn price_lines(conditions: &Conditions, table: Bytes, case: &mut Case) {
    let prices = [
        (Metric::NsFromLines, Metric::LinesModelled, conditions.mode),
        (Metric::NsFloor, Metric::LlcMissesSampled, Mode::Batched),
    ];
    for (metric, lines, mode) in prices {
        let ns = case.value(lines).map(|lines| lines * conditions.missed_line_ns(mode, table));
        let missing = || Reading::missing(format!("this case has no {lines}"));
        case.metrics
            .insert(metric, ns.map_or_else(missing, |ns| Reading::exact(ns, Source::Model)));
    }
}

fn probed(estimate: Option<Estimate>) -> Reading {
    let reading = estimate.map(|estimate| Reading::estimated(estimate, Source::Probe));
    reading.unwrap_or_else(|| Reading::missing("the probe got too few samples"))
}

fn set_missing(case: &mut Case, metrics: &[Metric], reason: &str) {
    case.metrics.extend(metrics.iter().map(|&metric| (metric, Reading::missing(reason))));
}

fn set_by_array<T>(
    case: &mut Case,
    metric: Metric,
    values: &BTreeMap<Array, T>,
    reading: impl Fn(&T) -> Reading,
) {
    for facts in case.table.iter_mut().flat_map(|table| &mut table.arrays) {
        facts.metrics.extend(values.get(&facts.array).map(|value| (metric, reading(value))));
    }
}

/// Marks what `Explainer::explain` would have added as missing.
pub(super) fn leave_unexplained(case: &mut Case, reason: &str) {
    use Metric::*;
    let probed = [L1MissesSampled, LlcMissesSampled, LinesFetched];
    set_missing(case, &probed, reason);
    set_missing(case, &[L1MissesPredicted, LlcMissesPredicted, NsPredicted], reason);
}
