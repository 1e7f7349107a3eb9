//! What the calibration kernels found.

use cacheline_base::terms::{Bytes, Pages};

use super::pipeline::Pipeline;
use crate::probe::ProbeProof;

/// The memory system as the pinned core sees it.
#[derive(Clone, Debug, Default)]
pub struct Calibration {
    /// The cost of one random line, by footprint, smallest first.
    pub curve: Vec<CurvePoint>,
    /// The curve again with small pages, from where they begin to matter.
    pub small_page_curve: Vec<CurvePoint>,
    /// What each cache level really offers, from L1 outwards.
    pub levels: Vec<Level>,
    /// What finding a page costs, for each page size.
    pub translation: Vec<Translation>,
    /// How the core runs code like a lookup's.
    pub pipeline: Pipeline,
    /// Whether the residency probe works here.
    pub probe: ProbeProof,
    /// Neighbouring lines that one missed line brings along. `None` if the probe cannot tell.
    pub neighbours_fetched: Option<f64>,
    /// The first point of drift, to compare later ones with.
    pub drift: Drift,
}

/// The cost of one random line in a footprint.
#[derive(Clone, Copy, Debug, Default)]
pub struct CurvePoint {
    /// The footprint.
    pub bytes: Bytes,
    /// When each read waits for the one before.
    pub dependent_ns: f64,
    /// When reads may overlap.
    pub independent_ns: f64,
    /// When reads are prefetched.
    pub prefetched_ns: f64,
}

/// A cache level as measured.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    /// The bytes that it holds for this core.
    pub effective_bytes: Bytes,
    /// The cost of a dependent read that it serves.
    pub latency_ns: f64,
}

/// The cost of TLB misses.
#[derive(Clone, Copy, Debug)]
pub struct Translation {
    /// The page size asked for.
    pub pages: Pages,
    /// The share that the kernel backed with huge pages. `None` if it would not say.
    pub huge_page_share: Option<f64>,
    /// The footprint.
    pub bytes: Bytes,
    /// How much longer a dependent read of a cached line takes when the lines are spread over the
    /// footprint than when they are packed.
    pub extra_ns: f64,
}

/// What other tenants of the machine can change, at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drift {
    /// The cost of a line in a footprint far beyond the caches.
    pub point: CurvePoint,
    /// The last level. `None` if the probe cannot tell.
    pub llc: Option<SharedCache>,
}

/// A cache that other cores fill too, as the probe sees it. A stay is `None` if it was too long
/// to wait for.
#[derive(Clone, Copy, Debug)]
pub struct SharedCache {
    /// The bytes that it held for this core under random reads at full speed.
    pub effective_bytes: Bytes,
    /// How long it kept a line that was read once, under those reads.
    pub stay_ms: Option<f64>,
    /// The same for a line that was read again.
    pub reused_stay_ms: Option<f64>,
    /// How long it kept a line that was read once, while this core did nothing.
    pub idle_stay_ms: Option<f64>,
}
