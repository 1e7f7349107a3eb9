//! One design in a ranking.

use cacheline_base::stats::Estimate;
use cacheline_record::{Case, Metric};

/// A design, and its cost for the user's mix of operations.
pub(super) struct Entrant<'a> {
    pub lookups: &'a Case,
    pub inserts: Option<&'a Case>,
    pub ns: Estimate,
}

impl Entrant<'_> {
    /// The share of its time that goes to lookups, when the share `writes` of operations insert.
    pub(super) fn time_looking_up(&self, writes: f64) -> f64 {
        (1.0 - writes) * self.lookups.value(Metric::Ns).unwrap_or_default() / self.ns.value
    }

    pub(super) fn is_disturbed(&self) -> bool {
        [Some(self.lookups), self.inserts].into_iter().flatten().any(|case| case.noisy.is_some())
    }
}
