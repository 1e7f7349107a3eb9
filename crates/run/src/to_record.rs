//! What the meters found, as a record holds it. The two sets of types meet only here, so that a
//! meter can change while the format does not.

use cacheline_meter::{self as meter, machine};
use cacheline_record::{self as record, Metric, Metrics, Reading, Source};

/// A record type, with the fields before the semicolon copied from those of the same name.
macro_rules! copied {
    ($from:expr => $to:ident { $($same:ident),* $(; $($field:ident: $value:expr),*)? }) => {
        record::$to { $($same: $from.$same.to_owned(),)* $($($field: $value,)*)? }
    };
}

/// The variant of a record's enum that has the same name.
macro_rules! namesake {
    ($value:expr, $from:ty => $to:ty { $($variant:ident),* }) => {
        match $value { $(<$from>::$variant => <$to>::$variant,)* }
    };
}

/// The machine, from `Host::description` or `describe`.
pub fn machine(found: &machine::Description) -> record::Machine {
    let cache =
        |cache: &machine::Cache| copied!(cache => Cache { level, bytes, ways, shared_with });
    let core_type = |kind| {
        namesake!(kind, machine::CoreType => record::CoreType {
            Performance, Efficiency
        })
    };
    let huge_pages = |mode| {
        namesake!(mode, machine::HugePageMode => record::HugePageMode {
            Always, Madvise, Never
        })
    };
    copied!(found => Machine {
        label, cpu, kernel, core, governor, smt_siblings, virtualised;
        llc_bytes: found.caches.llc,
        llc_overridden: found.caches.llc_overridden,
        line_bytes: found.caches.line_bytes(),
        line_assumed: found.caches.is_line_assumed(),
        caches: found.caches.levels.iter().map(cache).collect(),
        cpu_id: found.cpu_id.map(|id| id.to_string()),
        core_type: found.core_type.map(core_type),
        huge_pages: found.huge_pages.map(huge_pages)
    })
}

/// A calibration that was made `seconds` into the run. It has one point of drift.
pub fn calibration(found: &meter::Calibration, seconds: f64) -> record::Calibration {
    let level = |(number, level): (u8, &meter::Level)| {
        copied!(level => Level {
            effective_bytes, latency_ns; level: number
        })
    };
    let translation = |cost: &meter::Translation| {
        copied!(cost => Translation {
            pages, huge_page_share, bytes, extra_ns
        })
    };
    record::Calibration {
        curve: found.curve.iter().map(curve_point).collect(),
        levels: (1..).zip(&found.levels).map(level).collect(),
        drift: vec![drift(&found.drift, seconds)],
        small_page_curve: found.small_page_curve.iter().map(curve_point).collect(),
        parallelism: found.curve.last().map(|point| point.dependent_ns / point.prefetched_ns),
        translation: found.translation.iter().map(translation).collect(),
        neighbours_fetched: found.neighbours_fetched,
        pipeline: pipeline(&found.pipeline),
        probe: proof(&found.probe),
    }
}

/// A point of drift that was measured `seconds` into the run.
pub fn drift(drift: &meter::Drift, seconds: f64) -> record::DriftPoint {
    let llc = drift.llc.map(|llc| {
        copied!(llc => SharedCache { effective_bytes, stay_ms, reused_stay_ms, idle_stay_ms })
    });
    record::DriftPoint { seconds, point: curve_point(&drift.point), llc }
}

/// The costs of the pipeline, but for its chains, which take a table to measure.
pub fn pipeline(costs: &meter::Pipeline) -> record::Pipeline {
    copied!(costs => Pipeline {
        footprint, pages, dependent_ns, dependent_run_ns, independent_ns, prefetched_ns,
        following_line_ns, instruction_ns, cycle_ns, mispredict_ns, window, waiting,
        waiting_vectors, burst_lines;
        prefetch_stall_ns: Some(costs.prefetch_stall_ns), chains: None
    })
}

