//! Trusts the answers of an earlier look while any says "room", and otherwise looks again.

use crate::policy::{Policy, Victim};

pub(super) const POLICY: Policy = Policy::by_age(|bucket| {
    let hopeful = bucket.room_bits();
    if hopeful.any() {
        return Victim { guided: true, ..Victim::blind(bucket.oldest(hopeful)) };
    }
    let with_room = bucket.look().with_room;
    bucket.set_room_bits(with_room);
    Victim::looked(bucket.oldest(with_room))
});
