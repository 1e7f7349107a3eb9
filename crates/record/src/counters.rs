//! Which perf event stands behind each counted metric.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Metric;

/// The event chosen for one metric.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CounterEvent {
    /// The metric that it feeds.
    pub metric: Metric,
    /// The vendor's or the kernel's name for it. Null if this CPU has no suitable event.
    pub event: Option<String>,
    /// What it counts, in words.
    pub counts: Option<String>,
    /// Why it was not used, if it was not.
    pub unusable: Option<String>,
    /// What the kernel was asked for. The counts of several selectors are added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selectors: Vec<Selector>,
    /// What it counted at start-up, on kernels whose answers are known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CounterCheck>,
}

/// The user's own event for a counted metric.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GivenEvent {
    /// The metric that it feeds.
    pub metric: Metric,
    /// Raw codes, whose counts are added.
    pub codes: Vec<u64>,
}

/// The two fields of `perf_event_attr` that choose an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Selector {
    /// A generic class of events, or the number of a PMU.
    #[serde(rename = "type")]
    pub kind: u32,
    /// The event within it.
    pub config: u64,
}

/// An event's count on one kernel, beside the range that it had to fall in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CounterCheck {
    /// What one step of the kernel is.
    pub step: String,
    /// The count for each step.
    pub counted: f64,
    /// The least count accepted.
    pub least: f64,
    /// The greatest count accepted.
    pub most: f64,
}
