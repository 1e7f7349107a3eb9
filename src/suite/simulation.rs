//! Runs a case's real lookups for a cache simulator to watch, and says what our cache model expects
//! it to see.

use std::time::Duration;

use super::blueprint::{Blueprint, Context};
use super::profile;
use super::specimen::Specimen;
use super::standalone::DEFAULT_SEED;
use super::trial::Stream;
use crate::meter::Operations;
use crate::model::cache::{self, Geometry};
use crate::record::Params;
use crate::terms::Bytes;

/// The line size that the simulator must be given.
pub(crate) const LINE_BYTES: usize = 64;

/// The lookups inside `watched_lookups`.
pub(crate) const LOOKUPS: usize = 200_000;

/// The misses an operation that the model expects in each of `caches`. On the way, this calls
/// `watched_lookups` once, on warm caches.
pub(crate) fn rehearse(params: &Params, caches: [Geometry; 2]) -> anyhow::Result<[f64; 2]> {
    let context = Context { default_size: Bytes::mib(16), seed: DEFAULT_SEED, custom: None };
    let mut specimen = Specimen::new(Blueprint::new(params, &context)?)?;
    let mut stream = Stream::new(params, &mut specimen, DEFAULT_SEED);
    let mut trial = stream.on(&mut specimen);
    let profile = profile::trace(&mut trial, LINE_BYTES, LOOKUPS / 4, Duration::MAX);
    let profile = profile.ok_or_else(|| anyhow::anyhow!("{} has no trace", params.id()))?;
    trial.run(2 * LOOKUPS);
    watched_lookups(&mut trial);
    Ok(caches.map(|cache| cache::misses(&profile.popularity, cache).values().sum()))
}

/// The simulator finds this by its name.
#[inline(never)]
fn watched_lookups(workload: &mut dyn Operations) {
    workload.run(LOOKUPS);
    // A tail call would leave this function before the lookups began.
    std::hint::black_box(workload);
}
