//! Keys as a one-to-one function of a counter, so that no array of them is needed.

use cacheline_base::terms::KeySet;
use cacheline_table::{KeyHasher, largest_key};
use rand::{RngExt, SeedableRng};

use super::random::Random;

/// The widest stride: a page, as between the addresses of page-aligned objects.
const WIDEST_STRIDE: u64 = 4096;

/// Distinct keys, by index.
#[derive(Clone, Copy, Debug)]
pub enum Keys {
    Linear(Linear),
    /// Keys whose hashes share their top 16 bits, and so their tags at any width.
    Colliding(KeyHasher),
}

/// `index * step + start`, cut to the key's size.
#[derive(Clone, Copy, Debug, Default)]
pub struct Linear {
    step: u64,
    start: u64,
    mask: u64,
}

impl Linear {
    #[inline(always)]
    pub fn key(self, index: u64) -> u64 {
        index.wrapping_mul(self.step).wrapping_add(self.start) & self.mask
    }

    /// The same keys, counted from `index`.
    pub fn from(self, index: u64) -> Self {
        Self { start: self.key(index), ..self }
    }

    /// These keys if `keep`, and otherwise those counted from the start of `other`, with no branch.
    #[inline(always)]
    pub fn or_from(self, other: Self, keep: bool) -> Self {
        Self { start: std::hint::select_unpredictable(keep, self.start, other.start), ..self }
    }
}

/// A key set that the entries cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeysError {
    #[error("entries under 16 bytes have 32-bit keys, and this case needs {0} distinct ones")]
    TooMany(u64),
    #[error("too few 32-bit keys share a tag: colliding keys need entries of 16 bytes or more")]
    TooNarrowToCollide,
    #[error("32-bit keys leave no room for a stride in this case: use entries of 16 bytes or more")]
    NoRoomToStride,
}

impl Keys {
    /// Keys for entries of `width` bytes in tables hashed with `seed`. Those with an index below
    /// `distinct` all differ.
    pub fn new(set: KeySet, width: usize, distinct: u64, seed: u64) -> Result<Self, KeysError> {
        let mask = largest_key(width);
        if distinct.saturating_sub(1) > mask {
            return Err(KeysError::TooMany(distinct));
        }
        let mut random = Random::seed_from_u64(seed);
        let (step, start) = match set {
            KeySet::Uniform => (random.random::<u64>() | 1, random.random()),
            KeySet::Sequential => (1, 0),
            KeySet::Strided if mask / 2 < distinct => return Err(KeysError::NoRoomToStride),
            KeySet::Strided => (1 << (mask / distinct.max(1)).clamp(1, WIDEST_STRIDE).ilog2(), 0),
            KeySet::Colliding if mask < u64::MAX => return Err(KeysError::TooNarrowToCollide),
            KeySet::Colliding => return Ok(Self::Colliding(KeyHasher::new(seed))),
        };
        Ok(Self::Linear(Linear { step, start, mask }))
    }

    #[inline]
    pub fn key(self, index: u64) -> u64 {
        match self {
            Self::Linear(linear) => linear.key(index),
            Self::Colliding(hasher) => {
                const LOW_48: u64 = u64::MAX >> 16;
                let scramble = |bits: u64| {
                    let product = bits.wrapping_mul(0x9e37_79b9_7f4b) & LOW_48;
                    product ^ (product >> 24)
                };
                hasher.unhash(0x5555 << 48 | scramble(scramble(scramble(index))))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use cacheline_base::terms::Term;
    use itertools::Itertools;

    use super::*;

    #[test]
    fn keys_are_distinct_and_fit_their_entries() {
        for (&set, width) in KeySet::ALL.iter().cartesian_product([8, 16]) {
            let Ok(keys) = Keys::new(set, width, 1 << 24, 5) else {
                assert_eq!((set, width), (KeySet::Colliding, 8));
                continue;
            };
            let drawn = (0..1 << 24).step_by(1 << 10).map(|index| keys.key(index)).collect_vec();
            assert!(
                drawn.iter().all_unique() && drawn.iter().all(|&key| key <= largest_key(width))
            );
        }
    }

    #[test]
    fn colliding_keys_share_a_tag() {
        let keys = Keys::new(KeySet::Colliding, 32, 100, 9).unwrap();
        assert!((0..100).map(|index| KeyHasher::new(9).hash(keys.key(index)) >> 48).all_equal());
    }

    #[test]
    fn more_keys_than_32_bits_hold_are_refused() {
        assert!(Keys::new(KeySet::Uniform, 4, 1 << 32, 0).is_ok());
        assert!(Keys::new(KeySet::Uniform, 4, (1 << 32) + 1, 0).is_err());
        assert_eq!(
            Keys::new(KeySet::Strided, 4, 1 << 32, 0).err(),
            Some(KeysError::NoRoomToStride)
        );
    }
}
