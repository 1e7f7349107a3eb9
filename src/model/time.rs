//! How long a lookup should take, from its trace and the calibration alone.

use crate::record::{Calibration, CurvePoint};
use crate::terms::{Array, Bytes, Mode, Pages};

/// What one traced operation did.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    /// Its distinct lines, in order.
    pub accesses: Vec<Access>,
    /// Whether the key was held.
    pub found: bool,
    /// Its reads of the table, however many share a line.
    pub touches: usize,
}

/// The first touch of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The array that it is in.
    pub array: Array,
    /// Lines of one step can be in flight together.
    pub step: u32,
    /// Whether the operation has already touched the line before it.
    pub follows: bool,
}

/// The cost of one random line of a footprint of `bytes`, between the calibrated footprints.
pub fn line_ns(calibration: &Calibration, pages: Pages, mode: Mode, bytes: Bytes) -> Option<f64> {
    let small = &calibration.small_page_curve;
    let is_small = pages == Pages::Small && small.first().is_some_and(|first| first.bytes <= bytes);
    let curve = if is_small { small } else { &calibration.curve };
    let cost = |point: &CurvePoint| match mode {
        Mode::Dependent => point.dependent_ns,
        Mode::Independent => point.independent_ns,
        Mode::Batched => point.prefetched_ns,
    };
    let above = curve.iter().find(|point| point.bytes >= bytes).or(curve.last())?;
    let below = curve.iter().rfind(|point| point.bytes <= bytes).unwrap_or(above);
    let log = |bytes: Bytes| (bytes.0 as f64).ln();
    let part = (log(bytes) - log(below.bytes)) / (log(above.bytes) - log(below.bytes));
    Some(if below == above {
        cost(above)
    } else {
        cost(below) + part * (cost(above) - cost(below))
    })
}
