//! Moves the resident that entered the table first, which keeps new keys at home.

use crate::matching::Slots;
use crate::policy::{Policy, Victim};

pub(super) const POLICY: Policy =
    Policy::by_age(|bucket| Victim::blind(bucket.oldest(Slots::NONE)));
