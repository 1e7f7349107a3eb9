//! Speed against hashbrown, and against the machine's floor.

use itertools::Itertools;

use super::currency::Currency;
use super::names::HASHBROWN;
use super::results::{Results, layout, quotient, trusted, widened};
use super::text::share;
use cacheline_base::stats::Estimate;
use cacheline_base::terms::{Mode, Operation};
use cacheline_record::{Case, Metric, Params};

/// The hashbrown case that `case` competes with. hashbrown has no batch call, so its independent
/// loop stands against a batched one.
pub(crate) fn baseline<'a>(results: &Results<'a>, case: &Case) -> Option<&'a Case> {
    let single = |mode| if mode == Mode::Batched { Mode::Independent } else { mode };
    let workload = Params { mode: case.params.mode.map(single), ..case.params.clone() };
    results.rival(&workload, HASHBROWN).filter(|_| layout(case) != HASHBROWN)
}

/// The cases that hashbrown was measured against.
pub(crate) fn challengers<'a>(results: &Results<'a>) -> Vec<&'a Case> {
    results.tables.iter().copied().filter(|case| baseline(results, case).is_some()).collect()
}

/// How many times as fast as hashbrown `case` is.
pub(crate) fn speedup(results: &Results, case: &Case) -> Option<Estimate> {
    results.ratio(baseline(results, case)?, case, Metric::Ns)
}

/// Whether memory bounds the case: batched lookups that miss the LLC at least once each.
pub(crate) fn has_floor(case: &Case) -> bool {
    let misses = case.value(Currency::LlcMisses.best(&[case]));
    (case.params.op, case.params.mode) == (Operation::Lookup, Some(Mode::Batched))
        && misses.is_some_and(|misses| misses >= 1.0)
}

/// The case's time over the floor, which was calibrated at another moment.
pub(crate) fn over_floor(results: &Results, case: &Case) -> Option<Estimate> {
    let ratio = quotient(trusted(case, Metric::Ns)?, trusted(case, Metric::NsFloor)?)?;
    Some(widened(ratio, results.noise(case)))
}

/// A cell of the grid as its width, absent share and hashbrown's load, such as `32 B, 50%, 0.60`.
pub(crate) fn cell(results: &Results, case: &Case) -> String {
    let params = &case.params;
    let built = baseline(results, case).and_then(|rival| rival.table.as_ref()?.load);
    let parts = [
        params.width.map(|width| format!("{width} B")),
        params.absent.map(share),
        built.or(params.hashbrown_load).map(|load| format!("{load:.2}")),
    ];
    parts.into_iter().flatten().join(", ")
}
