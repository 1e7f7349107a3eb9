//! The instruments: clock, perf counters and residency probe.

pub mod calibration;
pub mod clock;
pub mod counters;
pub mod machine;
pub mod operations;
pub mod probe;
