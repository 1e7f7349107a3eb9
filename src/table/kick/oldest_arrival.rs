//! Moves the resident that entered the bucket first, so a victim is the last to move again.

use super::{Ages, Policy, oldest};

pub(super) const POLICY: Policy = Policy { ages: Ages::SinceArrival, ..oldest::POLICY };
