//! Random draws that are made ahead of time, and never in a measured loop.

use rand_distr::{Distribution, Zipf};

/// The generator behind them all.
pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// A rank from 0 to `count - 1`, where rank r has weight 1/(r + 1).
pub(super) fn zipf(count: u64, random: &mut Random) -> u64 {
    let drawn = Zipf::new(count as f64, 1.0).expect("a table holds a key").sample(random);
    // Rounding can give one too many.
    (drawn as u64).min(count) - 1
}

/// The same weights, in an order that has nothing to do with rank. The first keys into a table found
/// room at home and the last have not been kicked since, so popularity must follow neither.
pub(super) fn scattered_zipf(count: u64, random: &mut Random) -> u64 {
    /// Larger than any count, so multiplying by it permutes the ranks.
    const PRIME: u128 = 0x9e37_79b9_7f4a_7c55;
    (u128::from(zipf(count, random) + 1) * PRIME % u128::from(count)) as u64
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn four_ranks_come_up_as_12_6_4_and_3_in_25() {
        let mut random = Random::seed_from_u64(3);
        let counts = (0..250_000).map(|_| zipf(4, &mut random)).counts();
        for (rank, expected) in [(0, 120_000), (1, 60_000), (2, 40_000), (3, 30_000)] {
            assert!(counts[&rank].abs_diff(expected) < 900, "{counts:?}");
        }
    }
}
