//! Each way in which a PMU fails ends in its cause, never in a number.

use cacheline_base::stats::Estimate;

use super::super::kernels::KnownAnswer;
use super::super::{CountSamples, Counts, Quantity, Scope, Selector};
use super::event;
use super::scripted::*;
use crate::machine::fixture::Fixture;

fn assert_missing(count: &Result<Estimate, String>, cause: &str) {
    assert!(count.as_ref().is_err_and(|reason| reason.contains(cause)), "{count:?}");
}

fn values(counts: &Counts) -> usize {
    counts.values().flatten().count()
}

fn counted(counts: &Counts, quantity: Quantity) -> Estimate {
    counts[&quantity].clone().unwrap()
}

#[test]
fn a_sound_pmu_counts_everything_in_three_passes_with_intervals() {
    let pmu = ScriptedPmu::new(|_| Opening::Works);
    let counters = pmu.counters(&ice_lake(), sound);
    assert_eq!(counters.advice(), None);
    assert!(counters.counts_misses());
    let fills = event(&counters, Quantity::L1Misses);
    assert_eq!(fills.event.as_ref().unwrap().name, "L1D.REPLACEMENT");
    assert_eq!(fills.selectors(), [Selector { kind: 4, config: L1_FILLS }]);
    assert_eq!(
        Vec::from_iter(fills.checks.iter().map(|check| check.counted)),
        [1.0, 1.0, 0.75, 0.0]
    );

    let mut calls = 0;
    let counts = measure(&counters, &mut |window| {
        calls += 1;
        pmu.work(window, |config| if config == L1_FILLS { calls as f64 } else { config as f64 })
    });
    assert_eq!((calls, values(&counts)), (3 * REPEATS, 9));
    assert_eq!(counted(&counts, Quantity::L1Misses), Estimate { low: 1.0, value: 7.0, high: 13.0 });
    assert_eq!(counted(&counts, Quantity::DtlbWalks).value, WALKS as f64);
    assert_eq!(counted(&counts, Quantity::Cycles).value, 0.0, "a true zero is a value");
}

#[test]
fn each_errno_has_its_cause_and_one_fix() {
    let paranoid = |level| ice_lake().file("/proc/sys/kernel/perf_event_paranoid", level);
    let guest = || Fixture::usual().file("/proc/sys/kernel/perf_event_paranoid", 4);
    let wsl = guest().file("/proc/sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2");
    let metal = guest().cpuinfo(|_| "flags\t: fpu".into());
    for (machine, errno, cause, fix) in [
        (guest(), libc::ENOENT, "exposes no PMU", "virtual PMU"),
        (guest(), libc::EACCES, "exposes no PMU", "root will not help"),
        (wsl, libc::ENOENT, "exposes no PMU", "hardwarePerformanceCounters=true"),
        (metal, libc::ENOENT, "exposes no PMU", "newer kernel"),
        (paranoid(3), libc::EACCES, "paranoid is 3", "sysctl kernel.perf_event_paranoid=2"),
        (paranoid(2), libc::EACCES, "security module", "SELinux"),
        (ice_lake(), libc::EPERM, "seccomp", "--cap-add PERFMON"),
        (ice_lake(), libc::ENODEV, "no perf events", "gVisor"),
        (ice_lake(), libc::ENOSYS, "no perf events", "CONFIG_PERF_EVENTS"),
        (ice_lake(), libc::ENOENT, "does not offer", "bare-metal"),
        (ice_lake(), libc::EINVAL, "does not offer", "bare-metal"),
        (ice_lake(), libc::ENXIO, "does not offer", "bare-metal"),
        (ice_lake(), libc::EOPNOTSUPP, "does not offer", "bare-metal"),
        (ice_lake(), libc::EBUSY, "not scheduled", "other profilers"),
        (ice_lake(), libc::ENOSPC, "not scheduled", "nmi_watchdog=0"),
        (ice_lake(), libc::EMFILE, "too many open files", "ulimit -n"),
        (ice_lake(), libc::EIO, "perf events failed", "os error 5"),
    ] {
        let pmu = ScriptedPmu::new(move |_| Opening::Fails(errno));
        let counters = pmu.counters(&machine, |_, _| panic!("there is nothing to check"));
        let advice = counters.advice().unwrap();
        assert!(advice.starts_with("No hardware counters: "), "{advice}");
        assert_eq!(
            (advice.matches(cause).count(), advice.matches(fix).count()),
            (1, 1),
            "{advice}"
        );
        assert!(!counters.counts_misses());
        assert!(counters.events().iter().all(|event| event.unusable.is_some()));

        let counts = measure(&counters, &mut |_| panic!("there is nothing to count"));
        assert_eq!(counts.len(), 9);
        counts.values().for_each(|count| assert_missing(count, cause));
    }
}

