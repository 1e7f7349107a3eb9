//! The JSON record: the only thing passed from measuring to reporting.

mod build;
mod calibration;
mod case;
mod counters;
mod file;
mod later;
mod machine;
mod metric;
mod params;
mod schema;
mod skipped;

pub use build::Build;
pub use calibration::*;
pub use case::{ArrayFacts, Case, Samples, TableFacts};
pub use counters::{CounterCheck, CounterEvent, GivenEvent, Selector};
pub use file::ReadError;
pub use machine::{Cache, CoreType, HugePageMode, Machine};
pub use metric::{Metric, Metrics, Reading, Source};
pub use params::{FIELD_ORDER, Params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use skipped::Skipped;

/// The format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// Everything that one run found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// The version of this format.
    pub format_version: u32,
    /// The program that wrote the record.
    pub build: Build,
    /// Where it ran.
    pub machine: Machine,
    /// When it ran, and how far it got.
    pub run: Run,
    /// The perf event behind each counted metric, or why there is none.
    #[serde(default)]
    pub counters: Vec<CounterEvent>,
    /// What the calibration kernels measured. Absent when nothing was timed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calibration: Option<Calibration>,
    /// The results.
    pub cases: Vec<Case>,
}

/// The facts of a run as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// The start, in RFC 3339 form and UTC.
    pub started: String,
    /// Wall time spent, over all sittings of a resumed run.
    pub seconds: f64,
    /// The seed of keys, hashes and kicks.
    pub seed: u64,
    /// The named suite, if the cases came from one.
    pub suite: Option<String>,
    /// Whether the run took the short samples and smaller tables of `--quick`.
    pub quick: bool,
    /// Whether calibration, the probe and the predictions were skipped.
    #[serde(default)]
    pub time_only: bool,
    /// The raw events that were given with `--event`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<GivenEvent>,
    /// How many times the LLC the tables are that have no size of their own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub llc_multiple: Option<u64>,
    /// Whether cases remain to be measured.
    pub partial: bool,
    /// The cases that remain, which `--resume` measures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<Params>,
    /// Why the run left cases pending, if it was not interrupted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending_because: Option<String>,
    /// Whether a table of twice the LLC was found to stay cached. No table then counts as out of cache.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub llc_contradicted: bool,
    /// What a reader of these results should know, such as tables made smaller to fit in memory.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// What reading left out. It is no part of the format.
    #[serde(skip)]
    pub skipped: Skipped,
}
