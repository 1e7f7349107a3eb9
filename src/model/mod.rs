//! Lines, churn, cache and time models: pure functions, with no clock.
//!
//! [`LineModel`] and [`ChurnModel`] count the work of the real tables by the published conventions.
//!
//! ```
//! use cacheline_bench::model::{LineModel, Runs};
//! use cacheline_bench::record::Metric;
//!
//! let model = LineModel { width: 64, ..LineModel::default() };
//! let case = model.estimate(Runs { count: 2, seed: 0 })?;
//! assert!(case.value(Metric::TaggedHitLines) < case.value(Metric::InlineHitLines));
//! # Ok::<(), cacheline_bench::model::ModelError>(())
//! ```

pub(crate) mod cache;
mod census;
mod churn;
pub(crate) mod claims;
mod limits;
mod lines;
mod lru;
pub(crate) mod predict;
mod runs;
#[cfg(test)]
mod tests;
pub(crate) mod time;

pub use churn::ChurnModel;
pub use limits::{CACHE_LINES, LINE_SIZES, LOADS, MIXES, ModelError, RUNS, SLOTS};
pub use lines::LineModel;
pub use runs::Runs;
