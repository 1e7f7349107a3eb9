//! What kernels with no table in them measured of the machine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::terms::Bytes;

/// The memory system as the pinned core sees it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Calibration {
    /// The cost of one random line, by footprint, smallest first.
    pub curve: Vec<CurvePoint>,
    /// The capacity that each cache level really offers.
    pub levels: Vec<Level>,
    /// The largest footprint again, through the run, so that drift shows.
    pub drift: Vec<DriftPoint>,
}

/// The cost of one random line in a footprint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Level {
    /// 1 for L1, and so on.
    pub level: u8,
    /// The bytes that it holds for this core.
    pub effective_bytes: Bytes,
}

/// A repeat of the largest footprint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DriftPoint {
    /// Time since the run began.
    pub seconds: f64,
    /// What was measured then.
    pub point: CurvePoint,
}
