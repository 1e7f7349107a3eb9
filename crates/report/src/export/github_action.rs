//! The input of github-action-benchmark's `customSmallerIsBetter` tool.

use cacheline_record::{Metric, Record};
use serde_json::{Value, json};

use super::selection::tracked;
use crate::names;
use crate::text::number;

/// The `metrics` of every case, or all metrics if none is named.
pub fn text(record: &Record, metrics: &[Metric]) -> String {
    let entries = tracked(record, metrics).map(|(case, metric, estimate)| {
        let mut entry = json!({
            "name": format!("{} {metric}", case.params.id()),
            "unit": metric.to_string(),
            "value": estimate.value,
            "extra": names::machine(record),
        });
        if estimate.low < estimate.high {
            let arm = (estimate.high - estimate.value).max(estimate.value - estimate.low);
            entry["range"] = json!(format!("± {}", number(arm)));
        }
        entry
    });
    format!("{:#}\n", entries.collect::<Value>())
}
