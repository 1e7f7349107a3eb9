//! Looks, then moves the lowest slot with room behind it, or else any.

use crate::policy::{Policy, Victim};

pub(super) const POLICY: Policy = Policy::stateless(|bucket| {
    Victim::looked(bucket.look().with_room.lowest().unwrap_or_else(|| bucket.random()))
})
.always_looking();
