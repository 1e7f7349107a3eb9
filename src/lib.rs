//! Measures the cache misses and time of hash-table layouts beside the cache lines that a model
//! charges them.
//!
//! - To measure tables of your own, implement [`suite::CustomTable`] and call [`main_with`].
//! - To use one of our tables, see [`table::Table`].
//! - To count lines without timing anything, see [`model`].

#![warn(missing_docs)]

mod cli;
mod program;

pub use cli::main_with;
// For this package's own binary and bench targets.
#[doc(hidden)]
pub use {cli::bench_main, cli::main, program::require_optimised};

/// Entering tables of your own.
pub mod suite {
    pub use cacheline_subjects::{CustomTable, CustomTables, Setup};
}

/// The hash tables that are measured. The crate `cacheline-table` has them alone.
pub mod table {
    pub use cacheline_table::{
        BatchError, Design, InsertError, KeyHasher, Kick, KickLimit, Layout, Region, Table,
        TableError, key_bytes, largest_key,
    };
}

/// The line model and the churn model, which count the work of the real tables and time nothing.
///
/// ```
/// use cacheline_bench::model::{LineModel, Runs};
/// use cacheline_bench::record::Metric;
///
/// let model = LineModel { width: 64, ..LineModel::default() };
/// let means = model.estimate(Runs { count: 2, ..Runs::default() })?;
/// assert!(means.value(Metric::TaggedHitLines) < means.value(Metric::InlineHitLines));
/// # Ok::<(), cacheline_bench::model::ModelError>(())
/// ```
pub mod model {
    pub use cacheline_model::{ChurnModel, LINE_SIZES, LineModel, Means, ModelError, Runs};
}

/// The names that a record gives to quantities.
pub mod record {
    pub use cacheline_record::Metric;
}

/// The words that designs and models are written in.
pub mod terms {
    pub use cacheline_base::terms::{Array, Bytes, Filter, InsertRule, Pages, TagSource, ZeroTag};
}
