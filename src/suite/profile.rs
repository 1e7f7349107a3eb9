//! Traces a workload, for the cache and time models.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::meter::workload::Workload;
use crate::model::cache::Popularity;
use crate::model::time::{Access, Path};
use crate::terms::{Array, Bytes};

/// Operations traced between two looks at the clock. The first such run gives the paths.
const CHUNK: usize = 4096;

const MOST_OPERATIONS: usize = 64 * CHUNK;

/// What a sample of operations touched. Nothing in it is timed or probed.
pub(crate) struct Profile {
    pub sizes: BTreeMap<Array, Bytes>,
    pub popularity: BTreeMap<Array, Popularity>,
    /// Some of the operations, in order.
    pub paths: Vec<Path>,
}

impl Profile {
    /// Traces `workload` for at most about `time`. `None` if it has no trace.
    pub fn trace(workload: &mut dyn Workload, line_bytes: usize, time: Duration) -> Option<Self> {
        let began = Instant::now();
        let mut touched = BTreeMap::<Array, Vec<usize>>::new();
        let (mut paths, mut operations) = (Vec::new(), 0);
        let mut lines = Vec::new();
        while operations == 0 || (operations < MOST_OPERATIONS && began.elapsed() < time) {
            let spans = workload.spans();
            for _ in 0..CHUNK {
                let footprint = workload.trace(&mut |_| ())?;
                let mut accesses = Vec::new();
                lines.clear();
                for touch in footprint.touched.iter().filter(|touch| !touch.bytes.is_empty()) {
                    let span = spans.iter().find(|span| span.contains(touch.bytes.start));
                    let array = span.map_or(Array::Overflow, |span| span.array);
                    for line in touch.bytes.start / line_bytes..touch.bytes.end.div_ceil(line_bytes)
                    {
                        if lines.contains(&line) {
                            continue;
                        }
                        if operations == 0 {
                            let follows = lines.contains(&(line - 1));
                            accesses.push(Access { array, step: touch.step, follows });
                        }
                        lines.push(line);
                        touched.entry(array).or_default().push(line);
                    }
                }
                if operations == 0 {
                    let (found, touches) = (footprint.found, footprint.touched.len());
                    paths.push(Path { accesses, found, touches });
                }
            }
            operations += CHUNK;
        }
        let spans = workload.spans().into_iter().into_grouping_map_by(|span| span.array);
        let sizes = spans.fold(Bytes(0), |sum, _, span| Bytes(sum.0 + span.len as u64));
        let sizes: BTreeMap<Array, Bytes> = sizes.into_iter().collect();
        let popularity = sizes.iter().map(|(&array, bytes)| {
            let lines = (bytes.0 as usize).div_ceil(line_bytes).max(1);
            (
                array,
                Popularity::infer(touched.remove(&array).unwrap_or_default(), operations, lines),
            )
        });
        Some(Self { popularity: popularity.collect(), sizes, paths })
    }
}
