//! The reference loop's times, by which a change in the machine is told from one in the code.

use std::collections::HashMap;

use cacheline_base::stats::{Estimate, lower_quartile};
use cacheline_base::terms::Mode;
use cacheline_record::{Case, Metric, Record, Samples};
use itertools::Itertools;

use super::intervals::{geometric_mean, quotient_apart};

/// Cases that ran the same loop at the same time: their set, their mode, and whether the core was shared.
type Occasion = (usize, Option<Mode>, bool);

/// The reference's times in one record. Each pools the samples of all the cases of its occasion.
pub(crate) struct References(HashMap<Occasion, [Option<Estimate>; 2]>);

/// The reference's times beside one case.
#[derive(Clone, Copy)]
pub(crate) struct Reference {
    mode: Option<Mode>,
    fits_llc: bool,
    missing: Estimate,
    cached: Option<Estimate>,
}

impl References {
    pub(crate) fn of(record: &Record) -> Self {
        let samples =
            record.cases.iter().filter_map(|case| occasion(case).zip(case.samples.as_ref()));
        let pool = |(occasion, all): (Occasion, Vec<&Samples>)| {
            let missing = all.iter().flat_map(|samples| &samples.reference).copied();
            let cached = all.iter().flat_map(|samples| &samples.reference_cached).copied();
            (occasion, [lower_quartile(missing), lower_quartile(cached)])
        };
        Self(samples.into_group_map().into_iter().map(pool).collect())
    }

    pub(crate) fn beside(&self, case: &Case) -> Option<Reference> {
        let [missing, cached] = *self.0.get(&occasion(case)?)?;
        let llc_ratio = case.table.as_ref().and_then(|table| table.llc_ratio);
        let fits_llc = llc_ratio.is_some_and(|ratio| ratio <= 1.0);
        Some(Reference { mode: case.params.mode, fits_llc, missing: missing?, cached })
    }
}

fn occasion(case: &Case) -> Option<Occasion> {
    case.samples.as_ref().map(|samples| (samples.set, case.params.mode, samples.shared_core))
}

impl Reference {
    /// How many times as slow the machine was here as at `other`, as that bears on the controlled
    /// `time`. A batch, or a warm lookup in a large table, may be bound by memory or by the core.
    pub(crate) fn shift_from(self, other: Self, time: Metric) -> Option<Estimate> {
        let shift = |here, there| quotient_apart(here, there).filter(|it| it.high.is_finite());
        let memory = shift(self.missing, other.missing);
        let core = self.cached.zip(other.cached).and_then(|(here, there)| shift(here, there));
        let either = || Some(geometric_mean(&[memory?, core?])?.covering(memory?).covering(core?));
        // A batch that reads many lines is bound by bandwidth, which moves twice as far as latency.
        let with_bandwidth = || {
            let twice = memory?.value.powi(2);
            Some(either()?.covering(Estimate::exact(twice)))
        };
        match time {
            _ if self.mode != other.mode => None,
            Metric::NsWarm if self.fits_llc && other.fits_llc => core,
            Metric::NsCold | Metric::NsWarm if self.mode == Some(Mode::Batched) => with_bandwidth(),
            Metric::NsWarm => either(),
            Metric::NsCold => memory,
            _ => None,
        }
    }
}

/// `ratio` less the machine's `shift`. A table may feel a change in the machine a third less than the
/// reference does, or a third more.
pub(crate) fn without_shift(ratio: Estimate, shift: Estimate) -> Option<Estimate> {
    Some(quotient_apart(ratio, shift)?.widened(shift.value.ln().abs() / 3.0))
}
