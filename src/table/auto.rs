//! A design chosen by rule, before anything is timed.

use super::{Design, Layout};
use crate::terms::{Bytes, InsertRule};

/// The slots that hashbrown allocates for `keys`: a power of two, at most seven eighths full.
pub(crate) fn hashbrown_slots(keys: usize) -> usize {
    (keys * 8 / 7).next_power_of_two().max(16)
}

/// The memory that hashbrown takes for `keys`: an entry and a control byte a slot.
pub(crate) fn hashbrown_bytes(width: usize, keys: usize) -> Bytes {
    Bytes((hashbrown_slots(keys) * (width + 1)) as u64)
}

const LINE_BYTES: usize = 64;

/// About the part of a last-level cache that an array can count on keeping.
const CACHED: Bytes = Bytes::mib(6);

/// Under this absent share a lookup's cost is that of a hit, and over the next that of a miss.
const FEW_ABSENT: f64 = 0.2;
const MOSTLY_ABSENT: f64 = 0.75;

/// A design to consider.
#[derive(Clone, Copy)]
struct Candidate {
    layout: Layout,
    bucket: usize,
    tag_bits: usize,
    /// The load to aim for. Lower ones spread the tags over more lines, for little gain.
    best_load: f64,
    /// Past this load too many keys sit in second buckets for the design to keep its edge.
    highest_load: f64,
}

/// Fits at every load that hashbrown reaches, for every width.
const COMPACT: Candidate = Candidate {
    layout: Layout::Filtered,
    bucket: 15,
    tag_bits: 8,
    best_load: 0.8,
    highest_load: 0.95,
};

impl Design {
    /// A fast design for `keys` entries of `width` bytes when a share `absent` of lookups fail.
    /// From a thousand keys up it takes no more memory than hashbrown would.
    pub fn auto(width: usize, absent: f64, keys: usize) -> Self {
        let slots_within_budget = |candidate: &Candidate| {
            let bucket_bytes = candidate.design(width, 1).bytes().map_or(u64::MAX, |bytes| bytes.0);
            let affordable = (hashbrown_bytes(width, keys).0 / bucket_bytes) as usize;
            let wanted = (keys as f64 / candidate.best_load) as usize / candidate.bucket + 1;
            affordable.min(wanted) * candidate.bucket
        };
        let fits = |candidate: &Candidate| {
            keys as f64 <= candidate.highest_load * slots_within_budget(candidate) as f64
        };
        match preferred(width, absent, keys).into_iter().chain([COMPACT]).find(fits) {
            Some(candidate) if keys >= FEWEST_KEYS => {
                candidate.design(width, slots_within_budget(&candidate))
            }
            _ => COMPACT.design(width, 2 * keys.max(1)),
        }
    }
}

/// With fewer keys, chance alone can overfill a pair of buckets, so the table gets room to spare.
const FEWEST_KEYS: usize = 1000;

/// The designs that beat `COMPACT` if there is memory for them, best first.
fn preferred(width: usize, absent: f64, keys: usize) -> Vec<Candidate> {
    let out_of_cache = (keys * width) as u64 > CACHED.0;
    let small = Candidate { bucket: 7, best_load: 0.7, highest_load: 0.8, ..COMPACT };
    let mut candidates = Vec::new();
    if out_of_cache && absent <= FEW_ABSENT && [4, 8, 16].contains(&width) {
        // A bucket of one line: a hit waits for one miss, not for tags and then an entry.
        let highest_load = if width == 16 { 0.8 } else { 0.9 };
        candidates.push(Candidate {
            layout: Layout::Inline,
            bucket: LINE_BYTES / width,
            highest_load,
            ..small
        });
    }
    if out_of_cache && absent < MOSTLY_ABSENT && width <= 8 {
        // Tags, filter and entries in one line: a miss ends there too.
        candidates.push(Candidate {
            layout: Layout::Chunked,
            bucket: if width == 4 { 12 } else { 7 },
            ..small
        });
    }
    if absent >= MOSTLY_ABSENT {
        // False matches are most of a miss's cost, and fewer or wider tags make them rarer.
        if 3 * keys as u64 <= CACHED.0 {
            candidates.push(Candidate { tag_bits: 16, highest_load: 0.9, ..small });
        }
        candidates.push(Candidate { highest_load: 0.9, ..small });
    }
    candidates.push(small);
    candidates
}

impl Candidate {
    fn design(&self, width: usize, slots: usize) -> Design {
        let (bucket, tag_bits) = (self.bucket, self.tag_bits);
        Design {
            bucket,
            tag_bits,
            insert: InsertRule::TrySecond,
            ..Design::new(self.layout, width, slots)
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;
    use crate::table::Table;

    #[test]
    fn auto_stays_within_hashbrowns_bytes() {
        let key_counts = [1000, 1792, 1793, 100_000, 7 << 20, (7 << 20) + 1, 20_000_000, 7 << 27];
        for (width, absent, keys) in iproduct!((4..=256).step_by(4), [0.0, 0.5, 1.0], key_counts) {
            let design = Design::auto(width, absent, keys);
            assert!(
                design.bytes().unwrap() <= hashbrown_bytes(width, keys),
                "{keys} in {design:?}"
            );
            assert!(keys as f64 <= 0.95 * design.slots as f64, "{keys} in {design:?}");
        }
    }

    #[test]
    fn auto_holds_its_keys_when_hashbrown_would_be_at_its_fullest() {
        for (width, absent, keys, seed) in
            iproduct!([4, 8, 64], [0.0, 1.0], [0, 1, 14, 112, 1792], 0..10)
        {
            let design = Design { seed, ..Design::auto(width, absent, keys) };
            let values = vec![0; keys * design.value_bytes()];
            let keys: Vec<u64> = (0..keys as u64).collect();
            Table::new(&design).unwrap().insert_batch(&keys, &values).unwrap();
        }
    }
}
