//! Finding cases in a record, and comparing them no more finely than its noise allows.

use std::collections::HashMap;

use cacheline_base::stats::{self, Estimate};
use cacheline_base::terms::{Mode, Operation};
use cacheline_record::{Calibration, Case, CurvePoint, Metric, Params, Record};
use itertools::Itertools;

use super::base_point::{distance, workload};
use super::intervals::{quotient, quotient_apart, stretched};
use super::readings::{
    CONTROLLED, follows_the_cache, had_shared_core, interleaved, is_a_time, is_clocked,
    sharing_gap, trusted, within_run,
};
use super::reference::{References, without_shift};

/// Log factors that stand in for noise which a record could not measure. Zero would decide too much.
const UNMEASURED_TWIN_NOISE: f64 = 0.03;
const UNMEASURED_DRIFT: f64 = 0.1;

/// The log factor by which a ratio of steady times may differ in a state that was not measured.
const UNMEASURED_STATE: f64 = 0.25;

/// The same for a ratio of times from a shared core, if a rerun has the core to itself.
const UNMEASURED_CORE: f64 = 0.45;

/// A core that is shared makes lookups take up to this many times as long.
const SHARED_CORE: f64 = 2.0;

/// One pair of equal tables may agree by luck. Their cold and warm times usually differ by this much.
const LEAST_CONTROLLED_NOISE: f64 = 0.02;

/// The log factor allowed for a counted event between runs, beyond what its samples show: prefetchers
/// and speculation follow the pace of memory. It is reasoned, not measured.
const UNMEASURED_COUNT: f64 = 0.03;

/// A record, indexed.
pub(crate) struct Results<'a> {
    pub record: &'a Record,
    /// The timed tables: no control, twin or model. Those nearest the base point come first.
    pub tables: Vec<&'a Case>,
    by_id: HashMap<String, &'a Case>,
    by_workload: HashMap<String, Vec<&'a Case>>,
    twin_noises: HashMap<Metric, f64>,
    references: References,
    /// What the arms of a ratio of times are multiplied by, so that chance misleads in none of the
    /// record's comparisons, and not just in one.
    pub stretch: f64,
}

impl<'a> Results<'a> {
    pub(crate) fn new(record: &'a Record) -> Self {
        let is_table = |case: &&Case| !is_model(case) && !case.is_control();
        let mut tables = record.cases.iter().filter(is_table).collect_vec();
        tables.sort_by_cached_key(|case| (distance(&case.params), case.params.id()));
        let by_id = record.cases.iter().map(|case| (case.params.id(), case)).collect();
        let by_workload =
            tables.iter().copied().into_group_map_by(|case| workload(&case.params).id());
        let stretch = stats::stretch_for(tables.len().saturating_sub(1));
        let (twin_noises, references) = (HashMap::new(), References::of(record));
        let results = Self { record, tables, by_id, by_workload, twin_noises, references, stretch };
        let times = CONTROLLED.into_iter().chain([Metric::Ns]);
        let twin_noises = times.map(|time| (time, results.measure_twin_noise(time))).collect();
        Self { twin_noises, ..results }
    }