#[test]
fn an_event_that_opens_but_is_filtered_to_zero_is_dead() {
    let pmu = ScriptedPmu::new(|_| Opening::Works);
    let counters = pmu.counters(&ice_lake(), |config, kernel| match config {
        LLC_ANY | LLC_DEMAND => 0.0,
        _ => sound(config, kernel),
    });
    assert!(!counters.counts_misses());
    let advice = counters.advice().unwrap();
    assert!(advice.starts_with("No llc_misses, llc_demand_misses: the event opens"), "{advice}");
    let counts = measure(&counters, &mut |window| pmu.work(window, |_| 1.0));
    assert_missing(&counts[&Quantity::LlcMisses], "counts nothing");
    assert_eq!(values(&counts), 7);
}

#[test]
fn an_event_that_counts_something_else_is_refused() {
    type Rate = fn(KnownAnswer) -> f64;
    let impostors: [(u64, Quantity, Rate, &str); 9] = [
        (LLC_ANY, Quantity::LlcMisses, |kernel| sound(L1_FILLS, kernel), "fits L2"),
        (L1_FILLS, Quantity::L1Misses, |kernel| sound(L2_FILLS, kernel), "fits L2"),
        (L1_DEMAND, Quantity::L1DemandMisses, |kernel| sound(LLC_DEMAND, kernel), "fits L2"),
        (L2_FILLS, Quantity::L2Misses, |kernel| sound(LLC_ANY, kernel), "larger than L2"),
        (CYCLES, Quantity::Cycles, |kernel| sound(INSTRUCTIONS, kernel), "flushed line"),
        (LLC_ANY, Quantity::LlcMisses, |kernel| 7.0 * sound(LLC_DEMAND, kernel), "7.00 for each"),
        (L1_FILLS, Quantity::L1Misses, |kernel| sound(L1_DEMAND, kernel), "prefetch"),
        (L1_DEMAND, Quantity::L1DemandMisses, |_| 1.0, "line in L1"),
        (INSTRUCTIONS, Quantity::Instructions, |_| 0.5, "tight loop"),
    ];
    for (impostor, quantity, rate, cause) in impostors {
        let pmu = ScriptedPmu::new(|_| Opening::Works);
        let counters = pmu.counters(&ice_lake(), |config, kernel| {
            if config == impostor { rate(kernel) } else { sound(config, kernel) }
        });
        let counts = measure(&counters, &mut |window| pmu.work(window, |_| 1.0));
        assert_missing(&counts[&quantity], cause);
        assert_eq!(values(&counts), 8);
    }
}

#[test]
fn a_generic_event_gets_only_the_name_that_its_counts_fit() {
    let unknown = Fixture::usual().x86("GenuineIntel", 6, 0xfe).pmu("cpu", 4, None);
    for (behaves_as, name, other) in [
        (L1_FILLS, Quantity::L1Misses, Quantity::L1DemandMisses),
        (L1_DEMAND, Quantity::L1DemandMisses, Quantity::L1Misses),
    ] {
        let pmu = ScriptedPmu::new(|_| Opening::Works);
        let counters = pmu.counters(&unknown, |_, kernel| sound(behaves_as, kernel));
        assert_eq!(event(&counters, name).event.as_ref().unwrap().name, "L1-dcache-load-misses");
        assert_eq!(event(&counters, name).unusable, None);
        let excused = event(&counters, other);
        assert!(excused.unusable().unwrap().ends_with(&format!("proved to count {name}")));
        assert!(!excused.is_rejected());
    }
}

#[test]
fn a_counter_that_missed_part_of_its_window_gives_no_value() {
    for (opening, cause) in [
        (Opening::LosesItsSlot, "not scheduled"),
        (Opening::Runs(0), "not scheduled"),
        (Opening::Runs(990), "only part"),
    ] {
        // Whichever event is starved, the others are unharmed.
        for (starved, quantity) in [(L1_FILLS, Quantity::L1Misses), (CYCLES, Quantity::Cycles)] {
            let pmu = ScriptedPmu::new(|_| Opening::Works);
            let counters = pmu.counters(&ice_lake(), sound);
            pmu.set_policy(move |config| if config == starved { opening } else { Opening::Works });
            let counts = measure(&counters, &mut |window| pmu.work(window, |_| 1.0));
            assert_missing(&counts[&quantity], cause);
            assert_eq!(values(&counts), 8);
        }
    }
}

