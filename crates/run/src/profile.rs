//! Traces a workload, for the cache and time models.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use cacheline_base::Span;
use cacheline_base::footprint::{Footprint, Touch, lines};
use cacheline_base::terms::{Array, Bytes};
use cacheline_meter::Operations;
use cacheline_model::cache::Popularity;
use cacheline_model::predict::Profile;
use cacheline_model::time::{Path, Step};
use itertools::Itertools;

/// Operations traced between two looks at the clock. The first such run gives the paths.
const CHUNK: usize = 4096;

/// Traces about `most` operations of `workload`, or as many as fit in `time`. `None` if it has no
/// trace.
pub fn trace(
    workload: &mut dyn Operations,
    line_bytes: usize,
    most: usize,
    time: Duration,
) -> Option<Profile> {
    let began = Instant::now();
    let mut touched = BTreeMap::<Array, Vec<usize>>::new();
    let (mut paths, mut operations) = (Vec::new(), 0);
    while operations == 0 || (operations < most && began.elapsed() < time) {
        let spans = workload.spans();
        for _ in 0..CHUNK {
            let footprint = workload.trace(&mut |_| ())?;
            for line in footprint.lines_touched(line_bytes) {
                touched.entry(array_at(&spans, line * line_bytes)).or_default().push(line);
            }
            if operations == 0 {
                paths.push(path(&footprint, &spans, line_bytes));
            }
        }
        operations += CHUNK;
    }
    let mut sizes: BTreeMap<_, _> = touched.keys().map(|&array| (array, Bytes(0))).collect();
    for span in workload.spans() {
        sizes.entry(span.array).or_default().0 += span.len as u64;
    }
    let popularity = sizes.iter().map(|(&array, bytes)| {
        let lines = (bytes.0 as usize).div_ceil(line_bytes).max(1);
        (array, Popularity::infer(touched.remove(&array).unwrap_or_default(), operations, lines))
    });
    Some(Profile { popularity: popularity.collect(), sizes, paths })
}

/// Only overflow can move while it is traced.
fn array_at(spans: &[Span], address: usize) -> Array {
    Span::array_at(spans, address).unwrap_or(Array::Overflow)
}

fn ends<'a>(touches: &'a [&Touch]) -> impl Iterator<Item = usize> + 'a {
    touches.iter().flat_map(|touch| [touch.bytes.start, touch.bytes.end])
}

fn path(footprint: &Footprint, spans: &[Span], line_bytes: usize) -> Path {
    let touches = footprint.touched.iter().filter(|touch| !touch.bytes.is_empty()).collect_vec();
    let kind = |touch: &Touch| (array_at(spans, touch.bytes.start), touch.bytes.len());
    let opens_bucket = |touch: &Touch| {
        kind(touch) == kind(touches[0])
            && footprint.candidates.iter().any(|bytes| bytes.start == touch.bytes.start)
    };
    let mut seen: Vec<usize> = Vec::new();
    let steps = touches.chunk_by(|one, next| one.step == next.step).map(|touches| {
        let mut step = Step {
            array: kind(touches[0]).0,
            from_key: seen.is_empty() || opens_bucket(touches[0]),
            reads: touches.len(),
            bytes: touches.iter().map(|touch| touch.bytes.len()).sum(),
            reach: ends(touches).minmax().into_option().map_or(0, |(first, last)| last - first),
            scattered_lines: 0,
            following_lines: 0,
        };
        for line in lines(touches.iter().map(|touch| &touch.bytes), line_bytes) {
            match seen.iter().map(|other| other.abs_diff(line)).min() {
                Some(0) => continue,
                Some(1) => step.following_lines += 1,
                _ => step.scattered_lines += 1,
            }
            seen.push(line);
        }
        step
    });
    Path { steps: steps.collect(), found: footprint.found }
}