fn curve_point(point: &meter::CurvePoint) -> record::CurvePoint {
    copied!(point => CurvePoint { bytes, dependent_ns, independent_ns, prefetched_ns })
}

fn proof(proof: &meter::ProbeProof) -> record::ProbeProof {
    let check = |check: &meter::ProbeCheck| {
        copied!(check => ProbeCheck {
            kernel, measured, retried;
            least: *check.allowed.start(),
            most: *check.allowed.end(),
            part: namesake!(check.part, meter::ProbePart => record::ProbePart {
                L1Misses, LlcMisses, Fetched, Survey
            })
        })
    };
    let latencies = proof.latencies.as_ref();
    record::ProbeProof {
        latencies: latencies
            .ok()
            .map(|seen| copied!(seen => LoadLatencies { l1_ns, l2_ns, memory_ns })),
        unusable: latencies.err().cloned(),
        checks: proof.checks.iter().map(check).collect(),
    }
}

/// The event behind each counted metric.
pub fn counter_events(counters: &meter::Counters) -> Vec<record::CounterEvent> {
    let selector = |selector: &meter::Selector| copied!(selector => Selector { kind, config });
    let check = |check: &meter::CounterCheck| {
        copied!(check => CounterCheck {
            step, counted; least: *check.allowed.start(), most: *check.allowed.end()
        })
    };
    let event = |choice: &meter::EventChoice| record::CounterEvent {
        metric: metric(choice.quantity),
        event: choice.event.as_ref().map(|event| event.name.clone()),
        counts: choice.event.as_ref().map(|event| event.counts.into()),
        unusable: choice.unusable(),
        selectors: choice.selectors().iter().map(selector).collect(),
        checks: choice.checks.iter().map(check).collect(),
    };
    counters.events().iter().map(event).collect()
}

/// The counted metrics of a case.
pub fn counted(counts: meter::Counts) -> Metrics {
    let readings = counts.into_iter().map(|(quantity, count)| match count {
        // One sample gives no interval.
        Ok(it) if it.low == it.high => (metric(quantity), Reading::exact(it.value, Source::Perf)),
        Ok(estimate) => (metric(quantity), Reading::estimated(estimate, Source::Perf)),
        Err(reason) => (metric(quantity), Reading::missing(reason)),
    });
    readings.collect()
}

/// The user's events, as the meter takes them.
pub fn given_events(events: &[record::GivenEvent]) -> meter::GivenEvents {
    let codes = |&quantity| {
        let given = events.iter().find(|given| given.metric == metric(quantity))?;
        Some((quantity, given.codes.clone()))
    };
    meter::Scope::All.quantities().iter().filter_map(codes).collect()
}

fn metric(quantity: meter::Quantity) -> Metric {
    namesake!(quantity, meter::Quantity => Metric {
        L1Misses, L1DemandMisses, L2Misses, LlcMisses, LlcDemandMisses, DtlbWalks, Cycles,
        Instructions, BranchMisses
    })
}

#[cfg(test)]
mod tests {
    use cacheline_base::stats::Estimate;
    use cacheline_meter::Quantity::*;

    use super::*;

    #[test]
    fn a_count_is_from_perf_and_a_cause_is_a_reason() {
        let estimate = Estimate { value: 3.0, low: 1.0, high: 5.0 };
        let metrics = counted([(L1Misses, Ok(estimate)), (Cycles, Err("no PMU".into()))].into());
        let fills = &metrics[&Metric::L1Misses];
        assert_eq!((fills.estimate(), fills.source), (Some(estimate), Some(Source::Perf)));
        assert_eq!(metrics[&Metric::Cycles], Reading::missing("no PMU"));
    }

    #[test]
    fn advice_on_counters_names_them_as_the_record_does() {
        let quantities = meter::Scope::All.quantities().iter().map(ToString::to_string);
        assert_eq!(Vec::from_iter(quantities), Metric::COUNTED.map(|metric| metric.to_string()));
    }
}
