use super::*;
use crate::record::{Build, Machine, Reading, Run, Samples, Source};

/// A design whose rounds take `ns`, give or take 4% in a pattern that `phase` shifts.
fn case(op: Operation, layout: &str, ns: f64, phase: usize, bytes: f64) -> Case {
    let rounds = (phase..phase + 20).map(|round| ns * [0.96, 1.04][round % 2]).collect_vec();
    let metrics = [
        (
            Metric::Ns,
            Reading::estimated(crate::stats::median(rounds.clone()).unwrap(), Source::Clock),
        ),
        (Metric::BytesPerKey, Reading::exact(bytes, Source::Allocation)),
        (Metric::LinesTouched, Reading::exact(ns / 10.0, Source::Trace)),
    ];
    Case {
        metrics: metrics.into(),
        samples: Some(Samples { ns: rounds, ..Samples::default() }),
        ..Case::new(Params { op, layout: Some(layout.to_owned()), ..Params::default() })
    }
}

fn lookups(layout: &str, ns: f64, phase: usize, bytes: f64) -> Case {
    case(Operation::Lookup, layout, ns, phase, bytes)
}

fn advice(cases: Vec<Case>, writes: f64) -> String {
    let (build, machine, run) = (Build::default(), Machine::default(), Run::default());
    let record = Record {
        format_version: 1,
        build,
        machine,
        run,
        counters: Vec::new(),
        calibration: None,
        cases,
    };
    measured(&record, &Params::default(), writes, Vec::new()).split_whitespace().join(" ")
}

#[test]
fn hashbrown_wins_when_it_is_fastest() {
    let text =
        advice(vec![lookups("tagged", 30.0, 0, 36.0), lookups(HASHBROWN, 20.0, 1, 70.0)], 0.0);
    let answer = "Choose hashbrown: it is the fastest. It beats tagged with 2.00 against 3.00 touched lines.";
    assert!(text.ends_with(answer), "{text}");
}

#[test]
fn a_tie_is_called_a_tie_and_goes_to_the_smallest() {
    let close = [lookups("inline", 20.0, 0, 50.0), lookups("tagged", 20.4, 1, 36.0)];
    let text = advice([&close[..], &[lookups(HASHBROWN, 40.0, 0, 30.0)]].concat(), 0.0);
    assert!(
        text.contains("1= inline") && text.contains("1= tagged") && text.contains("3 hashbrown"),
        "{text}"
    );
    assert!(text.contains("Choose tagged: it is the smallest of 2 that tie."), "{text}");
}

#[test]
fn writes_are_weighed_by_their_share() {
    let cases = vec![
        lookups("tagged", 20.0, 0, 36.0),
        lookups(HASHBROWN, 30.0, 0, 36.0),
        case(Operation::Build, "tagged", 120.0, 0, 36.0),
        case(Operation::Build, HASHBROWN, 50.0, 0, 36.0),
    ];
    assert!(advice(cases.clone(), 0.05).contains("1 tagged 25.0 "));
    assert!(advice(cases, 0.5).contains("1 hashbrown 40.0 "));
}

#[test]
fn a_noisy_design_is_named_and_not_ranked() {
    let noisy = Case { noisy: Some("preempted".to_owned()), ..lookups("inline", 5.0, 0, 36.0) };
    let text = advice(vec![noisy, lookups("tagged", 20.0, 0, 36.0)], 0.0);
    assert!(
        text.contains("Left out, inline: preempted") && text.contains("Choose tagged"),
        "{text}"
    );
}
