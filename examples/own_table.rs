//! Measures a table of your own beside ours: `cargo run --release --example own_table`.
//! It takes the flags of `cacheline-bench run`.

use std::io;

use cacheline_bench::suite::{CustomTable, Setup};
use cacheline_bench::table::{KeyHasher, Region};
use cacheline_bench::terms::Array;

/// Linear probing at load 0.5. A slot is a key and its value; its flag says if it is in use.
struct Sparse {
    slots: Region,
    used: Region,
    hasher: KeyHasher,
}

impl Sparse {
    /// The slot that holds `key`, or the empty one where it belongs.
    #[inline]
    fn find(&self, key: u64) -> usize {
        let count = self.used.len();
        let mut slot = ((u128::from(self.hasher.hash(key)) * count as u128) >> 64) as usize;
        while self.used[slot] != 0 && self.slots[slot * Self::WIDTH..][..8] != key.to_le_bytes() {
            slot = if slot + 1 == count { 0 } else { slot + 1 };
        }
        slot
    }
}

impl CustomTable for Sparse {
    const NAME: &'static str = "sparse";
    const WIDTH: usize = 32;

    fn new(setup: &Setup) -> io::Result<Self> {
        let array = |each| Region::resident(2 * setup.keys * each, setup.pages);
        Ok(Self { slots: array(Self::WIDTH)?, used: array(1)?, hasher: setup.hasher })
    }

    fn insert(&mut self, key: u64, value: &[u8]) {
        let slot = self.find(key);
        self.used[slot] = 1;
        self.slots[slot * Self::WIDTH..][..8].copy_from_slice(&key.to_le_bytes());
        self.slots[slot * Self::WIDTH..][8..Self::WIDTH].copy_from_slice(value);
    }

    #[inline]
    fn get(&self, key: u64) -> Option<&[u8]> {
        let slot = self.find(key);
        (self.used[slot] != 0).then(|| &self.slots[slot * Self::WIDTH..][8..Self::WIDTH])
    }

    fn arrays(&self) -> Vec<(Array, &[u8])> {
        vec![(Array::Entries, &self.slots), (Array::Tags, &self.used)]
    }
}

fn main() -> std::process::ExitCode {
    cacheline_bench::main_with::<Sparse>()
}
