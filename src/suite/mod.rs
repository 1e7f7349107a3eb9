//! Cases, named suites and the runner.

pub(crate) mod bearing;
mod blueprint;
mod catalogue;
mod churning;
pub(crate) mod custom;
mod explain;
pub(crate) mod grid;
mod hashbrown;
mod heat;
mod lines;
mod loops;
mod pace;
mod plan;
mod profile;
mod progress;
pub(crate) mod runner;
mod sampling;
pub(crate) mod saved;
pub(crate) mod shortlist;
pub(crate) mod simulation;
mod specimen;
mod standalone;
mod subject;
mod trial;

pub(crate) use catalogue::Suite;
pub use custom::{CustomTable, Setup};
pub(crate) use standalone::DEFAULT_SEED;
pub use standalone::Standalone;
