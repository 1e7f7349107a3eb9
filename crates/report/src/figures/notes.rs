//! What is said beneath a figure.

use cacheline_record::{Case, Metric};
use itertools::Itertools;

use crate::{built, compiled, names};

/// The notes of a figure at one setting: where `cases` departed from that, and what is not drawn.
pub(super) fn at_one_setting(cases: &[&Case], metrics: &[Metric]) -> Vec<String> {
    against(cases, &[], metrics)
}

/// The same where `cases` were measured against `rivals`, which are not drawn themselves.
pub(super) fn against(cases: &[&Case], rivals: &[&Case], metrics: &[Metric]) -> Vec<String> {
    let as_compiled = compiled::note(&[cases, rivals].concat());
    built::note(cases).into_iter().chain(as_compiled).chain(omissions(cases, metrics)).collect()
}

/// The notes of a figure that claims no one setting.
pub(super) fn anywhere(cases: &[&Case], metrics: &[Metric]) -> Vec<String> {
    compiled::note(cases).into_iter().chain(omissions(cases, metrics)).collect()
}

/// Why some of `metrics` are not drawn for some of `cases`.
fn omissions(cases: &[&Case], metrics: &[Metric]) -> Vec<String> {
    let readings = cases.iter().cartesian_product(metrics);
    let reasons = readings.filter_map(|(case, &metric)| {
        Some((case.metrics.get(&metric)?.reason.as_ref()?, names::words(metric)))
    });
    let missing = reasons.unique().into_group_map().into_iter().sorted();
    let missing =
        missing.map(|(reason, what)| format!("Not drawn ({}): {reason}", what.join(", ")));
    let failures = cases.iter().filter_map(|case| case.failure.as_ref()).unique();
    let noisy = cases.iter().filter(|case| case.noisy.is_some()).count();
    missing
        .chain(failures.map(|reason| format!("Not drawn, because it failed: {reason}")))
        .chain(
            (noisy > 0).then(|| format!("Noisy cases, whose measurements are not drawn: {noisy}.")),
        )
        .collect()
}
