//! Looks, then moves the oldest resident with room behind it, or else the oldest.

use crate::policy::{Policy, Victim};

pub(super) const POLICY: Policy = Policy::by_age(|bucket| {
    let with_room = bucket.look().with_room;
    Victim::looked(bucket.oldest(with_room))
})
.always_looking();
