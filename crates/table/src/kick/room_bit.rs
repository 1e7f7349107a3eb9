//! Moves the oldest resident whose second bucket had room when it went in, or else the oldest.

use crate::policy::{Policy, Victim};

pub(super) const POLICY: Policy = Policy {
    buys_room_bit: true,
    ..Policy::by_age(|bucket| {
        let hopeful = bucket.room_bits();
        Victim { guided: hopeful.any(), ..Victim::blind(bucket.oldest(hopeful)) }
    })
};
