//! What each quantity must count on kernels whose answers are known. That an event opens proves
//! nothing: a hypervisor may filter it to zero, and a wrong code counts something else.

use std::ops::RangeInclusive;

use super::cause::{Cause, CounterCheck};
use super::events::{Event, Quantity, Standing};
use super::kernels::{KnownAnswer, SetSizes};

/// One line a step. Page walks and neighbouring lines add up to three more of any cause.
const ONE_FILL: RangeInclusive<f64> = 0.7..=4.0;
const ONE_DEMAND_MISS: RangeInclusive<f64> = 0.7..=1.5;
const NONE: RangeInclusive<f64> = 0.0..=0.25;

/// The least share of random reads that miss L1 in a set at least twice its size, and that miss L2 in one
/// of three times its size.
const MISS_L1: f64 = 0.35;
const MISS_L2: f64 = 0.5;

/// The counts for each step that an event must give to stand for `quantity`.
pub fn expectations(
    quantity: Quantity,
    event: &Event,
    sizes: SetSizes,
) -> Vec<(KnownAnswer, RangeInclusive<f64>)> {
    use KnownAnswer::*;
    // A core may drop prefetches, and a neighbour may evict the last level. So an event that is
    // documented is not held to these two.
    let is_doubted = event.standing != Standing::Documented;
    let no_prefetches = is_doubted.then_some((Prefetched, NONE));
    let not_l2 = (is_doubted && sizes.llc_holds_beyond_l2).then_some((BeyondL2, 0.0..=MISS_L2));
    let not_llc = sizes.beyond_l2.map(|_| (BeyondL2, MISS_L2..=*ONE_FILL.end()));
    let fills = [(Cold, ONE_FILL), (Prefetched, ONE_FILL)].into_iter();
    let demands = [(Cold, ONE_DEMAND_MISS)].into_iter().chain(no_prefetches);
    let misses_l1 = |one: RangeInclusive<f64>| [(InL2, MISS_L1..=*one.end()), (Hot, NONE)];
    match quantity {
        Quantity::L1Misses => fills.chain(misses_l1(ONE_FILL)).collect(),
        Quantity::L1DemandMisses => demands.chain(misses_l1(ONE_DEMAND_MISS)).collect(),
        Quantity::L2Misses => fills.chain([(InL2, NONE)]).chain(not_llc).collect(),
        Quantity::LlcMisses => fills.chain([(InL2, NONE)]).chain(not_l2).collect(),
        Quantity::LlcDemandMisses => demands.chain([(InL2, NONE)]).chain(not_l2).collect(),
        Quantity::DtlbWalks => vec![(Untranslated, 0.7..=3.0), (Hot, NONE), (InL2, NONE)],
        Quantity::Cycles => vec![(Loop, 0.1..=20.0), (Cold, 40.0..=40_000.0)],
        Quantity::Instructions => vec![(Loop, 0.99..=1.01)],
        Quantity::BranchMisses => vec![(CoinToss, 0.35..=0.8), (Loop, 0.0..=0.01)],
    }
}

/// Holds an event's checks, in the order of its expectations, to their ranges.
pub fn judge(
    quantity: Quantity,
    event: &Event,
    sizes: SetSizes,
    checks: &[CounterCheck],
) -> Result<(), Cause> {
    if checks.iter().all(|check| check.counted == 0.0) {
        return Err(Cause::Dead);
    }
    let Some(failed) = checks.iter().find(|check| !check.passes()) else { return Ok(()) };
    let would_pass = |&other: &Quantity| {
        expectations(other, event, sizes).into_iter().all(|(kernel, allowed)| {
            checks
                .iter()
                .any(|check| check.step == kernel.to_string() && allowed.contains(&check.counted))
        })
    };
    // A listed event that was in doubt, and proves to be of the other kind, is nothing to report.
    let other =
        other_kind(quantity).filter(|_| event.standing == Standing::Doubted).filter(would_pass);
    Err(other.map_or_else(|| Cause::FailedCheck(failed.clone()), Cause::CountsOther))
}

/// The misses at the same level that treat prefetches the other way.
fn other_kind(quantity: Quantity) -> Option<Quantity> {
    match quantity {
        Quantity::L1Misses => Some(Quantity::L1DemandMisses),
        Quantity::L1DemandMisses => Some(Quantity::L1Misses),
        Quantity::LlcMisses => Some(Quantity::LlcDemandMisses),
        Quantity::LlcDemandMisses => Some(Quantity::LlcMisses),
        _ => None,
    }
}
