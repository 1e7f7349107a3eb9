//! Moves any resident.

use super::{Policy, Victim};

pub(super) const POLICY: Policy = Policy::stateless(|bucket| Victim::blind(bucket.random()));
