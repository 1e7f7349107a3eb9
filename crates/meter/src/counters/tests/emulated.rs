//! Hardware events on QEMU's emulated PMU.

use super::super::kernels::{KnownAnswer, KnownAnswers};
use super::super::{Counters, Quantity};
use super::host;

#[test]
#[ignore = "needs QEMU's emulated PMU: .ci/arm boots one"]
fn the_emulated_pmu_counts_instructions_and_no_misses() {
    let host = host();
    let measure = || {
        let mut counters = Counters::open(&host);
        let mut kernels = KnownAnswers::new().unwrap();
        let counts = counters.measure(&mut |window| kernels.run(KnownAnswer::Loop, window));
        (counters.counts_misses(), counts)
    };
    let (counts_misses, counts) = host.run_pinned(measure).unwrap();
    for (quantity, count) in &counts {
        eprintln!("{quantity}: {count:?}");
    }
    assert!((1.0..1.001).contains(&counts[&Quantity::Instructions].as_ref().unwrap().value));
    assert!(!counts_misses);
    for (quantity, count) in counts {
        let emulated = matches!(quantity, Quantity::Instructions | Quantity::Cycles);
        assert_eq!(count.is_ok(), emulated);
    }
}
