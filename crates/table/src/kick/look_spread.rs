//! Looks, then moves the resident with most room behind it, or else any.

use crate::policy::{Policy, Victim};

pub(super) const POLICY: Policy = Policy::stateless(|bucket| {
    let look = bucket.look();
    Victim::looked(look.roomiest(look.with_room).unwrap_or_else(|| bucket.random()))
})
.always_looking();
