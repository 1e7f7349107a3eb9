//! Reads the capacity and latency of each cache level off the latency curve.

use crate::record::{CurvePoint, Level};
use crate::terms::Bytes;

/// The levels behind `curve`, given the sizes `reported` for them.
///
/// A cache of C bytes serves the share C / F of random reads over F bytes, whatever it evicts. Past
/// C the latency is therefore a straight line in 1 / F, which meets the level's own latency at C.
pub fn levels(curve: &[CurvePoint], reported: &[Bytes]) -> Vec<Level> {
    let mut levels: Vec<Level> = Vec::new();
    for (index, &size) in reported.iter().enumerate() {
        let inner = levels.last().map_or(Bytes(0), |inner| inner.effective_bytes);
        let inner_ns = levels.last().map_or(0.0, |inner| inner.latency_ns);
        // The first point well past the level within, which still serves a part of its reads.
        let Some(inside) = curve.iter().find(|point| point.bytes.0 >= 3 * inner.0) else { break };
        let within = inner.0 as f64 / inside.bytes.0 as f64;
        let latency_ns = (inside.dependent_ns - within * inner_ns) / (1.0 - within);

        let past = curve.iter().position(|point| point.bytes.0 >= 2 * size.0);
        let start = past.unwrap_or(curve.len()).min(curve.len().saturating_sub(2));
        let [near, far, ..] = &curve[start..] else { break };
        let [near_x, far_x] = [near, far].map(|point| 1.0 / point.bytes.0 as f64);
        let slope = (far.dependent_ns - near.dependent_ns) / (near_x - far_x);
        let outer_ns = far.dependent_ns + slope * far_x;
        let saved_within = inner.0 as f64 * (latency_ns - inner_ns);
        let bytes = ((slope - saved_within) / (outer_ns - latency_ns)) as u64;
        // TLB misses steepen the curve, but no level holds more than it and those within it have.
        let effective_bytes = Bytes(bytes.clamp(inner.0.max(1), inner.0 + size.0.max(1)));
        levels.push(Level { level: index as u8 + 1, effective_bytes, latency_ns });
    }
    levels
}
