//! How well the instrument agrees with itself.

use cacheline_base::stats::Estimate;
use cacheline_base::terms::Mode;
use cacheline_record::{Case, Metric};
use itertools::{Itertools, iproduct};

use super::judge::{all_under, under};
use super::section::{Finding, Judgement, Section, Verdict};
use crate::currency::Currency;
use crate::intervals::inverse;
use crate::names::words;
use crate::readings::{SELDOM, follows_the_cache, had_shared_core, median_of, trusted};
use crate::results::Results;
use crate::text::{percent, share};

const MISS_ERROR: f64 = 0.10;
/// An error of this many misses is allowed however few there are.
const MISS_FLOOR: f64 = 0.05;
/// Where other cores evict lines, a rerun may find this many times the error in LLC misses.
const CONTESTED: f64 = 2.0;
pub(crate) const TIME_ERROR: f64 = 0.15;
const COLD_TIME_ERROR: f64 = 0.10;
const TWIN_ERROR: f64 = 0.03;

/// A prediction, the time that it is of, and the error that it is allowed.
pub(crate) const TIME_CHECKS: [(Metric, Metric, f64); 2] = [
    (Metric::NsPredictedCold, Metric::NsCold, COLD_TIME_ERROR),
    (Metric::NsPredicted, Metric::Ns, TIME_ERROR),
];

/// The misses of one level of cache.
struct Level {
    name: &'static str,
    predicted: Metric,
    sampled: Metric,
    demand: Metric,
    any_cause: Metric,
}

const LEVELS: [Level; 2] = [
    Level {
        name: "L1",
        predicted: Metric::L1MissesPredicted,
        sampled: Metric::L1MissesSampled,
        demand: Metric::L1DemandMisses,
        any_cause: Metric::L1Misses,
    },
    Level {
        name: "LLC",
        predicted: Metric::LlcMissesPredicted,
        sampled: Metric::LlcMissesSampled,
        demand: Metric::LlcDemandMisses,
        any_cause: Metric::LlcMisses,
    },
];

impl Level {
    /// How far `tested` lies outside the counts. Sampled and predicted misses cover the touched lines.
    /// Demand misses lack those that were prefetched, and misses of any cause add untouched ones.
    fn outside_counts(&self, case: &Case, tested: Metric) -> Option<f64> {
        let value = |metric| Some(trusted(case, metric)?.value);
        let (tested, least, most) = (value(tested)?, value(self.demand), value(self.any_cause));
        let gaps =
            least.map(|least| least - tested).into_iter().chain(most.map(|most| tested - most));
        Some(gaps.reduce(f64::max)?.max(0.0) / tested.max(MISS_FLOOR / MISS_ERROR))
    }
}

pub(super) fn section(results: &Results) -> Section {
    let caption = format!(
        "median error; targets are {} of misses or {MISS_FLOOR} misses, {} of cold time and {} of steady",
        share(MISS_ERROR),
        share(COLD_TIME_ERROR),
        share(TIME_ERROR)
    );
    let mut section = Section {
        title: "The instrument's accuracy".to_owned(),
        caption,
        headings: ["check", "error", "cases", "from line counts alone"].map(str::to_owned).to_vec(),
        ..Section::default()
    };
    let verdict = |subject: &str, (error, cases): (Estimate, usize), limit, beside: String| {
        let finding = Finding { outcome: under(error, limit), evidence: percent(error.value) };
        Verdict::new(
            subject,
            [finding, Finding::remark(cases.to_string()), Finding::remark(beside)],
        )
    };
    for level @ Level { name, predicted, sampled, .. } in &LEVELS {
        let outside =
            |&tested| median_of(&results.tables, |case| level.outside_counts(case, tested));
        let errors = [
            ("sampled against counted", outside(sampled)),
            ("predicted against counted", outside(predicted)),
            (
                "predicted against sampled",
                median_error(&results.tables, *predicted, *sampled, MISS_FLOOR / MISS_ERROR),
            ),
        ];
        let doubt =
            if follows_the_cache(*sampled) && results.is_llc_contested() { CONTESTED } else { 1.0 };
        section.verdicts.extend(errors.into_iter().filter_map(|(check, error)| {
            let (error, cases) = error?;
            let error = Estimate { low: error.low / doubt, high: error.high * doubt, ..error };
            Some(verdict(
                &format!("{name} misses, {check}"),
                (error, cases),
                MISS_ERROR,
                String::new(),
            ))
        }));
    }
    if section.verdicts.iter().any(|verdict| verdict.subject.ends_with("counted")) {
        let note = "Against counted misses, the error is the distance from the range between demand \
                    misses and those of any cause. Where a core counts only one of the two, only that \
                    side is checked.";
        section.notes.push(note.to_owned());
    }
    let modes = [Mode::Independent, Mode::Dependent, Mode::Batched];
    for ((predicted, truth, limit), mode) in iproduct!(TIME_CHECKS, modes) {
        let error = |metric| time_error(results, mode, metric, truth);
        let bare = error(Metric::NsFromLines).map(|(error, _)| percent(error.value));
        let subject = format!("{}, {mode}", words(predicted));
        let row = |error| verdict(&subject, error, limit, bare.unwrap_or_default());
        let mut row = error(predicted).map(row);
        // The error beside a busy sibling depends on what that does, so a rerun may differ.
        if let Some(row) = row.as_mut().filter(|_| was_often_shared(results, truth)) {
            row.findings[0].outcome = Judgement::Undecided;
        }
        section.verdicts.extend(row);
    }
    let twins = results
        .twins(Currency::Time.best(&results.tables))
        .flat_map(|(_, ratio)| [ratio, inverse(ratio)])
        .collect_vec();
    section.add(&format!("equal tables (A/A) agree within {}", share(TWIN_ERROR)), |subject| {
        let worst = all_under(&twins, 1.0 + TWIN_ERROR)?;
        let count = Finding::remark((twins.len() / 2).to_string());
        Some(Verdict::new(subject, [worst, count, Finding::remark("")]))
    });
    if let Some(drift) =
        results.drift(Mode::Independent).map(f64::exp_m1).filter(|&drift| drift > 0.0)
    {
        section.notes.push(format!(
            "The cost of a missed line drifted by {} during the run. That widens every comparison \
             of steady times that were not interleaved.",
            percent(drift)
        ));
    }
    section
}

fn was_often_shared(results: &Results, time: Metric) -> bool {
    let share = |case: &&Case| match time {
        Metric::Ns => case.value(Metric::CoreShared).unwrap_or_default(),
        _ => had_shared_core(case).into(),
    };
    results.tables.iter().map(share).sum::<f64>() > SELDOM * results.tables.len() as f64
}

/// The median error of the predicted time `metric` out of cache, and the cases behind it.
pub(crate) fn time_error(
    results: &Results,
    mode: Mode,
    metric: Metric,
    truth: Metric,
) -> Option<(Estimate, usize)> {
    let out_of_cache = |case: &&Case| {
        let large = case.table.is_some() && results.in_cache(case) == Some(false);
        large && case.params.mode == Some(mode)
    };
    let cases = results.tables.iter().copied().filter(out_of_cache).collect_vec();
    median_error(&cases, metric, truth, f64::MIN_POSITIVE)
}

/// The median of the error over the true value, or over `floor` if that is more; and the count.
fn median_error(
    cases: &[&Case],
    tested: Metric,
    truth: Metric,
    floor: f64,
) -> Option<(Estimate, usize)> {
    median_of(cases, |case| {
        let (tested, truth) = (trusted(case, tested)?.value, trusted(case, truth)?.value);
        Some((tested - truth).abs() / truth.max(floor))
    })
}
