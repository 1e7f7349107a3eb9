//! Hardware events on QEMU's emulated PMU.

use super::super::Counters;
use super::super::kernels::{Kernel, Kernels};
use super::host;
use cacheline_record::Metric;

#[test]
#[ignore = "needs QEMU's emulated PMU: .ci/arm boots one"]
fn the_emulated_pmu_counts_instructions_and_no_misses() {
    let host = host();
    let measure = || {
        let mut counters = Counters::open(&host);
        let mut kernels = Kernels::new().unwrap();
        let metrics = counters.measure(&mut |window| kernels.run(Kernel::Loop, window));
        (counters.counts_misses(), metrics)
    };
    let (counts_misses, metrics) = host.run_pinned(measure).unwrap();
    for (metric, reading) in &metrics {
        eprintln!("{metric}: {}", serde_json::to_string(reading).unwrap());
    }
    assert!((1.0..1.001).contains(&metrics[&Metric::Instructions].value.unwrap()));
    assert!(!counts_misses);
    for (metric, reading) in metrics {
        let emulated = matches!(metric, Metric::Instructions | Metric::Cycles);
        assert_eq!((reading.value.is_some(), reading.reason.is_none()), (emulated, emulated));
    }
}
