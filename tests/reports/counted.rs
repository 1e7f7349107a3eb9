//! Records from a machine with a PMU.

use cacheline_base::terms::Mode;
use cacheline_record::Metric::{self, *};
use cacheline_record::{Case, Params, Reading, Record, Source};
use cacheline_report::{html, terminal, verdicts};
use serde_json::json;

use crate::synthetic::*;
use crate::{assert_says, run};

fn with_counts(mut case: Case, counts: &[(Metric, f64)]) -> Case {
    let reading = |&(metric, value)| (metric, Reading::exact(value, Source::Perf));
    case.metrics.extend(counts.iter().map(reading));
    case
}

/// A lookup that touches two lines, of which one is sampled as an LLC miss.
fn counted(counts: &[(Metric, f64)]) -> Record {
    let mut record = record([with_counts(case(base("tagged"), 2.0, 30.0), counts)]);
    let event =
        |metric| json!({ "metric": metric, "event": format!("EVENT.{metric}"), "counts": "it" });
    record.counters = serde_json::from_value(Metric::COUNTED.map(event).into()).unwrap();
    record
}

#[test]
fn every_count_and_its_event_reach_the_terminal_the_page_and_markdown() {
    let metrics = Metric::COUNTED.into_iter().chain([L1MissesCold, LlcMissesCold]);
    let counts =
        Vec::from_iter(metrics.zip((311..).map(|hundredths| f64::from(hundredths) / 100.0)));
    let record = counted(&counts);
    let page = html::page(std::slice::from_ref(&record));
    let before_the_details = page.split("<details").next().unwrap().to_owned();
    let markdown = run("export", &[&record], &["--format", "markdown"]).stdout;
    for text in [terminal::results(&record), before_the_details, markdown] {
        counts.iter().for_each(|(_, value)| assert_says(&text, &format!("{value:.2}")));
        ["+1.20", "+1.21", "EVENT.cycles"].iter().for_each(|words| assert_says(&text, words));
    }
}

#[test]
fn demand_misses_lead_where_no_others_are_counted_but_never_for_a_batch() {
    let demand = [(L1DemandMisses, 1.75), (LlcDemandMisses, 0.25)];
    assert_says(&terminal::results(&counted(&demand)), "touched demand demand steady");
    let batch = case(Params { mode: Some(Mode::Batched), ..base("tagged") }, 2.0, 30.0);
    assert_says(
        &terminal::results(&record([with_counts(batch, &demand)])),
        "counted sampled steady",
    );
}

#[test]
fn prefetches_are_no_error_of_the_probe_but_a_value_outside_the_counts_is() {
    for (demand, any_cause, outcome) in
        [(0.1, 1.9, "holds 0.0%"), (0.1, 0.7, "fails 30%"), (1.4, 1.9, "fails 40%")]
    {
        let text = verdicts::text(&counted(&[(LlcDemandMisses, demand), (LlcMisses, any_cause)]));
        assert_says(&text, &format!("LLC misses, sampled against counted {outcome}"));
    }
}

#[test]
fn cold_counts_test_the_line_model() {
    let text = verdicts::text(&counted(&[(L1MissesCold, 2.02), (LlcMissesCold, 3.0)]));
    assert_says(&text, "touched line misses holds 1.01x ±3% holds 1.50x");
    assert_says(&text, "modelled line of tagged misses holds 1.01x ±3% holds 1.50x");
    assert_says(&text, "1.0% in L1 misses and 50% in LLC misses");
    assert_says(
        &verdicts::text(&counted(&[(LlcMissesCold, 1.0)])),
        "of tagged misses - fails 0.50x",
    );
    let mut noisy = counted(&[(LlcMissesCold, 2.0)]);
    noisy.cases[0].noisy = Some("preempted".to_owned());
    assert_says(&verdicts::text(&noisy), "touched line misses - holds");
    assert!(!verdicts::text(&single(30.0)).contains("counted cold"));
}

#[test]
fn the_gate_allows_cycles_to_drift_and_compares_no_counts_across_events() {
    let gate = |old: &Record, new: &Record, metric| {
        run("compare", &[old, new], &["--metric", metric, "--fail-over", "2"])
    };
    let at = |value| counted(&[(Cycles, value), (Instructions, value), (LlcMissesCold, value)]);
    assert_eq!(gate(&at(100.0), &at(108.0), "cycles").status, 0);
    assert_eq!(gate(&at(100.0), &at(108.0), "instructions").status, 1);
    assert_eq!(gate(&at(100.0), &at(150.0), "cycles").status, 1);
    let mut other = at(100.0);
    other.counters.iter_mut().for_each(|counter| counter.event = Some("another".to_owned()));
    assert_says(&gate(&at(100.0), &other, "llc_misses_cold").stderr, "unlike meters");
}
