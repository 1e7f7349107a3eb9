//! Speed against hashbrown.

use itertools::Itertools;

use super::names::{AUTO, HASHBROWN};
use super::results::{Results, layout, quotient, trusted};
use crate::record::{Case, Metric, Params};
use crate::stats::Estimate;
use crate::terms::Mode;

/// The hashbrown case that `case` competes with. hashbrown has no batch call, so its independent
/// loop stands against a batched one.
pub(crate) fn baseline<'a>(results: &Results<'a>, case: &Case) -> Option<&'a Case> {
    let single = |mode| if mode == Mode::Batched { Mode::Independent } else { mode };
    let workload = Params { mode: case.params.mode.map(single), ..case.params.clone() };
    let hashbrown = results.designs(&workload).iter().find(|rival| layout(rival) == HASHBROWN);
    hashbrown.copied().filter(|_| layout(case) != HASHBROWN)
}

/// How many times as fast as hashbrown `case` is.
pub(crate) fn speedup(results: &Results, case: &Case) -> Option<Estimate> {
    results.ratio(baseline(results, case)?, case, Metric::Ns)
}

/// The time of a batched case over the machine's floor, if it misses the LLC at least once.
pub(crate) fn over_floor(case: &Case) -> Option<Estimate> {
    let sources = [Metric::LlcMisses, Metric::LlcMissesSampled, Metric::LlcMissesPredicted];
    let misses = sources.into_iter().find_map(|metric| case.value(metric))?;
    let ratio = quotient(trusted(case, Metric::Ns)?, trusted(case, Metric::NsFloor)?);
    ratio.filter(|_| case.params.mode == Some(Mode::Batched) && misses >= 1.0)
}

/// The cases to set against hashbrown, in every mode.
pub(crate) fn challengers<'a>(results: &Results<'a>) -> Vec<&'a Case> {
    let raced = results.tables.iter().copied().filter(|case| baseline(results, case).is_some());
    raced.sorted_by_key(|case| layout(case) != AUTO).collect()
}
