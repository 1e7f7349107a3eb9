//! Moves the resident that entered the bucket first, so a victim is the last to move again.

use super::oldest;
use crate::policy::{Ages, Policy};

pub(super) const POLICY: Policy = Policy { ages: Ages::SinceArrival, ..oldest::POLICY };
