//! Line, churn, cache and time models: pure functions, with no clock.
//!
//! [`LineModel`] and [`ChurnModel`] count the work of the real tables by the published conventions.

pub mod cache;
mod census;
mod churn;
pub mod claims;
mod limits;
mod lines;
pub mod predict;
mod runs;
#[cfg(test)]
mod tests;
pub mod time;

pub use churn::ChurnModel;
pub use limits::{CACHE_LINES, LINE_SIZES, LOADS, MIXES, ModelError, RUNS, SLOTS};
pub use lines::LineModel;
pub use runs::{Means, Runs};
