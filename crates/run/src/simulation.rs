//! Runs a case's real lookups for a cache simulator to watch, and says what our cache model expects
//! it to see.

use std::time::Duration;

use cacheline_base::terms::Bytes;
use cacheline_meter::Operations;
use cacheline_model::cache::{self, Geometry};

use crate::blueprint::Blueprint;
use crate::built::Built;
use crate::case::Case;
use crate::profile;
use crate::settings::DEFAULT_SEED;
use crate::workload::Workload;

/// The line size that the simulator must be given.
pub const LINE_BYTES: usize = 64;

/// The lookups inside `watched_lookups`.
pub const LOOKUPS: usize = 200_000;

/// The misses an operation that the model expects in each of `caches`. On the way, this calls
/// `watched_lookups` once, on warm caches.
pub fn rehearse(case: &Case, caches: [Geometry; 2]) -> anyhow::Result<[f64; 2]> {
    let table = Built::new(Blueprint::new(case, Bytes::mib(16), DEFAULT_SEED)?)?;
    let mut workload = Workload::alone(case.work, table);
    let profile = profile::trace(&mut workload, LINE_BYTES, LOOKUPS / 4, Duration::MAX);
    let profile = profile.ok_or_else(|| anyhow::anyhow!("{} has no trace", case.id()))?;
    workload.run(2 * LOOKUPS);
    watched_lookups(&mut workload);
    Ok(caches.map(|cache| cache::misses(&profile.popularity, cache).values().sum()))
}

/// The simulator finds this by its name.
#[inline(never)]
fn watched_lookups(workload: &mut dyn Operations) {
    workload.run(LOOKUPS);
    // A tail call would leave this function before the lookups began.
    std::hint::black_box(workload);
}
