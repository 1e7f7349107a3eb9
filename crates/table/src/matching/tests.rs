use itertools::iproduct;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

#[test]
fn every_matcher_finds_exactly_the_equal_tags() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for (bits, count, skipped, _) in iproduct!(4..=16usize, 2..=32usize, 0..8usize, 0..4) {
        let packing = Packing { skipped, bits, count };
        // Exactly as long as the tags, with noise around them.
        let mut bytes: Vec<u8> =
            (0..(skipped + bits * count).div_ceil(8)).map(|_| random.random()).collect();
        let highest = u16::MAX >> (16 - bits);
        let drawn = random.random_range(0..=highest);
        // Near misses are what a borrow between lanes would get wrong.
        let choices = [0, 1, highest, drawn, drawn ^ 1, drawn ^ (1 << (bits - 1))];
        let tags: Vec<u16> = (0..count).map(|_| choices[random.random_range(0..6)]).collect();
        tags.iter().enumerate().for_each(|(slot, &tag)| packing.write(&mut bytes, slot, tag));
        assert!((0..count).all(|slot| packing.read(&bytes, slot) == tags[slot]), "{packing:?}");
        for tag in choices {
            let expected = Slots::passing(count, |slot| tags[slot] == tag);
            assert_eq!(portable::match_tags(&bytes, packing, tag), expected, "{packing:?}");
            assert_eq!(match_tags(&bytes, packing, tag), expected, "{packing:?}");
        }
    }
}

#[test]
fn every_matcher_finds_exactly_the_equal_keys_and_no_values() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    for (width, count, key) in iproduct!([4, 8, 12, 16, 20, 256], 2..=32usize, 0..3u64) {
        let words: Vec<u32> = (0..width * count / 4).map(|_| random.random_range(0..3)).collect();
        let entries: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let expected = Slots::passing(count, |slot| {
            let entry = &words[slot * width / 4..];
            u64::from(entry[0]) == key && (width < 16 || entry[1] == 0)
        });
        let spacing = Spacing { key_bytes: crate::key_bytes(width), width, count };
        assert_eq!(portable::match_keys(&entries, spacing, key), expected);
        assert_eq!(match_keys(&entries, spacing, key), expected);
    }
}
