//! Moves the oldest resident that has not been kicked lately, or else the oldest.

use crate::policy::{Policy, Victim};

pub(super) const POLICY: Policy = Policy {
    spares: true,
    ..Policy::by_age(|bucket| Victim::blind(bucket.oldest(bucket.unspared())))
};
