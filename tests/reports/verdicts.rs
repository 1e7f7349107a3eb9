use cacheline_base::terms::Mode;
use cacheline_record::{Case, Metric, Params, Record, SharedCache};
use cacheline_report::verdicts::text;

use crate::assert_says;
use crate::synthetic::*;

/// Tagged lookups at 8 and 64 bytes: 30 ns, and `wide_ns`.
fn widths(wide_ns: f64) -> Record {
    let at = |width| Params { width: Some(width), ..base("tagged") };
    record([case(at(8), 2.2, 30.0), case(at(64), 2.2, wide_ns)])
}

#[test]
fn each_currency_has_its_own_outcome() {
    assert_says(&text(&widths(30.0)), "holds 1.00x holds 1.00x - holds 1.00x");
    assert_says(&text(&widths(45.0)), "holds 1.00x holds 1.00x - fails 1.50x");
    assert_says(&text(&widths(45.0)), "modelled lines sampled LLC misses cold time steady time");
}

#[test]
fn drift_widens_only_cases_that_were_not_interleaved() {
    let mut record = Record { calibration: Some(calibration(1.3)), ..widths(36.0) };
    assert_says(&text(&record), "fails 1.20x");
    record.cases[1].samples.as_mut().unwrap().set = 1;
    assert_says(&text(&record), "undecided 1.20x (0.92-1.57)");
}

#[test]
fn equal_tables_that_differ_make_a_small_gap_undecided() {
    let mut record = widths(36.0);
    record.cases.push(case(
        Params { twin: Some(true), ..record.cases[0].params.clone() },
        2.2,
        36.0,
    ));
    assert_says(&text(&record), "undecided 1.20x (1.00-1.44)");
    assert_says(&text(&record), "within 3% fails 1.20x");
}

#[test]
fn a_noisy_case_gives_no_verdict_in_misses_or_time() {
    let mut record = widths(45.0);
    record.cases[1].noisy = Some("preempted".to_owned());
    assert_says(&text(&record), "holds 1.00x noisy - noisy");
}

#[test]
fn the_crossing_is_found_apart_in_lines_and_in_time() {
    let pair = |(width, lines, ns)| {
        let at = |layout| Params { width: Some(width), ..base(layout) };
        [case(at("tagged"), 2.2, 30.0), case(at("inline"), lines, ns)]
    };
    let inline = [(8, 1.2, 15.0), (16, 2.4, 20.0), (32, 4.8, 25.0), (64, 9.6, 50.0)];
    let verdicts = text(&record(inline.into_iter().flat_map(pair)));
    assert_says(&verdicts, "holds at 16 B holds at 16 B - fails at 64 B");
    assert_says(
        &verdicts,
        "at 16 B in modelled lines, at 16 B in sampled LLC misses and at 64 B in steady time",
    );

    let sparse = text(&record([inline[0], inline[3]].into_iter().flat_map(pair)));
    assert_says(&sparse, "undecided at 16-64 B undecided at 16-64 B - undecided at 16-64 B");
}

#[test]
fn a_winner_is_named_and_a_tie_is_called_one() {
    let race = |ns| text(&record([case(base("tagged"), 2.2, 30.0), case(base("inline"), 4.8, ns)]));
    assert_says(&race(20.0), "32 B, 0% absent 20.0 inline In short");
    assert_says(&race(30.0), "30.0 inline = tagged");
    assert_says(&race(20.0), "32-byte entries, in steady time: inline at 0% absent.");
}

#[test]
fn churn_has_one_winner_in_reads_and_another_in_time() {
    let design = |(kick, cap, reads, ns, overflow)| {
        with(case(churn(kick, cap, 1.0), reads, ns), Metric::OverflowShare, overflow)
    };
    let designs = [
        ("oldest", 2, 1.5, 100.0, 0.08),
        ("room-bit", 2, 1.8, 120.0, 0.06),
        ("look-home", 8, 3.0, 80.0, 0.005),
    ];
    let verdicts = text(&record(designs.map(design)));
    assert_says(&verdicts, "1.50 oldest cap 2 - 80.0 look-home cap 8");
    assert_says(&verdicts, "at equal cap fails 1.20x fails 1.20x - fails 1.20x");
    assert_says(&verdicts, "fails 2.00x fails 2.00x - holds 0.80x");
}

#[test]
fn targets_are_geometric_means_with_the_worst_cell() {
    let cell = |(width, ns)| {
        [
            case(peer("hashbrown", Mode::Independent, width), 2.0, 40.0),
            case(peer("auto", Mode::Batched, width), 2.0, ns),
        ]
    };
    let verdicts = text(&record([(8, 5.0), (128, 50.0)].into_iter().flat_map(cell)));
    assert_says(&verdicts, "batched lookups, 2.0x - holds 2.53x ±4% 2 0.80x at 128 B");
    assert_says(&verdicts, "fails 0.80x");
}

#[test]
fn a_prediction_within_the_floor_of_misses_counts_as_right() {
    let check = |predicted| -> Case {
        with(case(base("tagged"), 0.04, 30.0), Metric::LlcMissesPredicted, predicted)
    };
    assert_says(&text(&record([check(0.06)])), "predicted against sampled holds 8.0%");
    assert_says(&text(&record([check(0.08)])), "predicted against sampled fails 12%");
}

#[test]
fn what_was_not_measured_is_said() {
    assert_says(&text(&record([])), "No verdicts");
    assert_says(&text(&widths(30.0)), "Not measured: other designs");
    assert_says(&text(&widths(30.0)), "tags gain most on absent keys;");
}

#[test]
fn an_error_in_llc_misses_needs_twice_the_margin_where_other_cores_evict_lines() {
    for (predicted, alone, contested) in [
        (1.04, "holds", "holds"),
        (1.07, "holds", "undecided"),
        (1.15, "fails", "undecided"),
        (1.3, "fails", "fails"),
    ] {
        for (idle_stay_ms, outcome) in [(None, alone), (Some(10.0), contested)] {
            let mut calibration = calibration(1.0);
            let llc = SharedCache { idle_stay_ms, ..SharedCache::default() };
            calibration.drift.iter_mut().for_each(|point| point.llc = Some(llc));
            let lookup =
                with(case(base("tagged"), 2.0, 30.0), Metric::LlcMissesPredicted, predicted);
            let record = Record { calibration: Some(calibration), ..record([lookup]) };
            assert_says(
                &text(&record),
                &format!("LLC misses, predicted against sampled {outcome}"),
            );
        }
    }
}
