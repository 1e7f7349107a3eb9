use cacheline_record::{Metric, Params, Reading, Source};
use serde_json::json;

use crate::synthetic::*;
use crate::{HOSTILE, assert_says, run};

#[test]
fn bad_flags_are_refused() {
    for flags in [
        ["--fail-over", "NaN"],
        ["--fail-over", "-1"],
        ["--metric", "speed"],
        ["--metric", "cycles"],
        ["--filter", "nothing"],
    ] {
        let ran = run("compare", &[&single(1.0), &single(1.0)], &flags);
        assert_eq!(ran.status, 2);
        assert_says(&ran.stderr, flags[0]);
    }
}

#[test]
fn ratios_machines_lone_cases_and_changed_winners_are_shown() {
    let race = |ns| record([case(base("tagged"), 2.2, 30.0), case(base("inline"), 4.8, ns)]);
    let mut other = race(20.0);
    other.machine.kernel = HOSTILE.to_owned();
    other.cases.push(case(Params { width: Some(24), ..base("chunked") }, 1.0, 1.0));
    let text = run("compare", &[&race(40.0), &other], &[]).stdout;
    for words in [
        // Neither record measured its noise, so each gets the stated 3% and 10%.
        "40.0 20.0 0.50x (0.43-0.58)",
        "kernel",
        "only in B: 1 lookup/chunked",
        "30.0 tagged 20.0 inline",
    ] {
        assert_says(&text, words);
    }
    assert!(!text.contains('\u{1b}'));
}

#[test]
fn unlike_things_are_flagged_or_not_compared() {
    let counted = |event: &str, llc_ratio, huge_page_share| {
        let mut record = single(30.0);
        let table = record.cases[0].table.as_mut().unwrap();
        (table.llc_ratio, table.huge_page_share) = (Some(llc_ratio), Some(huge_page_share));
        record.cases[0].metrics.insert(Metric::LlcMisses, Reading::exact(1.0, Source::Perf));
        record.counters =
            serde_json::from_value(json!([{ "metric": "llc_misses", "event": event }])).unwrap();
        record
    };
    let (old, new) = (counted("one-event", 4.0, 1.0), counted("another", 2.0, 0.0));
    let text = run("compare", &[&old, &new], &["--metric", "llc_misses"]).stdout;
    for words in [
        "unlike meters",
        "from one-event and the other from another",
        "huge pages differs",
        "LLC's differs",
    ] {
        assert_says(&text, words);
    }
}
