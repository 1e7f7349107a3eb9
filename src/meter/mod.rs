//! The instruments: clock, perf counters and residency probe.

pub(crate) mod calibration;
pub(crate) mod clock;
pub(crate) mod counters;
pub(crate) mod probe;
pub(crate) mod workload;
