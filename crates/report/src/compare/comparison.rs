//! Two records, and the cases and metrics in which they are compared.

use cacheline_record::{Case, Metric, Record};
use itertools::Itertools;

use super::pair::Pair;
use crate::results::Results;

/// The name of the record at `index`: A to Z, then AA.
pub(crate) fn letter(index: usize) -> String {
    let head = (index / 26).checked_sub(1).map(letter).unwrap_or_default();
    format!("{head}{}", char::from(b'A' + (index % 26) as u8))
}

/// A later record against the first, A.
pub struct Comparison<'a> {
    pub(super) old: Results<'a>,
    pub(super) new: Results<'a>,
    /// The later record's letter.
    pub(super) name: String,
    /// The metrics that the user named.
    pub(super) asked: Vec<Metric>,
    /// Whether the case of a name is to be compared.
    pub(super) is_wanted: &'a dyn Fn(&str) -> bool,
}

impl<'a> Comparison<'a> {
    /// Each later record against the first, in `metrics`, on the cases whose names are wanted.
    pub fn against_first(
        records: &'a [Record],
        metrics: &[Metric],
        is_wanted: &'a dyn Fn(&str) -> bool,
    ) -> Vec<Self> {
        let compare = |(index, record)| {
            let (old, new) = (Results::new(&records[0]), Results::new(record));
            Self { old, new, name: letter(index), asked: metrics.to_vec(), is_wanted }
        };
        records.iter().enumerate().skip(1).map(compare).collect()
    }

    /// Whether no case of A is wanted.
    pub fn is_empty(&self) -> bool {
        self.subjects(&self.old).next().is_none()
    }

    /// The wanted cases of one side, which the controls are not.
    pub(super) fn subjects(&self, side: &Results<'a>) -> impl Iterator<Item = &'a Case> + use<'a> {
        let is_wanted = self.is_wanted;
        side.record
            .cases
            .iter()
            .filter(move |case| !case.is_control() && is_wanted(&case.params.id()))
    }

    /// The metrics that were asked for. Without any: time, or for records with no times every
    /// metric that they share.
    pub(super) fn shown_metrics(&self) -> Vec<Metric> {
        if !self.asked.is_empty() {
            return self.asked.clone();
        }
        let shared = self.shared_metrics();
        if shared.is_empty() || shared.contains(&Metric::Ns) { vec![Metric::Ns] } else { shared }
    }

    pub(crate) fn title(&self) -> String {
        format!("{} against A", self.name)
    }

    pub(super) fn pair(&self, old: &'a Case) -> Option<Pair<'_, 'a>> {
        Some(Pair { old: (&self.old, old), new: (&self.new, self.new.find(&old.params)?) })
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = Pair<'_, 'a>> {
        self.subjects(&self.old).filter_map(|case| self.pair(case))
    }

    pub(super) fn shared_metrics(&self) -> Vec<Metric> {
        let shared = self.pairs().flat_map(|Pair { old: (_, old), new: (_, new) }| {
            old.metrics
                .keys()
                .copied()
                .filter(|&metric| old.value(metric).and(new.value(metric)).is_some())
        });
        shared.unique().sorted().collect()
    }
}
