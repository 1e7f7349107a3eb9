//! Bencher Metric Format, version 0: benchmark, then measure, then a value and its bounds.

use cacheline_record::{Metric, Record};
use serde_json::json;

use super::selection::tracked;

/// The `metrics` of every case, or all metrics if none is named.
pub fn text(record: &Record, metrics: &[Metric]) -> String {
    let mut benchmarks = json!({});
    for (case, metric, estimate) in tracked(record, metrics) {
        // `latency` is Bencher's built-in measure, in nanoseconds.
        let measure = match metric {
            Metric::Ns => "latency".to_owned(),
            other => other.to_string().replace('_', "-"),
        };
        let slot = &mut benchmarks[case.params.id()][measure];
        slot["value"] = json!(estimate.value);
        if estimate.low < estimate.high {
            slot["lower_value"] = json!(estimate.low);
            slot["upper_value"] = json!(estimate.high);
        }
    }
    format!("{benchmarks:#}\n")
}
