//! Finding cases in a record, and comparing them no more finely than its noise allows.

use std::collections::HashMap;

use cacheline_base::stats::{self, Estimate};
use cacheline_base::terms::{Mode, Operation};
use cacheline_record::{Calibration, Case, CurvePoint, Metric, Params, Record};
use itertools::Itertools;

use super::base_point::{distance, workload};

/// Log factors that stand in for noise which a record could not measure. Zero would decide too much.
const UNMEASURED_TWIN_NOISE: f64 = 0.03;
const UNMEASURED_DRIFT: f64 = 0.1;

/// A record, indexed.
pub(crate) struct Results<'a> {
    pub record: &'a Record,
    /// The timed tables: no control, twin or model. Those nearest the base point come first.
    pub tables: Vec<&'a Case>,
    by_id: HashMap<String, &'a Case>,
    by_workload: HashMap<String, Vec<&'a Case>>,
    /// How far equal tables differed, as the root mean square of log ratios.
    twin_noise: f64,
}

impl<'a> Results<'a> {
    pub(crate) fn new(record: &'a Record) -> Self {
        let is_table = |case: &&Case| !is_model(case) && !case.is_control();
        let mut tables = record.cases.iter().filter(is_table).collect_vec();
        tables.sort_by_cached_key(|case| (distance(&case.params), case.params.id()));
        let by_id = record.cases.iter().map(|case| (case.params.id(), case)).collect();
        let by_workload =
            tables.iter().copied().into_group_map_by(|case| workload(&case.params).id());
        let mut results = Self { record, tables, by_id, by_workload, twin_noise: 0.0 };
        let squares = results.twins().map(|(_, ratio)| ratio.value.ln().powi(2)).collect_vec();
        results.twin_noise =
            stats::mean(&squares).map_or(UNMEASURED_TWIN_NOISE, |mean| mean.value.sqrt());
        results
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

    /// Each A/A control, with its time over that of the equal table beside it.
    pub(crate) fn twins(&self) -> impl Iterator<Item = (&'a Case, Estimate)> {
        let twins = self.record.cases.iter().filter(|case| case.params.twin == Some(true));
        twins.filter_map(|twin| {
            let original = self.changed(twin, |params| params.twin = None)?;
            Some((twin, paired(twin, original)?))
        })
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
        self.twin_noise
            .hypot(self.drift(case.params.mode.unwrap_or_default()).unwrap_or(UNMEASURED_DRIFT))
    }

    /// The same for `metric`. Where other cores evict lines, last-level misses drift as times do.
    pub(crate) fn noise_of(&self, case: &Case, metric: Metric) -> f64 {
        use Metric::{LlcDemandMisses, LlcMisses, LlcMissesSampled};
        let contested =
            || self.record.calibration.as_ref().and_then(Calibration::idle_stay_ms).is_some();
        match metric {
            LlcMisses | LlcDemandMisses | LlcMissesSampled if contested() => self.noise(case),
            _ if is_clocked(metric) => self.noise(case),
            _ => 0.0,
        }
    }

    /// `top` over `bottom`. Interleaved times pair up and are widened by the A/A controls; other
    /// times are widened by drift as well.
    pub(crate) fn ratio(&self, top: &Case, bottom: &Case, metric: Metric) -> Option<Estimate> {
        let apart = quotient(trusted(top, metric)?, trusted(bottom, metric)?)?;
        Some(match paired(top, bottom) {
            Some(ratio) if metric == Metric::Ns => widened(ratio, self.twin_noise),
            _ => widened(apart, self.noise_of(top, metric).max(self.noise_of(bottom, metric))),
        })
    }
}

pub(crate) fn layout(case: &Case) -> &str {
    case.params.layout.as_deref().unwrap_or_default()
}

pub(crate) fn is_model(case: &Case) -> bool {
    matches!(case.params.op, Operation::ModelLines | Operation::ModelChurn)
}

pub(crate) fn is_clocked(metric: Metric) -> bool {
    matches!(metric, Metric::Ns | Metric::NsP50 | Metric::NsP99 | Metric::NsP999)
}

/// A reading that a verdict may rest on. Noise spoils what was measured, but not a model or a trace.
pub(crate) fn trusted(case: &Case, metric: Metric) -> Option<Estimate> {
    use cacheline_record::Source::{Clock, Perf, Probe};
    let reading = case.metrics.get(&metric)?;
    let spoilt = case.noisy.is_some() && matches!(reading.source, Some(Clock | Perf | Probe));
    reading.estimate().filter(|_| !spoilt && case.failure.is_none())
}

pub(crate) fn line_cost(point: &CurvePoint, mode: Mode) -> f64 {
    match mode {
        Mode::Dependent => point.dependent_ns,
        Mode::Independent => point.independent_ns,
        Mode::Batched => point.prefetched_ns,
    }
}

fn paired(top: &Case, bottom: &Case) -> Option<Estimate> {
    trusted(top, Metric::Ns).and(trusted(bottom, Metric::Ns))?;
    let (top, bottom) = (top.samples.as_ref()?, bottom.samples.as_ref()?);
    let ratio = (top.set == bottom.set).then(|| stats::paired_ratio(&top.ns, &bottom.ns))?;
    ratio.filter(|ratio| ratio.low > 0.0 && ratio.high.is_finite())
}

/// The ratio of two independent estimates, over the whole of both intervals. `None` if the bottom
/// is zero.
pub(crate) fn quotient(top: Estimate, bottom: Estimate) -> Option<Estimate> {
    (bottom.value > 0.0).then(|| Estimate {
        value: top.value / bottom.value,
        low: top.low / bottom.high,
        high: if bottom.low > 0.0 { top.high / bottom.low } else { f64::INFINITY },
    })
}

/// `ratio` with the log factor `noise` added to each arm, in quadrature.
pub(crate) fn widened(Estimate { value, low, high }: Estimate, noise: f64) -> Estimate {
    if noise == 0.0 {
        return Estimate { value, low, high };
    }
    let arm = |end: f64| if value > 0.0 { (end / value).ln().hypot(noise).exp() } else { 1.0 };
    Estimate { value, low: value / arm(low), high: high.max(value * arm(high)) }
}

/// The ratio of two ratios, whose errors add in quadrature.
pub(crate) fn quotient_apart(top: Estimate, bottom: Estimate) -> Option<Estimate> {
    let arm = |up: f64, down: f64| (up / top.value).ln().hypot((down / bottom.value).ln()).exp();
    let value = top.value / bottom.value;
    let (low, high) = (value / arm(top.low, bottom.high), value * arm(top.high, bottom.low));
    (top.value > 0.0 && bottom.value > 0.0).then_some(Estimate { value, low, high })
}

pub(crate) fn inverse(Estimate { value, low, high }: Estimate) -> Estimate {
    Estimate { value: value.recip(), low: high.recip(), high: low.recip() }
}

/// The geometric mean of `ratios`. Their errors may have one cause, so they are not taken to cancel.
pub(crate) fn geometric_mean(ratios: &[Estimate]) -> Option<Estimate> {
    let mean = |end: fn(&Estimate) -> f64| {
        (ratios.iter().map(|ratio| end(ratio).ln()).sum::<f64>() / ratios.len() as f64).exp()
    };
    (!ratios.is_empty()).then(|| Estimate {
        value: mean(|ratio| ratio.value),
        low: mean(|ratio| ratio.low),
        high: mean(|ratio| ratio.high),
    })
}
