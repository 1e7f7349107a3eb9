//! Measures the cache misses and time of hash-table layouts beside the cache lines that a model
//! charges them.

pub use cacheline_base::{stats, terms};
pub use cacheline_meter::{self as meter, machine};
pub use cacheline_record as record;
pub use cacheline_report as report;

#[doc(hidden)]
pub mod build;
#[doc(hidden)]
pub mod cli;
pub mod model;
pub mod suite;
pub mod table;
mod workload;

pub use cli::main_with;
