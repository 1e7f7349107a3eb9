//! The line model on silicon: lines against the misses that were counted with nothing cached.

use cacheline_base::stats::Estimate;
use cacheline_record::{Case, Metric};
use itertools::Itertools;

use super::judge::at_least;
use super::section::{Finding, Section, Verdict};
use crate::intervals::quotient;
use crate::readings::{median_of, trusted};
use crate::results::{Results, layout};
use crate::text::{factor_beside, list, percent};

/// Up to a twentieth of a cold table's lines may be cached, and counts have an error of their own.
const NEARLY_ALL: f64 = 0.9;

const LEVELS: [(&str, Metric); 2] = [("L1", Metric::L1MissesCold), ("LLC", Metric::LlcMissesCold)];

/// `None` if the record has no cold counts.
pub(super) fn section(results: &Results) -> Option<Section> {
    let verdict = |subject: String, cases: &[&Case], lines| {
        let findings = LEVELS.map(|(_, misses)| {
            let ratio = median_ratio(results, cases, misses, lines)?;
            Some(Finding {
                outcome: at_least(ratio, NEARLY_ALL),
                evidence: factor_beside(ratio, NEARLY_ALL),
            })
        });
        let is_known = findings.iter().any(Option::is_some);
        is_known
            .then(|| Verdict::new(subject, findings.map(|it| it.unwrap_or_else(Finding::missing))))
    };
    let touched =
        verdict("every touched line misses".to_owned(), &results.tables, Metric::LinesTouched)?;
    let by_layout = results.tables.iter().copied().into_group_map_by(|case| layout(case));
    let modelled =
        by_layout.iter().sorted_by_key(|(name, _)| **name).filter_map(|(name, cases)| {
            verdict(format!("every modelled line of {name} misses"), cases, Metric::LinesModelled)
        });
    let added = LEVELS.into_iter().filter_map(|(level, misses)| {
        let ratio = median_ratio(results, &results.tables, misses, Metric::LinesTouched)?.value;
        (ratio >= 1.0).then(|| format!("{} in {level} misses", percent(ratio - 1.0)))
    });
    let sentence = |added| {
        format!(
            "Counted cold, prefetchers and speculation typically add {added} to the lines touched."
        )
    };
    Some(Section {
        title: "The line model, counted cold".to_owned(),
        caption: format!(
            "misses of any cause over lines, the median of the cases; a claim holds from {NEARLY_ALL}, and \
             what is over 1 was added by prefetchers and speculation"
        ),
        headings: ["claim", "L1 misses", "LLC misses"].map(str::to_owned).into(),
        verdicts: [touched].into_iter().chain(modelled).collect(),
        summary: list(added).map(sentence).into_iter().collect(),
        ..Section::default()
    })
}

/// A few cases give a median no interval of its own, so it covers the typical case's interval too.
fn median_ratio(
    results: &Results,
    cases: &[&Case],
    misses: Metric,
    lines: Metric,
) -> Option<Estimate> {
    let ratio = |case: &Case| quotient(trusted(case, misses)?, trusted(case, lines)?);
    let of_end = |end: fn(Estimate) -> f64| Some(median_of(cases, |case| ratio(case).map(end))?.0);
    let (low, high) = (of_end(|ratio| ratio.low)?.value, of_end(|ratio| ratio.high)?.value);
    let median = of_end(|ratio| ratio.value)?;
    Some(
        median
            .covering(Estimate { low, high, ..median })
            .widened(results.noise_of(cases[0], misses)),
    )
}
