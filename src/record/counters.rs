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
}
