//! The instruments of `cacheline-bench`: the clock, perf counters, the residency probe and
//! calibration. They know no table and no file format.

#![warn(missing_docs, unnameable_types)]

mod calibration;
mod clock;
mod counters;
pub mod flush;
mod lines;
pub mod machine;
mod operations;
mod probe;
mod sibling;
mod timer;

pub use calibration::{
    Calibration, Calibrator, Contradiction, CurvePoint, Drift, Level, Pipeline, Reference,
    SharedCache, Translation, can_check_llc, check_llc,
};
pub use clock::{Disturbance, Timed, on_core, time};
pub use counters::{
    CountSamples, CounterCheck, Counters, CountingWindow, Counts, Event, EventChoice, GivenEvents,
    MOST_COUNTERS, Quantity, Scope, Selector,
};
pub use lines::touched_region;
pub use operations::Operations;
pub use probe::{
    Census, Fetched, LoadLatencies, Misses, Probe, ProbeCheck, ProbePart, ProbeProof, RandomLines,
    SampledMisses, Surveyed,
};
pub use sibling::{Era, Sibling};
