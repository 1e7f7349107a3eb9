//! The instruments: clock, perf counters and residency probe.

pub(crate) mod workload;
