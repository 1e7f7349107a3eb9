//! The lines that a case touches, and those that the published models charge it.

use cacheline_base::Span;
use cacheline_base::stats::mean;
use cacheline_base::terms::Ability;
use cacheline_meter::Operations;
use cacheline_record::{Case as Row, Metric, Reading, Source};
use itertools::Itertools;

use crate::case::{Case, Work};

pub const NO_TRACE: &str = "this table has no trace";

/// Enough to tell 2.20 lines from 2.22.
pub const TRACED: usize = 30_000;

/// Operations that average more accesses than this are traced in smaller numbers. Unlike a limit on
/// time, that gives the same count on every run.
const USUAL_TOUCHES: usize = 256;

/// Why no table could have a trace of `case`, if none could.
pub fn nothing_to_trace(case: &Case) -> Option<&'static str> {
    match case.work {
        _ if !case.table.can(Ability::Hold) => Some("the control has no table"),
        Work::Build { .. } => Some("builds are not traced"),
        _ => None,
    }
}

/// Traces `operations` of `workload` into the row of `case`.
pub fn count(
    workload: &mut dyn Operations,
    case: &Case,
    row: &mut Row,
    line_bytes: usize,
    operations: usize,
) {
    let spans = workload.spans();
    let arrays =
        row.table.iter().flat_map(|table| &table.arrays).map(|facts| facts.array).collect_vec();
    let (mut touched, mut charged, mut reads) = (Vec::new(), Vec::new(), Vec::new());
    let mut by_array = vec![Vec::new(); arrays.len()];
    let mut touches_left = operations * USUAL_TOUCHES;
    while touched.len() < operations
        && touches_left > 0
        && let Some(footprint) = workload.trace(&mut |_| ())
    {
        touches_left = touches_left.saturating_sub(footprint.touched.len());
        let lines = footprint.lines_touched(line_bytes);
        for (&array, counts) in arrays.iter().zip(&mut by_array) {
            counts.push(Span::lines_in(&spans, array, &lines, line_bytes) as f64);
        }
        touched.push(lines.len() as f64);
        charged.push(footprint.lines_charged(line_bytes).len() as f64);
        reads.push(f64::from(footprint.buckets_read));
    }
    let untraced = nothing_to_trace(case).unwrap_or(NO_TRACE);
    let reading = |samples: &[f64], source| {
        mean(samples).map_or(Reading::missing(untraced), |mean| Reading::estimated(mean, source))
    };
    row.metrics.insert(Metric::LinesTouched, reading(&touched, Source::Trace));
    let modelled = match case.work {
        Work::Lookups { .. } => reading(&charged, Source::Model),
        _ => Reading::missing("the line model covers lookups only"),
    };
    row.metrics.insert(Metric::LinesModelled, modelled);
    if case.work.cap().is_some() {
        row.metrics.insert(Metric::ReadsModelled, reading(&reads, Source::Model));
    }
    for (facts, counts) in row.table.iter_mut().flat_map(|table| &mut table.arrays).zip(&by_array) {
        facts.metrics.insert(Metric::LinesTouched, reading(counts, Source::Trace));
    }
}
