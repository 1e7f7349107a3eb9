//! Records in other tools' formats, a file each.

pub mod bencher;
pub mod csv;
pub mod github_action;
pub mod markdown;

use super::results::{Results, trusted};
use super::{figures, names};
use cacheline_base::stats::Estimate;
use cacheline_record::{Case, Metric, Record};

/// Each figure of `record` as a stable name and a whole SVG file.
pub fn svg(record: &Record) -> Vec<(String, String)> {
    let (figures, machine) = (figures::figures(&Results::new(record)), names::machine(record));
    figures.iter().map(|figure| (figure.name.clone(), figure.svg(&machine))).collect()
}

/// The values that a tracker may keep: those of `metrics` that are present and not noisy.
/// Controls are left out: they say nothing of a table.
fn tracked<'a>(
    record: &'a Record,
    metrics: &'a [Metric],
) -> impl Iterator<Item = (&'a Case, Metric, Estimate)> {
    record.cases.iter().filter(|case| !case.is_control()).flat_map(move |case| {
        let wanted = case.metrics.keys().filter(move |&metric| is_wanted(metrics, metric));
        wanted.filter_map(move |&metric| Some((case, metric, trusted(case, metric)?)))
    })
}

/// No metrics named means all of them.
fn is_wanted(metrics: &[Metric], metric: &Metric) -> bool {
    metrics.is_empty() || metrics.contains(metric)
}
