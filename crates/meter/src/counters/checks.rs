//! What each quantity must count on kernels whose answers are known. That an event opens proves
//! nothing: a hypervisor may filter it to zero, and a wrong code counts something else.

use std::ops::RangeInclusive;

use super::cause::{Cause, CounterCheck};
use super::events::{Event, Quantity};
use super::kernels::KnownAnswer;

/// One line a step. Page walks and neighbouring lines add up to three more of any cause.
const ONE_FILL: RangeInclusive<f64> = 0.7..=4.0;
const ONE_DEMAND_MISS: RangeInclusive<f64> = 0.7..=1.5;
const NONE: RangeInclusive<f64> = 0.0..=0.25;

/// The counts for each step that an event must give to stand for `quantity`.
pub fn expectations(quantity: Quantity, event: &Event) -> Vec<(KnownAnswer, RangeInclusive<f64>)> {
    use KnownAnswer::*;
    let hit =
        if matches!(quantity, Quantity::L1Misses | Quantity::L1DemandMisses) { Hot } else { Warm };
    match quantity {
        Quantity::L1Misses | Quantity::LlcMisses => {
            vec![(Cold, ONE_FILL), (Prefetched, ONE_FILL), (hit, NONE)]
        }
        Quantity::L1DemandMisses | Quantity::LlcDemandMisses => {
            // A core may drop prefetches, so an event documented as demand-only is not held to this.
            let prefetched = event.may_count_prefetches.then_some((Prefetched, NONE));
            [(Cold, ONE_DEMAND_MISS), (hit, NONE)].into_iter().chain(prefetched).collect()
        }
        Quantity::DtlbWalks => vec![(Untranslated, 0.7..=3.0), (Hot, NONE)],
        Quantity::Cycles => vec![(Loop, 0.1..=20.0)],
        Quantity::Instructions => vec![(Loop, 0.99..=1.01)],
        Quantity::BranchMisses => vec![(CoinToss, 0.35..=0.8), (Loop, 0.0..=0.01)],
    }
}

/// Holds an event's checks, in the order of its expectations, to their ranges.
pub fn judge(checks: &[CounterCheck]) -> Result<(), Cause> {
    if checks.iter().all(|check| check.counted == 0.0) {
        return Err(Cause::Dead);
    }
    let failed = checks.iter().find(|check| !check.allowed.contains(&check.counted));
    failed.map_or(Ok(()), |check| Err(Cause::FailedCheck(check.clone())))
}