#[test]
fn one_lost_repeat_is_left_out_and_not_counted_as_zero() {
    let pmu = ScriptedPmu::new(|_| Opening::Works);
    let counters = pmu.counters(&ice_lake(), sound);
    let mut first = Some(Opening::LosesItsSlot);
    pmu.set_policy(move |_| first.take().unwrap_or(Opening::Works));
    let counts = measure(&counters, &mut |window| pmu.work(window, |_| 2.0));
    assert_eq!(counted(&counts, Quantity::L1Misses).low, 2.0);
}

#[test]
fn running_longer_than_enabled_is_tolerated() {
    let pmu = ScriptedPmu::new(|_| Opening::Runs(1003));
    assert_eq!(pmu.counters(&ice_lake(), sound).advice(), None);
}

#[test]
fn the_parts_of_a_summed_event_are_added() {
    let zen3 = Fixture::usual().x86("AuthenticAMD", 0x19, 1).pmu("cpu", 4, None);
    let pmu = ScriptedPmu::new(|_| Opening::Works);
    let counters = pmu.counters(&zen3, |_, kernel| sound(LLC_ANY, kernel) / 2.0);
    let rate = |config| if config == 0x1f72 { 0.75 } else { 2.25 };
    let counts = measure(&counters, &mut |window| pmu.work(window, rate));
    assert_eq!(counted(&counts, Quantity::LlcMisses).value, 3.0);
}

#[test]
fn a_given_event_replaces_the_listed_one_if_it_passes_the_checks() {
    let outcome = |code| {
        let pmu = ScriptedPmu::new(|_| Opening::Works);
        let given = [(Quantity::LlcMisses, vec![code])].into();
        event(&pmu.counters_given(&ice_lake(), &given, sound), Quantity::LlcMisses).clone()
    };
    let right = outcome(LLC_ANY);
    assert_eq!(
        (right.selectors(), right.unusable()),
        (&[Selector { kind: 4, config: 3 }][..], None)
    );
    for (code, cause) in
        [(L2_FILLS, "larger than L2"), (LLC_DEMAND, "prefetch"), (0xdead, "nothing")]
    {
        let wrong = outcome(code);
        assert!(wrong.is_rejected() && wrong.unusable().unwrap().contains(cause), "{wrong:?}");
    }
}

#[test]
fn a_driver_that_insists_on_leaving_out_guests_is_obeyed() {
    let pmu = ScriptedPmu::new(|_| Opening::MustExcludeGuests);
    assert_eq!(pmu.counters(&ice_lake(), sound).advice(), None);
}

#[test]
fn fills_take_one_pass_and_have_a_reason_until_they_are_sampled() {
    let pmu = ScriptedPmu::new(|_| Opening::Works);
    let counters = pmu.counters(&ice_lake(), sound);
    assert_missing(
        &counters.counts(CountSamples::of(Scope::Fills), "too small")[&Quantity::L1Misses],
        "too small",
    );
    let (mut samples, mut calls) = (CountSamples::of(Scope::Fills), 0);
    counters.sample(&mut samples, &mut |window| {
        calls += 1;
        pmu.work(window, |_| 2.0)
    });
    let counts = counters.counts(samples, "");
    assert_eq!((calls, counts.len(), counted(&counts, Quantity::LlcMisses).value), (1, 2, 2.0));
}

#[test]
fn two_events_that_both_count_prefetches_are_no_fault_of_the_core() {
    let graviton_4 = Fixture::usual().arm(0x41, |_| 0xd4f).pmu("armv8_pmuv3_0", 9, Some("0-3"));
    let pmu = ScriptedPmu::new(|_| Opening::Works);
    let counters = pmu.counters(&graviton_4, |_, kernel| sound(L1_FILLS, kernel));
    assert_eq!(event(&counters, Quantity::L1Misses).unusable, None);
    assert!(
        event(&counters, Quantity::L1DemandMisses).unusable().unwrap().ends_with("count l1_misses")
    );
    assert!(event(&counters, Quantity::LlcDemandMisses).is_rejected(), "it counts another level");
}
