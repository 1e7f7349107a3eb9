//! The real hashbrown as a rival: its raw table, our hash and our pages, compiled for each width.

use std::io;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::custom::{CustomTable, Entrant, Setup};
use crate::record::layouts::HASHBROWN;
use crate::table::allocator::RegionAllocator;
use crate::table::auto::hashbrown_bytes;
use crate::table::{KeyHasher, key_bytes};
use crate::terms::{Array, Bytes};

/// The version that Cargo.toml requires exactly.
pub(super) const VERSION: &str = "0.17.2";

/// hashbrown with entries of `width` bytes, if that is a valid width.
pub(super) fn entrant(width: usize) -> Option<Entrant> {
    macro_rules! widths {
        ($($width:literal)*) => {
            match width {
                $($width => Some(Entrant::of::<Hashbrown<$width>>()),)*
                _ => None,
            }
        };
    }
    widths!(
        4 8 12 16 20 24 28 32 36 40 44 48 52 56 60 64 68 72 76 80 84 88 92 96 100 104 108 112 116
        120 124 128 132 136 140 144 148 152 156 160 164 168 172 176 180 184 188 192 196 200 204 208
        212 216 220 224 228 232 236 240 244 248 252 256
    )
}

struct Hashbrown<const WIDTH: usize> {
    table: HashTable<[u8; WIDTH], RegionAllocator>,
    hasher: KeyHasher,
}

#[inline(always)]
fn key_of<const WIDTH: usize>(entry: &[u8; WIDTH]) -> u64 {
    let mut key = [0; 8];
    key[..key_bytes(WIDTH)].copy_from_slice(&entry[..key_bytes(WIDTH)]);
    u64::from_le_bytes(key)
}

impl<const WIDTH: usize> CustomTable for Hashbrown<WIDTH> {
    const NAME: &'static str = HASHBROWN;
    const VERSION: Option<&'static str> = Some(VERSION);
    const WIDTH: usize = WIDTH;

    fn new(&Setup { keys, hasher, pages }: &Setup) -> io::Result<Self> {
        let mut table = HashTable::new_in(RegionAllocator::new(pages));
        table
            .try_reserve(keys, |entry| hasher.hash(key_of(entry)))
            .map_err(|_| io::ErrorKind::OutOfMemory)?;
        Ok(Self { table, hasher })
    }

    #[inline(always)]
    fn insert(&mut self, key: u64, value: &[u8]) {
        let hasher = self.hasher;
        let mut entry = [0; WIDTH];
        entry[..key_bytes(WIDTH)].copy_from_slice(&key.to_le_bytes()[..key_bytes(WIDTH)]);
        entry[key_bytes(WIDTH)..].copy_from_slice(value);
        match self.table.entry(
            hasher.hash(key),
            |held| key_of(held) == key,
            |held| hasher.hash(key_of(held)),
        ) {
            Entry::Occupied(held) => *held.into_mut() = entry,
            Entry::Vacant(slot) => _ = slot.insert(entry),
        }
    }

    #[inline(always)]
    fn get(&self, key: u64) -> Option<&[u8]> {
        let entry = self.table.find(self.hasher.hash(key), |held| key_of(held) == key)?;
        Some(&entry[key_bytes(WIDTH)..])
    }

    /// Its one allocation holds the entries, then the control bytes.
    fn arrays(&self) -> Vec<(Array, &[u8])> {
        // SAFETY: the borrowed table owns the allocator, and holds plain bytes.
        let whole = unsafe { self.table.allocator().bytes() };
        let (entries, tags) = whole.split_at(self.table.num_buckets() * WIDTH);
        vec![(Array::Entries, entries), (Array::Tags, tags)]
    }

    fn slots(&self) -> Option<usize> {
        Some(self.table.num_buckets())
    }

    fn bytes_for(keys: usize) -> Bytes {
        hashbrown_bytes(WIDTH, keys)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_recorded_version_is_the_only_one_that_cargo_may_choose() {
        let requirement = format!("version = \"={}\"", super::VERSION);
        assert!(include_str!("../../Cargo.toml").contains(&requirement));
    }
}
