//! The line model on silicon: lines against the misses that were counted with nothing cached.

use cacheline_base::stats::Estimate;
use cacheline_record::{Case, Metric};
use itertools::Itertools;

use super::accuracy::median_of;
use super::judge::{all_under, at_least};
use super::section::{Finding, Section, Verdict};
use crate::intervals::{inverse, quotient};
use crate::readings::trusted;
use crate::results::{Results, layout};
use crate::text::{factor_beside, list, percent};

/// Up to a twentieth of a cold table's lines may be cached, and counts have an error of their own.
const NEARLY_ALL: f64 = 0.9;
const NEAR: f64 = 1.1;

const LEVELS: [(&str, Metric); 2] = [("L1", Metric::L1MissesCold), ("LLC", Metric::LlcMissesCold)];

/// `None` if the record has no cold counts.
pub(super) fn section(results: &Results) -> Option<Section> {
    let over = |cases: &[&Case], misses, lines| {
        let ratio = |case: &Case| quotient(trusted(case, misses)?, trusted(case, lines)?);
        let end = |end: fn(Estimate) -> f64| Some(median_of(cases, |case| ratio(case).map(end))?.0);
        // A few cases give a median no interval of its own, so each case's counts too.
        let (low, high) = (end(|ratio| ratio.low)?.value, end(|ratio| ratio.high)?.value);
        let median = end(|ratio| ratio.value)?;
        Some(
            median
                .covering(Estimate { low, high, ..median })
                .widened(results.noise_of(cases[0], misses)),
        )
    };
    let verdict = |subject: String, finding: &dyn Fn(Metric) -> Option<Finding>| {
        let findings = LEVELS.map(|(_, misses)| finding(misses));
        let is_known = findings.iter().any(Option::is_some);
        is_known
            .then(|| Verdict::new(subject, findings.map(|it| it.unwrap_or_else(Finding::missing))))
    };
    let all_miss = verdict(format!("every touched line misses (> {NEARLY_ALL})"), &|misses| {
        let ratio = over(&results.tables, misses, Metric::LinesTouched)?;
        Some(Finding {
            outcome: at_least(ratio, NEARLY_ALL),
            evidence: factor_beside(ratio, NEARLY_ALL),
        })
    });
    let by_layout = results.tables.iter().copied().into_group_map_by(|case| layout(case));
    let as_modelled =
        by_layout.iter().sorted_by_key(|(name, _)| **name).filter_map(|(name, cases)| {
            verdict(format!("{name} is as modelled (within {NEAR})"), &|misses| {
                let ratio = over(cases, misses, Metric::LinesModelled)?;
                let outcome = all_under(&[ratio, inverse(ratio)], NEAR)?.outcome;
                Some(Finding { outcome, evidence: factor_beside(ratio, NEAR) })
            })
        });
    let added = LEVELS.into_iter().filter_map(|(level, misses)| {
        let ratio = over(&results.tables, misses, Metric::LinesTouched)?.value;
        (ratio >= 1.0).then(|| format!("{} in {level} misses", percent(ratio - 1.0)))
    });
    let sentence = |added| {
        format!(
            "Counted cold, prefetchers and speculation typically add {added} to the lines touched."
        )
    };
    Some(Section {
        title: "The line model, counted cold".to_owned(),
        caption:
            "misses of any cause over lines, with none of the table cached; median of the cases"
                .to_owned(),
        headings: ["claim", "L1 misses", "LLC misses"].map(str::to_owned).into(),
        verdicts: [all_miss?].into_iter().chain(as_modelled).collect(),
        summary: list(added).map(sentence).into_iter().collect(),
        ..Section::default()
    })
}
