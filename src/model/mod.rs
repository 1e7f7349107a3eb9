//! Lines, churn, cache and time models: pure functions, with no clock and no system calls.

pub(crate) mod cache;
pub(crate) mod predict;
pub(crate) mod time;
