//! A fully associative cache that evicts the line used longest ago.

use std::collections::{BTreeMap, HashMap};

pub(super) struct Lru {
    capacity: usize,
    last_use: HashMap<usize, u64>,
    by_last_use: BTreeMap<u64, usize>,
    now: u64,
}

impl Lru {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, last_use: HashMap::new(), by_last_use: BTreeMap::new(), now: 0 }
    }

    /// Uses `line`. True if it was not cached.
    pub fn misses(&mut self, line: usize) -> bool {
        self.now += 1;
        self.by_last_use.insert(self.now, line);
        if let Some(before) = self.last_use.insert(line, self.now) {
            self.by_last_use.remove(&before);
            return false;
        }
        if self.last_use.len() > self.capacity
            && let Some((_, evicted)) = self.by_last_use.pop_first()
        {
            self.last_use.remove(&evicted);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hit_saves_a_line_from_eviction() {
        let mut cache = Lru::new(2);
        let misses = [1, 2, 1, 3, 1, 2].map(|line| cache.misses(line));
        assert_eq!(misses, [true, true, false, true, false, true]);
    }
}