    pub(crate) fn find(&self, params: &Params) -> Option<&'a Case> {
        self.by_id.get(&params.id()).copied()
    }

    /// The case that differs from `case` by `change`.
    pub(crate) fn changed(
        &self,
        case: &Case,
        change: impl FnOnce(&mut Params),
    ) -> Option<&'a Case> {
        let mut params = case.params.clone();
        change(&mut params);
        self.find(&params)
    }

    /// Every design measured under the workload of `params`.
    pub(crate) fn designs(&self, params: &Params) -> &[&'a Case] {
        self.by_workload.get(&workload(params).id()).map_or(&[], Vec::as_slice)
    }

    /// The plainest table of one layout that was measured under the workload of `params`.
    pub(crate) fn rival(&self, params: &Params, name: &str) -> Option<&'a Case> {
        self.designs(params).iter().copied().find(|case| layout(case) == name)
    }

    /// Whether the table of `case` is no larger than the LLC. `None` if the record cannot tell.
    pub(crate) fn in_cache(&self, case: &Case) -> Option<bool> {
        let small = match &case.table {
            Some(table) => table.llc_ratio? <= 1.0,
            None => case.params.size.is_some(),
        };
        (small || !self.record.run.llc_contradicted).then_some(small)
    }

    /// Each A/A control, with its time in `metric` over that of the equal table beside it.
    pub(crate) fn twins(&self, metric: Metric) -> impl Iterator<Item = (&'a Case, Estimate)> {
        let twins = self.record.cases.iter().filter(|case| case.params.twin == Some(true));
        twins.filter_map(move |twin| {
            let original = self.changed(twin, |params| params.twin = None)?;
            Some((twin, interleaved(twin, original, metric)?))
        })
    }

    /// How far equal tables differed in the time `metric`, as the root mean square of log ratios.
    fn measure_twin_noise(&self, metric: Metric) -> f64 {
        let squares = self.twins(metric).map(|(_, ratio)| ratio.value.ln().powi(2)).collect_vec();
        let noise = stats::mean(&squares).map_or(UNMEASURED_TWIN_NOISE, |mean| mean.value.sqrt());
        if CONTROLLED.contains(&metric) { noise.max(LEAST_CONTROLLED_NOISE) } else { noise }
    }

    fn twin_noise(&self, metric: Metric) -> f64 {
        self.twin_noises.get(&metric).copied().unwrap_or(self.twin_noises[&Metric::Ns])
    }

    /// How far the cost of a missed line moved during the run, as the log ratio of its ninth
    /// decile to its first. `None` if it was not measured twice.
    pub(crate) fn drift(&self, mode: Mode) -> Option<f64> {
        let points = self.record.calibration.iter().flat_map(|calibration| &calibration.drift);
        let costs = points.map(|drift| line_cost(&drift.point, mode)).filter(|&ns| ns > 0.0);
        let logs = costs.map(f64::ln).sorted_by(f64::total_cmp).collect_vec();
        let decile = |share| stats::quantile(&logs, share).unwrap_or_default();
        (logs.len() > 1).then(|| decile(0.9) - decile(0.1))
    }

    /// The log factor by which a time may be off when set against one taken at another moment.
    pub(crate) fn noise(&self, case: &Case) -> f64 {
        self.twin_noise(Metric::Ns)
            .hypot(self.drift(case.params.mode.unwrap_or_default()).unwrap_or(UNMEASURED_DRIFT))
    }

    /// Whether other cores evicted lines from the last level during the run.
    pub(crate) fn is_llc_contested(&self) -> bool {
        self.record.calibration.as_ref().and_then(Calibration::idle_stay_ms).is_some()
    }

    /// The same as `noise` for `metric`. Where other cores evict lines, last-level misses drift as times do.
    pub(crate) fn noise_of(&self, case: &Case, metric: Metric) -> f64 {
        use Metric::{LlcDemandMisses, LlcMisses, LlcMissesSampled};
        match metric {
            LlcMisses | LlcDemandMisses | LlcMissesSampled if self.is_llc_contested() => {
                self.noise(case)
            }
            _ if is_a_time(metric) => self.noise(case),
            Metric::Instructions => 0.0,
            _ if metric.counted_as().is_some() => UNMEASURED_COUNT,
            _ => 0.0,
        }
    }

    /// How many times as slow the machine was beside `case` as beside one of any record.
    pub(crate) fn machine_shift(
        &self,
        case: &Case,
        (results, other): (&Results, &Case),
        time: Metric,
    ) -> Option<Estimate> {
        self.references.beside(case)?.shift_from(results.references.beside(other)?, time)
    }

    /// `top` over `bottom` in the state that `metric` was measured in. Times that were not
    /// interleaved are tied through the reference loop, or else widened by the run's drift.
    pub(crate) fn ratio_as_measured(
        &self,
        top: &Case,
        bottom: &Case,
        metric: Metric,
    ) -> Option<Estimate> {
        let shared = [top, bottom].map(|it| CONTROLLED.contains(&metric) && had_shared_core(it));
        if shared[0] != shared[1] {
            return quotient(trusted(top, metric)?, trusted(bottom, metric)?);
        }
        let (above, below) = (within_run(top, metric)?, within_run(bottom, metric)?);
        let shift = self.machine_shift(top, (self, bottom), metric);
        let drift = || {
            let is_steady = matches!(metric, Metric::Ns | Metric::Cycles);
            let sharing = if is_steady { sharing_gap(top, bottom) } else { 0.0 };
            let drift = self.noise_of(top, metric).max(self.noise_of(bottom, metric));
            drift.hypot(sharing * SHARED_CORE.ln())
        };
        let among_many = |ratio: Estimate| stretched(ratio, self.stretch);
        let alike = |ratio: Estimate| among_many(ratio.widened(self.twin_noise(metric)));
        match (interleaved(top, bottom, metric), shift) {
            (Some(ratio), _) => Some(alike(ratio)),
            (None, Some(shift)) => without_shift(alike(quotient_apart(above, below)?), shift),
            _ if is_clocked(metric) => Some(among_many(quotient(above, below)?.widened(drift()))),
            _ => Some(quotient(above, below)?.widened(drift())),
        }
    }

    /// The same, with an interval that covers the other states of the cache and the core too.
    pub(crate) fn ratio(&self, top: &Case, bottom: &Case, metric: Metric) -> Option<Estimate> {
        let others = other_states(metric, &[top, bottom]).into_iter();
        let others = others.filter_map(|other| self.ratio_as_measured(top, bottom, other));
        let ratio = others.fold(self.ratio_as_measured(top, bottom, metric)?, Estimate::covering);
        let is_open = metric == Metric::Ns && [top, bottom].iter().any(|it| self.lacks_an_end(it));
        let was_shared = is_clocked(metric) && had_shared_core(top) && had_shared_core(bottom);
        let ratio = ratio.widened(if is_open { UNMEASURED_STATE } else { 0.0 });
        Some(ratio.widened(if was_shared { UNMEASURED_CORE } else { 0.0 }))
    }

    /// Whether a rerun may find `case` in a state that its run tried to measure, and could not. A
    /// table too small to be made cold will not become so by chance.
    fn lacks_an_end(&self, case: &Case) -> bool {
        let lacks = |time| case.metrics.get(&time).is_some_and(|ns| ns.value.is_none());
        lacks(Metric::NsWarm) || (lacks(Metric::NsCold) && self.in_cache(case) != Some(true))
    }
}

