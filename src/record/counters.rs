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
    /// What it counted a step in the start-up check, where each step causes one such event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<f64>,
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
