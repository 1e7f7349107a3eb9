//! The decision, on scripted latencies.

use super::*;
use crate::machine::fixture::Fixture;

const MEMORY_NS: f64 = 100.0;

fn listing(sizes: &[&str], flag: Option<Bytes>) -> Caches {
    Fixture::bare(1).caches(0..1, sizes, 64).detect(None, flag).unwrap().caches().clone()
}

/// The verdict where the caches really hold `held`, and a hit takes `hit_ns`.
fn verdict(caches: &Caches, held: Bytes, hit_ns: f64, memory: Bytes) -> Option<Contradiction> {
    let measure = |footprint: Bytes| {
        assert!(footprint <= memory);
        let hits = (held.0 as f64 / footprint.0 as f64).min(1.0);
        Ok(ReadTimes { warm_ns: hits * hit_ns + (1.0 - hits) * MEMORY_NS, flushed_ns: MEMORY_NS })
    };
    judge(caches, memory, measure).unwrap()
}

#[test]
fn a_hidden_level_is_found_and_the_suggested_size_passes() {
    let sizes = ["64K", "1024K"];
    let on_altra = |flag| verdict(&listing(&sizes, flag), Bytes::mib(33), 25.0, Bytes::gib(2));
    let found = on_altra(None).unwrap();
    assert_eq!(found.suggested, Some(Bytes::mib(64)));
    let text = found.to_string();
    assert!(
        text.contains("1 MiB that the kernel reports") && text.contains("--llc 64MiB"),
        "{text}"
    );
    assert_eq!(on_altra(found.suggested), None);
    assert_eq!(on_altra(Some(Bytes::mib(32))), None);
    assert!(on_altra(Some(Bytes::mib(2))).unwrap().to_string().contains("2 MiB that --llc gives"));
}

#[test]
fn a_right_size_passes_even_if_hits_are_free_and_no_level_repeats_another() {
    for (sizes, held_kib) in [
        (&["32K", "1024K"][..], 1056),
        (&["128K", "12288K"], 12416),
        (&["64K", "1024K", "1024K"], 2112),
        (&["64K", "2048K", "1024K"], 3136),
        (&["48K", "2048K", "516096K"], 518_192),
    ] {
        for held in [Bytes::kib(held_kib), Bytes::kib(held_kib / 10)] {
            assert_eq!(verdict(&listing(sizes, None), held, 0.0, Bytes::gib(2)), None, "{sizes:?}");
        }
    }
}

#[test]
fn little_memory_costs_the_suggestion_and_then_the_check() {
    let caches = listing(&["64K", "1024K"], None);
    let found = verdict(&caches, Bytes::mib(33), 25.0, Bytes::mib(20)).unwrap();
    assert!(found.suggested.is_none() && found.to_string().ends_with("with --llc"));
    assert!(!can_check_llc(&caches, Bytes::mib(2)));
    assert_eq!(check_llc(&caches, Bytes::mib(2)).unwrap(), None);
}

/// Whether rounds with these warm and flushed times, by number, contradict the stated size.
fn contradicts(times: impl Fn(usize) -> (f64, f64)) -> bool {
    let mut rounds =
        (0..).map(times).map(|(warm_ns, flushed_ns)| ReadTimes { warm_ns, flushed_ns });
    ReadTimes::measure(|| rounds.next().unwrap()).is_under(CONTRADICTING_SHARE)
}

#[test]
fn noise_does_not_contradict_a_right_size() {
    let all_but_one_flushed_round_preempted = |n| (55.0, if n == 15 { 100.0 } else { 9000.0 });
    assert!(!contradicts(all_but_one_flushed_round_preempted));
    let one_lucky_draw = |n| (if n == 2 { 20.0 } else { 55.0 }, 100.0);
    assert!(!contradicts(one_lucky_draw));
    let coarse_clock = |_| (0.0, 2000.0);
    assert!(!contradicts(coarse_clock));
    let flush_does_nothing = |_| (12.0, 12.0);
    assert!(!contradicts(flush_does_nothing));
}

#[test]
fn noise_in_half_of_the_rounds_does_not_hide_a_wrong_size() {
    assert!(contradicts(|n| if n % 2 == 0 { (9000.0, 9000.0) } else { (15.0, 100.0) }));
}

#[test]
fn the_reads_stay_inside_a_footprint_of_any_size() {
    for (footprint, line_bytes) in [(1, 512), (4097, 16), (130_001, 64), (3 << 20, 128)] {
        let round = Reads::over(Bytes(footprint), line_bytes).unwrap().round();
        assert!(round.warm_ns.is_finite() && round.flushed_ns.is_finite());
    }
}
