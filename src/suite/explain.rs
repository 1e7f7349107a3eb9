//! Explains a case: the misses and lines that the probe sees, and those that the models predict.

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, Instant};

use super::profile::Profile;
use crate::machine::calibration::Calibrator;
use crate::meter::probe::Misses;
use crate::meter::workload::Workload;
use crate::model::cache::{self, Geometry};
use crate::model::time;
use crate::record::{Calibration, Case, Machine, Metric, ProbePart, Reading, Source};
use crate::stats::Estimate;
use crate::terms::{Array, Bytes, Mode, Operation, Skew};

/// The share of a run that drift checks may take.
const DRIFT_SHARE: f64 = 0.03;

/// Stands in for an associativity that the kernel does not report.
const USUAL_WAYS: usize = 8;

const NO_TRACE: &str = "this table has no trace";
const LOOKUPS_ONLY: &str = "this is known only for lookups, which leave the table as it was";

/// Adds the probe's and the models' metrics to cases.
pub(crate) struct Explainer {
    calibrator: Calibrator,
    machine: Machine,
    /// The time that one case may take.
    budget: Duration,
    /// When the next drift check is due, in seconds of the run.
    next_drift: f64,
}

impl Explainer {
    /// Calibrates the calling thread's core and checks the probe, in at most `memory`.
    pub fn new(machine: &Machine, memory: Bytes, quick: bool) -> io::Result<Self> {
        Ok(Self {
            calibrator: Calibrator::new(machine, memory, quick)?,
            machine: machine.clone(),
            budget: Duration::from_millis(if quick { 220 } else { 540 }),
            next_drift: 10.0,
        })
    }

    /// Everything calibrated so far.
    pub fn calibration(&self) -> Calibration {
        self.calibrator.found().clone()
    }

    /// Measures the machine again if that is due, `seconds` into the run. No table may be alive.
    pub fn check_drift(&mut self, seconds: f64) {
        if seconds >= self.next_drift {
            let began = Instant::now();
            // Without the memory for it, the record just has one point fewer.
            let _ = self.calibrator.measure_drift(seconds);
            self.next_drift = seconds + began.elapsed().as_secs_f64() / DRIFT_SHARE;
        }
    }

    /// Probes and predicts `case`, whose `workload` is warm. It leaves the workload cold.
    pub fn explain(&mut self, workload: &mut dyn Workload, case: &mut Case) {
        if workload.spans().is_empty() {
            return;
        }
        // In this order, because each step disturbs the caches more than the one before.
        self.sample_misses(workload, case);
        let profile = Profile::trace(workload, self.machine.line_bytes, self.budget / 8);
        self.count_fetched(workload, case, profile.is_some());
        self.predict(profile.as_ref(), case);
        self.price_lines(case);
    }

    fn sample_misses(&mut self, workload: &mut dyn Workload, case: &mut Case) {
        type Level = fn(&Misses) -> Option<Estimate>;
        let levels: [(_, _, Level); 2] = [
            (ProbePart::L1Misses, Metric::L1MissesSampled, |misses| misses.l1),
            (ProbePart::LlcMisses, Metric::LlcMissesSampled, |misses| misses.llc),
        ];
        let mut sampled = None;
        for (part, metric, level) in levels {
            let misses = self.calibrator.probe(part).and_then(|probe| {
                let time = self.budget.mul_f64(0.45);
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

    fn count_fetched(&mut self, workload: &mut dyn Workload, case: &mut Case, has_trace: bool) {
        const METRICS: [Metric; 4] = [
            Metric::LinesFetched,
            Metric::LinesFetchedTouched,
            Metric::LinesFetchedBuckets,
            Metric::LinesFetchedNeighbours,
        ];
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
            Ok(probe) if has_trace => match probe.fetched(workload, self.budget.mul_f64(0.35)) {
                None => set_missing(case, &METRICS, LOOKUPS_ONLY),
                Some(lines) => {
                    let parts = [lines.total, lines.touched, lines.buckets, lines.neighbours];
                    case.metrics.extend(METRICS.into_iter().zip(parts.map(probed)));
                }
            },
            Ok(probe) => {
                let lines = probe.survey(workload, 1, self.budget);
                set_missing(case, &METRICS[1..], NO_TRACE);
                case.metrics.insert(Metric::LinesFetched, probed(lines.total));
                set_by_array(case, Metric::LinesFetched, &lines.arrays, |&lines| probed(lines));
            }
        }
    }

    /// Reads only `profile`, the calibration and the case's parameters.
    fn predict(&self, profile: Option<&Profile>, case: &mut Case) {
        const METRICS: [Metric; 3] =
            [Metric::L1MissesPredicted, Metric::LlcMissesPredicted, Metric::NsPredicted];
        let Some(profile) = profile else { return set_missing(case, &METRICS, NO_TRACE) };
        let misses: Vec<_> =
            self.caches().into_iter().map(|at| cache::misses(&profile.popularity, at)).collect();
        for (metric, misses) in METRICS.into_iter().zip([misses.first(), misses.last()]) {
            let misses = misses.expect("calibration finds at least one level");
            case.metrics.insert(metric, Reading::exact(misses.values().sum(), Source::Model));
            set_by_array(case, metric, misses, |&misses| Reading::exact(misses, Source::Model));
        }
    }

    /// The cache levels as they were last measured, nearest first.
    fn caches(&self) -> Vec<Geometry> {
        let found = self.calibrator.found();
        let mut sizes: Vec<Bytes> = found.levels.iter().map(|at| at.effective_bytes).collect();
        let latest = found.drift.iter().rev().find_map(|point| point.llc_effective_bytes);
        if let Some((llc, latest)) = sizes.last_mut().zip(latest) {
            *llc = latest;
        }
        let geometry = |(index, bytes): (usize, Bytes)| Geometry {
            lines: bytes.0 as f64 / self.machine.line_bytes as f64,
            ways: (self.machine.caches.get(index).and_then(|cache| cache.ways))
                .filter(|&ways| ways > 0)
                .unwrap_or(USUAL_WAYS) as f64,
        };
        sizes.into_iter().enumerate().map(geometry).collect()
    }

    /// Prices the modelled lines as if all missed, and the sampled misses as if all overlapped.
    fn price_lines(&self, case: &mut Case) {
        let found = self.calibrator.found();
        let pages = case.params.pages.unwrap_or_default();
        let prices = [
            (Metric::NsFromLines, Metric::LinesModelled, case.params.mode.unwrap_or_default()),
            (Metric::NsFloor, Metric::LlcMissesSampled, Mode::Batched),
        ];
        for (metric, lines, mode) in prices {
            let ns = time::line_ns(found, pages, mode, Bytes(u64::MAX));
            let reading = match case.value(lines).zip(ns) {
                Some((lines, ns)) => Reading::exact(lines * ns, Source::Model),
                None => Reading::missing(format!("this case has no {lines}")),
            };
            case.metrics.insert(metric, reading);
        }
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
