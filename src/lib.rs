//! Measures the cache misses and time of hash-table layouts beside the cache lines that a model
//! charges them.

#[cfg(not(target_os = "linux"))]
compile_error!(
    "cacheline-bench supports Linux only: it needs perf events, sysfs and transparent huge pages"
);

pub mod record;
pub mod terms;

pub mod table;
mod workload;

pub mod machine;

pub mod meter;

pub mod model;

pub mod suite;

pub mod report;

pub mod stats;

#[doc(hidden)]
pub mod cli;

pub use cli::main_with;
