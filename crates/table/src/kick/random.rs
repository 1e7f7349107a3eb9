//! Moves any resident.

use crate::policy::{Policy, Victim};

pub(super) const POLICY: Policy = Policy::stateless(|bucket| Victim::blind(bucket.random()));
