//! The one hash that every table uses.

const FIRST_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
const SECOND_MULTIPLIER: u64 = 0xd6e8_feb8_6659_fd93;

/// A seeded 64-bit mixer. Two multiplications are the fewest after which sequential and strided
/// keys spread like random ones. It is no defence against chosen keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyHasher {
    seed: u64,
}

impl KeyHasher {
    /// The hash for `seed`. Nearby seeds give unrelated hashes.
    pub fn new(seed: u64) -> Self {
        Self { seed: Self { seed: SECOND_MULTIPLIER }.hash(seed) }
    }

    /// The hash of `key`.
    #[inline(always)]
    pub fn hash(self, key: u64) -> u64 {
        fold(fold((key ^ self.seed).wrapping_mul(FIRST_MULTIPLIER)).wrapping_mul(SECOND_MULTIPLIER))
    }

    /// The key whose hash is `hash`.
    #[doc(hidden)]
    pub fn unhash(self, hash: u64) -> u64 {
        let halfway = fold(hash).wrapping_mul(const { inverse(SECOND_MULTIPLIER) });
        fold(halfway).wrapping_mul(const { inverse(FIRST_MULTIPLIER) }) ^ self.seed
    }

    #[inline(always)]
    pub(crate) fn hashed(self, key: u64) -> Hashed {
        Hashed { key, hash: self.hash(key) }
    }
}

/// A key with its hash. The low 32 bits choose the first bucket, the next three the filter bit, and
/// the top 16 the tag.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hashed {
    pub key: u64,
    pub hash: u64,
}

impl Hashed {
    /// More bits, unrelated to any field of the hash and to those of another `round`. The top ones
    /// are the best.
    #[inline(always)]
    pub fn remix(self, round: u64) -> u64 {
        let salted = self.hash.wrapping_add(round.wrapping_mul(SECOND_MULTIPLIER));
        if round == 0 { salted } else { fold(salted) }.wrapping_mul(FIRST_MULTIPLIER)
    }

    /// An index below `count` from the top bits of `remix(round)`.
    #[inline(always)]
    pub fn pick(self, round: u64, count: usize) -> usize {
        ((u128::from(self.remix(round)) * count as u128) >> 64) as usize
    }
}

/// Its own inverse.
#[inline(always)]
const fn fold(value: u64) -> u64 {
    value ^ (value >> 32)
}

/// The inverse of an odd number modulo 2^64. Each Newton step doubles the correct bits.
const fn inverse(odd: u64) -> u64 {
    let mut guess = odd;
    while odd.wrapping_mul(guess) != 1 {
        guess = guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess)));
    }
    guess
}
