//! From a list of cases to a record.
//!
//! 1. A [`Request`] holds one value of each flag, and becomes a [`Case`].
//! 2. The [`Runner`] makes a `Plan`. Each case gets a `Blueprint` of its table, `compile_alike` limits
//!    that table's loops, and tables that are compared are put in one set.
//! 3. `Rounds` turns each blueprint of a set into a `Built` table. It gives each case a `Workload` on
//!    its table, a `Sampler` for its steady time and `Extremes` for its cold and warm ones, and times
//!    the cases in turn.
//! 4. The `Meters` count, probe and predict each case, and fill in its row. `Row` is this crate's
//!    name for `cacheline_record::Case`.
//! 5. The runner adds the row to the record, and hands that to the command line's `Destination::save`.

mod alike;
mod blueprint;
mod built;
mod case;
mod catalogue;
mod churn;
mod cold;
mod controls;
mod counting;
mod explain;
mod extremes;
mod failure;
mod grid;
mod ledger;
mod lines;
mod meters;
mod pace;
mod plan;
mod profile;
mod progress;
mod ranges;
mod request;
mod rounds;
mod runner;
mod sampler;
mod settings;
mod shortlist;
pub mod simulation;
mod standalone;
pub mod to_record;
mod workload;

pub use case::{Case, InvalidCase};
pub use catalogue::Suite;
pub use controls::with_controls;
pub use explain::calibration;
pub use grid::Grid;
pub use ledger::{add_row, blank_record, with_tables};
pub use request::Request;
pub use runner::{RunError, Runner, examine};
pub use settings::{DEFAULT_SEED, Settings};
pub use shortlist::Candidates;
pub use standalone::Standalone;
