//! Looks, then sends a resident back to its first bucket if it can. Every key sent home makes later
//! lookups cheaper, and the policy keeps no state.

use crate::policy::{Policy, Victim};

pub(super) const POLICY: Policy = Policy::stateless(|bucket| {
    let look = bucket.look();
    let slot = look.with_room.and(look.away).lowest().or_else(|| look.roomiest(look.with_room));
    Victim::looked(slot.unwrap_or_else(|| bucket.random()))
})
.always_looking();
