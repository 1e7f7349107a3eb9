//! The lines that a case touches, and those that the published models charge it.

use itertools::Itertools;

use crate::meter::Operations;
use crate::record::{Case, Metric, Reading, Source};
use crate::stats::mean;
use crate::table::observe::lines;
use crate::terms::Operation;

/// Enough to tell 2.20 lines from 2.22.
pub(super) const TRACED: usize = 30_000;

/// Operations that average more accesses than this are traced in smaller numbers. Unlike a limit on
/// time, that gives the same count on every run.
const USUAL_TOUCHES: usize = 256;

/// Traces `operations` of `workload` into `case`.
pub(super) fn count(
    workload: &mut dyn Operations,
    case: &mut Case,
    line_bytes: usize,
    operations: usize,
) {
    let spans = workload.spans();
    let arrays =
        case.table.iter().flat_map(|table| &table.arrays).map(|facts| facts.array).collect_vec();
    let (mut touched, mut charged, mut reads) = (Vec::new(), Vec::new(), Vec::new());
    let mut by_array = vec![Vec::new(); arrays.len()];
    let mut touches_left = operations * USUAL_TOUCHES;
    while touched.len() < operations
        && touches_left > 0
        && let Some(footprint) = workload.trace(&mut |_| ())
    {
        touches_left = touches_left.saturating_sub(footprint.touched.len());
        let lines = lines(footprint.touched.iter().map(|touch| &touch.bytes), line_bytes);
        for (array, counts) in arrays.iter().zip(&mut by_array) {
            let inside = |line: &&usize| {
                spans.iter().any(|span| span.array == *array && span.contains(*line * line_bytes))
            };
            counts.push(lines.iter().filter(inside).count() as f64);
        }
        touched.push(lines.len() as f64);
        charged.push(footprint.lines_charged(line_bytes).len() as f64);
        reads.push(f64::from(footprint.buckets_read));
    }
    let untraced = match case.params.op {
        _ if case.table.is_none() => "the control has no table",
        Operation::Build => "builds are not traced",
        _ => super::explain::NO_TRACE,
    };
    let reading = |samples: &[f64], source| {
        mean(samples).map_or(Reading::missing(untraced), |mean| Reading::estimated(mean, source))
    };
    case.metrics.insert(Metric::LinesTouched, reading(&touched, Source::Trace));
    let modelled = match case.params.op {
        Operation::Lookup => reading(&charged, Source::Model),
        _ => Reading::missing("the line model covers lookups only"),
    };
    case.metrics.insert(Metric::LinesModelled, modelled);
    if case.params.cap.is_some() {
        case.metrics.insert(Metric::ReadsModelled, reading(&reads, Source::Model));
    }
    for (facts, counts) in case.table.iter_mut().flat_map(|table| &mut table.arrays).zip(&by_array)
    {
        facts.metrics.insert(Metric::LinesTouched, reading(counts, Source::Trace));
    }
}
