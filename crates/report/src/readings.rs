//! What can be believed of one case's readings and samples.

use cacheline_base::stats::{self, Estimate};
use cacheline_record::{Case, Metric};

use super::intervals::quotient_apart;

/// The times in states that the run sets up itself, which no neighbour's use of the cache can move.
pub(crate) const CONTROLLED: [Metric; 2] = [Metric::NsCold, Metric::NsWarm];

/// A core that was shared in no more than this share of the samples has hardly moved their median.
pub(crate) const SELDOM: f64 = 0.25;

pub(crate) fn is_clocked(metric: Metric) -> bool {
    use Metric::*;
    matches!(metric, Ns | NsCold | NsWarm | NsP50 | NsP99 | NsP999)
}

/// Whether `metric` is a time, by the clock or in cycles.
pub(crate) fn is_a_time(metric: Metric) -> bool {
    is_clocked(metric) || metric == Metric::Cycles
}

/// Whether `metric` moves with the share of the LLC that other work leaves.
pub(crate) fn follows_the_cache(metric: Metric) -> bool {
    use Metric::*;
    let misses =
        matches!(metric, LlcMisses | LlcDemandMisses | LlcMissesSampled | LlcMissesPredicted);
    misses || (is_a_time(metric) && !CONTROLLED.contains(&metric))
}

/// A reading that a verdict may rest on. Noise spoils what was measured, but not a model or a trace.
/// Nor does it spoil what is measured cold or warm, whose samples are too short for other tasks to hit many.
pub(crate) fn trusted(case: &Case, metric: Metric) -> Option<Estimate> {
    use cacheline_record::Source::{Clock, Perf, Probe};
    let reading = case.metrics.get(&metric)?;
    let is_measured = matches!(reading.source, Some(Clock | Perf | Probe));
    let is_cold_count = Metric::COUNTED_COLD.iter().any(|&(_, cold)| cold == metric);
    let spoilt =
        case.noisy.is_some() && is_measured && !CONTROLLED.contains(&metric) && !is_cold_count;
    reading.estimate().filter(|_| !spoilt && case.failure.is_none())
}

/// The same with the interval of this run's samples alone, and no allowance for a rerun.
pub(crate) fn within_run(case: &Case, metric: Metric) -> Option<Estimate> {
    let stated = trusted(case, metric)?;
    let sampled = case.samples.as_ref().and_then(|samples| match metric {
        Metric::Ns => stats::median(samples.ns.iter().copied()),
        Metric::NsCold => stats::lower_quartile(samples.cold.iter().copied()),
        Metric::NsWarm => stats::lower_quartile(samples.warm.iter().copied()),
        _ => None,
    });
    // Samples are saved with fewer digits than the value.
    let moved = |sampled: Estimate| {
        let end = |end: f64| end * stated.value / sampled.value;
        Estimate { low: end(sampled.low), high: end(sampled.high), ..stated }
    };
    Some(sampled.filter(|sampled| sampled.low > 0.0).map_or(stated, moved))
}

/// Whether the two took turns in one set.
fn are_interleaved(one: &Case, other: &Case) -> bool {
    one.samples.as_ref().zip(other.samples.as_ref()).is_some_and(|(a, b)| a.set == b.set)
}

/// `top` over `bottom` in the time `metric`, if they took turns.
pub(crate) fn interleaved(top: &Case, bottom: &Case, metric: Metric) -> Option<Estimate> {
    let apart = quotient_apart(within_run(top, metric)?, within_run(bottom, metric)?);
    let ratio = match metric {
        _ if !are_interleaved(top, bottom) => None,
        Metric::Ns => stats::paired_ratio(&top.samples.as_ref()?.ns, &bottom.samples.as_ref()?.ns),
        _ => apart.filter(|_| CONTROLLED.contains(&metric)),
    };
    ratio.filter(|ratio| ratio.low > 0.0 && ratio.high.is_finite())
}

/// Whether the cold and warm times of `case` were taken while other work shared the core.
pub(crate) fn had_shared_core(case: &Case) -> bool {
    case.samples.as_ref().is_some_and(|samples| samples.shared_core)
}

/// By how much more of their steady samples one of the two had the core shared. 0 if unknown.
pub(crate) fn sharing_gap(one: &Case, other: &Case) -> f64 {
    let shares = one.value(Metric::CoreShared).zip(other.value(Metric::CoreShared));
    shares.map_or(0.0, |(one, other)| (one - other).abs())
}

/// The median of `value` over the cases that have one, and their number.
pub(crate) fn median_of(
    cases: &[&Case],
    value: impl Fn(&Case) -> Option<f64>,
) -> Option<(Estimate, usize)> {
    let values = cases.iter().filter_map(|case| value(case)).collect::<Vec<_>>();
    Some((stats::median(values.iter().copied())?, values.len()))
}
