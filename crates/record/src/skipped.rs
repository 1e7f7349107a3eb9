//! What reading left out of a record.

use std::collections::BTreeSet;

use itertools::Itertools;

/// A note names this many of the things that were skipped, and counts the rest.
const NAMED: usize = 8;

/// What a record's file holds that this release does not know.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Skipped {
    /// The names of cases with an unknown parameter. Without it they would pass for other cases.
    pub cases: Vec<String>,
    /// Fields, metrics and values, such as `cases.metrics.ns_cold`.
    pub parts: BTreeSet<String>,
}

impl Skipped {
    /// The same in a sentence, unless nothing was skipped.
    pub fn note(&self) -> Option<String> {
        let cases = (!self.cases.is_empty())
            .then(|| format!("{} of its cases, such as {}", self.cases.len(), self.cases[0]));
        let more = self.parts.len().checked_sub(NAMED + 1).map(|more| format!("{} more", more + 1));
        let parts = self.parts.iter().take(NAMED).cloned();
        let all = cases.into_iter().chain(parts).chain(more).join("; ");
        (!all.is_empty())
            .then(|| format!("Skipped, because only a later release knows them: {all}."))
    }
}