/// The metrics that all of `cases` have, which give the quantity of `metric` in the states that a
/// rerun may come to. In a cold table every line that is touched is a miss.
pub(crate) fn other_states(metric: Metric, cases: &[&Case]) -> Vec<Metric> {
    let all_have = |metric: &Metric| cases.iter().all(|case| case.value(*metric).is_some());
    let others = match metric {
        Metric::Ns => CONTROLLED.to_vec(),
        Metric::LlcMisses if all_have(&Metric::LlcMissesCold) => vec![Metric::LlcMissesCold],
        _ if is_a_time(metric) || !follows_the_cache(metric) => Vec::new(),
        _ => Vec::from_iter(all_have(&Metric::NsCold).then_some(Metric::LinesTouched)),
    };
    others.into_iter().filter(all_have).collect()
}

pub(crate) fn layout(case: &Case) -> &str {
    case.params.layout.as_deref().unwrap_or_default()
}

pub(crate) fn is_model(case: &Case) -> bool {
    matches!(case.params.op, Operation::ModelLines | Operation::ModelChurn)
}

pub(crate) fn line_cost(point: &CurvePoint, mode: Mode) -> f64 {
    match mode {
        Mode::Dependent => point.dependent_ns,
        Mode::Independent => point.independent_ns,
        Mode::Batched => point.prefetched_ns,
    }
}
