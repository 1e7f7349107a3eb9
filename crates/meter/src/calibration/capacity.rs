//! Reads the capacity and latency of each cache level off the latency curve.

use cacheline_base::terms::Bytes;

use super::found::{CurvePoint, Level};

/// The levels behind `curve`, given the sizes `reported` for them.
///
/// A cache of C bytes serves the share C / F of random reads over F bytes, whatever it evicts. Past
/// C the latency is therefore a straight line in 1 / F, which meets the level's own latency at C.
pub fn levels(curve: &[CurvePoint], reported: &[Bytes]) -> Vec<Level> {
    let mut levels: Vec<Level> = Vec::new();
    // Each level's bytes times the latency that it saves over the next, summed so far.
    let mut saved_within = 0.0;
    for &size in reported {
        let inner = levels.last().map_or(Bytes(0), |inner| inner.effective_bytes);
        let inner_ns = levels.last().map_or(0.0, |inner| inner.latency_ns);
        // The level within still serves a part of these reads. Misses can only add, so the least
        // latency is the level's own.
        let own_ns = |point: &CurvePoint| {
            let within = inner.0 as f64 / point.bytes.0 as f64;
            (point.dependent_ns + saved_within / point.bytes.0 as f64 - within * inner_ns)
                / (1.0 - within)
        };
        let past_inner = curve.iter().filter(|point| 2 * point.bytes.0 >= 3 * inner.0).take(2);
        let Some(inside) = past_inner.min_by(|a, b| own_ns(a).total_cmp(&own_ns(b))) else { break };
        let latency_ns = own_ns(inside);

        // Two points past the level and far apart, so that noise hardly tilts the line.
        let far = curve.iter().find(|point| point.bytes.0 >= 4 * size.0).or(curve.last());
        let Some(far) = far else { break };
        let halfway = (latency_ns + far.dependent_ns) / 2.0;
        let nearer = || curve.iter().filter(|point| point.bytes < far.bytes);
        let near =
            nearer().find(|point| point.bytes > inside.bytes && point.dependent_ns >= halfway);
        let Some(near) = near.or(nearer().next_back()) else { break };
        let [near_x, far_x] = [near, far].map(|point| 1.0 / point.bytes.0 as f64);
        let slope = (far.dependent_ns - near.dependent_ns) / (near_x - far_x);
        let outer_ns = far.dependent_ns + slope * far_x;
        saved_within += inner.0 as f64 * (latency_ns - inner_ns);
        let bytes = ((slope - saved_within) / (outer_ns - latency_ns)) as u64;
        // TLB misses steepen the curve, but no level holds more than it and those within it have.
        let effective_bytes = Bytes(bytes.clamp(inner.0.max(1), inner.0 + size.0.max(1)));
        levels.push(Level { effective_bytes, latency_ns });
    }
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORTED: [Bytes; 3] = [Bytes::kib(48), Bytes::kib(1280), Bytes::mib(48)];

    /// The curve of caches that really hold `held`, with latencies of 2, 5, 25 and 120 ns.
    fn curve(held: [Bytes; 3], largest: Bytes) -> Vec<CurvePoint> {
        let point = |bytes: u64| {
            let missed = held.map(|held| (1.0 - held.0 as f64 / bytes as f64).max(0.0));
            let dependent_ns = 2.0 + 3.0 * missed[0] + 20.0 * missed[1] + 95.0 * missed[2];
            CurvePoint { bytes: Bytes(bytes), dependent_ns, ..CurvePoint::default() }
        };
        (12..=largest.0.ilog2()).map(|power| point(1 << power)).collect()
    }

    #[test]
    fn a_guest_that_gets_a_third_of_the_last_level_is_found_out() {
        let held = [Bytes::kib(48), Bytes::kib(1280), Bytes::mib(16)];
        for largest in [Bytes::gib(1), Bytes::mib(64)] {
            let found = levels(&curve(held, largest), &REPORTED);
            assert_eq!(found.len(), 3);
            for ((level, held), latency_ns) in found.iter().zip(held).zip([2.0, 5.0, 25.0]) {
                assert!(level.effective_bytes.0.abs_diff(held.0) < held.0 / 100, "{level:?}");
                assert!((level.latency_ns - latency_ns).abs() < 0.1, "{level:?}");
            }
        }
    }

    #[test]
    fn a_level_keeps_its_latency_when_other_cores_leave_little_of_it() {
        let found = levels(
            &curve([Bytes::kib(48), Bytes::kib(1280), Bytes::mib(3)], Bytes::gib(1)),
            &REPORTED,
        );
        assert!((found[2].latency_ns - 25.0).abs() < 2.0, "{found:?}");
    }

    #[test]
    fn a_flat_curve_still_gives_possible_sizes() {
        let found = levels(&curve([Bytes::gib(1); 3], Bytes::gib(1)), &REPORTED);
        assert_eq!(found.len(), 3);
        assert!(found.iter().all(|level| level.effective_bytes.0 > 0));
    }
}
