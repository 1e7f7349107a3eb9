//! The things that a cost can be stated in, and the metrics that can supply each.

use cacheline_base::terms::Mode;
use cacheline_record::{Case, Metric};

/// A kind of cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Currency {
    Lines,
    Reads,
    L1Misses,
    LlcMisses,
    ColdTime,
    SteadyTime,
    /// The time that a rerun is surest to confirm.
    Time,
}

impl Currency {
    /// Its metrics, the preferred one first.
    pub(crate) fn metrics(self) -> &'static [Metric] {
        use Metric::*;
        match self {
            Self::Lines => &[LinesModelled, LinesTouched],
            Self::Reads => &[ReadsModelled],
            Self::L1Misses => &[L1Misses, L1DemandMisses, L1MissesSampled, L1MissesPredicted],
            Self::LlcMisses => &[LlcMisses, LlcDemandMisses, LlcMissesSampled, LlcMissesPredicted],
            Self::ColdTime => &[NsCold],
            Self::SteadyTime => &[Ns],
            Self::Time => &[NsCold, Ns],
        }
    }

    /// The best metric that any of `cases` has, or else the preferred one.
    pub(crate) fn best(self, cases: &[&Case]) -> Metric {
        let known = |metric: &Metric| cases.iter().any(|case| is_a_cost(case, *metric));
        self.metrics().iter().copied().find(known).unwrap_or(self.metrics()[0])
    }

    /// The best metric that all of `cases` have, so that like is set against like.
    pub(crate) fn shared(self, cases: &[&Case]) -> Option<Metric> {
        let known = |metric: &Metric| cases.iter().all(|case| is_a_cost(case, *metric));
        self.metrics().iter().copied().find(known)
    }
}

/// A prefetched line is no demand miss, so those would make a batch look free.
fn is_a_cost(case: &Case, metric: Metric) -> bool {
    let is_demand = matches!(metric, Metric::L1DemandMisses | Metric::LlcDemandMisses);
    case.value(metric).is_some() && !(is_demand && case.params.mode == Some(Mode::Batched))
}
