//! Hardware events on QEMU's emulated PMU.

use super::super::kernels::{KnownAnswer, KnownAnswers, SetSizes};
use super::super::{Counters, GivenEvents, Quantity};
use super::{host, scripted};

#[test]
#[ignore = "needs QEMU's emulated PMU: .ci/arm boots one"]
fn the_emulated_pmu_counts_instructions_and_no_misses() {
    let host = host();
    let measure = || {
        let counters = Counters::open(&host, &GivenEvents::new());
        let mut kernels = KnownAnswers::new(SetSizes::of(host.caches())).unwrap();
        let counts =
            scripted::measure(&counters, &mut |window| kernels.run(KnownAnswer::Loop, window));
        (counters.counts_misses(), counts)
    };
    let (counts_misses, counts) = host.run_pinned(measure).unwrap();
    for (quantity, count) in &counts {
        eprintln!("{quantity}: {count:?}");
    }
    assert!((0.999..1.001).contains(&counts[&Quantity::Instructions].as_ref().unwrap().value));
    assert!(!counts_misses);
    for (quantity, count) in counts {
        // Its cycles only mirror its instructions, which the checks must notice.
        assert_eq!(count.is_ok(), quantity == Quantity::Instructions);
    }
}
