//! The instruments: clock, perf counters and residency probe.

pub mod calibration;
pub mod clock;
pub mod counters;
mod lines;
pub mod machine;
pub mod operations;
pub mod probe;
mod timer;
